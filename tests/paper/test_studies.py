import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import ttest_rel

from homing.cli.app import app
from homing.errors import InputError
from homing.learning.adapting import update
from homing.navigation.episodes import Episode, write_predictions
from homing.studies.paper.jobs import Bench
from homing.studies.paper.protocol import split_by_route
from homing.studies.paper.speakers import USERS, restyle
from homing.studies.paper.trips import Trip, Trips


@given(st.lists(st.tuples(*[st.sampled_from("abc")] * 3), min_size=1), st.integers(0, 9))
def test_no_tested_route_is_ever_deployed(routes, seed):
    episodes = [Episode(str(n), scan, "go", (start, str(n), goal), 0) for n, (scan, start, goal) in enumerate(routes)]
    for deployed, tested in split_by_route(episodes, seed).values():
        assert deployed and tested
        assert not {(e.start, e.goal) for e in deployed} & {(e.start, e.goal) for e in tested}


def test_each_speaker_has_words_of_their_own():
    text = "Walk left past the Bedroom, not the bedrock, and stop in the living room."
    styled = [restyle(text, user) for user in USERS]
    assert len(set(styled)) == 5
    assert all("left past the" in each and "bedrock" in each and "room" not in each for each in styled)
    assert restyle(text, "plain") == text


def test_the_paired_test_is_students_and_more_wordings_of_a_route_add_no_certainty():
    def trips(values, wordings):
        episodes = [Episode(f"{n} {k}", "a", "go", (str(n),), 0) for n in range(len(values)) for k in range(wordings)]
        return Trips([Trip(0, each, 1, [], {"sr": values[int(each.start)]}) for each in episodes])

    before, after = np.random.default_rng(0).normal([[0], [0.5]], size=(2, 30))
    for wordings in (1, 3):
        gain = trips(after, wordings).gain_over(trips(before, wordings))
        assert gain.p == pytest.approx(ttest_rel(after, before).pvalue)


@pytest.fixture
def study(tiny_data, planner_folder, tmp_path, monkeypatch):
    monkeypatch.setattr(update, "_LEAST_ITERATIONS", 1)
    records = json.loads((tiny_data / "annotations/R2R_train.json").read_text())
    (tmp_path / "some.json").write_text(json.dumps([each for each in records if 5 <= len(each["path"]) <= 7][:12]))

    def run(name, *options):
        inputs = ["--data", tiny_data, "--episodes", tmp_path / "some.json", "--model", planner_folder, "--seeds", 1]
        app(["study", name, *map(str, [*inputs, "--out", tmp_path / "out", *options])], standalone_mode=False)
        return json.loads((tmp_path / f"out/{name}.json").read_text())

    return run


def test_one_command_makes_everything_and_the_others_resume_from_it(study, corpus, tmp_path, monkeypatch):
    routes = {each.id: each.path for each in corpus.episodes}
    write_predictions(tmp_path / "oracle.json", corpus.episodes, routes, corpus.buildings)
    results = study("paper", "--predictions", tmp_path / "oracle.json")
    rows = results["main"]["some"]["rows"]
    assert rows["oracle"]["ndtw"][0] == 100 and rows["oracle"]["trips"] == rows["Feedback"]["trips"]
    assert all(f"Table {n}" in (tmp_path / "out/paper.md").read_text() for n in ("I,", "II:", "III:", "IV:", "V:"))
    assert (tmp_path / "out/paper-coverage.png").exists()

    monkeypatch.delattr(Bench, "deploy")
    monkeypatch.delattr(Bench, "adapt")
    lost = list((tmp_path / "out/work").glob("*/seed-0/routes/*sailor-500-500_warm-sailor-*.json"))
    for path in lost:
        path.unlink()
    assert study("paper-continual")["continual"] == results["continual"]
    assert lost and all(path.exists() for path in lost)


def test_predictions_for_other_episodes_are_refused_before_any_work(study, tmp_path):
    (tmp_path / "other.json").write_text('[{"instr_id": "x", "trajectory": ["p0"]}]')
    with pytest.raises(InputError, match="every episode"):
        study("paper-main", "--predictions", tmp_path / "other.json")
    assert not (tmp_path / "out/work").exists()
