"""Answering a set's requests, through `Site.go` or by a baseline, and judging the answers."""

import tempfile
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from rapidfuzz import fuzz, process, utils

from homing.grounding.training.sets import Case, RequestSet
from homing.language.encoder import load_encoder
from homing.site.site import Site

Likeness = Callable[[Sequence[str], Sequence[str]], np.ndarray]
"""From 0 to 1, [request, name]."""


class Result(NamedTuple):
    case: Case
    stops: list[str]
    confidence: float
    sure: bool
    intent: str = "go"
    can_read: bool = True
    """Doubt is due where a site is not meant to know the request's language."""

    @property
    def has_right_stops(self) -> bool:
        return self.case.is_met_by(self.stops)

    @property
    def is_sure_and_wrong(self) -> bool:
        return self.sure and not self.has_right_stops

    @property
    def is_right(self) -> bool:
        """The right stops, surely, or doubt where doubt is due. A halt must also be known for one."""
        if self.sure:
            return self.has_right_stops
        return not self.can_read or self.case.expect in ("ask", "none") or self.case.expect == self.intent == "stop"


def through_sites(sets: Iterable[RequestSet], *, multilingual: bool) -> list[Result]:
    results = []
    for building, cases in sets:
        with (
            tempfile.TemporaryDirectory() as folder,
            Site.create(Path(folder), building, multilingual=multilingual) as site,
        ):
            results += [_ask(site, case)._replace(can_read=multilingual or case.language == "en") for case in cases]
    return results


def by_nearest_name(sets: Iterable[RequestSet], likeness: Likeness) -> list[Result]:
    """It is sure above the threshold that serves it best on these very requests, which flatters it."""
    guesses = []
    for building, cases in sets:
        named = [place for place in building.places.values() if place.name]
        scores = likeness([case.text for case in cases], [str(place.name) for place in named])
        guesses += [
            Result(case, [named[row.argmax()].id], float(row.max()), sure=False, can_read=case.language == "en")
            for case, row in zip(cases, scores, strict=True)
        ]
    choices = ([each._replace(sure=each.confidence >= least) for each in guesses] for least in np.arange(0, 1, 0.02))
    return max(choices, key=lambda results: sum(each.is_right for each in results))


def embedding_likeness(texts: Sequence[str], names: Sequence[str]) -> np.ndarray:
    return (load_encoder().embed(texts) @ load_encoder().embed(names).T).clamp(0, 1).numpy()


def fuzzy_likeness(texts: Sequence[str], names: Sequence[str]) -> np.ndarray:
    return process.cdist(texts, names, scorer=fuzz.token_set_ratio, processor=utils.default_process) / 100


def _ask(site: Site, case: Case) -> Result:
    if case.taught:
        lesson = site.go(case.taught[0], case.start, user=case.user)
        site.feedback(lesson.id, goal=case.taught[1])
    trip = site.go(case.text, case.start, user=case.user)
    if case.taught:
        site.withdraw(lesson.id)
    return Result(case, trip.stops, trip.confidence, trip.sure, trip.intent)
