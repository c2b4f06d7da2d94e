"""What each visited place sees, as vectors of words or of image features, pooled by direction."""

import copy
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from homing.errors import ModelError
from homing.language.encoder import SentenceEncoder
from homing.world.building import PANORAMA_VIEWS, Place, View

HEADINGS = 12
NARROW, WIDE, ALL_AROUND = 0, HEADINGS, 2 * HEADINGS
"""Where a place's rows start: a narrow look along each heading, a wide one, and the whole panorama."""
ROWS_PER_PLACE = 2 * HEADINGS + 1
NOTHING = 0
"""The row for what has not been seen."""

_FILLER = "a an the and with of on in it to is that has there are its some from by at lot lots filled sitting view , ."
_ROW_HEADINGS_DEG = np.tile(np.arange(HEADINGS) * 360 / HEADINGS, 2)[:, None]
_ROW_REACH_DEG = np.repeat([40.0, 75.0], HEADINGS)[:, None]
_UNDIRECTED_WEIGHT = 0.5


class _WordTokens(dict[str, list[int]]):
    """Tokens never span a space, so each word is looked up once, however many captions hold it."""

    def __init__(self, encoder: SentenceEncoder) -> None:
        self._tokenizer = encoder.tokenizer
        self._filler = set(self._tokenizer.ids(_FILLER))

    def __missing__(self, word: str) -> list[int]:
        self[word] = [token for token in self._tokenizer.ids(word) if token not in self._filler]
        return self[word]


class Sights:
    """A growing table with ROWS_PER_PLACE rows for each place added."""

    def __init__(
        self, encoder: SentenceEncoder, dtype: torch.dtype = torch.float32, places: int = 16, feature_width: int = 0
    ) -> None:
        """With a feature width, places are read from their image features instead of their words."""
        self._encoder, self._feature_width = encoder, feature_width
        self._tokens_of = _WordTokens(encoder)
        self.rows_used = NOTHING + 1
        width = feature_width or encoder.word_vectors.shape[1]
        self.table = torch.zeros(self.rows_used + places * ROWS_PER_PLACE, width, dtype=dtype)

    def copy(self, room_for_places: int) -> "Sights":
        """The same rows, in a table of its own."""
        twin = copy.copy(self)
        twin._tokens_of = _WordTokens(self._encoder)
        twin.table = functional.pad(self.table[: self.rows_used], (0, 0, 0, room_for_places * ROWS_PER_PLACE))
        return twin

    def add(self, place: Place) -> int:
        """Encode a place, and give its first row."""
        first_row, self.rows_used = self.rows_used, self.rows_used + ROWS_PER_PLACE
        if self.rows_used > len(self.table):
            self.table = torch.cat([self.table, torch.zeros_like(self.table)])
        views = [*place.views, View(place.name)] if place.name else place.views
        width = 0 if place.features is None else place.features.shape[1]
        if width != self._feature_width:
            wanted, given = (
                f"image features of {n} columns" if n else "captions" for n in (self._feature_width, width)
            )
            raise ModelError(f"The model reads {wanted}, but the place {place.id} has {given}.")
        if width:
            pooled = torch.from_numpy(_view_weights(PANORAMA_VIEWS) @ place.features)
            self.table[first_row : self.rows_used] = functional.normalize(pooled, dim=1)
        elif views:
            self.table[first_row : self.rows_used] = self._pool(views)
        return first_row

    def _pool(self, views: Sequence[View]) -> Tensor:
        mentioned: list[int] = []
        view_ends = [0]
        for view in views:
            for word in view.text.replace("_", " ").split():
                mentioned += self._tokens_of[word]
            view_ends.append(len(mentioned))
        vocabulary, columns = np.unique(np.array(mentioned, dtype=np.int64), return_inverse=True)
        mentions = np.zeros((len(views), len(vocabulary)), dtype=np.float32)
        mentions[np.repeat(np.arange(len(views)), np.diff(view_ends)), columns] = 1
        # The root keeps a landmark that one view shows from drowning in the walls that every view shows.
        presence = (torch.from_numpy(_view_weights(views)) @ torch.from_numpy(mentions)).sqrt()
        return functional.normalize(presence @ word_directions(self._encoder, torch.from_numpy(vocabulary)), dim=1)


def word_directions(encoder: SentenceEncoder, token_ids: Tensor) -> Tensor:
    """Unit vectors of words out of context, which instructions and views share."""
    return functional.normalize(functional.embedding(token_ids, encoder.word_vectors), dim=-1)


def _view_weights(views: Sequence[View]) -> NDArray[np.float32]:
    return _direction_weights(tuple((view.heading_deg, view.elevation_deg) for view in views))


@lru_cache(maxsize=64)
def _direction_weights(directions: tuple[tuple[float | None, float], ...]) -> NDArray[np.float32]:
    headings_deg, elevations_deg = np.array(directions, dtype=float).T  # no heading becomes NaN
    apart_deg = np.abs((headings_deg - _ROW_HEADINGS_DEG + 180) % 360 - 180)
    facing = np.nan_to_num(np.clip(1 - apart_deg / _ROW_REACH_DEG, 0, 1), nan=_UNDIRECTED_WEIGHT)
    tilt = np.select([elevations_deg > 15, elevations_deg < -15], [0.35, 0.7], 1.0)
    return (np.vstack([facing, np.ones(len(directions))]) * tilt).astype(np.float32)
