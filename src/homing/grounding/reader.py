"""The reader: whether a request asks for a trip, which of its words are stops, and what each of those words does."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from homing.grounding.reading import (
    FLOORS,
    INSIDE,
    INTENTS,
    LANGUAGES,
    OPENINGS,
    OUTSIDE,
    RELATIONS,
    ROLES,
    Phrase,
    Reading,
    Word,
    in_order,
)
from homing.grounding.spellings import MARKS, Spellings, marks_of_names
from homing.language.encoder import SentenceEncoder
from homing.language.text import UNSPACED, terms

DEPTHS = 3
_MAY_BE_INSIDE, _IF_PIECED_TOGETHER = 0.2, 0.5
COUNTS = 5
"""The reader also counts the stops, as a check on its tags: none, one, two, three or more."""
_WORD = re.compile(
    rf"(?P<unspaced>[{UNSPACED}]+)|[0-9]+(?:[.:][0-9]+)+|(?:[^\W_{UNSPACED}]|[\u0300-\u036f\u0900-\u0dff])+|\S"
)


class Sentence(NamedTuple):
    """A text as the reader's network sees it."""

    text: str
    words: list[Word]
    states: Tensor  # [word, DEPTHS * width]
    embedding: Tensor  # [width]


class Outputs(NamedTuple):
    spans: Tensor  # [batch, word, 2 + opening]
    roles: Tensor  # [batch, word, role]
    intent: Tensor  # [batch, intent]
    stop_count: Tensor  # [batch, COUNTS]
    language: Tensor  # [batch, language]


