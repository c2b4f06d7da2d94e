import random
import re
import shutil
import subprocess
import sys
from dataclasses import replace

import pytest

from homing import HomingError, Site
from homing.fanout import Pool
from homing.grounding.answer import Stop
from homing.grounding.feedback import Feedback
from homing.learning.adapting import default
from homing.learning.adapting.candidates import learnable
from homing.learning.corpus import Corpus
from homing.learning.planner.fine_tuning import fine_tune
from homing.learning.replay import Replay
from homing.navigation.memory import Memory
from homing.navigation.planner.model import Model
from homing.navigation.planner.network import RouteNetwork
from homing.navigation.runs import arrived
from homing.navigation.trips import Request
from homing.site.fleet import adapt_fleet

BUILDING_SEED, CORRECTIONS = 3, 110


def fingerprint(site):
    return Model.load(site.path / "models" / str(site.status()["model"])).fingerprint()


@pytest.fixture(scope="module")
def errands():
    """A small house, and routes through it that say left for right: a way of speaking that only training can learn."""
    corpus = Corpus.generated([BUILDING_SEED], 1500, goal_only_share=0)
    (building,) = corpus.buildings.values()
    with_turns = [each for each in corpus.mirrored().episodes if len(re.findall("left|right", each.text)) > 1]
    return building, [replace(each, heading_deg=-(each.heading_deg or 0)) for each in with_turns]


@pytest.fixture(scope="module")
def small_model(tmp_path_factory):
    """The shipped model with less to replay, so that adapting is quick."""
    model, folder = Model.load(), tmp_path_factory.mktemp("model")
    replay = Replay.from_bytes(model.replay)
    replace(model, replay=Replay(replay.rehearsal.sample(1, 8), replay.check.sample(1, 12)).to_bytes()).save(folder)
    return folder


def teach(site, episodes, user=None):
    for each in episodes:
        site.feedback(site.go(each.text, each.start, each.heading_deg, user).id, goal=each.goal)


@pytest.fixture(scope="module")
def taught(tmp_path_factory, errands, small_model):
    """The folders of one site, before and after it adapted, and the report."""
    folder, (building, episodes) = tmp_path_factory.mktemp("taught"), errands
    with Site.create(folder / "before", building, small_model) as site:
        teach(site, episodes[:CORRECTIONS])
    with Site.open(shutil.copytree(folder / "before", folder / "after")) as site:
        return folder / "before", folder / "after", site.adapt()


@pytest.fixture
def corrected(taught, tmp_path):
    with Site.open(shutil.copytree(taught[0], tmp_path / "site")) as site:
        yield site


@pytest.fixture
def adapted(taught, tmp_path):
    with Site.open(shutil.copytree(taught[1], tmp_path / "site")) as site:
        yield site


def test_a_new_model_is_judged_by_what_the_site_would_answer(taught, errands, small_model, tmp_path):
    report, (building, episodes) = taught[2], errands
    assert (report.promoted, report.previous_model, report.model) == (True, 1, 2)
    assert report.checks["feedback"]["after"] > report.checks["feedback"]["before"]
    with Site.open(taught[0]) as site:
        standing = learnable(site._store.feedback.standing(), site.memory, "default")
    held_out = [episodes[item.trip - 1] for item in standing if default._is_held_out(item)]
    with Site.create(tmp_path / "site", building, small_model) as site:
        trips = {each: site.go(each.text, each.start, each.heading_deg) for each in episodes[:CORRECTIONS]}
        for each in (each for each in trips if each not in held_out):
            site.feedback(trips[each].id, goal=each.goal)
        stops = {each: site.go(each.text, each.start, each.heading_deg).goal for each in held_out}
    right = sum(arrived(building, stop, each.goal) for each, stop in stops.items())
    assert report.checks["as_things_are"]["before"] * len(held_out) / 100 == pytest.approx(right, abs=1.01)
    assert f"Of {len(held_out)} other corrected requests" in report.summary


def test_random_corrections_make_no_new_model(errands, small_model, tmp_path):
    (building, episodes), rng = errands, random.Random(0)
    with Site.create(tmp_path / "site", building, small_model) as site:
        teach(site, [replace(each, path=(each.start, rng.choice(list(building.places)))) for each in episodes[:70]])
        report = site.adapt()
    assert not report.promoted and "too little in common" in report.summary


def test_only_what_counts_for_everyone_and_is_no_name_reaches_the_network(clinic):
    memory, described = Memory.of(clinic), Stop(place="lab", confidence=0.5, words="the sink")
    kinds = {
        "described": {"asked": described},
        "name": {"asked": replace(described, kind="name")},
        "personal": {"asked": replace(described, is_personal=True)},
        "disputed": {"asked": described, "is_shared": False},
        "second stop": {"asked": described, "stop_index": 1},
        "chatter": {},
    }
    route = memory.route("lab", "store")
    feedback = [Feedback(1, Request(text, "lab"), "lab", "goal", "store", route, **kinds[text]) for text in kinds]
    assert [item.request.text for item in learnable(feedback, memory, "default")] == ["described"]
    assert [item.request.text for item in learnable(feedback, memory, "paper")] == ["described", "name"]


