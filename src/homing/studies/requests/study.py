"""The study's sets and tables."""

import tempfile
from collections.abc import Callable, Sequence
from importlib.util import find_spec
from pathlib import Path
from statistics import fmean
from typing import Any

from homing.grounding.training.sets import RequestSet, clinc_set, huric_sets, read_sets
from homing.learning.corpus import Corpus
from homing.navigation.runs import arrived
from homing.progress import Progress
from homing.site.site import Site
from homing.studies.navigation import calibration_error
from homing.studies.report import Report, Table
from homing.studies.requests.answering import Result, by_nearest_name, embedding_likeness, fuzzy_likeness, through_sites
from homing.studies.requests.speed import time_requests_by_name

SETS_FOLDER = Path(__file__).with_name("sets")
_SHARES = ("Right, %", "Sure and wrong, %")


def study_requests(
    own: Path | None, public: Path | None, corpora: dict[str, Corpus], progress: Progress, *, multilingual: bool
) -> Report:
    """`own` is a folder of requests to use in place of the blind set. `public` has HuRIC and CLINC."""
    main_name, main = (own.name, read_sets(own)) if own else ("blind", read_sets(SETS_FOLDER / "blind"))
    sets = {main_name: main} | (
        {} if own else {name: read_sets(SETS_FOLDER / name) for name in ("taught", "languages")}
    )
    if public:
        sets["HuRIC Rockin1 and Rockin2"] = list(huric_sets(public, ["Rockin1", "Rockin2"]))
        sets["CLINC oos_test"] = [clinc_set(public, "oos_test", each.building) for each in main[:1]]
    results = {}
    for done, (name, each) in enumerate(sets.items(), 1):
        results[name] = through_sites(each, multilingual=multilingual)
        progress("Sets of requests", done, len(sets))
    figures: dict[str, Any] = {name: _figures(each) for name, each in results.items()}
    rows = [
        [name, each["count"], *_shares(results[name]), f"{each['calibration_error']:.3f}"]
        for name, each in figures.items()
    ]
    tables = [
        Table("By set", ["Set", "Requests", *_SHARES, "Calibration error"], rows),
        _by_kind(main, results[main_name]),
    ]
    for name, key in (("taught", lambda each: each.case.kind), ("languages", lambda each: each.case.language)):
        if name in results:
            rows = [[group, len(each), *_shares(each)] for group, each in _grouped(results[name], key).items()]
            tables.append(Table(name.capitalize(), ["", "Requests", *_SHARES], rows))
    for name, corpus in corpora.items():
        figures[name] = _episode_figures(corpus, progress, multilingual=multilingual)
    if corpora:
        rows = [[name, *(f"{figures[name][key]:.1f}" for key in ("sr", "sure", "right_when_sure"))] for name in corpora]
        tables.append(Table("Episodes", ["Set", "SR", "Sure, %", "Right when sure, %"], rows))
    if not own and find_spec("transformers"):
        speed = figures["speed"] = time_requests_by_name()
        row = [f"{each:.2f}" for each in (*speed.values(), speed["go_ms"] / speed["encoding_ms"])]
        tables.append(Table("A warm request by name, 200 places", ["Site.go, ms", "transformers, ms", "Ratio"], [row]))
    return Report(figures | {"multilingual": multilingual}, tables)


def _figures(results: Sequence[Result]) -> dict[str, Any]:
    readable = [each for each in results if each.can_read] or results
    return {
        "count": len(results),
        "right": 100 * fmean(each.is_right for each in results),
        "sure_and_wrong": 100 * fmean(each.is_sure_and_wrong for each in results),
        "calibration_error": calibration_error([e.confidence for e in readable], [e.has_right_stops for e in readable]),
        "missed": [[each.case.text, each.stops, each.confidence] for each in results if not each.is_right],
    }


def _shares(results: Sequence[Result]) -> list[str]:
    return [f"{_figures(results)[key]:.1f}" for key in ("right", "sure_and_wrong")]


def _grouped(results: Sequence[Result], key: Callable[[Result], str]) -> dict[str, list[Result]]:
    return {group: [each for each in results if key(each) == group] for group in sorted(set(map(key, results)))}


def _by_kind(sets: list[RequestSet], results: list[Result]) -> Table:
    methods = {"Homing": results}
    methods |= {"Embedding": by_nearest_name(sets, embedding_likeness), "Fuzzy": by_nearest_name(sets, fuzzy_likeness)}
    groups = [_grouped(each, lambda result: result.case.kind) | {"all": each} for each in methods.values()]
    rows = [
        [kind, len(own), *(share for each in groups for share in _shares(each[kind]))]
        for kind, own in groups[0].items()
    ]
    return Table(
        "By kind", ["Kind", "Requests", *(f"{name}: {each.lower()}" for name in methods for each in _SHARES)], rows
    )


def _episode_figures(corpus: Corpus, progress: Progress, *, multilingual: bool) -> dict[str, float]:
    outcomes = []
    for scan, building in corpus.buildings.items():
        with (
            tempfile.TemporaryDirectory() as folder,
            Site.create(Path(folder), building, multilingual=multilingual) as site,
        ):
            for request, goal in ((each.request(), each.goal) for each in corpus.episodes if each.scan == scan):
                trip = site.go(request.text, request.start, request.heading_deg)
                outcomes.append((arrived(building, trip.goal, goal), trip.sure))
                progress("Episodes", len(outcomes), len(corpus.episodes))
    sure = [is_right for is_right, is_sure in outcomes if is_sure]
    return {
        "sr": 100 * fmean(is_right for is_right, _ in outcomes),
        "sure": 100 * len(sure) / len(outcomes),
        "right_when_sure": 100 * fmean(sure or [0]),
    }
