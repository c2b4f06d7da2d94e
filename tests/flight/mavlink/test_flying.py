import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from homing.flight.commands import CommandRefusedError
from homing.flight.mavlink import autopilots, control
from homing.flight.mavlink.conversions import ThrustCurve


def ahead(heading_deg, distance_m):
    return distance_m * np.array([math.sin(math.radians(heading_deg)), math.cos(math.radians(heading_deg)), 0])


@pytest.mark.parametrize(("kind", "heading_deg"), [("px4", 0), ("px4", 225), ("ardupilot", 100), ("ardupilot", 280)])
def test_a_command_is_flown_from_where_the_vehicle_is_and_faces(stand_in, kind, heading_deg):
    vehicle = stand_in(kind, at=(3, -2, 2), heading_deg=heading_deg, home=(120, -45, -7))
    outcome = vehicle.fly("1 m forward and 1 m up at 2 m/s, then turn right 60 degrees")
    assert outcome.cause is None and outcome.mode == {"px4": "Hold", "ardupilot": "Brake"}[kind]
    np.testing.assert_allclose(vehicle.position_m, np.add((3, -2, 3), ahead(heading_deg, 1)), atol=0.05)
    assert vehicle.heading_deg == pytest.approx(heading_deg + 60, abs=3)
    assert outcome.flight.errors_m.max() < 0.1
    assert [request for _, request in vehicle.requests] == vehicle.modes == ["control", "hold"]
    assert all(message.type_mask == 128 and 0 <= message.thrust <= 1 for _, message in vehicle.setpoints)
    assert np.median(np.diff([time_s for time_s, _ in vehicle.setpoints])) == pytest.approx(0.02)


def test_it_arms_takes_off_and_leaves_the_touchdown_to_the_autopilot(stand_in, kind):
    vehicle = stand_in(kind, at=(1, 0, 0), heading_deg=290, home=(5, 5, 3))
    outcome = vehicle.fly("take off, then go home and land", may_arm=True)
    assert (outcome.cause, outcome.mode) == (None, "Land") and outcome.flight.errors_m.max() < 0.1
    assert [request for _, request in vehicle.requests] == ["control", "arm", "land"]
    assert all(message.thrust == 0 for time_s, message in vehicle.setpoints if time_s <= vehicle.armed_s)
    np.testing.assert_allclose(vehicle.position_m, (0, 0, 1), atol=0.05)
    vehicle.run(2.5)
    assert vehicle.armed_s is None


def test_lost_late_and_reordered_packets_are_flown_through(stand_in, kind):
    vehicle = stand_in(kind, heading_deg=315)
    vehicle.loss, vehicle.delay_s = 0.03, 0.04
    vehicle.after(0.2, loss=0.15, jitter_s=0.06)
    outcome = vehicle.fly("go right 3 m at 2 m/s")
    assert outcome.cause is None and outcome.flight.errors_m.max() < 0.15
    np.testing.assert_allclose(vehicle.position_m, np.add((0, 0, 2), ahead(45, 3)), atol=0.1)
    *stamps_ms, _ = [message.time_boot_ms for _, message in vehicle.setpoints]
    assert np.diff(stamps_ms).min() > 0


@pytest.mark.parametrize(
    ("at", "text", "reason"),
    [
        ((0, 0, 0), "go left 2 m", "on the ground"),
        ((0, 0, 0), "wait 3 seconds, then take off", "first step"),
        ((0, 0, 2), "land, then take off", "nothing may follow"),
        ((0, 0, 2), "climb to 10 m", "ceiling of 9.5 m"),
        ((15, 0, 2), "go east 5 m", "radius of 19.5 m"),
    ],
)
def test_what_a_real_vehicle_must_not_fly_is_refused(stand_in, at, text, reason):
    vehicle = stand_in(at=at)
    with pytest.raises(CommandRefusedError, match=reason):
        vehicle.fly(text, may_arm=True)
    assert not vehicle.setpoints and not vehicle.requests


@given(st.floats(1.5, 6), st.floats(1, 2), st.floats(0, 1), st.floats(0.2, 1), st.booleans())
def test_the_throttle_gives_the_wanted_thrust(thrust_to_weight, power, share, upright, is_boosted):
    max_thrust_n = 2 * 9.81 * thrust_to_weight
    curve = ThrustCurve(2, max_thrust_n, thrust_to_weight ** (-1 / power), is_boosted)
    throttle = curve.throttle(share * max_thrust_n, upright) / (upright if is_boosted else 1)
    assert throttle**power == pytest.approx(share, abs=1e-9)


@pytest.mark.parametrize(
    ("field", "factor"), [("body_pitch_rate", -1), ("type_mask", 0), ("thrust", 14)], ids=["frame", "mask", "newtons"]
)
def test_the_stand_in_catches_a_mistaken_setpoint(stand_in, monkeypatch, field, factor):
    def mistaken(*arguments, build=control.setpoint):
        message = build(*arguments)
        setattr(message, field, factor * getattr(message, field))
        return message

    monkeypatch.setattr(control, "setpoint", mistaken)
    assert "lost track" in stand_in().fly("go forward 2 m").cause


def test_the_stand_in_reads_thrust_as_a_climb_rate_without_the_option(stand_in):
    vehicle = stand_in("ardupilot")
    vehicle.fly("hover for 2 seconds", then=lambda: vehicle.parameters.update(GUID_OPTIONS=0))
    thrusts = [message.thrust for _, message in vehicle.setpoints]
    assert (thrusts[0], np.mean(thrusts[-25:])) == pytest.approx((vehicle.hover_throttle, 0.5), abs=0.03)


def test_the_stand_in_refuses_offboard_until_setpoints_flow(stand_in, monkeypatch):
    monkeypatch.setitem(vars(autopilots.PX4), "priming_s", 0)
    vehicle = stand_in()
    vehicle.fly("hover for 1 second")
    assert vehicle.control_s - vehicle.requests[0][0] >= 1


def test_ardupilot_may_be_in_guided_already(stand_in):
    vehicle = stand_in("ardupilot")
    vehicle.mode = "control"
    assert vehicle.fly("hover for 1 second").cause is None and vehicle.modes == ["hold"]
