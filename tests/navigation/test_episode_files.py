import json

import pytest

from homing import HomingError
from homing.navigation.episodes import read_episodes, read_predictions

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
