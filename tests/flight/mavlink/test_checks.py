import os
import pty
import socket
import tty
from types import SimpleNamespace

import numpy as np
import pytest
from pymavlink.dialects.v20 import ardupilotmega as mav

from homing.errors import HomingError, InputError
from homing.flight.mavlink.port import LinkError, Port


def assert_refused(vehicle, reason, control="position", **options):
    with pytest.raises(LinkError, match=reason):
        vehicle.fly("climb 1 m", control, **options)
    assert not vehicle.setpoints and not vehicle.requests


@pytest.mark.parametrize(
    ("kind", "parameters", "reason"),
    [
        ("px4", {"COM_OF_LOSS_T": 1.1}, "COM_OF_LOSS_T is 1.1 s"),
        ("px4", {"COM_OF_LOSS_T": float("nan")}, "did not tell COM_OF_LOSS_T"),
        ("px4", {"MPC_THR_HOVER": 0.1}, "cannot hover"),
        ("px4", {"MPC_THR_HOVER": 1.0}, "cannot hover"),
        ("ardupilot", {"GUID_TIMEOUT": 3.0}, "GUID_TIMEOUT is 3 s"),
        ("ardupilot", {"GUID_OPTIONS": 4 + 16}, "climb rate.*makes it 28"),
        ("ardupilot", {"GUID_OPTIONS": None}, "did not tell GUID_OPTIONS"),
        ("ardupilot", {"ATC_ACCEL_P_MAX": 30000}, "allow 300°/s²"),
    ],
)
def test_parameters_that_are_unsafe_for_rates_are_refused(stand_in, kind, parameters, reason):
    assert_refused(stand_in(kind, **parameters), reason, "rates")


@pytest.mark.parametrize(
    ("kind", "parameters", "reason"),
    [
        ("px4", {"COM_OBL_RC_ACT": 7}, "stop the motors"),
        ("px4", {"MAV_FWDEXTSP": 0}, "drop every setpoint"),
        ("ardupilot", {"GUID_OPTIONS": 64 + 8}, "makes it 8"),
        ("ardupilot", {"GUID_TIMEOUT": 3.0, "PSC_POSXY_P": None}, "GUID_TIMEOUT is 3 s"),
    ],
)
def test_unsafe_parameters_are_refused(stand_in, kind, parameters, reason):
    assert_refused(stand_in(kind, **parameters), reason)


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"shortest_period": 3}, "arrives at 3. Hz"),
        ({"loss": 0.25}, "arrives at 3. Hz"),
        ({"delay_s": 0.2}, "is 2[01]. ms"),
    ],
)
def test_rates_need_a_better_link_than_positions(stand_in, changes, reason):
    vehicles = stand_in(), stand_in()
    for vehicle in vehicles:
        vars(vehicle).update(changes)
    assert_refused(vehicles[0], reason, "rates")
    assert vehicles[1].fly("go 2 m north").flight.errors_m.max() < 0.2


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"has_position": False}, "no position that it trusts"),
        ({"battery_percent": 19}, "battery is at 19%"),
        ({"charge_state": mav.MAV_BATTERY_CHARGE_STATE_LOW, "battery_percent": -1}, "low or failing battery"),
        ({"is_fence_breached": True}, "its own geofence"),
    ],
)
def test_an_unhealthy_vehicle_is_refused(stand_in, kind, changes, reason):
    vehicle = stand_in(kind)
    vars(vehicle).update(changes)
    assert_refused(vehicle, reason)


@pytest.mark.parametrize(
    ("kind", "parameters", "reason"),
    [
        ("px4", {"GF_MAX_VER_DIST": 3.0}, "ceiling of 2.5 m"),
        ("px4", {"GF_MAX_HOR_DIST": 4.0}, "radius of 3.5 m"),
        ("ardupilot", {"FENCE_ENABLE": 1, "FENCE_ALT_MAX": 3}, "ceiling of 2.5 m"),
        ("ardupilot", {"FENCE_ENABLE": 1, "FENCE_TYPE": 2, "FENCE_RADIUS": 4, "FENCE_ALT_MAX": 1}, "radius of 3.5 m"),
    ],
)
def test_the_plan_must_keep_inside_the_autopilots_own_fence(stand_in, kind, parameters, reason):
    with pytest.raises(HomingError, match=reason):
        stand_in(kind, **parameters).fly("go to (5, 0, 2), then climb 1 m" if "radius" in reason else "climb 1 m")


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"shortest_period": 10}, "arrives at 10 Hz"),
        ({"delay_s": 0.35}, "delay, both ways, is 3[56]. ms"),
        ({"muted": {"timesync"}}, "cannot be measured"),
        ({"muted": {"local_position_ned"}}, "no LOCAL_POSITION_NED"),
        ({"is_deaf": True}, "two-way"),
        ({"is_mute": True}, "No PX4 or ArduPilot"),
        ({"mav_type": mav.MAV_TYPE_FIXED_WING}, "not a multicopter"),
        ({"status": mav.MAV_STATE_CRITICAL}, "failsafe"),
        ({"mode": "control"}, "another program"),
        ({"armed_s": None}, "neither on the ground nor hovering"),
    ],
)
def test_an_unfit_link_or_vehicle_is_refused(stand_in, changes, reason):
    vehicle = stand_in()
    vars(vehicle).update(changes)
    assert_refused(vehicle, reason)


