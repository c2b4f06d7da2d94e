"""An index of what places are called, and of what is written to be in them."""

from collections import Counter
from collections.abc import Iterable
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray
from rapidfuzz import fuzz, process

from homing.grounding.lexicon import Floats, Lexicon, Name, Wording
from homing.language.codes import Code

Source = Literal["name", "id", "taught", "thing", "blank"]
SOURCES: tuple[Source, ...] = ("name", "id", "taught", "thing", "blank")
_SHORTLISTED = 6
"""By each of meaning, kind, words and spelling."""
_LEAST_KIND_FIT = 0.03


class Label(NamedTuple):
    place: str
    text: str
    source: Source
    name: Name
    taught_id: int | None = None


class LabelIndex:
    def __init__(self, labels: Iterable[Label], lexicon: Lexicon) -> None:
        self._lexicon = lexicon
        self.with_wording: dict[Wording, list[Label]] = {}
        self.at_place: dict[str, list[Label]] = {}
        self._with_digits: dict[str, list[Label]] = {}
        for label in labels:
            self.with_wording.setdefault(label.name.wording, []).append(label)
            self.at_place.setdefault(label.place, []).append(label)
            for digits in {digits for code in label.name.codes for digits in _digit_runs(code)}:
                self._with_digits.setdefault(digits, []).append(label)
        self._wordings = list(self.with_wording)
        self._rows = {wording: row for row, wording in enumerate(self._wordings)}
        self._joined = [wording.joined for wording in self._wordings]
        self._rows_with: dict[str, list[int]] = {}
        for row, wording in enumerate(self._wordings):
            for key in {
                *wording.stems,
                *wording.initials,
                wording.sound,
                *map(str, frozenset[int]().union(*wording.word_kinds)),
            }:
                self._rows_with.setdefault(key, []).append(row)
        self._embeddings, self._kinds = lexicon.meanings(self._wordings)

    def meaning_of(self, wording: Wording) -> tuple[Floats, Floats]:
        return self._embeddings[self._rows[wording]], self._kinds[self._rows[wording]]

    def like(self, said: Wording, embedding: Floats, kinds: Floats) -> list[Wording]:
        """The wordings that are worth a closer look."""
        if len(self._wordings) <= _SHORTLISTED:
            return self._wordings
        by_kind = self._kinds @ (kinds + kinds @ self._lexicon.also / 2)
        likeness = self._embeddings @ embedding
        by_words = np.zeros_like(likeness)
        keys = Counter(dict(zip(said.stems, said.weights, strict=True)))
        keys.update(dict.fromkeys([*said.initials, said.sound, *map(str, frozenset[int]().union(*said.word_kinds))], 1))
        for key, weight in keys.items():
            if rows := self._rows_with.get(key):
                by_words[rows] += weight / len(rows) ** 0.25
        spelt = process.extract(said.joined, self._joined, scorer=fuzz.ratio, limit=3, score_cutoff=60)
        rows = [
            *_best(likeness, 0.2),
            *_best(by_kind + likeness * (by_kind > _LEAST_KIND_FIT) / 10, _LEAST_KIND_FIT, 2 * _SHORTLISTED),
            *_best(by_words + likeness * (by_words > 0) / 10, 1e-6),
            *(row for *_, row in spelt),
        ]
        return [self._wordings[row] for row in dict.fromkeys(rows)]

    def numbered(self, codes: Iterable[Code]) -> list[Label]:
        """The labels with an identifier that may agree with one of these."""
        keys = dict.fromkeys("".join(filter(str.isdigit, code)).lstrip("0") for code in codes)
        return [label for key in keys for label in self._with_digits.get(key, ())]


def _digit_runs(code: Code) -> set[str]:
    groups = [group for group in code if group.isdigit()]
    spellings = groups, [group.lstrip("0") or "0" for group in groups]
    parts = (part for each in spellings for cut in range(len(each)) for part in (each[cut:], each[: cut + 1]))
    return {"".join(part).lstrip("0") for part in parts}


def _best(scores: NDArray[np.floating], least: float, count: int = _SHORTLISTED) -> list[int]:
    rows = np.flatnonzero(scores > least)
    return rows[np.argsort(-scores[rows], kind="stable")[:count]].tolist()
