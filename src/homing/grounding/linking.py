"""From a stop's words to the chance of each place, for one user at one site."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import torch
from rapidfuzz import fuzz, process

from homing.grounding.candidates import Candidates, Query, find_candidates
from homing.grounding.gazetteer import Gazetteer
from homing.grounding.labels import Label, LabelIndex
from homing.grounding.lexicon import Lexicon
from homing.grounding.linker import DESCRIBED, NONE, LinkerNetwork
from homing.grounding.reading import Phrase
from homing.grounding.spellings import Spellings
from homing.grounding.taught import TaughtName, names_for
from homing.language.text import name_key, user_key

_MY = re.compile(r"^my\b", re.IGNORECASE)
_AS_LIKELY = 0.25
"""Places with this share of the best one's chance are also what the words are called."""
_MOST_LANDMARK_PLACES = 6
_LEFT_TO_A_NEAR_MISS = 0.5
"""Milner may be offered Miller, but is never sent there."""
_LEFT_TO_A_KIND = 0.15
"""Of a taught name's chance, where its words mean a kind of room. The navigator and recall have the rest."""
_NEARLY_SPELT = 85


@dataclass(frozen=True)
class Link:
    """The chances add up to 1."""

    chances: dict[str, float] = field(default_factory=dict)
    """By place, the likeliest first."""
    labels: dict[str, Label] = field(default_factory=dict)
    """What spoke for each of those places."""
    none: float = 0.0
    described: float = 1.0
    called: tuple[str, ...] = ()
    """The places that the map itself calls so."""
    is_borne_out: bool = False
    """The best label has a match for every telling word, which a need's seldom does."""

    @property
    def best(self) -> tuple[str, float]:
        return next(iter(self.chances.items()), ("", 0.0))


class TaughtLabels:
    """What has been taught, as one user may say it."""

    def __init__(self, entries: Sequence[TaughtName], user: str | None, lexicon: Lexicon) -> None:
        def label(entry: TaughtName, words: str) -> Label:
            return Label(entry.place, words, "taught", lexicon.name(words), entry.id)

        counting = names_for(entries, user)
        shared = [label(entry, entry.words) for entry in counting.values() if not entry.is_personal]
        shared += [
            label(entry, _MY.sub(lambda _, owner=entry.user: f"{owner}'s", entry.words))  # type: ignore[misc]
            for entry in entries
            if entry.is_personal and entry.user and _MY.match(entry.words)
        ]
        self.places_by_key = {key: entry.place for key, entry in counting.items()}
        self.shared, self.spellings = LabelIndex(shared, lexicon), Spellings(each.text for each in shared)
        self.personal = [label(entry, entry.words) for entry in counting.values() if entry.is_personal and user]
        self._unsettled = {entry.id for entry in entries if entry.is_unsettled}
        self._shared_keys = [name_key(each.text) for each in shared]

    def nearly_spells(self, words: str) -> bool:
        """Whether these are the words of a shared name, in any order and but for a slip."""
        scorer = fuzz.token_sort_ratio
        return bool(process.extractOne(name_key(words), self._shared_keys, scorer=scorer, score_cutoff=_NEARLY_SPELT))

    def means_a_kind(self, label: Label, phrase: Phrase) -> bool:
        """Whether taught words have proved to mean a kind of room, as a sailor's "berth" is any bedroom.

        They have if they keep changing place, or if they lead to two places when said with a floor or a thing.
        """
        if not (phrase.thing or phrase.floor) or name_key(label.text) == name_key(phrase.text):
            return label.taught_id in self._unsettled
        head = f"{name_key(phrase.head)} "
        places = {place for key, place in self.places_by_key.items() if f"{key} ".startswith(head)}
        return len(places) > 1 or label.taught_id in self._unsettled


