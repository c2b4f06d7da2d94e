"""A stand-in vehicle: RotorPy's physics behind a model of PX4 or ArduCopter, on real UDP.

It shares no code or constant with Homing's side of the link, and takes nothing on trust: setpoints in the wrong frame,
with the wrong mask, too early or too late are treated as the autopilots' source says and their simulators do.
"""

import heapq
import itertools
import math
import random
import select
import socket
from contextlib import closing, suppress

import numpy as np
from pymavlink.dialects.v20 import ardupilotmega as mav
from rotorpy.vehicles.hummingbird_params import quad_params
from rotorpy.vehicles.multirotor import Multirotor
from scipy.spatial.transform import Rotation

from homing import Pilot
from homing.flight.mavlink.control import fly_over_link
from homing.flight.mavlink.course import Course, fence_around_home, tighten
from homing.flight.mavlink.link import Link
from homing.flight.mavlink.port import Port
from homing.flight.mavlink.preflight import check_vehicle
from homing.flight.mavlink.rates import RateSteering
from homing.flight.mavlink.steering import PositionSteering

STEP_S = 0.01
BOOT_S = 4321.0
AIRFRAME = quad_params | {"k_w": 25.0, "tau_m": 0.02, "rotor_speed_max": 800}
MASS_KG, MAX_THRUST_N = AIRFRAME["mass"], 4 * AIRFRAME["k_eta"] * 800**2
WEIGHT_N = 9.81 * MASS_KG
NED_FROM_ENU = np.array([[0, 1, 0], [1, 0, 0], [0, 0, -1]])
FRD_FROM_FLU = np.diag([1, -1, -1])


