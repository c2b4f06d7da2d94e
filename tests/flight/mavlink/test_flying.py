import math
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from homing.flight.commands import CommandRefusedError
from homing.flight.mavlink import autopilots, rates
from homing.flight.mavlink.rates import ThrustCurve


def ahead(heading_deg, distance_m):
    return distance_m * np.array([math.sin(math.radians(heading_deg)), math.cos(math.radians(heading_deg)), 0])


def rate_setpoints(vehicle):
    return [message for _, message in vehicle.setpoints if message.get_type() == "SET_ATTITUDE_TARGET"]


@pytest.mark.parametrize(("kind", "heading_deg"), [("px4", 225), ("ardupilot", 100)])
def test_a_command_is_flown_from_where_the_vehicle_is_and_faces(stand_in, kind, heading_deg, control):
    vehicle = stand_in(kind, at=(3, -2, 2), heading_deg=heading_deg, home=(120, -45, -7))
    outcome = vehicle.fly("1 m forward and 1 m up at 2 m/s, then turn right 60 degrees", control)
    assert outcome.cause is None and outcome.mode == {"px4": "Hold", "ardupilot": "Brake"}[kind]
    np.testing.assert_allclose(vehicle.position_m, np.add((3, -2, 3), ahead(heading_deg, 1)), atol=0.05)
    assert vehicle.heading_deg == pytest.approx(heading_deg + 60, abs=3)
    assert outcome.flight.errors_m.max() < 0.1
    assert [request for _, request in vehicle.requests] == vehicle.modes == ["control", "hold"]
    assert bool(rate_setpoints(vehicle)) == (control == "rates")
    assert np.median(np.diff([time_s for time_s, _ in vehicle.setpoints])) == pytest.approx(0.02)


def test_the_autopilot_lifts_off_and_lands_and_is_not_left_in_offboard(stand_in, kind, control):
    vehicle = stand_in(kind, at=(1, 0, 0), heading_deg=290, home=(5, 5, 3))
    outcome = vehicle.fly("take off, then go home and land", control, may_arm=True)
    assert outcome.cause is None and outcome.flight.landed and outcome.flight.errors_m.max() < 0.15
    requests = {"px4": ["control", "arm", "land", "hold"], "ardupilot": ["control", "arm", "take off", "land"]}[kind]
    assert [request for _, request in vehicle.requests] == requests and vehicle.mode == requests[-1]
    assert outcome.flight.positions_m[:, 2].min() > 0.7 and vehicle.armed_s is None
    np.testing.assert_allclose(vehicle.position_m, (0, 0, 0), atol=0.1)


@pytest.mark.parametrize(("drag_per_s", "delay_s"), [(0.4, 0.0), (1.0, 0.1)])
def test_it_tracks_closer_than_the_autopilot_alone(stand_in, kind, drag_per_s, delay_s):
    def error_m(control):
        vehicle = stand_in(kind)
        vehicle.drag_per_s, vehicle.delay_s = drag_per_s, delay_s
        return vehicle.fly("circle once with a radius of 1.5 m at 1.2 m/s", control).flight.summary()["rms_error_m"]

    assert error_m("position") < 0.35 * error_m("own")


def test_stock_ardupilot_flies(stand_in):
    assert stand_in("ardupilot", GUID_TIMEOUT=3.0, GUID_OPTIONS=0).fly("go 1 m north").cause is None


def test_an_autopilot_that_does_not_tell_its_tuning_flies_the_plan_as_it_is(stand_in):
    vehicle = stand_in("ardupilot", PSC_POSXY_P=None)
    assert vehicle.fly("go 1 m north").cause is None and vehicle.setpoints[0][1].type_mask == 0


def test_a_step_is_slowed_to_what_the_autopilot_will_fly(stand_in, kind):
    outcome = stand_in(kind, at=(0, 0, 8)).fly("go down 6 m at 3 m/s")
    assert outcome.cause is None and np.diff(outcome.flight.reference_m[:, 2]).min() / 0.02 == pytest.approx(-1.2, 0.01)


def test_the_end_is_timed_by_the_autopilots_clock(stand_in):
    vehicle = stand_in()
    vehicle.clock_rate = 0.8
    assert vehicle.fly("go 8 m north at 1.5 m/s").cause is None
    np.testing.assert_allclose(vehicle.position_m, (0, 8, 2), atol=0.1)


def test_a_vehicle_that_does_not_get_there_is_no_success(stand_in):
    vehicle = stand_in()
    vehicle.neighbours.append(lambda: vehicle.state.update(x=np.minimum(vehicle.position_m, 2.0), v=np.zeros(3)))
    assert "ended 0.6 m away" in vehicle.fly("climb 0.6 m").cause and vehicle.mode == "hold"


def test_a_landing_beside_the_place_is_no_success(stand_in):
    vehicle = stand_in()
    vehicle.after(2.0, drag_per_s=1.0, wind_mps=np.array([3.0, 0, 0]))
    assert "m from the planned place" in vehicle.fly("land").cause


def test_rates_keep_to_the_autopilots_limits(stand_in):
    vehicle = stand_in(MC_YAWRATE_MAX=20.0)
    vehicle.fly("turn right 45 degrees", "rates")
    assert max(math.degrees(each.body_yaw_rate) for each in rate_setpoints(vehicle)) == pytest.approx(20)


def test_rates_start_from_the_throttle_of_the_hover(stand_in):
    vehicle = stand_in(MPC_THR_HOVER=0.5)
    assert vehicle.fly("hover for 1 second", "rates").flight.errors_m.max() < 0.05


def test_lost_late_and_reordered_packets_are_flown_through(stand_in, kind, control):
    vehicle = stand_in(kind, heading_deg=315)
    vehicle.loss, vehicle.delay_s = 0.03, 0.04
    vehicle.after(0.2, loss=0.15, jitter_s=0.06)
    outcome = vehicle.fly("go right 3 m at 2 m/s", control)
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


@given(st.floats(0.2, 0.6), st.floats(1, 2), st.floats(0.3, 1.6), st.floats(0.2, 1), st.booleans())
def test_the_throttle_gives_the_wanted_thrust(hover_throttle, power, weights, upright, is_boosted):
    throttle = ThrustCurve(20, hover_throttle, power, is_boosted).throttle(20 * weights, upright)
    assert (throttle / (upright if is_boosted else 1) / hover_throttle) ** power == pytest.approx(weights)


@pytest.mark.parametrize(
    ("field", "factor"), [("body_pitch_rate", -1), ("type_mask", 0), ("thrust", 14)], ids=["frame", "mask", "newtons"]
)
def test_the_stand_in_catches_a_mistaken_setpoint(stand_in, monkeypatch, field, factor):
    def mistaken(*arguments, build=rates.rate_setpoint):
        message = build(*arguments)
        setattr(message, field, factor * getattr(message, field))
        return message

    monkeypatch.setattr(rates, "rate_setpoint", mistaken)
    assert re.search("off course|tilted|oscillate", stand_in().fly("go forward 2 m", "rates").cause)


def test_the_stand_in_reads_thrust_as_a_climb_rate_without_the_option(stand_in):
    vehicle = stand_in("ardupilot")
    vehicle.fly("hover for 2 seconds", "rates", then=lambda: vehicle.parameters.update(GUID_OPTIONS=0))
    thrusts = [message.thrust for message in rate_setpoints(vehicle)]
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
