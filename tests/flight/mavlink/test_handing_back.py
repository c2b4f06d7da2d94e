import math
import signal

import numpy as np
import pytest

from homing import Pilot
from homing.flight.mavlink import rates

LONG = "go forward 8 m at 2 m/s"


def since(vehicle, delay_s):
    """The setpoints, and the requests with their delays, that came after this moment."""
    moment_s = vehicle.control_s + delay_s
    setpoints = [message for time_s, message in vehicle.setpoints if time_s > moment_s]
    return setpoints, [(time_s - moment_s, request) for time_s, request in vehicle.requests if time_s > moment_s]


def interrupt(number=signal.SIGINT):
    return lambda: signal.raise_signal(number)


@pytest.mark.parametrize("muted", ["local_position_ned", "attitude_quaternion"])
def test_stale_state_ends_in_hold_and_no_setpoint_is_repeated(stand_in, kind, muted):
    vehicle = stand_in(kind)
    vehicle.after(0.6, muted={muted})
    outcome = vehicle.fly(LONG, "rates")
    assert "stale" in outcome.cause and outcome.mode in ("Hold", "Brake")
    assert vehicle.modes == ["control", "hold"] and not vehicle.timed_out
    (*setpoints, last), [(delay_s, _)] = since(vehicle, 0.6)
    assert delay_s < 0.35 and (muted == "local_position_ned" or len(setpoints) <= 1)
    assert (last.type_mask & 0b111111, last.vx, last.vy, last.vz) == (0b000111, 0, 0, 0)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"delay_s": 0.8}, "stale"),
        ({"muted": {"timesync"}}, "not answered"),
        ({"periods": {"attitude_quaternion": 15, "local_position_ned": 15}}, "less than 10 Hz"),
        ({"status": 5}, "failsafe"),
        ({"home": np.array([0, 0.8, 0])}, "estimate jumped by 0.8 m"),
        ({"drag_per_s": 1.0, "wind_mps": np.array([9.0, 0, 0])}, "off course"),
        ({"is_fence_breached": True}, "its own geofence"),
        ({"muted": {"estimator_status"}}, "stopped reporting"),
        ({"noisy": lambda values, _: [np.nan] * 3}, "not a finite position"),
    ],
)
def test_a_failing_link_or_estimate_ends_in_hold(stand_in, changes, cause):
    vehicle = stand_in()
    vehicle.after(0.3, **changes)
    outcome = vehicle.fly(LONG)
    assert cause in outcome.cause and outcome.mode == "Hold" and vehicle.modes == ["control", "hold"]


def test_a_lost_position_is_given_back_at_once(stand_in, kind, control):
    vehicle = stand_in(kind)
    vehicle.after(1.0, has_position=False)
    assert "no position" in vehicle.fly(LONG, control).cause and vehicle.modes[:2] == ["control", "land"]
    assert dict(map(reversed, since(vehicle, 1.0)[1]))["land"] < 0.6


def test_a_low_battery_ends_in_a_landing(stand_in, kind):
    vehicle = stand_in(kind)
    vehicle.after(1.0, battery_percent=19)
    assert "battery is at 19%" in vehicle.fly(LONG).cause and vehicle.modes[:2] == ["control", "land"]


def test_a_growing_oscillation_is_handed_back_at_a_small_tilt(stand_in):
    vehicle = stand_in("ardupilot")
    vehicle.after(0.5, lambda: vehicle.parameters.update(ATC_ACCEL_R_MAX=6000, ATC_ACCEL_P_MAX=6000))
    vehicle.after(0.5, drag_per_s=0.5, wind_mps=np.array([3.0, 0, 0]))
    assert "oscillate" in vehicle.fly("hover for 20 seconds", "rates").cause and vehicle.most_tilt_deg < 45


@pytest.mark.parametrize(("kind", "parameters"), [("px4", {"COM_OBL_RC_ACT": 5}), ("ardupilot", {"GUID_TIMEOUT": 3.0})])
def test_after_the_link_breaks_at_speed_the_vehicle_stops_nearby(stand_in, kind, parameters):
    vehicle, last_m = stand_in(kind, **parameters), []
    vehicle.after(4.0, lambda: last_m.append(vehicle.position_m))
    vehicle.after(4.0, is_deaf=True)
    vehicle.fly("circle 3 times with a radius of 3 m at 2 m/s")
    vehicle.run(3)
    assert math.dist(vehicle.position_m, last_m[0]) < 3 and np.linalg.norm(vehicle.state["v"]) < 0.2
    assert vehicle.most_tilt_deg < 45


