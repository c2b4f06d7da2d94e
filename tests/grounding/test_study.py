import json
import shutil

from homing.grounding.training.sets import Case, read_sets
from homing.studies.requests.answering import Result
from homing.studies.requests.study import SETS_FOLDER


def test_right_means_the_right_stops_surely_or_doubt_where_it_is_due():
    errand, unknown, halt = (Case("", "a", "", expect) for expect in ([["b", "c"], ["d"]], "ask", "stop"))
    results = [
        Result(errand, ["c", "d"], 0.9, sure=True),
        Result(errand, ["c", "d"], 0.5, sure=False),
        Result(errand, ["d"], 0.9, sure=True),
        Result(unknown, ["b"], 0.2, sure=False),
        Result(unknown, ["b"], 0.9, sure=True),
        Result(halt, [], 0, sure=False, intent="stop"),
        Result(halt, [], 0, sure=False, intent="none"),
    ]
    assert [each.is_right for each in results] == [True, False, False, True, False, True, False]
    assert [each.is_sure_and_wrong for each in results] == [False, False, True, False, True, False, False]


def test_the_blind_set_is_large_and_names_only_places_that_exist():
    sets = read_sets(SETS_FOLDER / "blind")
    assert len(sets) == 5 and sum(len(cases) for _, cases in sets) >= 400
    for building, cases in sets:
        stops = [stop for case in cases if isinstance(case.expect, list) for stop in case.expect]
        assert {place for stop in stops for place in stop} <= building.places.keys()


def test_the_study_scores_a_user_s_own_requests(homing, cases, tmp_path):
    (own := tmp_path / "own").mkdir()
    shutil.copy(cases / "hospital.json", own)
    (own / "hospital.jsonl").write_text("".join((cases / "hospital.jsonl").read_text("utf-8").splitlines(True)[:3]))
    assert "Fuzzy" in homing("study", "requests", "--requests", own, "--out", tmp_path / "out")
    assert json.loads((tmp_path / "out" / "requests.json").read_text())["own"]["right"] == 100
