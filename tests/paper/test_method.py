import random

import numpy as np
import pytest
import torch

from homing.learning.adapting.paper import stages_of
from homing.learning.corrections import Correction, Tally, correct
from homing.learning.planner.dagger import charts_of, dagger, encode_once
from homing.learning.planner.entropy import minimise_entropy
from homing.learning.planner.lessons import Journey
from homing.learning.planner.rollouts import Expert, Rollout, sample_moves
from homing.navigation.memory import Memory, observe
from homing.navigation.planner.model import Model
from homing.navigation.planner.planner import Planner
from homing.navigation.trips import Request
from homing.world.building import Building, Link, Place


@pytest.fixture(scope="module")
def model(planner_folder):
    return Model.load(planner_folder)


def belief(model, request, memory):
    return Planner(model).believe(request, encode_once(request.text), memory)


def test_the_filter_counts_what_it_drops_and_plans_only_on_the_discovered_map(corridor):
    memory = Memory()
    for number in range(8):
        memory.record(observe(corridor, f"p{number}"))
    goals = [(Request("go", "p0"), place, memory) for place in corridor.places]
    kept, tally = correct(goals)
    assert [len(each.route) for each in kept] == [5, 6, 7]
    assert tally == Tally(kept=3, too_short=4, too_long=2, no_route=1)
    assert correct(goals, None)[1] == Tally(kept=9, no_route=1)


def test_after_a_wrong_turn_one_expert_cuts_across_and_the_other_returns_to_the_route(model):
    points = {"start": (0, 0), "a": (4, 0), "b": (8, 0), "goal": (12, 0), "astray": (0, 5), "across": (8, 5)}
    ways = ["start a", "a b", "b goal", "start astray", "astray across", "across goal"]
    links = [Link(*ends) for way in ways for ends in (way.split(), way.split()[::-1])]
    memory = Memory.of(Building("loop", [Place(name, (x, y, 0)) for name, (x, y) in points.items()], links))
    chart, answers = charts_of(model, [memory])[memory], {}
    for kind in ("spl", "ndtw"):
        rollout = Rollout(Journey(chart, "start", None, "goal"), Expert(kind, chart), set())
        rollout.observe()
        assert rollout.go_to("astray")
        rollout.observe()
        answers[kind] = [tree.places[target.argmax()] for tree, target in rollout.states]
    assert answers == {"spl": ["a", "across"], "ndtw": ["a", "a"]}


@pytest.mark.parametrize("kind", ["spl", "ndtw"])
def test_the_expert_labels_every_state_of_the_planners_own_moves(model, corpus, kind):
    episodes = [each for each in corpus.episodes if each.scan == corpus.episodes[0].scan and len(each.path) > 1]
    memory = Memory.of(corpus.buildings[episodes[0].scan])
    chart = charts_of(model, [memory])[memory]
    rollouts = [Rollout(Journey(chart, e.start, e.heading_deg, e.goal), Expert(kind, chart), set()) for e in episodes]
    sample_moves(model.network, [encode_once("wander about")] * len(rollouts), rollouts, 6, random.Random(0))
    assert any(set(rollout.walked) - set(rollout.journey.route) for rollout in rollouts)
    for rollout in rollouts:
        assert memory.can_walk(rollout.walked) and len(rollout.states) == len(rollout.known)
        for step, (tree, target) in enumerate(rollout.states):
            wanted = tree.places[target.argmax()]
            assert tree.visited.sum() == step + 1  # it was shown no more than it had found
            assert wanted == rollout.journey.goal or not tree.visited[target.argmax()]
        assert sum(each.target.sum() for each in rollout.exercises(random.Random(0), 48)) == pytest.approx(1)


def test_dagger_teaches_a_new_model_and_a_seed_repeats_it(model, corpus, corridor):
    memory, before = Memory.of(corridor), model.fingerprint()
    lessons = [(Request("go to the igloo", "p0"), "p4", memory), (Request("go to the oasis", "p0"), "p6", memory)]
    corrections = correct(lessons)[0]
    taught = dagger(model, corrections, corpus.sample(1, 8), iterations=10)
    for request, goal, _ in lessons:
        assert belief(taught, request, memory).probability[int(goal[1])] > 0.5
    seeded = [dagger(model, corrections, None, iterations=1, seed=seed).fingerprint() for seed in (0, 0, 1)]
    assert seeded[0] == seeded[1] != seeded[2] and model.fingerprint() == before


def test_entropy_minimisation_sharpens_the_belief_through_the_norms_alone(model, corridor):
    request, memory = Request("go somewhere", "p4"), Memory.of(corridor)
    sharper = minimise_entropy(model, [(request, memory)], passes=80, seed=0, device=torch.device("cpu"))
    before, after = (belief(each, request, memory).probability for each in (model, sharper))
    assert -after @ np.log(after) < -before @ np.log(before)
    weights = model.network.state_dict()
    assert all("norm" in name for name, new in sharper.network.state_dict().items() if not new.equal(weights[name]))


def test_users_are_taken_in_turn_or_together():
    users = ["ben", None, "ana"] + ["ben"] * 120
    corrections = [Correction(Request(str(n), "a", user=user), [], None) for n, user in enumerate(users)]
    in_turn = stages_of(corrections, "paper-continual")
    assert [(stage[0].request.user, len(stage)) for stage in in_turn] == [(None, 1), ("ben", 121), ("ana", 1)]
    [together] = stages_of(corrections, "paper-hybrid")
    assert len(together) == 102 and corrections[0] not in together and corrections[-1] in together
