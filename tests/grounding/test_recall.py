import random
from dataclasses import replace

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from homing import HomingError, Site
from homing.grounding.feedback import Feedback
from homing.grounding.recall.network import RecallNetwork
from homing.grounding.recall.recall import Recall
from homing.language.encoder import load_encoder
from homing.learning.recall.fitting import fit, surprise
from homing.learning.recall.records import Records
from homing.learning.recall.simulating import simulate_site
from homing.navigation.episodes import Episode
from homing.navigation.memory import Memory, observe
from homing.navigation.planner.model import Model
from homing.navigation.planner.planner import Planner
from homing.navigation.trips import Request
from homing.world.generator.deployment import generate_deployment
from homing.world.generator.generate import generate

ERRAND = "go to the room with the green cabinet and water the fern on top of it"
TEXTS = [ERRAND, "wait by the door", "?!", "\u53a8\u623f", "water the fern " * 100]


@pytest.fixture(scope="module")
def planner():
    return Planner(Model.load())


@pytest.fixture(scope="module")
def memory(clinic):
    return Memory.of(clinic)


def teach(recall, trip, text, start, goal):
    feedback = Feedback(trip, Request(text, start), start, "goal" if goal else "wrong", goal, None)
    recall.learn(feedback, load_encoder().embed([text])[0].numpy())


def beliefs(planner, recall, text, start, memory):
    request, (encoded,) = Request(text, start), planner.encoder.encode([text])
    belief = planner.believe(request, encoded, memory)
    return belief, recall.revise(belief, request, encoded.embedding.numpy(), memory)


def likeliest(belief):
    return belief.places[belief.probability.argmax()]


def test_with_nothing_learned_the_belief_is_unchanged(planner, memory):
    recall = Recall(planner.model)
    teach(recall, 1, ERRAND, "lab", None)
    teach(recall, 2, ERRAND, "lab", "a place that was removed")
    teach(recall, 3, ERRAND, "lab", "store")
    recall.forget(3)
    before, after = beliefs(planner, recall, ERRAND, "ward", memory)
    assert after is before


def test_a_corrected_errand_carries_to_another_start(planner, memory):
    recall = Recall(planner.model)
    teach(recall, 1, ERRAND, "lab", "store")
    before, after = beliefs(planner, recall, ERRAND, "ward", memory)
    assert likeliest(before) != "store" == likeliest(after)
    assert after.probability.sum() == pytest.approx(1, abs=1e-5)


@given(st.randoms(use_true_random=False))
@settings(max_examples=8)
def test_forgetting_leaves_no_trace(planner, memory, rng):
    places, recall, never_told = list(memory.visited), Recall(), Recall()
    for trip in range(6):
        lesson = trip, rng.choice(TEXTS), rng.choice(places), rng.choice(places)
        teach(recall, *lesson)
        beliefs(planner, recall, ERRAND, "ward", memory)
        if rng.random() < 0.5:
            recall.forget(trip)
        else:
            teach(never_told, *lesson)
    one, other = (beliefs(planner, each, ERRAND, "ward", memory)[1] for each in (recall, never_told))
    assert (one.probability == other.probability).all()


def test_one_slip_does_not_outweigh_many_corrections(planner, memory):
    recall = Recall()
    for trip, start in enumerate(["lab", "yard", "entrance", "meeting", "toilets"]):
        teach(recall, trip, ERRAND, start, "store")
    teach(recall, 9, ERRAND.replace("go to", "walk to"), "hall_2", "yard")
    assert likeliest(beliefs(planner, recall, ERRAND, "ward", memory)[1]) == "store"


def test_a_correction_does_not_draw_in_an_unlike_request(planner, memory):
    recall = Recall()
    teach(recall, 1, ERRAND, "lab", "store")
    before, after = beliefs(planner, recall, "find the microscope", "ward", memory)
    assert likeliest(before) == likeliest(after) != "store"


def test_a_goal_counts_once_it_has_been_discovered(planner, clinic):
    recall, memory = Recall(), Memory()
    teach(recall, 1, ERRAND, "lab", "store")
    memory.record(observe(clinic, "entrance"))
    before, after = beliefs(planner, recall, ERRAND, "entrance", memory)
    assert after is before
    for place in clinic.places:
        memory.record(observe(clinic, place))
    assert likeliest(beliefs(planner, recall, ERRAND, "entrance", memory)[1]) == "store"


def test_a_models_folder_carries_its_weights(planner, memory, tmp_path):
    own = RecallNetwork.from_bytes(None)
    own.gain.weight.data *= 0.5
    replace(planner.model, recall=own.to_bytes()).save(tmp_path)
    recall = Recall(planner.model)
    teach(recall, 1, ERRAND, "lab", "store")
    shipped = beliefs(planner, recall, ERRAND, "ward", memory)[1]
    recall.use(Model.load(tmp_path))
    assert beliefs(planner, recall, ERRAND, "ward", memory)[1].probability.max() < shipped.probability.max()
    with pytest.raises(HomingError, match="recall weights"):
        Recall(replace(planner.model, recall=b"not weights"))


@pytest.fixture(scope="module")
def records(planner):
    """Buildings that the shipped weights were not fitted on."""
    made = [generate_deployment(seed, 150) for seed in (3, 4, 9)]
    return [
        Records.of(planner.model.network, building, [Episode("", "", *errand) for errand in errands])
        for building, errands in made
    ]


def mean_surprise(network, records):
    rng = random.Random(1)
    trials = [trial for each in records * 10 if (trial := simulate_site(each, rng))]
    return torch.cat([surprise(network, trial) for trial in trials]).mean().item()


def test_fitting_beats_the_navigator_alone_and_so_do_the_shipped_weights(records):
    def alone(evidence):
        return evidence.log_belief.log_softmax(-1)

    torch.manual_seed(0)
    fitted = RecallNetwork.from_bytes(fit(RecallNetwork(), records * 3, 1e-2))
    for network in (fitted, RecallNetwork.from_bytes(None)):
        assert mean_surprise(network, records) < 0.9 * mean_surprise(alone, records)


def test_a_taught_name_draws_in_no_description_on_a_photographed_map(tmp_path):
    building, errands = generate(3, 6, goal_only_share=1)
    with Site.create(tmp_path / "site", building) as site:
        before = [site.go(text, route[0], heading_deg) for text, route, heading_deg in errands]
        site.teach("the fishbowl", "p7")
        after = [site.go(text, route[0], heading_deg) for text, route, heading_deg in errands]
        assert [(trip.goal, trip.confidence) for trip in after] == [(trip.goal, trip.confidence) for trip in before]
        assert site.go("take this to the fishbowl", "p30").goal == "p7"
