import gzip
import json

import pytest

from homing import HomingError
from homing.navigation.episodes import read_episodes, read_predictions, write_predictions
from homing.navigation.scoring import score
from homing.world.building import Building, Link, Place

RECORD = {"scan": "inn", "path_id": 13, "path": ["a", "b"], "heading": 1.5, "instructions": ["Go on."]}


def saved(tmp_path, records):
    (tmp_path / "file.json").write_text(json.dumps(records))
    return tmp_path / "file.json"


@pytest.mark.parametrize("path_id", [13, 13.0, "13"])
def test_an_episode_has_one_id_however_its_number_was_saved(tmp_path, path_id):
    assert read_episodes(saved(tmp_path, [RECORD | {"path_id": path_id}]))[0].id == "13_0"


def test_a_heading_in_degrees_is_refused(tmp_path):
    with pytest.raises(HomingError, match=r"\[0\]\.heading: .*radians"):
        read_episodes(saved(tmp_path, [RECORD | {"heading": 90}]))


@pytest.mark.parametrize(
    "trajectory",
    [[["a", 0.5, 0], ["b", 1, 0], ["c", 1, 0]], ["a", "b", "c"], [["a"], ["b", "c"]]],
    ids=["r2r", "places", "duet"],
)
def test_a_prediction_keeps_every_place(tmp_path, trajectory):
    path = saved(tmp_path, [{"instr_id": "13_0", "trajectory": trajectory}])
    assert read_predictions(path) == {"13_0": ["a", "b", "c"]}


def test_soons_predictions_are_read(tmp_path):
    trajectory = {"obj_heading": [0], "obj_elevation": [0], "path": [["a"], ["b", "c"]]}
    assert read_predictions(saved(tmp_path, [{"instr_id": "1_0", "trajectory": trajectory}])) == {
        "1_0": ["a", "b", "c"]
    }


def rxr(tmp_path, name="guide.jsonl"):
    route = {"scan": "inn", "path_id": 13, "path": ["a", "b"], "heading": 0}
    records = [
        route | {"instruction_id": 26, "language": "en-IN", "instruction": "Go on. " * 500},
        route | {"instruction_id": 27, "language": "hi-IN", "instruction": "आगे बढ़ें"},
    ]
    content = "".join(f"{json.dumps(record)}\r\n\n" for record in records).encode()
    (tmp_path / name).write_bytes(gzip.compress(content) if name.endswith(".gz") else content)
    return tmp_path / name


@pytest.mark.parametrize("name", ["guide.jsonl", "guide.jsonl.gz"])
def test_rxrs_episodes_are_read(tmp_path, name):
    episodes = read_episodes(rxr(tmp_path, name))
    assert [(each.id, each.request().text[:3], each.goal) for each in episodes] == [
        ("26", "Go ", "b"),
        ("27", "आगे", "b"),
    ]
    assert [each.id for each in read_episodes(tmp_path / name, "EN")] == ["26"]


@pytest.mark.parametrize("name", ["routes.json", "routes.jsonl", "routes.jsonl.gz"])
def test_routes_for_rxr_are_written_and_scored(tmp_path, name):
    buildings = {
        "inn": Building("inn", [Place("a", (0, 0, 0)), Place("b", (5, 0, 0))], [Link("a", "b"), Link("b", "a")])
    }
    episodes = read_episodes(rxr(tmp_path))
    write_predictions(tmp_path / name, episodes, {"26": ["a", "b"], "27": ["a"]}, buildings)
    assert score(episodes, read_predictions(tmp_path / name), buildings)["sr"] == 50
    assert score(episodes, {"13_26": ["a", "b"], "13_27": ["a", "b"]}, buildings)["sr"] == 100


@pytest.mark.parametrize(
    ("name", "cause"), [("guide.jsonl", "line 3 is not valid JSON"), ("guide.jsonl.gz", "not a whole gzip")]
)
def test_a_cut_off_rxr_file_is_refused(tmp_path, name, cause):
    path = rxr(tmp_path, name)
    path.write_bytes(path.read_bytes()[:-20])
    with pytest.raises(HomingError, match=cause):
        read_episodes(path)