class StandIn:
    """It is also the clock of Homing's side: each wait lets it run for one step."""

    mass_kg, max_thrust_n, is_real_time = MASS_KG, MAX_THRUST_N, False

    def __init__(self, *, at=(0, 0, 2), heading_deg=0, home=(0, 0, 0), system=1, port=None, **parameters):
        """`at` is east, north and up from home, and `home` the same from the estimator's origin."""
        self.socket = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        self.socket.bind(("127.0.0.1", 0))
        self.socket.setblocking(False)
        self.port = port or free_port()
        self.address = f"udp:127.0.0.1:{self.port}"
        self.system, self.home, self.parameters = system, np.array(home), self.PARAMETERS | parameters
        self.mav, self.parser = mav.MAVLink(self, system, 1), mav.MAVLink(None)
        self.mav_type, self.status, self.tells_home = mav.MAV_TYPE_QUADROTOR, mav.MAV_STATE_ACTIVE, True
        self.state = {
            "x": np.array(at, float),
            "v": np.zeros(3),
            "q": Rotation.from_euler("z", 90 - heading_deg, degrees=True).as_quat(),
            "w": np.zeros(3),
            "wind": np.zeros(3),
            "rotor_speeds": np.full(4, math.sqrt(WEIGHT_N / 4 / AIRFRAME["k_eta"]) if at[2] else 0.0),
        }
        integrator = {"method": "RK23", "first_step": STEP_S, "rtol": 0.1, "atol": 0.1}
        self.physics = Multirotor(AIRFRAME, self.state, "cmd_ctbr", enable_ground=True, integrator_kwargs=integrator)
        self.steps, self.mode, self.armed_s = 0, "position", -math.inf if at[2] else None
        self.throttle = self.hover_throttle if at[2] else 0.0
        self.periods, self.shortest_period, self.muted = {"heartbeat": 100}, 1, set()
        self.refused_modes, self.ignored_modes, self.refuses_arming = set(), set(), False
        self.loss, self.delay_s, self.jitter_s, self.is_deaf, self.is_mute = 0.0, 0.0, 0.0, False, False
        self.random, self.queue, self.order = random.Random(0), [], itertools.count()
        self.setpoint, self.flowing_since_s, self.control_s, self.events, self.neighbours = None, None, None, [], []
        self.drag_per_s, self.wind_mps, self.slip_mps, self.clock_rate = 0.0, np.zeros(3), np.zeros(3), 1.0
        self.has_position, self.battery_percent, self.charge_state, self.is_fence_breached = True, 80, 1, False
        self.integral_mps2, self.rates_radps, self.last_mode = np.zeros(3), np.zeros(3), self.mode
        # What the tests look at.
        self.most_tilt_deg = 0.0
        self.setpoints, self.requests, self.modes, self.track, self.timed_out = [], [], [], [], False

    def now_s(self):
        """On the companion computer's clock, which the vehicle's need not keep up with."""
        return self.steps * STEP_S / self.clock_rate

    def wait_for(self, readable):
        if self.step():
            select.select([readable], [], [], 0.02)

    def after(self, delay_s, action=None, /, **changes):
        """Do something this long after it has come under Homing's control."""
        self.events.append((delay_s, action or (lambda: vars(self).update(changes))))

    def run(self, duration_s):
        for _ in range(round(duration_s / STEP_S)):
            self.step()

    @property
    def position_m(self):
        return self.state["x"]

    @property
    def heading_deg(self):
        return (90 - Rotation.from_quat(self.state["q"]).as_euler("ZYX", degrees=True)[0]) % 360

    @property
    def hover_throttle(self):
        return (WEIGHT_N / MAX_THRUST_N) ** (1 / self.THRUST_POWER)

    def step(self):
        """Whether anything was sent."""
        self.steps += 1
        for event in list(self.events):
            if self.control_s is not None and self.now_s() >= self.control_s + event[0]:
                self.events.remove(event)
                event[1]()
        with suppress(BlockingIOError):
            while datagram := self.socket.recv(2**16):
                if not self.is_deaf and self.random.random() >= self.loss:
                    for message in self.parser.parse_buffer(datagram):
                        if getattr(message, "target_system", 0) in (0, self.system):
                            getattr(self, f"on_{message.get_type().lower()}")(message)
        self.move()
        for name, period in self.periods.items():
            if self.steps % period == 0 and name not in self.muted:
                getattr(self, f"send_{name}")()
        sent = [neighbour() for neighbour in self.neighbours]
        while self.queue and self.queue[0][0] <= self.now_s():
            sent.append(self.socket.sendto(heapq.heappop(self.queue)[2], ("127.0.0.1", self.port)))
        return any(sent)

    def write(self, packet):
        if not self.is_mute and self.random.random() >= self.loss:
            due_s = self.now_s() + self.delay_s + self.jitter_s * self.random.random() ** 4
            heapq.heappush(self.queue, (due_s, next(self.order), packet))

    def set_mode(self, mode):
        if mode != self.mode:
            self.last_mode, self.mode, self.setpoint = self.mode, mode, None
            self.modes.append(mode)

    def move(self):
        if self.mode == "control" and self.setpoint and self.now_s() - self.setpoint[0] > self.parameters[self.TIMEOUT]:
            self.timed_out = True
            self.time_out()
        # Until it is first under control it rests, which needs no physics.
        if self.control_s is None or self.armed_s is None or self.now_s() < self.armed_s + self.SPOOLING_S:
            return
        attitude = Rotation.from_quat(self.state["q"])
        message = self.setpoint[1] if self.mode == "control" and self.setpoint else None
        if message and message.get_type() == "SET_ATTITUDE_TARGET":
            self.throttle, rates = self.obey(message, attitude)
        else:
            self.throttle, rates = self.accelerate(self.own_control(message), message, attitude)
        command = {"cmd_thrust": MAX_THRUST_N * self.throttle**self.THRUST_POWER, "cmd_w": self.shape_rates(rates)}
        self.state = self.physics.step(self.state, command, STEP_S)
        if self.position_m[2] > 0:
            self.state["v"] = self.state["v"] + self.drag_per_s * (self.wind_mps - self.state["v"]) * STEP_S
        self.track.append(self.position_m)
        self.most_tilt_deg = max(self.most_tilt_deg, math.degrees(math.acos(min(attitude.as_matrix()[2, 2], 1))))
        if self.mode == "land" and self.position_m[2] <= 0:
            self.armed_s, self.state["v"] = None, np.zeros(3)
            self.disarm()

    def own_control(self, message):
        """The acceleration that its own loops want."""
        if message and not message.type_mask & 0b111:
            motion = [[getattr(message, prefix + axis) for axis in "xyz"] for prefix in ("", "v", "af")]
            return self.follow(*(np.array(motion) @ NED_FROM_ENU), is_position_only=bool(message.type_mask & 0b111000))
        return self.keep_speed([0, 0, {"land": -0.7, "return": 2.0}.get(self.mode, 0.0)])

    def keep_speed(self, velocity_mps):
        error_mps = velocity_mps - self.state["v"]
        return 3 * error_mps * min(1, 2 / max(np.linalg.norm(error_mps), 1e-9))

    def position_loop(self, position_m, velocity_mps, gains):
        """`gains` are those of position, velocity and its integral, each as (horizontal, vertical)."""
        position_gain, velocity_gain, integral_gain = np.array(gains)[:, [0, 0, 1]]
        error_mps = velocity_mps + position_gain * (position_m - self.home - self.position_m) - self.sensed_mps
        self.integral_mps2 = (self.integral_mps2 + integral_gain * error_mps * STEP_S) * (self.position_m[2] > 0)
        return velocity_gain * error_mps + self.integral_mps2

    @property
    def sensed_mps(self):
        return self.state["v"] - self.slip_mps

    def accelerate(self, acceleration_mps2, message, attitude):
        force = attitude.inv().apply(acceleration_mps2 + np.array([0, 0, 9.81])) * MASS_KG
        rates = 6.5 * np.array([-force[1], force[0], 0]) / np.linalg.norm(force)
        if message and not message.type_mask & 1024:
            error_rad = (message.yaw - math.radians(self.heading_deg) + math.pi) % math.tau - math.pi
            rates[2] = -3 * error_rad - message.yaw_rate
        return np.clip(force[2] / MAX_THRUST_N, 0, 1) ** (1 / self.THRUST_POWER), rates

    def obey(self, message, attitude):
        if not message.type_mask & 128:  # The quaternion counts, and the rates do not.
            wanted = Rotation.from_quat(message.q, scalar_first=True).as_matrix()
            error = attitude.inv() * Rotation.from_matrix(NED_FROM_ENU @ wanted @ FRD_FROM_FLU)
            return np.clip(message.thrust, 0, 1), 6 * error.as_rotvec()
        rates = FRD_FROM_FLU @ [message.body_roll_rate, message.body_pitch_rate, message.body_yaw_rate]
        return np.clip(message.thrust, 0, 1), rates

    def on_heartbeat(self, message):
        pass

    def on_timesync(self, message):
        if message.tc1 == 0 and "timesync" not in self.muted:
            self.mav.timesync_send(self.boot_ms * 10**6, message.ts1)

    def on_param_request_read(self, message):
        if (value := self.parameters.get(message.param_id)) is not None:
            kind = mav.MAV_PARAM_TYPE_INT32 if isinstance(value, int) else mav.MAV_PARAM_TYPE_REAL32
            self.mav.param_value_send(message.param_id.encode(), self.encode(value), kind, 900, 65535)

    def on_set_attitude_target(self, message):
        if not self.parameters.get("MAV_FWDEXTSP", 1):
            return
        if not self.setpoints or self.now_s() - self.setpoints[-1][0] > 0.5:
            self.flowing_since_s = self.now_s()
        self.setpoints.append((self.now_s(), message))
        if self.mode == "control":
            self.setpoint = self.setpoints[-1]
            self.control_s = self.control_s or self.now_s()

    on_set_position_target_local_ned = on_set_attitude_target

    def on_command_long(self, message):
        is_accepted, subject = True, mav.mavlink_map.get(int(message.param1))
        if message.command == mav.MAV_CMD_SET_MESSAGE_INTERVAL:
            if is_accepted := subject.msgname not in self.FIXED_STREAMS:
                self.periods[subject.msgname.lower()] = max(round(message.param2 / 1e6 / STEP_S), self.shortest_period)
        elif message.command == mav.MAV_CMD_REQUEST_MESSAGE:
            if subject.msgname.lower() not in self.muted:
                getattr(self, f"send_{subject.msgname.lower()}")()
        elif message.command == mav.MAV_CMD_DO_SET_MODE:
            mode = {number: name for name, number in self.MODES.items()}[self.mode_number(message)]
            self.requests.append((self.now_s(), mode))
            if mode in self.ignored_modes:
                return
            if is_accepted := bool(int(message.param1) & 1) and mode not in self.refused_modes and self.may_enter(mode):
                self.set_mode(mode)
        elif message.command == mav.MAV_CMD_NAV_TAKEOFF:
            self.requests.append((self.now_s(), "take off"))
            is_accepted = self.take_off(message.param7)
        else:
            assert (message.command, message.param1, message.param2) == (mav.MAV_CMD_COMPONENT_ARM_DISARM, 1, 0)
            self.requests.append((self.now_s(), "arm"))
            if not (is_accepted := not self.refuses_arming):
                self.mav.statustext_send(mav.MAV_SEVERITY_CRITICAL, b"Compass not calibrated")
            elif self.armed_s is None:
                self.armed_s = self.now_s()
        result = mav.MAV_RESULT_ACCEPTED if is_accepted else mav.MAV_RESULT_FAILED
        self.mav.command_ack_send(message.command, result, 0, 0, message.get_srcSystem(), message.get_srcComponent())

    @property
    def boot_ms(self):
        return round(1000 * (BOOT_S + self.steps * STEP_S))

    def noisy(self, values, size):
        return [value + self.random.gauss(0, size) for value in values]

    def send_heartbeat(self):
        base_mode = 1 if self.armed_s is None else 129
        self.mav.heartbeat_send(self.mav_type, self.AUTOPILOT, base_mode, self.MODES[self.mode], self.status)

    def send_attitude_quaternion(self):
        ned_from_frd = NED_FROM_ENU @ Rotation.from_quat(self.state["q"]).as_matrix() @ FRD_FROM_FLU
        quaternion = Rotation.from_matrix(ned_from_frd).as_quat(scalar_first=True)
        self.mav.attitude_quaternion_send(self.boot_ms, *quaternion, *self.noisy(FRD_FROM_FLU @ self.state["w"], 0.02))

    def send_local_position_ned(self):
        position, velocity = NED_FROM_ENU @ (self.position_m + self.home), NED_FROM_ENU @ self.sensed_mps
        self.mav.local_position_ned_send(self.boot_ms, *self.noisy(position, 0.005), *self.noisy(velocity, 0.02))

    def send_extended_sys_state(self):
        self.mav.extended_sys_state_send(0, 2 if self.position_m[2] > 0 else 1)

    def send_sys_status(self):
        fence = mav.MAV_SYS_STATUS_GEOFENCE
        health = 0 if self.is_fence_breached else fence
        self.mav.sys_status_send(fence, fence, health, 0, 12000, 100, self.battery_percent, *[0] * 6)

    def send_battery_status(self):
        self.mav.battery_status_send(0, 0, 0, 0, [4000] * 10, 100, 0, 0, self.battery_percent, 0, self.charge_state)

    def send_vfr_hud(self):
        self.mav.vfr_hud_send(0, 0, 0, round(100 * self.throttle), 0, 0)

    def send_home_position(self):
        if self.tells_home:
            self.mav.home_position_send(0, 0, 0, *NED_FROM_ENU @ self.home, [1, 0, 0, 0], 0, 0, 0)

    def check(self, system=None, needs=PositionSteering.needs):
        port = self.cleanup.enter_context(closing(Port(self.address, self)))
        return check_vehicle(Link.discover(port, system), needs)

    def fly(self, text, control="position", *, fence=(20, 10), system=None, may_arm=False, then=lambda: None):
        """Be checked and flown by Homing. `control` is position, own, rates, or the pilot to fly by rates with."""
        if control in ("position", "own"):
            steering = PositionSteering(adapts=control == "position")
        else:
            steering = RateSteering(Pilot.load(MASS_KG, MAX_THRUST_N) if control == "rates" else control)
        vehicle = self.check(system, steering.needs)
        course = Course.read(text, vehicle, tighten(fence_around_home(*fence), vehicle))
        then()
        return fly_over_link(vehicle, course, steering, may_arm=may_arm)


def free_port():
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]