def test_pooled_sites_share_only_feedback_with_no_user_name(corrected, errands, small_model, tmp_path, monkeypatch):
    (building, episodes), trained_on = errands, []
    anonymous, named = episodes[CORRECTIONS:][:10], episodes[CORRECTIONS:][10:20]
    with Site.create(tmp_path / "other", building, small_model) as other:
        teach(other, anonymous)
        teach(other, named, user="ana")

    def spy(first, buildings, *rest):
        trained_on.append((first, {item.request.text for each in buildings for item in each.feedback}))
        return fine_tune(first, buildings, *rest)

    monkeypatch.setattr(default, "fine_tune", spy)
    results = adapt_fleet([corrected.path, other.path, tmp_path / "nowhere"], Pool(), pooled=True)
    (_, shared), (start, _) = trained_on
    assert shared.isdisjoint(each.text for each in named)
    count = len(shared.intersection(each.text for each in anonymous))
    assert count > 3 and results[corrected.path].checks["pooled"] == {"sites": 1, "feedback": count}
    assert start.fingerprint() != Model.load().fingerprint() and results[corrected.path].promoted
    assert "Too little" in results[other.path].summary and "no site" in str(results[tmp_path / "nowhere"])
    with pytest.raises(HomingError, match="two or more sites"):
        adapt_fleet([corrected.path, corrected.path], Pool(), pooled=True)


def test_too_little_feedback_keeps_the_model(site):
    site.feedback(site.go("go to the cave", "lab").id, goal="store")
    report = site.adapt()
    assert (report.promoted, report.model) == (False, 1)
    assert "Too little feedback" in report.summary


def test_nothing_new_trains_nothing(adapted):
    report = adapted.adapt()
    assert (report.promoted, report.model, report.checks) == (False, 2, {})


def test_a_damaged_candidate_is_not_promoted(corrected, monkeypatch):
    untrained = RouteNetwork(Model.load().network.config).eval()
    monkeypatch.setattr(default, "fine_tune", lambda first, *_: replace(first, network=untrained))
    report = corrected.adapt()
    assert (report.promoted, corrected.status()["model"]) == (False, 1)
    assert "not used" in report.summary


def test_rolling_back_restores_the_first_model(adapted, errands):
    asked = errands[1][-1]
    before = adapted.go(asked.text, asked.start)
    assert adapted.rollback() == 1
    assert fingerprint(adapted) == Model.load().fingerprint()
    assert adapted.go(asked.text, asked.start).confidence != before.confidence
    with pytest.raises(HomingError, match="nothing to roll back"):
        adapted.rollback()
    assert adapted.rollback(2) == 2


def test_withdrawn_feedback_leaves_no_trace_in_the_weights(adapted, errands):
    without, (*more, objected) = fingerprint(adapted), errands[1][-4:]
    adapted.rollback()
    teach(adapted, more)
    adapted.feedback(adapted.go(objected.text, objected.start).id, ok=False)
    assert adapted.adapt().promoted and fingerprint(adapted) != without
    for trip_id in range(CORRECTIONS + 1, CORRECTIONS + 5):
        adapted.withdraw(trip_id)
    report = adapted.adapt()
    assert (report.model, "withdrawn" in report.summary) == (4, True)
    assert fingerprint(adapted) == without


def test_withdrawing_nearly_everything_returns_to_the_first_model(adapted):
    for trip_id in range(3, CORRECTIONS + 1):
        adapted.withdraw(trip_id)
    assert adapted.adapt().model == 1


def test_only_one_adaptation_runs_at_a_time(corrected):
    with pytest.raises(HomingError, match="already being adapted"):
        corrected.adapt(lambda *report: corrected.adapt())


@pytest.mark.parametrize(
    "dying", ["homing.navigation.model_folders.write_atomically", "homing.site.storage.models.ModelTable.add"]
)
def test_being_killed_while_saving_leaves_the_site_working(corrected, errands, dying):
    script = f"""
import os, pkgutil, sys
from unittest import mock
from homing import Site
real = pkgutil.resolve_name({dying!r})
with mock.patch({dying!r}, lambda *arguments: (real(*arguments), os._exit(9))):
    Site.open(sys.argv[1]).adapt()
"""
    assert subprocess.run([sys.executable, "-c", script, corrected.path]).returncode == 9
    assert [model["version"] for model in corrected.status()["models"]] == [1]
    first = errands[1][0]
    assert corrected.go(first.text, first.start, first.heading_deg).goal == first.goal
    assert corrected.adapt().model == 2
