"""How each autopilot's own simulator is started, and told of a case's wind, mass and tuning."""

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, NamedTuple

from homing.errors import InputError
from homing.flight.vehicle import GRAVITY_MPS2

STATION_PORT, HOMING_PORT = 14550, 14540  # PX4's simulator calls these.
WIND_FROM_DEG = 240.0
Parameters = Mapping[str, float]


class Case(NamedTuple):
    """`slowness` 1 is the tuning of a larger airframe, and 2 that of a very large one. The delay is both ways."""

    wind_mps: float = 0.0
    is_gusty: bool = False
    mass_scale: float = 1.0
    slowness: int = 0
    delay_s: float = 0.0


@dataclass(frozen=True)
class Simulator:
    """`source` is a checkout in which the simulator has been built. Integer parameters are given as `int`."""

    source: Path
    name: ClassVar[str]
    program: ClassVar[str]
    truth_message: ClassVar[str]
    is_scored_by_truth: ClassVar[bool]
    mass_kg: ClassVar[float]
    max_thrust_n: ClassVar[float]
    needed_for: ClassVar[Mapping[str, Parameters]]  # by each way of steering
    without_gps: ClassVar[Parameters]
    holding: ClassVar[Parameters]  # so that it holds when the link breaks

    def __post_init__(self) -> None:
        if not (self.source / self.program).is_file():
            raise InputError(f"{self.source} has no {self.program}. Build the simulator of {self.name} there first.")

    def launch(self, case: Case, folder: Path, speed: float) -> tuple[list[str], dict[str, str]]:
        """The command line, to be run in the folder, and what to add to its environment."""
        raise NotImplementedError

    def parameters(self, case: Case) -> Parameters:
        """To be set once it runs."""
        raise NotImplementedError

    def wind(self, case: Case, gust_mps: tuple[float, float]) -> Parameters:
        """The case's wind, with a gust (north, east) added."""
        raise NotImplementedError


def _wind_mps(case: Case, gust_mps: tuple[float, float]) -> tuple[float, float]:
    towards_rad = math.radians(WIND_FROM_DEG + 180)
    return case.wind_mps * math.cos(towards_rad) + gust_mps[0], case.wind_mps * math.sin(towards_rad) + gust_mps[1]


class Px4(Simulator):
    """Its built-in simulator, SIH. That GPS is so noisy that the truth says little about a controller."""

    name, program, truth_message = "PX4", "build/px4_sitl_default/bin/px4", "HIL_STATE_QUATERNION"
    is_scored_by_truth, mass_kg, max_thrust_n = False, 1.0, 20.0
    needed_for: ClassVar = {"position": {}, "own": {}, "rates": {}}
    without_gps: ClassVar = {"SIM_GPS_USED": 0}
    holding: ClassVar = {"COM_OBL_RC_ACT": 5}

    def launch(self, case: Case, folder: Path, speed: float) -> tuple[list[str], dict[str, str]]:
        program = (self.source / self.program).resolve()
        settings = {"PX4_SIM_MODEL": "sihsim_quadx", "PX4_SIMULATOR": "sihsim", "PX4_SIM_SPEED_FACTOR": f"{speed:g}"}
        return [str(program), "-d", "-w", str(folder), str(program.parents[1] / "etc")], settings

    def parameters(self, case: Case) -> Parameters:
        values = {"SIH_MASS": self.mass_kg * case.mass_scale, "COM_OF_LOSS_T": 1.0}  # A speed-up lengthens that.
        for axis in ("ROLL", "PITCH") if case.slowness else ():
            values |= {f"MC_{axis}_P": 5.5 - case.slowness, f"MC_{axis}RATE_K": 1 - 0.25 * case.slowness}
        return values

    def wind(self, case: Case, gust_mps: tuple[float, float]) -> Parameters:
        return dict(zip(("SIH_WIND_N", "SIH_WIND_E"), _wind_mps(case, gust_mps), strict=True))


class ArduCopter(Simulator):
    """SITL's default quadcopter."""

    name, program, truth_message = "ArduPilot", "build/sitl/bin/arducopter", "SIM_STATE"
    is_scored_by_truth, mass_kg, max_thrust_n = True, 3.0, 3.0 * GRAVITY_MPS2 / 0.39
    needed_for: ClassVar = {
        "position": {"GUID_TIMEOUT": 3.0, "GUID_OPTIONS": 0},  # as it comes
        "own": {"GUID_TIMEOUT": 1.0, "GUID_OPTIONS": 0},
        "rates": {"GUID_TIMEOUT": 1.0, "GUID_OPTIONS": 8},
    }
    without_gps: ClassVar = {"SIM_GPS1_ENABLE": 0}
    holding: ClassVar = {}

    def launch(self, case: Case, folder: Path, speed: float) -> tuple[list[str], dict[str, str]]:
        scale = case.mass_scale  # The model derives thrust and drag from the mass, and those must stay as they are.
        frame = {"mass": 3.0 * scale, "hoverThrOut": 0.39 * scale, "refAngle": math.degrees(math.atan(1 / scale))}
        (folder / "frame.json").write_text(json.dumps(frame))
        (folder / "study.parm").write_text("LOG_BACKEND_TYPE 0\n")
        source = self.source.resolve()
        return [
            *(str(source / self.program), "--model", "+:frame.json", "--speedup", f"{speed:g}"),
            *("--defaults", f"{source / 'Tools/autotest/default_params/copter.parm'},study.parm"),
            *("--serial0", f"udpclient:127.0.0.1:{STATION_PORT}", "--serial1", f"udpclient:127.0.0.1:{HOMING_PORT}"),
        ], {}

    def parameters(self, case: Case) -> Parameters:
        values: dict[str, float] = {"BATT_CAPACITY": 100_000, "SIM_WIND_T": 1, "SIM_WIND_TC": 0.5}
        if case.slowness:
            values |= dict.fromkeys(("ATC_ACCEL_R_MAX", "ATC_ACCEL_P_MAX"), 72000.0 / case.slowness)
            values["ATC_INPUT_TC"] = 0.15 + 0.05 * case.slowness
        return values

    def wind(self, case: Case, gust_mps: tuple[float, float]) -> Parameters:
        north_mps, east_mps = _wind_mps(case, gust_mps)
        from_deg = math.degrees(math.atan2(-east_mps, -north_mps)) % 360
        return {"SIM_WIND_SPD": math.hypot(north_mps, east_mps), "SIM_WIND_DIR": from_deg}
