"""The places that a stop's words might mean, and all that is measured of each for the linker."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from homing.grounding.gazetteer import Gazetteer
from homing.grounding.labels import SOURCES, Label, LabelIndex
from homing.grounding.layout import FAR_M, GEOMETRY_FEATURES, floor_number
from homing.grounding.lexicon import Floats, Name, Wording
from homing.grounding.likeness import (
    CODE_FEATURES,
    WORD_FEATURES,
    code_likeness,
    covered_shares,
    is_another_word,
    left_over,
    word_likeness,
)
from homing.grounding.reading import RELATIONS, Phrase
from homing.language.codes import Agreement

_TRAITS = 5
PHRASE_FEATURES = _TRAITS + len(RELATIONS) + 20
ROW_FEATURES = (WORD_FEATURES + _TRAITS + 7) + CODE_FEATURES + 5 + (len(SOURCES) + 2) + 3 + GEOMETRY_FEATURES + 4
_MOST_WITH_A_WORDING, _MOST_UNFIT_WITH_A_WORDING, _MOST_NUMBERED = 16, 3, 24
_MOST_TWINS_COUNTED = 40
"""The linker was trained on buildings with few more."""
_MOST_HAVING, _LEAST_FIT, _TELLING = 32, 0.5, 0.3


@dataclass(frozen=True, kw_only=True)
class Query:
    phrase: Phrase
    start: str
    language: str = "en"
    route_share: float = 0.0
    landmarks: Sequence[Sequence[str]] = ()
    """The places that each of the phrase's landmarks may be, if all were found."""


class Candidates(NamedTuple):
    """A row for each label that might be meant. A place may have several."""

    labels: list[Label]
    rows: Floats  # [row, ROW_FEATURES]
    distances: Floats  # [row, 2]: the place's rank by nearness to the start, and metres from the landmark
    phrase: Floats  # [PHRASE_FEATURES]
    are_of_its_kind: list[bool]
    any_will_do: bool
    has_code: bool
    are_near_misses: list[bool]
    are_borne_out: list[bool]
    """Every telling word that was said has its match in the label."""


class _Said:
    """Words that were said, compared with each wording once."""

    def __init__(self, text: str, language: str, gazetteer: Gazetteer) -> None:
        self.name: Name = gazetteer.lexicon.name(text, language)
        self._lexicon = gazetteer.lexicon
        [self.embedding], [self.kinds] = self._lexicon.meanings([self.name.wording])
        self._will_do, self._does_for = self.kinds @ self._lexicon.also, self._lexicon.also @ self.kinds
        self.compared: dict[Wording, list[float]] = {}

    def like_in(self, index: LabelIndex) -> list[Wording]:
        return index.like(self.name.wording, self.embedding, self.kinds)

    def compare(self, wordings: dict[Wording, LabelIndex]) -> None:
        if not (new := [wording for wording in wordings if wording not in self.compared]):
            return
        embeddings, kinds = map(np.array, zip(*(wordings[each].meaning_of(each) for each in new), strict=True))
        fits = np.minimum(kinds @ np.stack([self.kinds, self._will_do, self._does_for], 1), 1)
        traits = np.minimum(kinds @ self._lexicon.traits, 1)
        meanings = np.column_stack([fits, embeddings @ self.embedding, kinds.max(1), traits]).tolist()
        for wording, meaning in zip(new, meanings, strict=True):
            sizes = [bool(wording.kinds), min(sum(wording.weights), 4) / 2]
            self.compared[wording] = [*word_likeness(self.name.wording, wording), *meaning, *sizes]

    def fit(self, wording: Wording) -> list[float]:
        """In short: how much of it the wording bears out, and how alike they are in kind and in meaning."""
        features = self.compared[wording]
        kind, in_its_stead, _, meaning = features[WORD_FEATURES : WORD_FEATURES + 4]
        return [covered_shares(features)[0], max(kind, in_its_stead), meaning]


