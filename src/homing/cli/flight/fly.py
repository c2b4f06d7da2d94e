"""`homing fly` and `homing train-pilot`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from homing.cli.flight.link_options import LinkOptions, option_group
from homing.cli.flight.linked_flight import describe_tracking, fly_linked, numbered
from homing.cli.options import DeviceOption, JsonOption
from homing.cli.output import print_json, show_progress
from homing.errors import HomingError, InputError
from homing.extras import require_extra
from homing.files import check_writable
from homing.flight.plan import DEFAULT_START, Geofence, format_point

commands = typer.Typer()

PILOT_NAMES = "default, predictor, observer, pd, ppo-latent or ppo-mlp"


@commands.command()
@option_group("vehicle", LinkOptions)
def fly(
    text: Annotated[str, typer.Argument(help='For example "climb to 3 metres, circle twice, then land".')],
    start: Annotated[
        tuple[float, float, float] | None,
        typer.Option("--from", metavar="X Y Z", help="Metres east, north and up: 0 0 1 unless given."),
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show the plan, and do not fly it.")] = False,
    wind: Annotated[float, typer.Option(help="Mean wind in m/s, with gusts of 15%.")] = 0.0,
    payload: Annotated[float, typer.Option(help="Kilograms on the 1 kg vehicle. The pilot is not told.")] = 0.0,
    pilot: Annotated[str, typer.Option(help=f"{PILOT_NAMES}, or a pilot's file.")] = "default",
    picture: Annotated[Path, typer.Option(help="Where to draw the flight: .png, .svg or .pdf.")] = Path("flight.png"),
    seed: Annotated[int, typer.Option(help="Draws the wind's direction, the gusts and the sensor noise.")] = 0,
    *,
    vehicle: LinkOptions,
    yes: Annotated[bool, typer.Option("--yes", help="With --link: do not ask before flying.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Fly a command in plain words, in simulation or over MAVLink."""
    vehicle.check(pilot)
    if vehicle.link is not None:
        if start or wind or payload or seed:
            raise InputError("--from, --wind, --payload and --seed are for the simulation, and do not go with --link.")
        require_extra("mavlink")
        from homing.flight.mavlink.course import Course
        from homing.pictures import check_picture_path

        check_picture_path(picture)
        flown = fly_linked(
            lambda checked, fence: (checked, Course.read(text, checked, fence)),
            vehicle,
            title=text,
            pilot=pilot,
            picture=picture,
            dry_run=dry_run,
            confirmed=yes,
            as_json=as_json,
        )
        if as_json:
            print_json(flown.plan.to_json() | flown.result)
        if flown.failure:
            raise flown.failure
        return

    from homing.flight.commands import parse_command

    fence = Geofence(
        centre=start or DEFAULT_START,
        radius_m=Geofence.radius_m if vehicle.fence_radius is None else vehicle.fence_radius,
        ceiling_m=Geofence.ceiling_m if vehicle.fence_ceiling is None else vehicle.fence_ceiling,
    )
    plan = parse_command(text, fence.centre, fence)
    if not as_json:
        print(*numbered(plan), sep="\n", flush=True)
    if dry_run:
        if as_json:
            print_json(plan.to_json())
        return

    from homing.flight.layout import lay_out
    from homing.flight.mission import fly_in_simulation, outdoor_condition
    from homing.flight.picture import draw_flight
    from homing.pictures import check_picture_path, save_picture

    check_picture_path(picture)
    trajectory, heading_deg = lay_out(plan)
    flight = fly_in_simulation(
        trajectory, outdoor_condition(wind, payload), heading_deg=heading_deg, model=pilot, seed=seed
    )
    save_picture(draw_flight(flight, f"{text} (wind {wind:g} m/s, payload {payload:g} kg)"), picture)
    if as_json:
        print_json({**plan.to_json(), **flight.summary(), "picture": str(picture)})
    else:
        print(f"\n{_tell(flight.summary())}\nDrew the flight in {picture}.")
    if flight.crash:
        raise HomingError(f"The simulated vehicle {flight.crash}.")


def _tell(summary: dict[str, Any]) -> str:
    lines = [describe_tracking(summary)]
    if summary["handover"]:
        lines.append(f"The classical pilot took over {summary['handover']}.")
    if summary["landed"] and summary["touchdown_mps"]:
        lines.append(f"Landed at {format_point(summary['end'])}, sinking at {summary['touchdown_mps']:.2f} m/s.")
    else:
        lines.append(f"Ended at {format_point(summary['end'])}.")
    return "\n".join(lines)


@commands.command("train-pilot")
def train(
    kind: Annotated[str, typer.Argument(help=f"{PILOT_NAMES}.")],
    out: Annotated[Path, typer.Option(help="The file to write, such as pilot.safetensors.")],
    budget: Annotated[float, typer.Option(help="A multiple of the usual length of training.")] = 1.0,
    seed: int = 0,
    device: DeviceOption = "cpu",
    compiled: Annotated[
        bool, typer.Option("--compile", help="Train the default pilot faster. Needs a C++ compiler.")
    ] = False,
) -> None:
    """Train a pilot from nothing."""
    check_writable(out)
    from homing.flight.pilots.models import save_model
    from homing.flight.training.trainers import train_pilot

    with show_progress() as progress:
        model = train_pilot(kind, budget=budget, seed=seed, device=device, compiled=compiled, progress=progress)
    save_model(model, out)
    print(f"Trained the {kind} pilot in {model.config.training_s:.0f} s, and wrote {out}.")
