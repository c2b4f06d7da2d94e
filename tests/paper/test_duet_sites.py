from dataclasses import replace
from itertools import permutations

import numpy as np
import pytest
import torch

from homing import HomingError, Site
from homing.language.encoder import load_encoder
from homing.learning.adapting import update
from homing.learning.adapting.judging import Answers, HeldOutRequests
from homing.learning.backbones import load_model
from homing.learning.duet.presets import SMALL
from homing.navigation.duet.model import DuetModel
from homing.navigation.duet.network import DuetNetwork

TINY = replace(SMALL.network, hidden_size=16, intermediate_size=16, num_x_layers=1)


@pytest.fixture(scope="module")
def duet_folder(tmp_path_factory, replay):
    """Untrained, so that whatever it gets right it owes to feedback."""
    torch.manual_seed(0)
    model = DuetModel(DuetNetwork(TINY), load_encoder().fingerprint, replay=replay)
    model.save(folder := tmp_path_factory.mktemp("duet"))
    return folder


@pytest.fixture
def site(tmp_path, corridor, duet_folder, monkeypatch):
    monkeypatch.setattr(update, "_LEAST_ITERATIONS", 2)
    with Site.create(tmp_path / "site", corridor, duet_folder) as made:
        yield made


@pytest.mark.parametrize("explore", [False, True])
def test_a_correction_counts_at_once_from_any_start(tmp_path, corridor, duet_folder, explore):
    with Site.create(tmp_path / "site", corridor, duet_folder, explore=explore) as site:
        trip = site.go("go to the igloo", "p4")
        goal = "p0" if trip.goal == "p9" else "p9"
        site.feedback(trip.id, goal=goal)
        for start in ("p4", "p7"):
            again = site.go("go to the igloo", start)
            assert again.goal == goal and again.sure and site.memory.can_walk(again.route)


def test_a_stop_called_wrong_is_not_made_again(site):
    trip = site.go("go to the igloo", "p4")
    site.feedback(trip.id, ok=False)
    assert site.go("go to the igloo", "p4").goal != trip.goal


def test_names_count(tmp_path, clinic, duet_folder):
    with Site.create(tmp_path / "site", clinic, duet_folder) as site:
        assert site.go("go to the patio", "entrance").goal == "yard"


def test_adapting_and_rolling_back(site, duet_folder):
    site.feedback(site.go("go to the igloo", "p0").id, goal="p5")
    assert "Too little" in site.adapt().summary
    assert site.adapt(preset="paper-ndtw").model == 2
    assert load_model(site.path / "models/2").fingerprint() != load_model(duet_folder).fingerprint()
    assert site.go("go to the igloo", "p9").goal == "p5"
    assert site.rollback() == 1 and site.go("go to the igloo", "p1").goal == "p5"


def test_by_default_a_model_must_do_better_on_held_out_routes(site, corridor, monkeypatch):
    for start, goal in permutations(corridor.places, 2):
        site.feedback(
            site.go(f"turn around, walk straight on past {goal[1:]} doors, then turn left and stop", start).id,
            goal=goal,
        )
    monkeypatch.setattr(update.Update, "__call__", lambda _, model, *rest: model.copy())
    report = site.adapt()
    assert not report.promoted and report.checks["feedback"]["count"] >= 8
    arrivals = iter([False, True])
    monkeypatch.setattr(HeldOutRequests, "answers", lambda *_: Answers(*np.full((3, 2, 8), next(arrivals))))
    assert site.adapt().promoted


def test_a_model_that_reads_images_cannot_serve_a_site(tmp_path, corridor):
    DuetModel(DuetNetwork(replace(TINY, reads_captions=False))).save(tmp_path / "model")
    with pytest.raises(HomingError, match="reads image features"):
        Site.create(tmp_path / "site", corridor, tmp_path / "model")
