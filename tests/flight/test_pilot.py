"""`Pilot` flies a vehicle written here, whose physics differ from those it trained in."""

import math
from itertools import cycle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from homing import HomingError, Pilot
from homing.flight.pilots.geometric import GeometricController
from homing.flight.pilots.models import load_model
from homing.flight.readings import StateError
from homing.flight.trajectory import TrajectoryBuilder

G = 9.81
AT_REST = ((0, 0, 1), (0, 0, 0), (1, 0, 0, 0), (0, 0, 0))


class Drone:
    """Quadratic drag, a second-order rate loop, and a floor."""

    def __init__(self, position=(0, 0, 1), mass_kg=1.0, heading_deg=90.0, wind=(0, 0, 0), floor_m=0.0):
        self.t, self.mass_kg, self.wind, self.floor_m = 0.0, mass_kg, np.array(wind, float), floor_m
        self.position, self.velocity = np.array(position, float), np.zeros(3)
        self.attitude = Rotation.from_euler("z", 90 - heading_deg, degrees=True)
        self.rates, self.spin_up = np.zeros(3), np.zeros(3)
        self.thrust_n = mass_kg * G * (position[2] > floor_m)
        self.speeds, self.tilts_deg, self.impacts = [], [], []

    @property
    def heading_deg(self):
        return 90 - self.attitude.as_euler("ZYX", degrees=True)[0]

    def fly(self, pilot, duration_s, steps_s=(0.02,), signs=(1,)):
        end_s, steps_s, signs = self.t + duration_s - 1e-9, cycle(steps_s), cycle(signs)
        while self.t < end_s:
            quaternion = next(signs) * self.attitude.as_quat(scalar_first=True)
            self.move(*pilot.step(self.t, self.position, self.velocity, quaternion, self.rates), next(steps_s))
        return self

    def move(self, thrust_n, rates, step_s):
        parts = math.ceil(step_s / 0.01 - 1e-9)
        for dt in [step_s / parts] * parts:
            self.thrust_n += (thrust_n - self.thrust_n) * dt / 0.05
            self.spin_up += (1200 * (rates - self.rates) - 50 * self.spin_up) * dt
            self.rates = self.rates + self.spin_up * dt
            self.attitude = self.attitude * Rotation.from_rotvec(self.rates * dt)
            up, air = self.attitude.as_matrix()[:, 2], self.velocity - self.wind
            acceleration = self.thrust_n / self.mass_kg * up - 0.05 * np.linalg.norm(air) * air - [0, 0, G]
            self.position = self.position + self.velocity * dt + acceleration * dt**2 / 2
            self.velocity = self.velocity + acceleration * dt
            if self.position[2] <= self.floor_m:
                self.impacts.append(-self.velocity[2])
                self.position[2], self.velocity, self.rates = self.floor_m, np.zeros(3), np.zeros(3)
        self.t += step_s
        self.speeds.append(np.linalg.norm(self.velocity))
        self.tilts_deg.append(math.degrees(math.acos(min(up[2], 1))))


def following(reference, heading_deg=None, **vehicle):
    pilot = Pilot.load(**vehicle)
    pilot.follow(reference, heading_deg)
    return pilot


def circle(t):
    return math.cos(t) - 1, math.sin(t), 1


@pytest.mark.parametrize(("nominal_kg", "heading_deg"), [(0.03, 90), (1, 0), (8, 223)])
def test_it_tracks_with_an_unknown_load_and_wind_and_keeps_its_heading(nominal_kg, heading_deg):
    pilot = following(circle, mass_kg=nominal_kg, max_thrust_n=22 * nominal_kg)
    drone = Drone(mass_kg=1.35 * nominal_kg, heading_deg=heading_deg, wind=(4, -2, 0)).fly(pilot, 4)
    assert math.dist(drone.position, circle(drone.t)) < 0.02
    assert abs(math.remainder(drone.heading_deg - heading_deg, 360)) < 5
    assert pilot.handover is None


