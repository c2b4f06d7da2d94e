"""Where the stand-in's two autopilots differ. Parameters have their stock values, but for those that rates need."""

import math
import struct

import numpy as np

from .stand_in import STEP_S, StandIn


class Px4(StandIn):
    """With THR_MDL_FAC at its default, so that thrust goes with the square of the throttle, and with no transmitter."""

    AUTOPILOT, TIMEOUT, THRUST_POWER, SPOOLING_S, FIXED_STREAMS = 12, "COM_OF_LOSS_T", 2, 1.0, ("HEARTBEAT",)
    MODES = {"position": 0x030000, "control": 0x060000, "hold": 0x03040000, "land": 0x06040000, "return": 0x05040000}  # noqa: RUF012
    PARAMETERS = (
        {"COM_OF_LOSS_T": 1.0, "COM_OBL_RC_ACT": 0, "MAV_FWDEXTSP": 1, "MPC_THR_HOVER": 0.6, "MPC_ACC_HOR": 3.0}
        | {"MPC_XY_P": 0.95, "MPC_XY_VEL_P_ACC": 1.8, "MPC_XY_VEL_I_ACC": 0.4, "MPC_XY_VEL_D_ACC": 0.0}
        | {"MPC_Z_P": 1.0, "MPC_Z_VEL_P_ACC": 4.0, "MPC_Z_VEL_I_ACC": 2.0, "MPC_Z_VEL_D_ACC": 0.0}
        | {
            "MPC_XY_VEL_MAX": 12.0,
            "MPC_Z_VEL_MAX_UP": 3.0,
            "MPC_Z_VEL_MAX_DN": 1.5,
            "MC_ROLL_P": 6.5,
            "MC_PITCH_P": 6.5,
        }
        | {"MC_ROLLRATE_MAX": 220.0, "MC_PITCHRATE_MAX": 220.0, "MC_YAWRATE_MAX": 200.0}
        | {"GF_ACTION": 2, "GF_MAX_HOR_DIST": 0.0, "GF_MAX_VER_DIST": 0.0}
    )

    def encode(self, value):
        return struct.unpack("<f", struct.pack("<i", value))[0] if isinstance(value, int) else value

    def mode_number(self, message):
        return int(message.param2) << 16 | int(message.param3) << 24

    def may_enter(self, mode):
        is_flowing = self.setpoints and self.now_s() - self.setpoints[-1][0] < 0.5
        if mode == "hold":
            return self.has_position
        return mode != "control" or bool(is_flowing and self.now_s() - self.flowing_since_s >= 1)

    def time_out(self):
        self.set_mode("hold" if self.parameters["COM_OBL_RC_ACT"] == 5 else "return")

    def disarm(self):
        self.set_mode(self.last_mode)

    def shape_rates(self, rates):
        return rates

    def follow(self, position_m, velocity_mps, acceleration_mps2, is_position_only):
        return acceleration_mps2 + self.position_loop(position_m, velocity_mps, [(0.95, 1), (1.8, 4), (0.4, 2)])

    def send_estimator_status(self):
        self.mav.estimator_status_send(0, 0x33F if self.has_position else 0x025, *[0] * 8)


