"""What corrections are worth: one site for each building, split and condition, used only through `Site`."""

import json
import random
import shutil
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from time import perf_counter, process_time
from typing import Any

from homing.errors import InputError
from homing.fanout import Pool
from homing.files import write_atomically
from homing.learning.backbones import AnyModel, load_model
from homing.learning.corpus import Corpus
from homing.navigation.episodes import Episode
from homing.navigation.runs import arrived
from homing.progress import Progress
from homing.site.site import Site
from homing.studies.feedback_report import report_feedback
from homing.studies.report import Report
from homing.world.building import Building

_TAUGHT_SHARE = 0.7


@dataclass(frozen=True)
class Condition:
    title: str
    most_corrections: int = 500
    split_by_goal: bool = False
    wrong_share: float = 0.0
    is_vague: bool = False
    """The requests are the last sentences of the other wording, such as "Wait by the door"."""
    tests_before_adapting: bool = False
    tests_other_wording: bool = False


CONDITIONS = {
    "500": Condition("New routes, up to 500 corrections", tests_before_adapting=True, tests_other_wording=True),
    "100": Condition("New routes, up to 100 corrections", most_corrections=100),
    "never-corrected": Condition("Places never corrected", split_by_goal=True),
    "noisy": Condition("New routes, a fifth of corrections wrong", wrong_share=0.2),
    "vague": Condition("Last sentences, new routes", is_vague=True, tests_before_adapting=True),
    "vague-never-corrected": Condition(
        "Last sentences, places never corrected", split_by_goal=True, is_vague=True, tests_before_adapting=True
    ),
}


def study_feedback(
    requests: Corpus,
    other_wording: Corpus,
    model: Path | None,
    splits: int,
    pool: Pool,
    folder: Path,
    progress: Progress,
    names: Sequence[str] = (),
) -> Report:
    """Each building's outcomes are kept in the folder, so that the study resumes where it stopped.

    `names` are those of the conditions to run, if not all.
    """
    if unknown := [name for name in names if name not in CONDITIONS]:
        raise InputError(f"There is no condition {unknown[0]!r:.40}. Choose from {', '.join(CONDITIONS)}.")
    first, vague = load_model(model), other_wording.last_sentences()
    folder /= "-".join([requests.fingerprint(), other_wording.fingerprint(), first.fingerprint()])
    conditions = {name: CONDITIONS[name] for name in names or CONDITIONS}

    def path_of(scan: str, condition: Condition, split: int) -> Path:
        return folder / scan / f"{condition.title} {split}.json"

    def in_building(job: tuple[Corpus, str]) -> None:
        corpus, scan = job
        cases = [(each, split) for split in range(splits) for each in conditions.values()]
        cases = [case for case in cases if case[0].is_vague == (corpus is vague) and not path_of(scan, *case).exists()]
        if cases:
            asked, others = ([e for e in each.episodes if e.scan == scan] for each in (corpus, other_wording))
            others = others if any(condition.tests_other_wording for condition, _ in cases) else []
            made = pool.call(_run_sites_with, first, corpus.buildings[scan], asked, others, cases)
            for case, outcome in zip(cases, made, strict=True):
                write_atomically(path_of(scan, *case), json.dumps(outcome).encode())

    jobs = [(corpus, scan) for corpus in (requests, vague) for scan in corpus.buildings]
    jobs.sort(key=lambda job: -sum(episode.scan == job[1] for episode in job[0].episodes))
    pool.map(in_building, jobs, "Buildings", progress)
    sites = {
        name: [
            json.loads(path_of(scan, condition, split).read_bytes())
            for scan in (vague if condition.is_vague else requests).buildings
            for split in range(splits)
        ]
        for name, condition in conditions.items()
    }
    return report_feedback(sites, {name: condition.title for name, condition in conditions.items()})