class Linker:
    def __init__(self, network: LinkerNetwork, gazetteer: Gazetteer, taught: TaughtLabels, user: str | None) -> None:
        self._network, self._gazetteer, self._taught, self._user = network, gazetteer, taught, user

    def link(self, query: Query, wrong: Collection[str] = ()) -> Link:
        """`wrong` has the places that a user has ruled out."""
        phrase = query.phrase
        if phrase.alternatives:
            phrases = [replace(phrase, alternatives=()), *phrase.alternatives]
            return _evenly([self.link(replace(query, phrase=each), wrong) for each in phrases])
        landmarks = [self._landmark(words, query) for words in phrase.landmarks]
        candidates = self.candidates(replace(query, landmarks=landmarks if all(landmarks) else ()))
        labels = candidates.labels
        of_the_map = [label.source != "taught" for label in labels]
        allowed = [label.place not in wrong and not self._is_overridden(label, phrase) for label in labels]
        chances, by_the_map = self._judge(candidates, [allowed, of_the_map])
        chances = [*chances]
        for row, label in enumerate(labels):
            if candidates.are_near_misses[row]:
                chances[NONE] += (1 - _LEFT_TO_A_NEAR_MISS) * chances[row]
                chances[row] *= _LEFT_TO_A_NEAR_MISS
            if label.source == "taught" and chances[row] > 0.01 and self._taught.means_a_kind(label, phrase):
                chances[DESCRIBED] += (1 - _LEFT_TO_A_KIND) * chances[row]
                chances[row] *= _LEFT_TO_A_KIND
        link = Link(*_by_place(labels, chances), chances[NONE], chances[DESCRIBED])
        is_borne_out = bool(link.chances) and candidates.are_borne_out[labels.index(link.labels[link.best[0]])]
        return replace(link, called=_called(candidates, by_the_map), is_borne_out=is_borne_out)

    def candidates(self, query: Query) -> Candidates:
        gazetteer = self._gazetteer
        if query.phrase.is_personal:
            return find_candidates(query, gazetteer, [LabelIndex(self._own_labels(), gazetteer.lexicon)])
        indexes = [gazetteer.names, gazetteer.things]
        # Where places have only captions, requests describe them, and a taught name must not draw those in.
        if not gazetteer.is_photographed or self._taught.nearly_spells(query.phrase.text):
            indexes.append(self._taught.shared)
        return find_candidates(query, gazetteer, indexes)

    def _is_overridden(self, label: Label, phrase: Phrase) -> bool:
        """A name that was taught replaces the map's of the same words, and any reading of those very words."""
        if not (keys := self._taught.places_by_key):
            return False
        said = name_key(phrase.text)
        is_said = label.source == "taught" and name_key(label.text) == said
        return not is_said and (said in keys or (label.source != "taught" and name_key(label.text) in keys))

    def _own_labels(self) -> Iterable[Label]:
        """What the user taught as theirs, and the map's places that bear their whole name."""
        yield from self._taught.personal
        if user := self._user:
            owner = re.compile(rf"(?<![\w.-]){re.escape(user_key(user))}['\u2019]s\b")
            for label in self._gazetteer.labels:
                if label.source == "name" and (match := owner.match(user_key(label.text))):
                    yield label._replace(name=self._gazetteer.lexicon.name("my" + match.string[match.end() :]))

    def _landmark(self, words: str, query: Query) -> list[str]:
        phrase = Phrase(text=words, head=words, is_personal=bool(_MY.match(words)))
        link = self.link(replace(query, phrase=phrase, route_share=0))
        if sum(link.chances.values()) < 0.5:
            return []
        places = link.called if link.best[0] in link.called else _as_likely(link.chances)
        return [place for place in places if place in self._gazetteer.memory.positions][:_MOST_LANDMARK_PLACES]

    @torch.inference_mode()
    def _judge(self, candidates: Candidates, masks: list[list[bool]]) -> list[list[float]]:
        """The chance of each row, and of the two other outcomes, among the rows that each mask allows."""
        count = 1 if masks[0] == masks[1] else 2
        rows, distances = (np.pad(each, [(0, 1), (0, 0)]) for each in (candidates.rows, candidates.distances))
        inputs = (torch.from_numpy(each).expand(count, *each.shape) for each in (rows, distances, candidates.phrase))
        is_row = torch.tensor([[*mask, False] for mask in masks[:count]])
        return self._network(*inputs, is_row).softmax(1).tolist() * (2 // count)


def _by_place(labels: Sequence[Label], chances: Sequence[float]) -> tuple[dict[str, float], dict[str, Label]]:
    totals: dict[str, float] = {}
    best: dict[str, Label] = {}
    for chance, label in sorted(zip(chances, labels, strict=False), key=lambda each: -each[0]):
        if chance > 1e-5:
            totals[label.place] = totals.get(label.place, 0) + chance
            best.setdefault(label.place, label)
    return dict(sorted(totals.items(), key=lambda item: -item[1])), best


def _as_likely(chances: Mapping[str, float]) -> tuple[str, ...]:
    least = _AS_LIKELY * max(chances.values(), default=0)
    return tuple(place for place, chance in chances.items() if chance >= least)


def _called(candidates: Candidates, chances: Sequence[float]) -> tuple[str, ...]:
    by_place, labels = _by_place(candidates.labels, chances)
    if candidates.has_code:  # no place is called "desk 53" for having a desk
        by_place = {place: chance for place, chance in by_place.items() if labels[place].name.codes}
    if sum(by_place.values()) < 0.5:
        return ()
    rows = zip(candidates.labels, candidates.are_of_its_kind, strict=True)
    its_kind = [label.place for label, fits in rows if fits and candidates.any_will_do and label.source != "taught"]
    return tuple(dict.fromkeys([*_as_likely(by_place), *its_kind]))


def _evenly(links: Sequence[Link]) -> Link:
    """For "the kitchen or the library"."""
    labels = [link.labels[place] for link in links for place in link.chances]
    chances = [chance / len(links) for link in links for chance in link.chances.values()]
    called = tuple(place for link in links for place in link.called)
    return Link(*_by_place(labels, chances), max(1 - sum(chances), 0), 0.0, called)
