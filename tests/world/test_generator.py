import random
import re
from itertools import pairwise

import numpy as np
import pytest

from homing.world.generator.deployment import generate_deployment
from homing.world.generator.floor_plan import FloorPlan, crossings
from homing.world.generator.generate import generate
from homing.world.generator.vocabulary import STYLES, VOCABULARY
from homing.world.geometry import heading_between_deg, turn_deg


def test_a_ray_meets_only_the_segments_in_its_way():
    walls = np.array([[2 - 1j, 2 + 1j], [-2 - 1j, -2 + 1j], [2 + 1j, 2 + 3j], [1j, 5 + 1j]])
    assert crossings(0j, 4 + 0j, walls).tolist() == [0.5, np.inf, np.inf, np.inf]


@pytest.mark.parametrize("seed", range(8))
def test_rooms_fill_a_floor_and_see_each_other_only_through_openings(seed):
    plan = FloorPlan(0, 20 + 12j, 1.0, VOCABULARY["kinds"]["home"]["rooms"], random.Random(seed))
    assert sum(room.area_m2 for room in plan.rooms) == pytest.approx(240)
    centres = np.array([(room.low + room.high) / 2 for room in plan.rooms]) + (0.013 + 0.007j)
    passes_an_opening = crossings(centres[:, None], centres, np.array([way.ends for way in plan.openings])).min(-1) <= 1
    in_sight = plan.in_sight(centres[:, None], centres) & ~np.eye(len(centres), dtype=bool)
    assert in_sight.any()
    assert passes_an_opening[in_sight].all()


def test_a_route_with_one_turn_is_mostly_told_with_the_right_side():
    agreements = []
    for seed in range(6):
        building, errands = generate(seed, 150, goal_only_share=0)
        for text, route, heading_deg in errands:
            steps = pairwise(building.places[place].position for place in route)
            headings_deg = [heading_deg or 0, *(heading_between_deg(*step) for step in steps)]
            turns = [turn for pair in pairwise(headings_deg) if abs(turn := turn_deg(*pair)) > 40]
            said = re.findall(r"turn (left|right)", text)
            if heading_deg is not None and len(turns) == len(said) == 1:
                agreements.append((said[0] == "right") == (turns[0] > 0))
    assert len(agreements) > 10
    assert np.mean(agreements) > 0.8


@pytest.mark.parametrize("style", [style for style in STYLES if style != "plain"])
def test_a_style_has_its_own_words_in_the_same_building(style):
    (building, errands), (plain_building, _) = generate(1, 60, style), generate(1, 0)
    assert building.places == plain_building.places
    assert sum(any(word in errand.text for word in STYLES[style]["rooms"].values()) for errand in errands) > 20


def test_vague_requests_say_only_how_a_route_ends():
    whole, vague = (generate(3, 100, goal_only_share=0, vague_share=share)[1] for share in (0, 1))
    assert np.mean([len(errand.text) for errand in vague]) < 0.6 * np.mean([len(errand.text) for errand in whole])


@pytest.mark.parametrize("seed", range(4))
def test_a_deployment_repeats_its_goals_on_routes_that_can_be_walked(seed):
    building, errands = generate_deployment(seed, 300)
    assert errands == generate_deployment(seed, 300)[1]
    assert all(b in building.links[a] for errand in errands for a, b in pairwise(errand.route))
    assert min(len(errand.route) for errand in errands) > 1
    assert len({errand.route[-1] for errand in errands}) < len({errand.route for errand in errands})
