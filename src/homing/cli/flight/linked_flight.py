"""The flight of a real vehicle, and what the operator is told and asked."""

import sys
import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import typer

from homing.cli import output
from homing.cli.flight.link_options import LinkOptions
from homing.errors import HomingError, InputError
from homing.extras import require_extra
from homing.files import check_writable
from homing.flight.plan import Geofence, Plan
from homing.printable import printable

if TYPE_CHECKING:
    from homing.flight.mavlink.course import Course
    from homing.flight.mavlink.preflight import Vehicle
    from homing.flight.mavlink.steering import Steering


@dataclass(frozen=True)
class LinkedFlight:
    """`result` is for `--json`, and `failure` is what to raise once that has been printed."""

    plan: Plan
    result: dict[str, Any]
    failure: HomingError | None = None


def prepare(options: LinkOptions, pilot: str) -> tuple["Steering", Geofence]:
    """Raises whatever is wrong with the options, without opening the link."""
    require_extra("mavlink")
    import torch

    from homing.flight.mavlink.course import fence_around_home
    from homing.flight.mavlink.rates import RateSteering
    from homing.flight.mavlink.steering import PositionSteering
    from homing.flight.pilot import Pilot
    from homing.flight.pilots.models import load_model

    assert options.fence_radius is not None and options.fence_ceiling is not None
    fence = fence_around_home(options.fence_radius, options.fence_ceiling)
    if options.log and options.log.exists():
        raise InputError(f"{options.log} exists, and the log of a flight is never overwritten.")
    if options.control == "position":
        return PositionSteering(), fence
    config = load_model(pilot).config
    if config.kind == "default" and config.format_version == 1:
        raise InputError(f"{pilot} was trained with no limit on angular acceleration, and oscillates. Train it again.")
    if config.kind.startswith("ppo-"):
        raise InputError("The PPO pilots are for comparison in simulation, and may not fly a vehicle.")
    torch.set_num_threads(1)  # Waiting for a second thread on a busy computer would miss ticks.
    assert options.mass is not None and options.max_thrust is not None
    return RateSteering(Pilot.load(options.mass, options.max_thrust, pilot)), fence


def fly_linked(
    plan_for: Callable[["Vehicle", Geofence], tuple["Vehicle", "Course"]],
    options: LinkOptions,
    *,
    pilot: str,
    picture: Path | None = None,
    title: str = "",
    dry_run: bool = False,
    confirmed: bool,
    as_json: bool,
) -> LinkedFlight:
    """Check the vehicle, show the plan, ask, fly, and tell how it went."""
    steering, fence = prepare(options, pilot)
    from homing.flight.mavlink.control import check_armed, fly_over_link
    from homing.flight.mavlink.course import FENCE_MARGIN_M, tighten
    from homing.flight.mavlink.link import Link
    from homing.flight.mavlink.port import Port
    from homing.flight.mavlink.preflight import check_vehicle
    from homing.flight.picture import draw_flight
    from homing.pictures import save_picture

    say = partial(output.say, file=sys.stderr if as_json else sys.stdout)
    assert options.link is not None
    with closing(Port(options.link)) as port:
        say(f"Looking for a vehicle on {options.link}.")
        vehicle = check_vehicle(Link.discover(port, options.system), steering.needs, options.min_battery)
        steering.check(vehicle)
        fence, autopilot = tighten(fence, vehicle), vehicle.link.autopilot
        say(
            vehicle.describe(),
            *vehicle.cautions(),
            f"The plan must keep {FENCE_MARGIN_M:g} m inside a geofence of {fence.radius_m:g} m around home "
            f"and {fence.ceiling_m:g} m above it.",
        )
        vehicle, course = plan_for(vehicle, fence)
        say(*numbered(course.plan))
        if dry_run:
            return LinkedFlight(course.plan, {})
        if not options.take_control:
            raise HomingError("The checks passed, and nothing was flown. To fly the plan, add --take-control.")
        check_armed(vehicle, options.arm)
        log = options.log or Path(time.strftime(f"flight-%Y%m%d-%H%M%S-{vehicle.link.target[0]}.tlog"))
        check_writable(log)
        if not confirmed and is_at_terminal():
            confirm("Fly this plan?")
        port.log_to(log)
        say("To take over, change mode. Ctrl-C hands back to the autopilot.")
        outcome = fly_over_link(vehicle, course, steering, may_arm=options.arm)

    ending = f"{autopilot.name} is {'' if vehicle.link.is_armed else 'disarmed, '}in {outcome.mode}."
    if outcome.mode is None:
        ending = f"TAKE OVER NOW: {autopilot.name} confirmed neither {autopilot.hold.name} nor {autopilot.land.name}."
    result: dict[str, Any] = {"success": outcome.cause is None, "cause": outcome.cause, "mode": outcome.mode}
    result |= {"control": options.control, "log": str(log)}
    say(ending)  # Before the picture, which is slow and may fail.
    say(f"The log in {log} is not whole: {port.log_error}." if port.log_error else f"Logged the flight in {log}.")
    if outcome.flight:
        summary = outcome.flight.summary()
        result |= {key: summary[key] for key in ("duration_s", "rms_error_m", "max_error_m", "end", "landed")}
        say(describe_tracking(summary))
        if outcome.landing_miss_m is not None:
            result["landing_miss_m"] = round(outcome.landing_miss_m, 3)
            say(f"Landed {outcome.landing_miss_m:.2f} m from the planned place.")
        if picture:
            save_picture(draw_flight(outcome.flight, title), picture)
            result["picture"] = str(picture)
            say(f"Drew the flight in {picture}.")
    return LinkedFlight(course.plan, result, HomingError(f"{outcome.cause} {ending}") if outcome.cause else None)


def is_at_terminal() -> bool:
    return bool(sys.stdin and sys.stdin.isatty())


def confirm(question: str) -> None:
    """Raises unless the answer is yes."""
    sys.stdout.flush()
    try:
        typer.confirm(printable(question), default=False, abort=True, err=True)
    except typer.Abort:
        raise HomingError("The flight was not confirmed, so nothing flew.") from None


def describe_tracking(summary: dict[str, Any]) -> str:
    return (
        f"Flew for {summary['duration_s']:.1f} s, {100 * summary['rms_error_m']:.1f} cm from the plan (RMS) "
        f"and {100 * summary['max_error_m']:.1f} cm at worst."
    )


def numbered(plan: Plan) -> list[str]:
    return [f"{number}. {line}" for number, line in enumerate(plan.describe(), 1)]
