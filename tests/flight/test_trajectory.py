import math
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from homing.errors import InputError
from homing.flight.governor import APPROACH_SPEED_MPS, TOP_SPEED_MPS, Governor
from homing.flight.trajectory import TrajectoryBuilder
from homing.flight.vehicle import TICK_S

points = st.tuples(*[st.floats(-6, 6)] * 3)


def peak(positions_m, order):
    return np.linalg.norm(np.diff(positions_m, order, axis=0), axis=1).max(initial=0) / TICK_S**order


def distances_to_legs(positions_m, corners_m):
    distances = []
    for start, end in pairwise(np.array(corners_m)):
        leg = end - start
        shares = np.clip((positions_m - start) @ leg / max(leg @ leg, 1e-12), 0, 1)
        distances.append(np.linalg.norm(positions_m - start - shares[:, None] * leg, axis=1))
    return np.min(distances, axis=0)


@given(st.lists(points, min_size=2, max_size=7), st.floats(0.3, 4), st.floats(0, 0.3))
@settings(max_examples=100)
def test_legs_keep_every_limit(corners_m, speed_mps, corner_m):
    builder = TrajectoryBuilder(corners_m[0], acceleration_mps2=3, corner_m=corner_m)
    positions_m = builder.through(corners_m[1:], speed_mps).build().positions_m
    np.testing.assert_allclose(positions_m[[0, -1]], [corners_m[0], corners_m[-1]], atol=1e-5)
    assert peak(positions_m, 1) <= speed_mps * 1.001
    assert peak(positions_m, 2) <= 3.001
    assert distances_to_legs(positions_m, corners_m).max() <= corner_m + 1e-5


def test_a_straight_run_does_not_slow_down_at_its_waypoints():
    direct = TrajectoryBuilder((0, 0, 1)).through((9, 0, 1), 1).build()
    broken = TrajectoryBuilder((0, 0, 1)).through([(3, 0, 1), (6, 0, 1), (9, 0, 1)], 1).build()
    np.testing.assert_allclose(broken.positions_m, direct.positions_m, atol=1e-9)


@given(st.floats(0.2, 5), st.floats(0.3, 6), st.floats(0.1, 2), st.booleans())
@settings(max_examples=40)
def test_an_orbit_keeps_its_radius_and_limits(radius_m, speed_mps, laps, clockwise):
    builder = TrajectoryBuilder((radius_m, 0, 2)).orbit((0, 0, 2), laps, speed_mps, clockwise=clockwise)
    positions_m = builder.build().positions_m
    np.testing.assert_allclose(np.hypot(*positions_m.T[:2]), radius_m)
    turned_rad = np.unwrap(np.arctan2(positions_m[:, 1], positions_m[:, 0]))[-1]
    assert turned_rad == pytest.approx(math.tau * laps * (-1 if clockwise else 1))
    assert peak(positions_m, 1) <= speed_mps * 1.001 and peak(positions_m, 2) <= 3.001


@pytest.mark.parametrize(
    "misuse",
    [
        lambda builder: builder.through((1, 0, math.nan), 1),
        lambda builder: builder.through((1, 0, 1), 0),
        lambda builder: builder.through((1e12, 0, 1), 1),
        lambda builder: builder.wait(-1),
        lambda builder: builder.orbit((0, 0, 5), 1, 1),
    ],
)
def test_impossible_moves_are_refused(misuse):
    with pytest.raises(InputError):
        misuse(TrajectoryBuilder((0, 0, 1)))


def govern(reference, ticks):
    governor = Governor(0.0, np.zeros(3), np.zeros(3), 7.0)
    return np.array([governor.advance(tick * TICK_S, reference)[0].copy() for tick in range(ticks)])


def test_the_governor_passes_a_flyable_reference_unchanged():
    course = TrajectoryBuilder((0, 0, 0)).wait(0.1).through([(3, 0, 1), (3, 3, 1)], 2).build()
    np.testing.assert_allclose(govern(course, len(course.positions_m)), course.positions_m, atol=1e-6)


@given(points, st.floats(0, 1))
@settings(max_examples=15)
def test_the_governor_approaches_a_jump_gently_and_without_overshoot(goal_m, jump_s):
    positions_m = govern(lambda t: goal_m if t >= jump_s else (0, 0, 0), 500)
    assert peak(positions_m, 1) <= 1.05 * APPROACH_SPEED_MPS and peak(positions_m, 2) <= 3.5
    assert np.linalg.norm(positions_m, axis=1).max() <= math.hypot(*goal_m) + 0.03
    np.testing.assert_allclose(positions_m[-1], goal_m, atol=1e-3)


def test_the_governor_caps_a_runaway_reference():
    positions_m = govern(lambda t: (8 * t**2, 0, 0), 400)
    assert peak(positions_m, 1) <= TOP_SPEED_MPS * 1.001 and peak(positions_m, 2) <= 7.001


@pytest.mark.parametrize("goal_m", [(0.3, 0, 0), (8, 0, 0), (1, 0, 4)])
def test_a_move_keeps_to_limits_on_jerk_and_vertical_acceleration(goal_m):
    positions_m = TrajectoryBuilder((0, 0, 0), vertical_mps2=0.7, jerk_mps3=3).through(goal_m, 2).build().positions_m
    np.testing.assert_allclose(positions_m[-1], goal_m, atol=1e-9)
    assert np.abs(np.diff(positions_m[:, 2], 2)).max() / 0.02**2 <= 0.701
    assert np.linalg.norm(np.diff(positions_m, 3, axis=0), axis=1).max() / 0.02**3 <= 3.001
