import random
import shutil
import subprocess
import sys
from dataclasses import replace

import pytest

from homing import HomingError, Site
from homing.learning.adapting import default
from homing.navigation.planner.model import Model
from homing.navigation.planner.network import RouteNetwork

NICKNAMES = {"the cave": "store", "the fishbowl": "meeting", "the igloo": "lab", "the oasis": "yard"}
WORDINGS = ["go to {}", "take this to {}", "wait in {}", "head for {}"]


def fingerprint(site):
    return Model.load(site.path / "models" / str(site.status()["model"])).fingerprint()


@pytest.fixture(scope="module")
def taught(tmp_path_factory, clinic):
    """The folders of one site with 76 corrections, before and after it adapted, and the report."""
    folder, rng = tmp_path_factory.mktemp("taught"), random.Random(0)
    with Site.create(folder / "before", clinic) as site:
        for start in clinic.places:
            for nickname, goal in NICKNAMES.items():
                site.feedback(
                    site.go(rng.choice(WORDINGS).format(nickname), start, user=rng.choice("ab")).id, goal=goal
                )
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


def test_the_network_itself_learns_and_does_not_forget(taught):
    report = taught[2]
    assert (report.promoted, report.previous_model, report.model) == (True, 1, 2)
    assert report.checks["feedback"]["after"] > report.checks["feedback"]["before"] + 30
    assert report.checks["replay"]["after"] >= report.checks["replay"]["before"] - 3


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
    assert "forgot" in report.summary


def test_rolling_back_restores_the_first_model(adapted):
    before = adapted.go("go to the place with the trees", "lab")
    assert adapted.rollback() == 1
    assert fingerprint(adapted) == Model.load().fingerprint()
    assert adapted.go("go to the place with the trees", "lab").confidence != before.confidence
    with pytest.raises(HomingError, match="nothing to roll back"):
        adapted.rollback()
    assert adapted.rollback(2) == 2


def test_withdrawn_feedback_leaves_no_trace_in_the_weights(adapted):
    without = fingerprint(adapted)
    adapted.rollback()
    trips = [adapted.go("go to the secret lair", start) for start in ("ward", "yard", "lab")]
    for trip in trips:
        adapted.feedback(trip.id, goal="toilets")
    adapted.feedback(wrong := adapted.go("turn left", "hall_2", 0).id, ok=False)
    assert adapted.adapt().promoted and fingerprint(adapted) != without
    for trip_id in [wrong, *(trip.id for trip in trips)]:
        adapted.withdraw(trip_id)
    report = adapted.adapt()
    assert (report.model, "withdrawn" in report.summary) == (4, True)
    assert fingerprint(adapted) == without


def test_withdrawing_nearly_everything_returns_to_the_first_model(adapted):
    for trip_id in range(3, 77):
        adapted.withdraw(trip_id)
    assert adapted.adapt().model == 1


def test_only_one_adaptation_runs_at_a_time(corrected):
    with pytest.raises(HomingError, match="already being adapted"):
        corrected.adapt(lambda *report: corrected.adapt())


@pytest.mark.parametrize(
    "dying", ["homing.navigation.model_folders.write_atomically", "homing.site.storage.models.ModelTable.add"]
)
def test_being_killed_while_saving_leaves_the_site_working(corrected, dying):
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
    assert corrected.go("go to the cave", "lab").goal == "store"
    assert corrected.adapt().model == 2