@pytest.mark.parametrize("heading_deg", [0, 270, -135])
def test_it_turns_to_a_heading_on_the_spot(heading_deg):
    drone = Drone().fly(following(lambda t: (0, 0, 1), heading_deg), 4)
    assert abs(math.remainder(drone.heading_deg - heading_deg, 360)) < 2
    assert math.dist(drone.position, (0, 0, 1)) < 0.01


@pytest.mark.parametrize("steps_s", [(0.01,), (0.012, 0.031, 0.02, 0.017, 0.026), (0.033,), (0.02,) * 30 + (0.1,)])
def test_it_copes_with_uneven_steps(steps_s):
    pilot = following(circle)
    drone = Drone(mass_kg=1.2).fly(pilot, 4, steps_s)
    assert math.dist(drone.position, circle(drone.t)) < 0.03 and pilot.handover is None


def test_a_biased_velocity_leaves_no_offset():
    pilot, drone, slip_mps = following(lambda t: (0, 0, 1)), Drone(), np.array([0.3, -0.2, 0.1])
    for _ in range(300):
        quaternion = drone.attitude.as_quat(scalar_first=True)
        drone.move(*pilot.step(drone.t, drone.position, drone.velocity + slip_mps, quaternion, drone.rates), 0.02)
    assert math.dist(drone.position, (0, 0, 1)) < 0.05


def test_the_sign_of_a_quaternion_does_not_matter():
    usual, flipped = (Drone(heading_deg=10).fly(following(circle), 1, signs=signs) for signs in ((1,), (-1, 1, 1)))
    np.testing.assert_allclose(flipped.position, usual.position, atol=1e-6)


def test_it_is_as_precise_far_from_the_origin():
    far = np.array([500_000.0, 4_000_000.0, 0])
    drone = Drone(far + circle(0)).fly(following(lambda t: far + circle(t)), 1)
    np.testing.assert_allclose(drone.position - far, Drone().fly(following(circle), 1).position, atol=1e-3)


@pytest.mark.parametrize("reference", [lambda t: (1000, 0, 1), lambda t: (0, 0, 1) if t < 1 else (-4, 3, 3)])
def test_it_does_not_lunge(reference):
    pilot = following(reference)
    drone = Drone().fly(pilot, 4)
    assert 1.8 < max(drone.speeds) < 2.3 and max(drone.tilts_deg) < 30 and pilot.handover is None


def test_it_notices_at_once_when_a_reference_changes_its_answer():
    goal = [0, 0, 1]
    pilot = following(lambda t: goal)
    drone = Drone().fly(pilot, 0.5)
    goal[2] = 2
    assert drone.fly(pilot, 0.4).position[2] > 1.05
    assert drone.fly(pilot, 2.5).position[2] == pytest.approx(2, abs=0.02)


def test_it_takes_off_lands_on_any_floor_and_takes_off_again():
    pilot = following(TrajectoryBuilder((0, 0, 5)).wait(0.5).through((0, 0, 5.6), 1).build())
    drone = Drone((0, 0, 5), mass_kg=1.25, floor_m=5).fly(pilot, 3)
    assert drone.position[2] == pytest.approx(5.6, abs=0.03)
    pilot.land()
    drone.fly(pilot, 4)
    assert pilot.landed and drone.thrust_n < 0.01 and max(drone.impacts) < 0.5
    assert math.dist(drone.position, (0, 0, 5)) < 0.03
    pilot.follow(lambda t: (0, 0, 6))
    assert math.dist(drone.fly(pilot, 3).position, (0, 0, 6)) < 0.03 and not pilot.landed


def test_a_reset_forgets_the_flight():
    pilot = following(circle)
    first = Drone().fly(pilot, 0.5).position
    pilot.reset()
    Drone(mass_kg=1.5, heading_deg=0).fly(pilot, 1)
    pilot.reset()
    np.testing.assert_array_equal(Drone().fly(pilot, 0.5).position, first)


def vectors(size, largest):
    return st.lists(st.floats(-largest, largest), min_size=size, max_size=size)