def split_episodes(episodes: Sequence[Episode], condition: Condition, seed: int) -> tuple[list[Episode], list[Episode]]:
    """The episodes to give feedback on, and those to test on. They share no route or, if asked, no goal."""
    rng = random.Random(seed)
    group_of = {episode: episode.path[-1:] if condition.split_by_goal else episode.path for episode in episodes}
    groups = sorted(set(group_of.values()))
    taught_groups = set(rng.sample(groups, round(_TAUGHT_SHARE * len(groups))))
    taught = [episode for episode in episodes if group_of[episode] in taught_groups]
    rng.shuffle(taught)
    return taught[: condition.most_corrections], [e for e in episodes if group_of[e] not in taught_groups]


def run_sites(
    building: Building,
    episodes: list[Episode],
    other_wording: list[Episode],
    cases: Sequence[tuple[Condition, int]],
    model: Path | None,
) -> list[dict[str, Any]]:
    """The outcome for each condition and seed.

    Every request is walked once, untaught. Each case then takes a copy of that site, and gives feedback on its share of
    those trips. A correction does not depend on where its trip ended, so this equals correcting trip by trip.
    """
    with tempfile.TemporaryDirectory() as folder:
        with Site.create(Path(folder) / "untaught", building, model) as site:
            untaught = dict(zip(episodes + other_wording, _walk(site, episodes + other_wording), strict=True))
        return [
            _teach_and_test(shutil.copytree(site.path, Path(folder) / str(n)), episodes, other_wording, untaught, *case)
            for n, case in enumerate(cases)
        ]


def _run_sites_with(
    model: AnyModel,
    building: Building,
    episodes: list[Episode],
    other_wording: list[Episode],
    cases: Sequence[tuple[Condition, int]],
) -> list[dict[str, Any]]:
    """Another machine has none of this one's files."""
    with tempfile.TemporaryDirectory() as folder:
        model.save(Path(folder))
        return run_sites(building, episodes, other_wording, cases, Path(folder))


def _teach_and_test(
    folder: Path,
    episodes: list[Episode],
    other_wording: list[Episode],
    untaught: dict[Episode, dict[str, Any]],
    condition: Condition,
    seed: int,
) -> dict[str, Any]:
    taught, tested = split_episodes(episodes, condition, seed)
    rng, taught_routes = random.Random(f"wrong {seed}"), {episode.path for episode in taught}
    # Another wording of a corrected route would be no fair test of forgetting.
    others = [e for e in other_wording if e.path not in taught_routes] if condition.tests_other_wording else []
    with Site.open(folder) as site:
        for episode in taught:
            is_wrong = rng.random() < condition.wrong_share
            goal = rng.choice(list(site.building.places)) if is_wrong else episode.goal
            site.feedback(untaught[episode]["id"], goal=goal)
        corrected = _walk(site, tested) if condition.tests_before_adapting else []
        started_s = process_time()
        adaptation = site.adapt()
        adapt_cpu_s = process_time() - started_s
        return {
            "before": [untaught[episode] for episode in tested],
            "corrected": corrected,
            "adapted": corrected if corrected and not adaptation.promoted else _walk(site, tested),
            "other_before": [untaught[episode] for episode in others],
            "other_adapted": _walk(site, others),
            "corrections": len(taught),
            "promoted": adaptation.promoted,
            "adapt_s": adaptation.seconds,
            "adapt_cpu_s": adapt_cpu_s,
        }


def _walk(site: Site, episodes: list[Episode]) -> list[dict[str, Any]]:
    records = []
    for episode in episodes:
        started_s = perf_counter()
        trip = site.go(episode.text, episode.start, episode.heading_deg)
        record = {
            "id": trip.id,
            "ms": 1000 * (perf_counter() - started_s),
            "confidence": trip.confidence,
            "sure": trip.sure,
        }
        route = f"{episode.scan} {episode.start} {episode.goal}"
        records.append(record | {"route": route, "arrived": arrived(site.building, trip.goal, episode.goal)})
    return records
