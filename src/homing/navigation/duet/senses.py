"""Turning requests and observations into a model's inputs. None of this depends on its weights."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from homing.errors import InputError, ModelError
from homing.language.encoder import load_encoder
from homing.language.tokenizer import Tokenizer
from homing.navigation.duet.batch import Text, TextBatch
from homing.navigation.duet.model import VOCABULARY_FILE, DuetModel
from homing.navigation.duet.panorama import Panorama
from homing.navigation.memory import Move, Observation
from homing.navigation.planner.sights import HEADINGS, NARROW, Sights, word_directions
from homing.navigation.trips import Request
from homing.world.building import Place

_WORD_LENGTH = 16.0
"""Brings the values in a unit vector of words near to 1, like the network's other inputs."""


class Senses:
    def __init__(self, model: DuetModel) -> None:
        self.config, self._vocabulary = model.network.config, model.vocabulary
        self._panoramas: dict[tuple[str, tuple[Move, ...]], tuple[Place, Panorama]] = {}
        self._word_directions: Tensor | None = None
        if self.config.reads_captions:
            encoder = load_encoder()
            if encoder.fingerprint != model.encoder_fingerprint:
                raise ModelError("This model was trained on another sentence encoder.")
            self._word_directions = _WORD_LENGTH * word_directions(encoder, torch.arange(len(encoder.word_vectors)))

    def texts(self, requests: Sequence[Request]) -> list[Text]:
        most = self.config.max_instr_len
        if self.config.reads_captions:
            encoded = load_encoder().encode([request.text for request in requests], torch.bfloat16)
            return [Text(text.token_ids[:most], text.states[:most]) for text in encoded]
        return [Text(torch.tensor(self._token_ids(request)[:most])) for request in requests]

    def batch(self, texts: Sequence[Text], device: torch.device) -> TextBatch:
        return TextBatch.of(texts, self._word_directions, device)

    def panorama(self, observation: Observation) -> Panorama:
        """The same object for as long as the place and its moves stay the same."""
        place, key = observation.place, (observation.place.id, observation.moves)
        known = self._panoramas.get(key)
        if known is None or known[0] != place or known[0].features is not place.features:
            known = self._panoramas[key] = place, Panorama.of(observation, self._features(place))
        return known[1]

    def _features(self, place: Place) -> NDArray[np.float32]:
        if self.config.reads_captions:
            sights = Sights(load_encoder(), places=1)
            first_row = sights.add(place) + NARROW
            return _WORD_LENGTH * sights.table[first_row : first_row + HEADINGS].numpy()
        width = self.config.image_feat_size
        if place.features is None or place.features.shape[1] < width:
            given = "none: give --features FILE.hdf5" if place.features is None else f"{place.features.shape[1]}"
            raise ModelError(
                f"The model reads image features of {width} columns, but the place {place.id} has {given}."
            )
        return np.asarray(place.features[:, :width], np.float32)

    def _token_ids(self, request: Request) -> Sequence[int]:
        ids = request.token_ids or self._tokenizer.ids(request.text)
        if not 0 <= min(ids) <= max(ids) < self.config.vocab_size:
            raise InputError(f"The encoding of {request.text[:60]!r} has ids outside the model's vocabulary.")
        return ids

    @cached_property
    def _tokenizer(self) -> Tokenizer:
        if self._vocabulary:
            try:
                return Tokenizer.of_bert(list(self._vocabulary))
            except KeyError as error:
                raise ModelError(
                    f"The model's {VOCABULARY_FILE} is not a BERT vocabulary: it lacks {error}."
                ) from error
        tokenizer = load_encoder().tokenizer  # which is that of bert-base-uncased
        if tokenizer.size != self.config.vocab_size:
            raise ModelError(f"The episodes need instr_encodings, or the model needs a {VOCABULARY_FILE} beside it.")
        return tokenizer
