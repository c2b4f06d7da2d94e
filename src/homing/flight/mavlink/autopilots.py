"""The modes, messages and parameters of PX4 and of ArduPilot."""

import struct
from dataclasses import dataclass
from typing import NamedTuple

from pymavlink.dialects.v20 import ardupilotmega as mavlink


class Mode(NamedTuple):
    name: str
    number: int  # as a heartbeat gives it
    arguments: tuple[int, int]  # as MAV_CMD_DO_SET_MODE takes it


@dataclass(frozen=True, kw_only=True)
class Autopilot:
    """`parameters` are all that Homing asks for. Some releases lack some of them."""

    name: str
    control: Mode
    hold: Mode
    land: Mode
    priming_s: float  # how long setpoints must flow before `control` is asked for
    packs_integers: bool  # an integer parameter travels as its own four bytes, and is not converted to a float
    timeout_parameter: str
    hover_parameter: str
    estimator_message: str
    parameters: tuple[str, ...]

    def decode(self, parameter: mavlink.MAVLink_param_value_message) -> float:
        if self.packs_integers and parameter.param_type == mavlink.MAV_PARAM_TYPE_INT32:
            return struct.unpack("<i", struct.pack("<f", parameter.param_value))[0]
        return parameter.param_value

    def mode_name(self, number: int) -> str:
        names = {mode.number: mode.name for mode in (self.control, self.hold, self.land)}
        return names.get(number, "another mode")


def _px4_mode(name: str, main: int, sub: int = 0) -> Mode:
    return Mode(name, main << 16 | sub << 24, (main, sub))


def _copter_mode(name: str, number: int) -> Mode:
    return Mode(name, number, (number, 0))


PX4 = Autopilot(
    name="PX4",
    control=_px4_mode("Offboard", 6),
    hold=_px4_mode("Hold", 4, 3),
    land=_px4_mode("Land", 4, 6),
    priming_s=1.2,
    packs_integers=True,
    timeout_parameter="COM_OF_LOSS_T",
    hover_parameter="MPC_THR_HOVER",
    estimator_message="ESTIMATOR_STATUS",
    parameters=(
        *("COM_OF_LOSS_T", "COM_OBL_RC_ACT", "MAV_FWDEXTSP", "GF_ACTION", "GF_MAX_HOR_DIST", "GF_MAX_VER_DIST"),
        *("MPC_XY_P", "MPC_XY_VEL_P_ACC", "MPC_XY_VEL_I_ACC", "MPC_XY_VEL_D_ACC", "MC_ROLL_P", "MC_PITCH_P"),
        *("MPC_Z_P", "MPC_Z_VEL_P_ACC", "MPC_Z_VEL_I_ACC", "MPC_Z_VEL_D_ACC"),
        *("MPC_XY_VEL_MAX", "MPC_Z_VEL_MAX_UP", "MPC_Z_VEL_MAX_DN", "MPC_ACC_HOR"),
        *("MPC_THR_HOVER", "MC_ROLLRATE_MAX", "MC_PITCHRATE_MAX", "MC_YAWRATE_MAX"),
    ),
)
ARDUPILOT = Autopilot(
    name="ArduPilot",
    control=_copter_mode("Guided", 4),
    hold=_copter_mode("Brake", 17),
    land=_copter_mode("Land", 9),
    priming_s=0.0,
    packs_integers=False,
    timeout_parameter="GUID_TIMEOUT",
    hover_parameter="MOT_THST_HOVER",
    estimator_message="EKF_STATUS_REPORT",
    parameters=(
        *("GUID_TIMEOUT", "GUID_OPTIONS", "FENCE_ENABLE", "FENCE_TYPE", "FENCE_RADIUS", "FENCE_ALT_MAX"),
        *("PSC_POSXY_P", "PSC_VELXY_P", "PSC_VELXY_I", "PSC_VELXY_D", "PSC_JERK_XY", "ATC_INPUT_TC"),
        *("PSC_POSZ_P", "PSC_VELZ_P", "PSC_VELZ_I", "PSC_VELZ_D", "PSC_JERK_Z"),
        *("WPNAV_SPEED", "WPNAV_SPEED_UP", "WPNAV_SPEED_DN", "WPNAV_ACCEL", "WPNAV_ACCEL_Z"),
        *("ATC_ACCEL_R_MAX", "ATC_ACCEL_P_MAX", "ATC_RATE_R_MAX", "ATC_RATE_P_MAX", "ATC_RATE_Y_MAX"),
        *("MOT_THST_HOVER", "ATC_ANGLE_BOOST"),
    ),
)
AUTOPILOTS = {mavlink.MAV_AUTOPILOT_PX4: PX4, mavlink.MAV_AUTOPILOT_ARDUPILOTMEGA: ARDUPILOT}
MULTICOPTERS = {
    mavlink.MAV_TYPE_TRICOPTER,
    mavlink.MAV_TYPE_QUADROTOR,
    mavlink.MAV_TYPE_HEXAROTOR,
    mavlink.MAV_TYPE_OCTOROTOR,
    mavlink.MAV_TYPE_DECAROTOR,
    mavlink.MAV_TYPE_DODECAROTOR,
}