class ReaderNetwork(nn.Module):
    def __init__(self, encoder_width: int = 384, width: int = 256) -> None:
        super().__init__()
        self.temperatures = nn.Buffer(torch.ones(2))
        self.narrow, self.names = nn.Linear(DEPTHS * encoder_width, width), nn.Embedding(MARKS, width)
        nn.init.normal_(self.names.weight, std=0.3)
        self.context = nn.LSTM(width, width // 2, 2, batch_first=True, bidirectional=True)
        self.tags = nn.Linear(2 * width, 2 + len(OPENINGS) + len(ROLES))
        self.whole = nn.Sequential(
            nn.Linear(3 * width, width), nn.GELU(), nn.Linear(width, len(INTENTS) + COUNTS + len(LANGUAGES))
        )

    def forward(self, states: Tensor, names: Tensor) -> Outputs:
        """All texts of a batch have one length. `names` is as `mark_names` gives it."""
        words = functional.gelu(self.narrow(self._dropout(states))) + self.names(names)
        context = self._dropout(self.context(self._dropout(words))[0])
        spans, roles = self.tags(torch.cat([words, context], -1)).split([2 + len(OPENINGS), len(ROLES)], -1)
        whole = self.whole(torch.cat([words.mean(1), context.mean(1), context.amax(1)], -1))
        intent, count, language = whole.split([len(INTENTS), COUNTS, len(LANGUAGES)], -1)
        return Outputs(spans, roles, intent / self.temperatures[0], count / self.temperatures[1], language)

    def _dropout(self, states: Tensor) -> Tensor:
        """One mask for all of a text's words."""
        return states * functional.dropout(torch.ones_like(states[:, :1]), 0.2) if self.training else states


class Reader:
    def __init__(self, network: ReaderNetwork, encoder: SentenceEncoder) -> None:
        self.network, self._encoder = network, encoder
        self._pieces = lru_cache(2**16)(self._split)
        self._ends = encoder.tokenizer.ends

    @torch.inference_mode()
    def read(self, text: str, names: Sequence[Spellings]) -> Reading:
        """`names` has the names in use at the site."""
        return self.interpret(self.encode([unicodedata.normalize("NFC", text)])[0], names)

    def encode(self, texts: Sequence[str], dtype: torch.dtype = torch.float32) -> list[Sentence]:
        """A word's state is the mean of its pieces'."""
        words, pieces = zip(*map(self._words, texts), strict=True)
        first, last = self._ends
        most = self._encoder.most_tokens - 2
        flat = [[piece for word in each for piece in word] for each in pieces]
        windows = [[first, *ids[at : at + most], last] for ids in flat for at in range(0, len(ids), most)]
        encoded = iter(self._encoder.states(list(map(torch.tensor, windows)), depths=DEPTHS))
        sentences = []
        for text, its_words, its_pieces, ids in zip(texts, words, pieces, flat, strict=True):
            parts = [next(encoded) for _ in range(0, len(ids), most)]
            lengths = torch.tensor(list(map(len, its_pieces)))
            states = torch.segment_reduce(torch.cat([part[1:-1] for part in parts]), "mean", lengths=lengths)
            embedding = functional.normalize(parts[0].mean(0).chunk(DEPTHS)[-1], dim=0)
            sentences.append(Sentence(text, its_words, states.to(dtype), embedding))
        return sentences

    def interpret(self, sentence: Sentence, names: Sequence[Spellings]) -> Reading:
        outputs = self.network(sentence.states[None].float(), mark_names(sentence, names)[None])
        spans, roles, intent, counts, language = (each[0].double().softmax(-1).numpy() for each in outputs)
        mentions, openings, order_chance = _mentions(spans)
        if len(mentions) > 1 and "or" not in openings and counts.argmax() == 1:  # one name, tagged in pieces
            mentions, openings, order_chance = (
                [[at for each in mentions for at in each]],
                openings[:1],
                _IF_PIECED_TOGETHER,
            )
        phrases = [
            Phrase.of(sentence.text, sentence.words, dict(zip(mention, _roles(roles[mention]), strict=True)))
            for mention in mentions
        ]
        stops = tuple(
            replace(phrases[first], alternatives=tuple(phrases[other] for other in others))
            for first, *others in in_order(openings)
            if terms(phrases[first].text)
        )
        count_chance = float(counts[min(len(stops), COUNTS - 1)] / counts[bool(stops) :].sum())
        if len(stops) > 2:  # a long list is counted less well than it is tagged
            count_chance = (count_chance + float(np.abs(2 * spans[:, 2:].sum(1) - 1).min() + 1) / 2) / 2
        return Reading(
            stops=stops,
            intents=dict(zip(INTENTS, intent.tolist(), strict=True)),
            language=LANGUAGES[language.argmax()],
            english_chance=float(language[0]),
            stops_chance=order_chance * count_chance,
            embedding=sentence.embedding.numpy(),
        )

    def _words(self, text: str) -> tuple[list[Word], list[list[int]]]:
        words, pieces = [], []
        for match in _WORD.finditer(text):
            at = match.start()
            for length, ids in self._pieces(match[0], bool(match["unspaced"])):
                words.append(Word(at, at := at + length))
                pieces.append(ids)
        return words, pieces

    def _split(self, word: str, is_unspaced: bool) -> list[tuple[int, list[int]]]:
        """Lengths and pieces. Where a script has no spaces, each of the encoder's pieces is a word."""
        tokenizer = self._encoder.tokenizer
        ids = tokenizer.ids(word, with_ends=False) or self._ends[-1:]
        if not is_unspaced or len(word) == 1:
            return [(len(word), ids)]
        spelt = [(tokenizer.piece(piece).lstrip("▁#"), piece) for piece in ids]
        if "".join(letters for letters, _ in spelt) == word:
            return [(len(letters), [piece]) for letters, piece in spelt if letters]
        return [each for character in word for each in self._pieces(character, True)]


def mark_names(sentence: Sentence, names: Sequence[Spellings]) -> Tensor:
    return torch.tensor(marks_of_names([sentence.text[start:end] for start, end in sentence.words], names))


def _roles(chances: NDArray[np.float32]) -> list[str]:
    """Of one mention's words. Those of a floor or a relation agree on one, so that "top" outvotes "the" and "floor"."""
    roles = [ROLES[role] for role in chances.argmax(1)]
    for group in (FLOORS, RELATIONS):
        words, columns = [at for at, role in enumerate(roles) if role in group], list(map(ROLES.index, group))
        agreed = group[np.log(chances[words][:, columns] + 1e-9).sum(0).argmax()]
        roles = [agreed if role in group else role for role in roles]
    return roles


def _mentions(spans: NDArray[np.float32]) -> tuple[list[list[int]], list[str], float]:
    """Each mention's words and opening, and the chance that the openings are the right ones."""
    mentions: list[list[int]] = []
    openings, chance = [], 1.0
    opening_chance = spans[:, 2:].sum(1)
    for index, outside in enumerate(spans[:, OUTSIDE].tolist()):
        follows_on = bool(mentions) and mentions[-1][-1] == index - 1
        # To drop the end of a stop's words is worse than to take a word too many, which the linker has learned to bear.
        if outside >= 0.5 and not (follows_on and spans[index, INSIDE] > _MAY_BE_INSIDE):
            continue
        # Doubt about where a stop begins ("the | lab") spreads its one opening over two words.
        is_opened = follows_on and len(mentions[-1]) == 1 and opening_chance[index - 1 : index + 1].sum() < 1.5
        if mentions and (spans[index, INSIDE] >= opening_chance[index] or is_opened):
            is_bridged = mentions[-1][-1] == index - 2 and spans[index - 1, INSIDE] > _MAY_BE_INSIDE / 4  # "ward for b"
            mentions[-1] += [index - 1, index] if is_bridged else [index]
            continue
        opening = int(spans[index, 2:].argmax())
        chance *= float(spans[index, 2 + opening] / opening_chance[index]) if mentions else 1.0
        mentions.append([index])
        openings.append(OPENINGS[opening])
    return mentions, openings, chance