def test_a_delay_that_creeps_up_is_noticed(stand_in):
    vehicle = stand_in()
    for tenth in range(30):
        vehicle.after(tenth / 10, delay_s=tenth / 100)
    assert "stale" in vehicle.fly("hover for 5 seconds", "rates").cause


def test_a_breach_of_the_geofence_ends_in_hold(stand_in, kind):
    vehicle = stand_in(kind, at=(1.4, 0, 2))
    vehicle.after(0.2, lambda: vehicle.state.update(v=np.array([5.0, 0, 0])))
    outcome = vehicle.fly("hover", fence=(2, 3))
    assert "outside the geofence" in outcome.cause and vehicle.modes == ["control", "hold"]


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP"])
def test_a_signal_ends_in_hold_however_often_it_comes(stand_in, name):
    vehicle, number = stand_in(), getattr(signal, name)
    before = signal.getsignal(number)
    vehicle.after(0.5, interrupt(number))
    vehicle.after(0.5, ignored_modes={"hold"})
    vehicle.after(0.6, interrupt(number))
    vehicle.after(0.8, ignored_modes=set())
    outcome = vehicle.fly(LONG)
    assert outcome.cause == f"Stopped by {name.replace('SIGINT', 'Ctrl-C')}." and outcome.mode == "Hold"
    assert vehicle.modes == ["control", "hold"] and signal.getsignal(number) == before


@pytest.mark.parametrize("culprit", ["step", "rate_setpoint"])
def test_any_error_ends_in_hold(stand_in, monkeypatch, culprit):
    vehicle = stand_in()
    pilot = Pilot.load(vehicle.mass_kg, vehicle.max_thrust_n)
    vehicle.after(0.3, lambda: monkeypatch.setattr(pilot if culprit == "step" else rates, culprit, lambda *_: 1 / 0))
    assert "ZeroDivisionError" in vehicle.fly(LONG, pilot).cause and vehicle.modes == ["control", "hold"]


def test_the_thrust_is_never_cut_in_the_air(stand_in):
    vehicle = stand_in("ardupilot")
    vehicle.neighbours.append(lambda: vehicle.state.update(x=np.array([0, 0, 2.0]), v=np.zeros(3)))
    assert "does not sink" in vehicle.fly("go down 1 m", "rates").cause
    assert vehicle.mode == "hold" and all(each.thrust > 0 for each in since(vehicle, 0.5)[0][:-1])


@pytest.mark.parametrize(("kind", "how"), [("px4", "refused"), ("ardupilot", "refused"), ("ardupilot", "ignored")])
def test_without_hold_it_asks_for_land(stand_in, kind, how):
    vehicle = stand_in(kind)
    setattr(vehicle, f"{how}_modes", {"hold"})
    vehicle.after(0.3, interrupt())
    assert vehicle.fly(LONG).mode == "Land" and vehicle.modes == ["control", "land"]


def test_a_plan_that_does_not_end_as_it_should_is_no_success(stand_in):
    vehicle = stand_in()
    vehicle.refused_modes = {"land"}
    outcome = vehicle.fly("land")
    assert "Land was not confirmed" in outcome.cause and outcome.mode == "Hold"


def test_only_a_heartbeat_confirms(stand_in):
    vehicle = stand_in("ardupilot")
    vehicle.after(0.3, muted={"heartbeat"})
    outcome = vehicle.fly(LONG)
    assert "not answered" in outcome.cause and outcome.mode is None and vehicle.modes == ["control", "hold"]


@pytest.mark.parametrize("operator_s", [0.8, 1.2, 2.5])
def test_with_a_dead_downlink_it_asks_for_hold_once_and_leaves_the_operator_alone(stand_in, kind, operator_s):
    vehicle = stand_in(kind)
    vehicle.after(0.3, is_mute=True)
    vehicle.after(0.3 + operator_s, lambda: vehicle.set_mode("position"))
    assert vehicle.fly(LONG).mode is None and vehicle.modes == ["control", "hold", "position"]
    assert [request for _, request in since(vehicle, 0.3)[1]] == ["hold"]


def test_it_asks_for_nothing_when_the_mode_has_long_been_unknown(stand_in):
    vehicle = stand_in("ardupilot")

    def stall():
        vehicle.is_mute = True
        vehicle.set_mode("position")
        vehicle.run(2)

    vehicle.after(0.3, stall)
    assert vehicle.fly(LONG).mode is None and vehicle.modes == ["control", "position"]


