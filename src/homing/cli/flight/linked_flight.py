"""`homing fly --link`: the flight of a real vehicle, and what the operator is told of it."""

import sys
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from homing.cli.output import print_json
from homing.errors import HomingError, InputError
from homing.extras import require_extra
from homing.flight.plan import Plan


@dataclass(frozen=True, kw_only=True)
class LinkOptions:
    address: str
    system: int | None
    mass_kg: float
    max_thrust_n: float
    fence_radius_m: float
    fence_ceiling_m: float
    may_take_control: bool
    may_arm: bool


def fly_linked(text: str, options: LinkOptions, *, model: str, picture: Path, dry_run: bool, as_json: bool) -> None:
    require_extra("mavlink")
    import torch

    from homing.flight.mavlink.control import fly_over_link
    from homing.flight.mavlink.course import FENCE_MARGIN_M, Course, fence_around_home
    from homing.flight.mavlink.link import Link
    from homing.flight.mavlink.port import Port
    from homing.flight.mavlink.preflight import check_vehicle
    from homing.flight.picture import draw_flight
    from homing.flight.pilot import Pilot
    from homing.flight.pilots.models import load_model
    from homing.pictures import check_picture_path, save_picture

    def say(*lines: str) -> None:
        print(*lines, sep="\n", file=sys.stderr if as_json else sys.stdout, flush=True)

    check_picture_path(picture)
    if load_model(model).config.kind.startswith("ppo-"):
        raise InputError("The PPO pilots are for comparison in simulation, and may not fly a vehicle.")
    fence = fence_around_home(options.fence_radius_m, options.fence_ceiling_m)
    torch.set_num_threads(1)  # Waiting for a second thread on a busy computer would miss ticks.
    pilot = Pilot.load(options.mass_kg, options.max_thrust_n, model)
    with closing(Port(options.address)) as port:
        say(f"Looking for a vehicle on {options.address}.")
        vehicle = check_vehicle(Link.discover(port, options.system), options.mass_kg, options.max_thrust_n)
        say(vehicle.describe(), f"The plan must keep {FENCE_MARGIN_M:g} m inside the geofence.")
        course = Course.read(text, vehicle, fence)
        say(*numbered(course.plan))
        if dry_run:
            if as_json:
                print_json(course.plan.to_json())
            return
        if not options.may_take_control:
            raise HomingError("The checks passed, and nothing was flown. To fly the plan, add --take-control.")
        say("To take over, change mode. Ctrl-C hands back to the autopilot.")
        outcome = fly_over_link(vehicle, course, pilot, may_arm=options.may_arm)

    autopilot = vehicle.link.autopilot
    ending = f"{autopilot.name} is in {outcome.mode}."
    if outcome.mode is None:
        ending = f"TAKE OVER NOW: {autopilot.name} confirmed neither {autopilot.hold.name} nor {autopilot.land.name}."
    result: dict[str, Any] = {"success": outcome.cause is None, "cause": outcome.cause, "mode": outcome.mode}
    say(ending)  # Before the picture, which is slow and may fail.
    if outcome.flight:
        summary = outcome.flight.summary()
        result |= {key: summary[key] for key in ("duration_s", "rms_error_m", "max_error_m", "end")}
        save_picture(draw_flight(outcome.flight, text), picture)
        result["picture"] = str(picture)
        say(describe_tracking(summary), f"Drew the flight in {picture}.")
    if as_json:
        print_json(course.plan.to_json() | result)
    if outcome.cause:
        raise HomingError(f"{outcome.cause} {ending}")


def describe_tracking(summary: dict[str, Any]) -> str:
    return (
        f"Flew for {summary['duration_s']:.1f} s, {100 * summary['rms_error_m']:.1f} cm from the plan (RMS) "
        f"and {100 * summary['max_error_m']:.1f} cm at worst."
    )


def numbered(plan: Plan) -> list[str]:
    return [f"{number}. {line}" for number, line in enumerate(plan.describe(), 1)]