unit_quaternions = vectors(4, 1).filter(lambda q: math.hypot(*q) > 0.1).map(lambda q: np.array(q) / math.hypot(*q))


@given(st.lists(st.tuples(vectors(3, 1e6), vectors(3, 150), unit_quaternions, vectors(3, 50)), min_size=1, max_size=8))
@settings(max_examples=40)
def test_commands_are_always_finite_and_in_range(states):
    pilot = following(circle, mass_kg=0.3, max_thrust_n=7.7)
    for tick, state in enumerate(states):
        thrust_n, rates = pilot.step(tick * 0.02, *state)
        assert 0 <= thrust_n <= 7.7 and rates.shape == (3,) and np.all(np.abs(rates) <= 6)


@pytest.mark.parametrize(
    ("index", "value", "cause"),
    [
        (0, (0, math.nan, 1), "position"),
        (1, (math.inf, 0, 0), "velocity"),
        (1, (1e9, 0, 0), "velocity"),
        (2, (0, 0, 0, 0), "quaternion"),
        (3, (0, 0), "body rates"),
    ],
)
def test_a_bad_state_is_refused_and_leaves_no_trace(index, value, cause):
    pilot, untouched = following(circle), following(circle)
    pilot.step(0, *AT_REST), untouched.step(0, *AT_REST)
    with pytest.raises(StateError, match=cause):
        pilot.step(0.02, *AT_REST[:index], value, *AT_REST[index + 1 :])
    assert pilot.step(0.02, *AT_REST)[0] == untouched.step(0.02, *AT_REST)[0]


@pytest.mark.parametrize("time_s", [5.0, 4.9, 6.0, math.nan])
def test_a_stale_state_is_refused(time_s):
    pilot = following(circle)
    pilot.step(5.0, *AT_REST)
    with pytest.raises(StateError, match=r"Stale|time"):
        pilot.step(time_s, *AT_REST)


def test_a_frozen_state_is_refused():
    pilot = following(circle)
    with pytest.raises(StateError, match="same position"):
        for tick in range(30):
            pilot.step(tick * 0.02, (0, 0, 1), (1, 0, 0), (1, 0, 0, 0), (0, 0, 0))


@pytest.mark.parametrize(
    "misuse",
    [
        lambda: Pilot.load(mass_kg=-1),
        lambda: Pilot.load(mass_kg=math.nan),
        lambda: Pilot.load(mass_kg=3, max_thrust_n=20),
        lambda: Pilot.load(model="no such pilot"),
        lambda: Pilot.load().follow((0, 0, 1)),
        lambda: Pilot.load().follow(circle, math.nan),
        lambda: Pilot.load().land(),
        lambda: following(lambda t: (0, 0, math.nan)).step(0, *AT_REST),
    ],
)
def test_misuse_gets_one_line(misuse):
    with pytest.raises(HomingError) as raised:
        misuse()
    assert "\n" not in str(raised.value)


@pytest.mark.parametrize(("output", "bias"), [(0, math.nan), (0, 30.0), (3, 30.0), (5, 10.0)])
def test_a_faulty_network_hands_over_and_the_flight_is_saved(output, bias, caplog):
    faulty = load_model().controller
    pilot = Pilot(faulty, GeometricController(observer=True), 1.0, 20.0)
    drone = Drone((0, 0, 5)).fly(pilot, 0.5)
    faulty.policy[-1].bias[output] = bias
    drone.fly(pilot, 7)
    assert pilot.handover and pilot.handover in caplog.text
    assert math.dist(drone.position, (0, 0, 5)) < 0.05 and not drone.impacts
    pilot.reset()
    assert pilot.handover is None


def test_a_shove_hands_over_and_the_vehicle_returns_gently():
    pilot = Pilot.load()
    drone = Drone().fly(pilot, 0.5)
    drone.position = drone.position + np.array([3, 0, 0])
    drone.fly(pilot, 8)
    assert "off course" in pilot.handover
    assert math.dist(drone.position, (0, 0, 1)) < 0.05 and max(drone.tilts_deg) < 30