def find_candidates(query: Query, gazetteer: Gazetteer, indexes: Sequence[LabelIndex]) -> Candidates:
    phrase, layout, lexicon = query.phrase, gazetteer.layout, gazetteer.lexicon
    head = _Said(phrase.head, query.language, gazetteer)
    whole = lexicon.name(phrase.text, query.language)
    floors = layout.floors_meant(phrase, query.language, query.start)
    number = floor_number(phrase.floor_words, query.language) if phrase.floor else None
    having = _having(phrase.thing, query.language, gazetteer)
    nearness = layout.nearness(query.start)
    geometry = cache(lambda place: layout.geometry(place, query.landmarks) if query.landmarks else _NOWHERE)

    def unlikeliness(label: Label) -> tuple[bool, float]:
        is_elsewhere = floors is not None and layout.floors.get(label.place) not in floors
        return is_elsewhere, nearness.get(label.place, FAR_M)

    found: dict[Label, LabelIndex] = {}
    around = [*layout.around(query.landmarks[0] if query.landmarks else ()), *having]
    for index in indexes:
        like = head.like_in(index)
        if whole.wording is not head.name.wording:
            like = [*like, *index.like(whole.wording, head.embedding, head.kinds)]
        head.compare(dict.fromkeys(like, index))
        for wording in like:
            most = _MOST_WITH_A_WORDING if max(head.fit(wording)[:2]) > _LEAST_FIT else _MOST_UNFIT_WITH_A_WORDING
            labels = index.with_wording[wording]
            found |= dict.fromkeys(sorted(labels, key=unlikeliness)[:most] if len(labels) > most else labels, index)
        numbered = index.numbered([*head.name.codes, *whole.codes])
        numbered.sort(key=lambda label: (label.name.wording not in head.compared, -_agreement(head.name, label.name)))
        found |= dict.fromkeys(numbered[:_MOST_NUMBERED], index)
        found |= {label: index for at in around for label in index.at_place.get(at, ()) if label.source != "thing"}
    near = set(around)
    found = {
        label: index
        for label, index in found.items()
        if label.place in near or any(_agreement(each, label.name) for each in (head.name, whole))
    }
    head.compare({label.name.wording: index for label, index in found.items()})
    if gazetteer.is_photographed:  # requests there mostly describe, and a few names must not draw those in
        found = {
            label: index
            for label, index in found.items()
            if max(head.fit(label.name.wording)[:2]) > _LEAST_FIT or (label.name.codes and whole.codes)
        }
    labelled = {label.place for label in found}
    blanks = [Label(place, "", "blank", lexicon.name("")) for place in dict.fromkeys(around) if place not in labelled]
    as_a_whole = cache(lambda own: head.compared[own] if whole is head.name else word_likeness(whole.wording, own))
    labels, rows = [*found, *blanks], []
    for label in labels:
        own, is_blank = label.name, label.source == "blank"
        whole_likeness = _NO_LIKENESS if is_blank else as_a_whole(own.wording)
        is_on_floor = None if floors is None else layout.floors.get(label.place) in floors
        if number is not None and (levels := [code for code in own.codes if len(code) == 2 and code[0] == "l"]):
            is_on_floor = ("l", str(number)) in levels  # as in L2_lab, on a map that has no other sign of floors
        rows.append(
            [
                *(_NO_LIKENESS if is_blank else head.compared[own.wording]),
                *code_likeness(head.name.codes, own.codes),
                *covered_shares(whole_likeness),
                whole.wording.joined == own.wording.joined and whole.codes == own.codes and not is_blank,
                *code_likeness(whole.codes, own.codes)[Agreement.REGROUPED : Agreement.SAME + 1],
                *(label.source == source for source in SOURCES),
                label.place in gazetteer.named,
                0 if is_blank else math.log(min(len(found[label].with_wording[own.wording]), _MOST_TWINS_COUNTED)) / 3,
                is_on_floor is True,
                is_on_floor is False,
                number is not None and any(str(number) in code for code in own.codes),
                *geometry(label.place)[0],
                *having.get(label.place, (0, 0, 0)),
                label.place in gazetteer.things.at_place,
            ]
        )
    distances = [(nearness.get(label.place, FAR_M), geometry(label.place)[1]) for label in labels]
    features = _phrase_features(query, head, gazetteer, has_floor=floors is not None)
    return Candidates(
        labels,
        np.array(rows, np.float32).reshape(len(rows), ROW_FEATURES),
        np.array(distances, np.float32).reshape(len(rows), 2),
        np.array(features, np.float32),
        [label.source != "blank" and head.fit(label.name.wording)[1] > _LEAST_FIT for label in labels],
        phrase.is_nearest or features[_TRAITS - 1] > _LEAST_FIT,
        bool(head.name.codes),
        [label.source != "blank" and _is_near_miss(head, label) for label in labels],
        [label.source == "blank" or left_over(head.compared[label.name.wording])[0] < _TELLING for label in labels],
    )


_NOWHERE = [0.0] * GEOMETRY_FEATURES, 0.0
_NO_LIKENESS = [0.0] * (WORD_FEATURES + _TRAITS + 7)


def _is_near_miss(said: _Said, label: Label) -> bool:
    """A taught name has no known synonyms, so "the small stockroom" is not the big one."""
    likeness = said.compared[label.name.wording]
    is_contradicted = label.source == "taught" and min(left_over(likeness)) > _TELLING
    return is_contradicted or is_another_word(said.name.wording, label.name.wording, likeness)


def _agreement(said: Name, own: Name) -> int:
    """0 where both have identifiers and none agree. Such a label is never a candidate, however like its words."""
    if not (said.codes and own.codes):
        return 1
    return code_likeness(said.codes, own.codes).index(1)


def _having(thing: str, language: str, gazetteer: Gazetteer) -> dict[str, list[float]]:
    """How well the best of each place's things and names fits the one that was said."""
    if not thing:
        return {}
    said, indexes = _Said(thing, language, gazetteer), [gazetteer.things, gazetteer.names]
    said.compare({wording: index for index in indexes for wording in said.like_in(index)})
    having: dict[str, list[float]] = {}
    for wording in sorted(said.compared, key=lambda wording: -sum(said.fit(wording)))[:5]:
        for label in (each for index in indexes for each in index.with_wording.get(wording, [])[:_MOST_HAVING]):
            having.setdefault(label.place, said.fit(wording))
    return having


def _phrase_features(query: Query, head: _Said, gazetteer: Gazetteer, *, has_floor: bool) -> list[float]:
    phrase, wording = query.phrase, head.name.wording
    seen = [weight for word, weight in zip(wording.stems, wording.weights, strict=True) if word in gazetteer.seen_stems]
    return [
        *np.minimum(head.kinds @ gazetteer.lexicon.traits, 1),
        *(phrase.relation == relation for relation in RELATIONS),
        *(head.kinds.max(), bool(wording.kinds), min(sum(wording.weights), 6) / 3, min(len(wording.stems), 10) / 5),
        *(all(wording.are_real), bool(head.name.codes), not phrase.head, bool(query.landmarks), has_floor),
        *(phrase.is_nearest, bool(phrase.thing), phrase.lacks_thing, phrase.has_detail, phrase.is_personal),
        *(query.route_share, gazetteer.named_share, bool(gazetteer.named), gazetteer.captioned_share),
        *(sum(seen) / (sum(wording.weights) or 1), not phrase.text),
    ]
