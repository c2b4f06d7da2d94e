import itertools
import json
import random
from dataclasses import replace

import numpy as np
import pytest
import torch

from homing import Building, HomingError
from homing.language.encoder import ENCODER_NAME, SentenceEncoder, load_encoder
from homing.learning.corpus import Corpus
from homing.learning.planner.lessons import Journey
from homing.navigation.memory import Memory, observe
from homing.navigation.planner.batch import pack
from homing.navigation.planner.model import Model
from homing.navigation.planner.planner import Planner
from homing.navigation.runs import MapMode, run_episodes
from homing.navigation.scoring import score
from homing.navigation.trips import Request, Walk, simulate
from homing.world.building import Link, Place, View

TEXTS = ["go to the kitchen", "Turn left, walk past the fish tank and wait by the second door on your right."]


@pytest.fixture(scope="module")
def planner():
    return Planner(Model.load())


def test_the_encoder_matches_transformers():
    from transformers import BertModel

    reference = BertModel.from_pretrained(ENCODER_NAME).eval()
    for encoded, quick in zip(
        SentenceEncoder(load_encoder().folder).encode(TEXTS), load_encoder().embed(TEXTS), strict=True
    ):
        assert encoded.embedding @ quick > 0.999
        wanted = reference(encoded.token_ids[None]).last_hidden_state[0]
        torch.testing.assert_close(encoded.states, wanted, atol=1e-4, rtol=0)


def test_padding_does_not_change_scores(planner, clinic):
    chart, texts = planner.chart(Memory.of(clinic)), planner.encoder.encode(TEXTS)
    trees = [chart.tree("lab", 0), chart.tree("entrance", None, {"entrance", "hall_1"})]
    together = planner.model.network(pack(planner.encoder, chart.sights.table, texts, [[tree] for tree in trees]))
    for number, (text, tree) in enumerate(zip(texts, trees, strict=True)):
        alone = planner.model.network(pack(planner.encoder, chart.sights.table, [text], [[tree]]))
        torch.testing.assert_close(together[:, number, : len(tree.places)], alone[:, 0], atol=2e-3, rtol=0)


@pytest.mark.parametrize("seed", range(5))
def test_each_first_visit_question_is_what_a_robot_would_face(planner, clinic, seed):
    chart, text = planner.chart(Memory.of(clinic)), planner.encoder.encode(TEXTS[:1])[0]
    exercise = Journey(chart, "entrance", 90, "kitchen").on_first_visit(random.Random(seed))
    logits = planner.model.network(pack(planner.encoder, chart.sights.table, [text], [[exercise.tree]])).mean(0)[0]
    for offset, target in zip(exercise.offset, exercise.target, strict=True):
        memory, offered = Memory(), np.flatnonzero(offset == 0)
        for index in offered[exercise.tree.visited[offered]]:
            memory.record(observe(clinic, exercise.tree.places[index]))
        belief = planner.believe(Request(TEXTS[0], "entrance", 90), text, memory)
        taught = dict(zip(np.array(exercise.tree.places)[offered], logits[offered].softmax(0).tolist(), strict=True))
        assert taught == pytest.approx(dict(zip(belief.places, belief.probability, strict=True)), abs=1e-3)
        assert target[offered].sum() == pytest.approx(target.sum()) and target.sum() > 0


@pytest.mark.parametrize(("mode", "least_sr"), [("known", 55), ("retained", 50), ("fresh", 35)])
def test_the_shipped_model_finds_its_way_in_new_buildings(planner, mode, least_sr):
    corpus = Corpus.generated(range(90_000, 90_003)).sample(3, 90)
    trips = run_episodes(planner, corpus.episodes, corpus.buildings, MapMode(mode))
    assert score(corpus.episodes, {name: trip.route for name, trip in trips.items()}, corpus.buildings)["sr"] > least_sr


def test_routes_may_be_long(planner):
    places = [Place(f"p{n}", (4 * n, 0, 0), views=(View("a corridor"),)) for n in range(60)]
    places[47] = replace(places[47], views=(View("a kitchen with a stove"), View("a fridge")))
    pairs = list(itertools.pairwise(place.id for place in places))
    building = Building("corridor", places, [Link(*ends) for pair in pairs for ends in (pair, pair[::-1])])
    trip = simulate(Walk(planner, Request("go to the kitchen with the stove", "p0"), Memory.of(building)), building)
    assert trip.route == [f"p{n}" for n in range(48)]


def test_a_walk_ends_when_its_budget_does(planner, clinic):
    walk = Walk(planner, Request("go to the kitchen", "entrance"), Memory(), step_budget=2)
    assert not walk.step(observe(clinic, "entrance")).stop
    assert walk.step(observe(clinic, walk.route[-1])).stop


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"format_version": 99}, "Upgrade Homing"),
        ({"kind": "bert"}, "of the kind .bert."),
        ({"network": {"width": 32}}, "do not fit"),
        ({"network": {"width": 10**9}}, "width"),
        ({"encoder_fingerprint": "0"}, "another sentence encoder"),
        ({"sha256": {}}, "checksum"),
        ({"config_sha256": "0"}, "config.json is damaged"),
    ],
)
def test_a_mismatched_model_is_refused(tmp_path, change, cause):
    Model.load().save(tmp_path)
    config = tmp_path / "config.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | {"config_sha256": None} | change))
    with pytest.raises(HomingError, match=cause):
        Planner(Model.load(tmp_path))
