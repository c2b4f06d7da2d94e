import numpy as np
import pytest

from homing import HomingError, Site
from homing.learning.adapting import update
from homing.learning.adapting.exams import Exam


@pytest.fixture(autouse=True)
def brief(monkeypatch):
    monkeypatch.setattr(update, "_LEAST_ITERATIONS", 2)


@pytest.fixture
def site(corrected_site, tmp_path):
    with Site.open(corrected_site(tmp_path / "site")) as opened:
        yield opened


def test_the_paper_preset_reports_what_it_dropped(site):
    report = site.adapt(preset="paper")
    assert (report.promoted, report.model) == (True, 2)
    assert report.checks["corrections"] == {"kept": 2, "too_short": 1, "too_long": 1, "no_route": 0}
    assert site.go("go to the moon", "p1").goal == "p7"  # dropped from training, but it counts all the same


def test_only_another_preset_trains_again_on_the_same_feedback(site):
    assert site.adapt(preset="paper-continual").checks["stages"] == [1, 1]
    assert not site.adapt(preset="paper-continual").promoted
    assert site.adapt(preset="paper-hybrid").checks["stages"] == [2]
    assert site.rollback() == 2


def test_with_no_route_of_the_right_length_nothing_is_trained(site):
    site.withdraw(2)
    site.withdraw(3)
    report = site.adapt(preset="paper")
    assert not report.promoted and "1 shorter, 1 longer" in report.summary


def test_a_model_that_forgot_is_not_used(site, monkeypatch):
    arrivals = iter([np.array([100.0]), np.array([0.0])])
    monkeypatch.setattr(Exam, "mark", lambda *_: next(arrivals))
    report = site.adapt(preset="paper")
    assert (report.promoted, site.status()["model"]) == (False, 1) and "forgot" in report.summary


def test_an_unknown_preset_is_refused(site):
    with pytest.raises(HomingError, match="Choose from default, paper"):
        site.adapt(preset="papers")