def test_a_dead_link_is_left_to_the_autopilots_time_out(stand_in, kind):
    vehicle = stand_in(kind)
    vehicle.after(0.3, is_deaf=True, is_mute=True)
    assert vehicle.fly(LONG).mode is None and vehicle.timed_out


@pytest.mark.parametrize("mode", ["position", "return"])
def test_it_yields_for_good_to_the_operator(stand_in, kind, mode):
    vehicle = stand_in(kind)
    vehicle.after(0.5, lambda: vehicle.set_mode(mode))
    vehicle.after(0.8, lambda: vehicle.set_mode("control"))
    assert "changed the mode" in vehicle.fly(LONG).cause
    vehicle.run(0.5)
    assert vehicle.mode == "control" and since(vehicle, 0.65) == ([], []) and not since(vehicle, 0.5)[1]


def test_a_fault_while_the_operator_takes_over_does_not_override_them(stand_in):
    vehicle = stand_in()
    vehicle.after(0.55, lambda: vehicle.set_mode("position"))
    vehicle.after(0.55, interrupt())
    assert "Ctrl-C" in vehicle.fly(LONG).cause and vehicle.modes == ["control", "position"]


def test_after_this_computer_stalls_old_heartbeats_are_not_believed(stand_in):
    vehicle = stand_in("ardupilot")

    def stall():
        vehicle.run(1)
        vehicle.is_mute = True  # The socket's buffer is full.
        vehicle.set_mode("position")
        vehicle.run(1)
        vehicle.is_mute = False

    vehicle.after(0.3, stall)
    assert vehicle.fly(LONG).mode == "another mode" and vehicle.modes == ["control", "position"]


def test_it_never_arms_again(stand_in):
    vehicle = stand_in(at=(0, 0, 0))
    vehicle.after(1, armed_s=None)
    assert "disarmed" in vehicle.fly("take off", may_arm=True).cause and not since(vehicle, 1)[1]


def test_a_late_heartbeat_is_not_taken_for_the_operator(stand_in):
    vehicle = stand_in("ardupilot")
    set_mode = vehicle.set_mode

    def change_after_a_slow_heartbeat(mode):
        vehicle.delay_s = 0.2
        vehicle.send_heartbeat()
        vehicle.delay_s = 0.0
        set_mode(mode)

    vehicle.set_mode = change_after_a_slow_heartbeat
    assert vehicle.fly("hover for 1 second").cause is None


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda vehicle: vehicle.set_mode("return"), "changed the mode"),
        (lambda vehicle: vehicle.state.update(x=np.array([2.0, 0, 2])), "moved"),
        (lambda vehicle: vehicle.state.update(q=np.array([0.0, 0, 0, 1])), "moved"),
    ],
)
def test_it_does_not_take_control_if_things_changed_since_the_plan(stand_in, kind, change, cause):
    vehicle = stand_in(kind)
    assert cause in vehicle.fly(LONG, then=lambda: change(vehicle)).cause and not vehicle.requests


def test_it_does_not_take_control_of_a_vehicle_that_has_taken_off_meanwhile(stand_in):
    vehicle = stand_in(at=(0, 0, 0))
    vehicle.armed_s = 0.0
    outcome = vehicle.fly("take off", then=lambda: vehicle.state.update(x=np.array([0, 0, 1.0])))
    assert "taken off" in outcome.cause and not vehicle.setpoints and not vehicle.requests


def test_a_refusal_of_control_leaves_the_mode_alone(stand_in, kind):
    vehicle = stand_in(kind)
    vehicle.refused_modes = {"control"}
    assert "did not enter" in vehicle.fly(LONG).cause
    assert {request for _, request in vehicle.requests} == {"control"} and not vehicle.modes


def test_control_that_is_granted_after_ctrl_c_is_handed_back(stand_in):
    vehicle = stand_in()
    set_mode = vehicle.set_mode

    def interrupt_first(mode):
        signal.raise_signal(signal.SIGINT)
        set_mode(mode)

    vehicle.set_mode = interrupt_first
    assert vehicle.fly(LONG).mode == "Hold" and vehicle.modes == ["control", "hold"]


def test_a_refusal_to_arm_gives_the_autopilots_reason(stand_in, kind):
    vehicle = stand_in(kind, at=(0, 0, 0))
    vehicle.refuses_arming = True
    assert "did not arm. It said 'Compass not calibrated'" in vehicle.fly("take off", may_arm=True).cause
    assert vehicle.mode == "land" and vehicle.armed_s is None
