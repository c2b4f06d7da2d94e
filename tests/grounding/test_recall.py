import pytest

from homing.grounding.feedback import Feedback
from homing.grounding.recall.recall import Recall
from homing.language.encoder import load_encoder
from homing.navigation.memory import Memory
from homing.navigation.planner.model import Model
from homing.navigation.planner.planner import Planner
from homing.navigation.trips import Request

ERRAND = "go to the room with the green cabinet and water the fern on top of it"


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