def test_a_moving_vehicle_is_refused(stand_in):
    vehicle = stand_in()
    vehicle.neighbours.append(lambda: vehicle.state.update(x=vehicle.position_m + np.array([0.01, 0, 0])))
    assert_refused(vehicle, "moving at 1.0 m/s")


def test_a_hover_with_a_wandering_estimate_is_not_refused(stand_in, kind, control):
    vehicle = stand_in(kind)
    vehicle.slip_mps = np.array([0.3, -0.2, 0.1])
    outcome = vehicle.fly("hover for 1 second", control, then=lambda: vehicle.state.update(x=np.array([0.8, 0, 2])))
    assert outcome.cause is None and np.linalg.norm(vehicle.position_m - (0, 0, 2)) < 0.2


def test_it_does_not_arm_unless_told_to(stand_in, kind):
    assert_refused(stand_in(kind, at=(0, 0, 0)), "--arm")


def test_with_no_home_positions_are_from_the_origin(stand_in):
    vehicle = stand_in(at=(1, 2, 3), home=(4, 0, 1))
    vehicle.tells_home = False
    np.testing.assert_allclose(vehicle.check().start.position_m, (5, 2, 4), atol=0.03)


def test_one_of_several_vehicles_must_be_chosen(stand_in):
    vehicle = stand_in(system=2)
    other = stand_in("ardupilot", port=vehicle.port, at=(5, 5, 5))
    vehicle.neighbours.append(other.step)
    assert_refused(vehicle, "systems 1, 2. Choose one with --system")
    vehicle.port = other.port = stand_in().port
    vehicle.address = f"udp:127.0.0.1:{vehicle.port}"
    assert vehicle.fly("hover for 1 second", system=2).cause is None
    assert not other.setpoints and not other.requests


def test_other_components_systems_and_noise_on_the_link_are_ignored(stand_in):
    vehicle = stand_in()
    gimbal, station = mav.MAVLink(vehicle, 1, mav.MAV_COMP_ID_GIMBAL), mav.MAVLink(vehicle, 255, 190)

    def chatter():
        if vehicle.steps % 10 == 5:
            for sender, mav_type in (gimbal, mav.MAV_TYPE_GIMBAL), (station, mav.MAV_TYPE_GCS):
                sender.heartbeat_send(mav_type, mav.MAV_AUTOPILOT_INVALID, 0, 0, mav.MAV_STATE_ACTIVE)
                sender.attitude_quaternion_send(2**31, 0, 1, 0, 0, 9, 9, 9)
                sender.param_value_send(b"COM_OF_LOSS_T", 60, mav.MAV_PARAM_TYPE_REAL32, 1, 0)
            vehicle.mav.timesync_send(5, 12345)  # Its answer to someone else
            vehicle.write(b"not MAVLink")

    vehicle.neighbours.append(chatter)
    outcome = vehicle.fly("go up 0.5 m")
    assert outcome.cause is None and outcome.flight.errors_m.max() < 0.1


def test_a_vehicle_that_listens_is_called(stand_in):
    vehicle = stand_in()
    vehicle.address = f"udpout:127.0.0.1:{vehicle.socket.getsockname()[1]}"

    def answer_the_caller(step=vehicle.step):
        vehicle.port, vehicle.step = vehicle.socket.recvfrom(99)[1][1], step

    vehicle.step = answer_the_caller
    assert vehicle.check().rate_hz == 50


@pytest.mark.parametrize("address", ["", "ttyUSB0", "udp:14540", "udp:127.0.0.1:0", "udp:127.0.0.1:70000"])
def test_only_udp_and_serial_addresses_are_taken(address):
    with pytest.raises(InputError, match="udp:HOST:PORT"):
        Port(address)


def test_a_vehicle_is_flown_over_a_serial_line(stand_in):
    vehicle, (far_end, near_end) = stand_in(), pty.openpty()
    tty.setraw(near_end)
    os.set_blocking(far_end, False)
    vehicle.address = f"{os.ttyname(near_end)}:57600"
    vehicle.socket = SimpleNamespace(
        recv=lambda size: os.read(far_end, size), sendto=lambda data, _: os.write(far_end, data)
    )
    with open(far_end, "rb"), open(near_end, "rb"):  # noqa: PTH123
        outcome = vehicle.fly("go up 0.5 m")
        assert outcome.cause is None and outcome.flight.errors_m.max() < 0.1
        with pytest.raises(LinkError, match=r"Cannot open.*exclusively"):
            Port(vehicle.address)


@pytest.mark.parametrize("address", ["/dev/no-such-port", "/dev/null:57600", __file__])
def test_what_is_no_serial_port_is_refused(address):
    with pytest.raises(LinkError, match="Cannot open"):
        Port(address)


def test_a_port_is_never_shared():
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as taken:
        taken.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        taken.bind(("127.0.0.1", 0))
        with pytest.raises(LinkError, match="Cannot open"):
            Port(f"udp:127.0.0.1:{taken.getsockname()[1]}")
