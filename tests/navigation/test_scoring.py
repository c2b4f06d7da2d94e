import json

import pytest

from homing import HomingError
from homing.navigation.episodes import Episode, read_buildings, read_episodes, read_predictions
from homing.navigation.metrics import measure_routes
from homing.navigation.scoring import margin_of_error, score
from homing.world.formats.matterport import read_scan

REFERENCE_NAMES = {
    "sr": "success",
    "oracle_sr": "oracle_success",
    "spl_duet": "spl",
    "ndtw": "nDTW",
    "sdtw": "SDTW",
    "cls": "CLS",
    "ne": "nav_error",
    "oracle_error": "oracle_error",
    "length": "trajectory_lengths",
}
EPISODE = Episode("1_0", "clinic", "", ("entrance", "hall_1", "waiting"), 0)


def test_agrees_with_the_reference_cases(shared_data):
    cases = json.loads((shared_data / "duet/metrics.json").read_text())["cases"]
    assert len(cases) == 210
    for scan in {case["scan"] for case in cases}:
        here = [case for case in cases if case["scan"] == scan]
        routes = [[place for segment in case["trajectory"] for place in segment] for case in here]
        building = read_scan(shared_data / "duet", scan, with_views=False)
        metrics = measure_routes(building, routes, [case["gt_path"] for case in here])
        for name, reference in REFERENCE_NAMES.items():
            # The reference's CLS is NaN for staying put when that was asked for.
            wanted = [1.0 if case["scores"][reference] is None else case["scores"][reference] for case in here]
            assert metrics[name].tolist() == pytest.approx(wanted, abs=1e-9), name


def test_reproduces_the_published_figures_of_navillm(shared_data):
    episodes = read_episodes(shared_data / "r2r/annotations/R2R_val_unseen.json")
    routes = read_predictions(shared_data / "r2r/predictions/navillm_val_unseen.json")
    scores = score(episodes, routes, read_buildings(shared_data / "r2r", episodes, with_views=False))
    published = {
        "sr": 67.0924,
        "oracle_sr": 77.6501,
        "ne": 3.531116,
        "length": 13.195483,
        "spl": 58.9815,
        "spl_duet": 59.0324,
    }
    assert {name: scores[name] for name in published} == pytest.approx(published, abs=1e-4)
    assert len(scores["buildings"]) == 11
    assert scores["intervals"]["sr"][0] < scores["sr"] < scores["intervals"]["sr"][1]


def test_a_detour_costs_spl_but_not_success(clinic):
    route = ["entrance", "hall_1", "hall_1", "toilets", "hall_1", "waiting"]
    scores = score([EPISODE], {"1_0": route}, {"clinic": clinic})
    assert (scores["sr"], scores["spl"], scores["length"], scores["ne"]) == (100, 50, 20, 0)


def test_staying_put_when_asked_to_is_perfect(clinic):
    scores = score([Episode("1_0", "clinic", "", ("lab",), 0)], {"1_0": ["lab"]}, {"clinic": clinic})
    assert [scores[name] for name in ("sr", "spl", "ndtw", "cls")] == [100] * 4
    json.dumps(scores, allow_nan=False)


@pytest.mark.parametrize(
    ("routes", "cause"),
    [
        ({}, "lack 1 of 1"),
        ({"1_0": ["hall_1", "waiting"]}, "starts at entrance"),
        ({"1_0": ["entrance", "waiting"]}, "along no link"),
        ({"1_0": ["entrance", "nowhere"]}, "along no link"),
    ],
)
def test_impossible_predictions_are_errors(clinic, routes, cause):
    with pytest.raises(HomingError, match=cause):
        score([EPISODE], routes, {"clinic": clinic})


def test_repeating_a_route_does_not_narrow_the_interval():
    once = margin_of_error([0, 1, 1, 0, 1], range(5))
    assert once == pytest.approx(0.680, abs=1e-3)
    assert margin_of_error([0, 1, 1, 0, 1] * 3, list(range(5)) * 3) == pytest.approx(once)