class ArduCopter(StandIn):
    AUTOPILOT, TIMEOUT, THRUST_POWER, SPOOLING_S, FIXED_STREAMS = 3, "GUID_TIMEOUT", 1, 2.5, ()
    MODES = {"position": 5, "control": 4, "hold": 17, "land": 9, "return": 6}  # noqa: RUF012
    PARAMETERS = (
        {"GUID_TIMEOUT": 1.0, "GUID_OPTIONS": 8, "MOT_THST_HOVER": 0.35, "ATC_ANGLE_BOOST": 1, "ATC_INPUT_TC": 0.15}
        | {"PSC_POSXY_P": 1, "PSC_VELXY_P": 2, "PSC_VELXY_I": 1, "PSC_VELXY_D": 0, "PSC_JERK_XY": 5}
        | {"PSC_POSZ_P": 1, "PSC_VELZ_P": 5, "PSC_VELZ_I": 0, "PSC_VELZ_D": 0, "PSC_JERK_Z": 5}
        | {"WPNAV_SPEED": 1000, "WPNAV_SPEED_UP": 250, "WPNAV_SPEED_DN": 150, "WPNAV_ACCEL": 250, "WPNAV_ACCEL_Z": 100}
        | {"ATC_ACCEL_R_MAX": 110000, "ATC_ACCEL_P_MAX": 110000}
        | {"ATC_RATE_R_MAX": 0, "ATC_RATE_P_MAX": 0, "ATC_RATE_Y_MAX": 0}
        | {"FENCE_ENABLE": 0, "FENCE_TYPE": 7, "FENCE_RADIUS": 150, "FENCE_ALT_MAX": 100}
    )
    shaped = take_off_m = None

    def encode(self, value):
        return float(value)

    def mode_number(self, message):
        return int(message.param2)

    def may_enter(self, mode):
        return self.has_position or mode == "land"

    def time_out(self):
        """It stays in Guided. It levels itself after rates, and goes to the last position if it has one."""
        if self.setpoint[1].get_type() == "SET_ATTITUDE_TARGET":
            self.setpoint = None

    def disarm(self):
        self.take_off_m = None

    def take_off(self, height_m):
        """No setpoint makes it leave the ground by position."""
        if is_accepted := self.mode == "control" and self.armed_s is not None and self.take_off_m is None:
            self.take_off_m, self.setpoint = self.position_m + self.home + [0, 0, height_m], None
            self.control_s = self.control_s or self.now_s()
        return is_accepted

    def own_control(self, message):
        if self.position_m[2] <= 0 and (message or self.take_off_m is None):
            return np.array([0, 0, -5.0])
        if self.mode == "control" and not message and self.take_off_m is not None:
            return self.follow(self.take_off_m, np.zeros(3), np.zeros(3), is_position_only=True)
        return super().own_control(message)

    def shape_rates(self, rates):
        most_radps = np.radians([self.parameters["ATC_ACCEL_R_MAX"], self.parameters["ATC_ACCEL_P_MAX"], 27000]) / 100
        self.rates_radps = self.rates_radps + np.clip(
            rates - self.rates_radps, -most_radps * STEP_S, most_radps * STEP_S
        )
        return self.rates_radps

    def follow(self, position_m, velocity_mps, acceleration_mps2, is_position_only):
        """It flies a smooth path of its own to the setpoint, which moves on by its velocity until the time-out."""
        if self.shaped is None:
            self.shaped = np.array([self.position_m + self.home, self.sensed_mps, np.zeros(3)])
        if not is_position_only:
            age_s = self.now_s() - self.setpoint[0]
            position_m = position_m + velocity_mps * min(age_s, self.parameters["GUID_TIMEOUT"])
            velocity_mps, acceleration_mps2 = np.array([velocity_mps, acceleration_mps2]) * (not self.timed_out)
        for axes, most_mps2 in (slice(2), 2.5), (slice(2, 3), 1.0):
            shaped = self.shaped[:, axes]
            shaped[:2] += shaped[1:] * STEP_S
            closing_mps = root_law(position_m[axes] - shaped[0], 2.5 / most_mps2, most_mps2 / 2)
            wanted_mps2 = root_law(closing_mps + velocity_mps[axes] - shaped[1], 5 / most_mps2, 5)
            shaped[2] += limit(limit(wanted_mps2, most_mps2) + acceleration_mps2[axes] - shaped[2], 5 * STEP_S)
        return self.shaped[2] + self.position_loop(*self.shaped[:2], [(1, 1), (2, 5), (1, 0)])

    def obey(self, message, attitude):
        throttle, rates = super().obey(message, attitude)
        if not self.parameters["GUID_OPTIONS"] & 8:
            return self.accelerate(self.keep_speed([0, 0, 5 * (throttle - 0.5)]), None, attitude)[0], rates
        boost = 1 / max(attitude.as_matrix()[2, 2], 0.1) if self.parameters["ATC_ANGLE_BOOST"] else 1
        return min(throttle * boost, 1), rates

    def send_ekf_status_report(self):
        self.mav.ekf_status_report_send(0x33F if self.has_position else 0x0A7, *[0] * 5)


def limit(vector, longest):
    return vector * min(1, longest / max(np.linalg.norm(vector), 1e-9))


def root_law(error, gain, most_change):
    """Linear near zero, and further out the fastest approach from which it can still stop."""
    size, linear = np.linalg.norm(error), most_change / gain**2
    return error * (gain if size <= linear else math.sqrt(most_change * (2 * size - linear)) / size)
