"""The shipped model away from Matterport: names, long routes, new ways of speaking, and a very large building."""

import json
import random
import re
import statistics
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from homing.learning.corpus import Corpus
from homing.navigation.planner.model import Model
from homing.navigation.planner.planner import Planner
from homing.navigation.runs import MapMode, arrived, run_episodes
from homing.progress import Progress, silent
from homing.site.site import Site
from homing.studies.feedback import Condition, run_sites
from homing.studies.feedback_report import compare_stages
from homing.studies.report import Report, Table
from homing.studies.speed.campus import UNSEEN_SEED, generate_campus
from homing.studies.speed.timing import median_s, time_command
from homing.world.building import Building, Place
from homing.world.formats.homing_json import building_as_json
from homing.world.generator.vocabulary import STYLES

_FRAMES = ("go to {}", "take this to the {}", "{}, please", "could you bring the parcel to the {}?", "head for the {}")
_LARGE_PLACES = 5000
_REQUESTS, _REGULAR_DESTINATIONS = 200, 20
_LONG_ROUTE_PLACES = range(10, 26)


def study_own_building(maps: Sequence[Path], model: Path | None, size: int, progress: Progress) -> Report:
    """`size` is the number of generated buildings for each speaking style. Long routes get 100 times as many."""
    results: dict[str, Any] = {
        "names": {path.name: _by_name(Building.load(path), model) for path in maps},
        "long_routes": _long_routes(model, 100 * size, progress),
        "regular": _styles(model, size, progress),
        "large_building": _large_building(model, _LARGE_PLACES),
    }
    rows = [
        [f"By name in {name}, exact place", each["tests"], f"{each['exact']:.1f}%"]
        for name, each in results["names"].items()
    ]
    rows += [
        [f"Routes of 10-25 places, {kind}", each["tests"], f"{each['sr']:.1f}%"]
        for kind, each in results["long_routes"].items()
    ]
    outcome = "{before:.1f}% to {adapted:.1f}%: {errors_removed:.0f}% of errors removed"
    for style, each in results["regular"].items():
        title = f"100 corrections, {_REGULAR_DESTINATIONS} regular destinations, {style}"
        rows.append([title, each["tests"], outcome.format(**each)])
    rows.append(["No corrections, the same in the plain style", "", f"{each['plain_style_untaught']:.1f}%"])
    large = results["large_building"]
    rows.append(
        [
            f"{large['places']} places",
            large["tests"],
            "init {init_s:.1f} s, cold go {cold_go_s:.1f} s, warm go {go_ms:.0f} ms, {peak_mb:.0f} MB".format(**large),
        ]
    )
    return Report(results, [Table("The shipped model in buildings of one's own", ["Test", "Trips", "Result"], rows)])


def _by_name(building: Building, model: Path | None) -> dict[str, Any]:
    rng, outcomes, failures = random.Random(0), [], []
    with tempfile.TemporaryDirectory() as folder, Site.create(Path(folder) / "site", building, model) as site:
        for place in building.places.values():
            for called in _ways_to_call(place, rng) if place.name else ():
                text = rng.choice(_FRAMES).format(called)
                goal = site.go(text, rng.choice(list(building.places))).goal
                outcomes.append(building.places[goal].name == place.name)
                failures += [] if outcomes[-1] else [text]
    return {"tests": len(outcomes), "exact": 100 * statistics.mean(outcomes or [0]), "failures": failures}


def _ways_to_call(place: Place, rng: random.Random) -> Iterator[str]:
    """As in the map, in capitals, as spoken, and as spoken with two letters of its longest word swapped."""
    name = str(place.name)
    spoken = re.sub(r"(?<=[a-z])(?=[A-Z\d])|_", " ", name)
    spoken = re.sub(r"^L(\d+) (.*)", r"\2 on level \1", spoken).lower()
    yield from (name, name.upper(), spoken)
    if len(word := max(spoken.split(), key=len)) >= 5:
        at = rng.randrange(1, len(word) - 1)
        yield spoken.replace(word, word[:at] + word[at + 1] + word[at] + word[at + 2 :])


def _long_routes(model: Path | None, buildings: int, progress: Progress) -> dict[str, Any]:
    results = {}
    for kind, goal_only_share in (("step by step", 0.0), ("goal only", 1.0)):
        corpus = Corpus.generated(range(UNSEEN_SEED, UNSEEN_SEED + buildings), 60, goal_only_share=goal_only_share)
        successes = _successes(model, corpus.where(lambda episode: len(episode.path) in _LONG_ROUTE_PLACES), progress)
        results[kind] = {"tests": len(successes), "sr": 100 * statistics.mean(successes)}
    return results


def _styles(model: Path | None, buildings: int, progress: Progress) -> dict[str, Any]:
    """Requests by goal for a few places, in each new way of speaking. The plain style shows what words cost."""
    styles = [style for style in STYLES if style != "plain"]
    sites: dict[str, list[dict[str, Any]]] = {style: [] for style in styles}
    plain_successes = []
    for number, style in enumerate(styles * buildings):
        spoken, plain = (_requests(UNSEEN_SEED + number, each) for each in (style, "plain"))
        (building,) = spoken.buildings.values()
        sites[style] += run_sites(building, spoken.episodes, [], [(Condition(style, 100), 0)], model)
        plain_successes += _successes(model, plain.sample(1, 60), progress=silent)
        progress("Speaking styles", number + 1, len(styles) * buildings)
    results = {style: compare_stages(some) for style, some in sites.items()}
    results["all styles"] = compare_stages([site for some in sites.values() for site in some])
    results["all styles"]["plain_style_untaught"] = 100 * statistics.mean(plain_successes)
    return results


def _requests(seed: int, style: str) -> Corpus:
    corpus = Corpus.generated([seed], 15 * _REQUESTS, style=style, goal_only_share=1.0)
    goals = random.Random(seed).sample(sorted({episode.goal for episode in corpus.episodes}), _REGULAR_DESTINATIONS)
    return corpus.where(lambda episode: episode.goal in goals).sample(1, _REQUESTS)


def _successes(model: Path | None, corpus: Corpus, progress: Progress) -> list[bool]:
    trips = run_episodes(Planner(Model.load(model)), corpus.episodes, corpus.buildings, MapMode.KNOWN, progress)
    return [arrived(corpus.buildings[e.scan], trips[e.id].route[-1], e.goal) for e in corpus.episodes]


def _large_building(model: Path | None, least_places: int) -> dict[str, Any]:
    building, errands = generate_campus(least_places, 1)
    with tempfile.TemporaryDirectory() as folder:
        map_file, path = Path(folder) / "campus.json", Path(folder) / "site"
        map_file.write_text(json.dumps(building_as_json(building)))
        init = time_command("init", path, "--building", map_file, *(["--model", model] if model else []))
        cold_go = time_command("go", path, errands[0].text, "--start", errands[0].route[0])
        with Site.open(path) as site:
            go_s = median_s(lambda errand: site.go(errand.text, errand.route[0], errand.heading_deg), errands)
    return {
        "places": len(building.places),
        "tests": len(errands),
        "init_s": init.seconds,
        "cold_go_s": cold_go.seconds,
        "go_ms": 1000 * go_s,
        "peak_mb": max(init.peak_mb, cold_go.peak_mb),
    }
