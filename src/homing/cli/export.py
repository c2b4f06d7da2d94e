"""`homing export`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from homing.cli.options import JsonOption, SiteArgument
from homing.cli.output import print_json, print_result
from homing.errors import InputError, ModelError
from homing.extras import require_extra
from homing.files import check_writable, check_writable_folder, write_atomically
from homing.site.site import Site

commands = typer.Typer(help="Write a site's map as JSON, its feedback as R2R episodes, or a pilot as ONNX.")


@commands.command("pilot")
def export_pilot(
    out: Annotated[Path, typer.Option(help="The file to write, such as pilot.onnx.")],
    pilot: Annotated[str, typer.Option(help="A pilot's name or file.")] = "default",
    mass: Annotated[float, typer.Option(help="The vehicle's kilograms.")] = 1.0,
    max_thrust: Annotated[float, typer.Option(help="Newtons from all rotors together.")] = 20.0,
    as_json: JsonOption = False,
) -> None:
    """Write a pilot as one ONNX file, after checking it against PyTorch over a whole flight. Needs the onnx extra."""
    _check_out(out, ".onnx")
    require_extra("onnx")
    from homing.flight.export.checking import TOLERANCE_M, compare, trial_for
    from homing.flight.export.onnx_pilot import to_onnx
    from homing.flight.pilot import Pilot
    from homing.flight.pilots.models import load_model

    Pilot.load(mass, max_thrust, pilot)  # It refuses a vehicle that cannot fly.
    controller = load_model(pilot).controller
    model = to_onnx(controller, mass, max_thrust).SerializeToString()
    found = compare(model, controller, trial_for(mass, max_thrust))
    if not found.position_difference_m <= TOLERANCE_M:
        raise ModelError(f"The exported pilot strayed {found.position_difference_m:.2g} m from PyTorch's flight.")
    write_atomically(out, model)
    if as_json:
        print_json(
            {"file": str(out), "bytes": len(model), "mass_kg": mass, "max_thrust_n": max_thrust} | found._asdict()
        )
        return
    print(f"Wrote {out} ({len(model) / 1000:.0f} kB), for a vehicle of {mass:g} kg with {max_thrust:g} N of thrust.")
    print(
        f"Over a flight of {found.steps} steps it differs from PyTorch by at most {found.thrust_difference_n:.0e} N, "
        f"{found.rate_difference_radps:.0e} rad/s and {found.position_difference_m:.0e} m."
    )
    print(f"A step takes {found.step_us:.0f} µs in ONNX Runtime, and {found.pytorch_step_us:.0f} µs in PyTorch.")


@commands.command("building")
def export_building(
    folder: SiteArgument,
    out: Annotated[Path, typer.Option(help="The file to write, such as building.json.")],
    as_json: JsonOption = False,
) -> None:
    """Write the site's map, with your names, edits and closures, as a file that `init` and `remap` read."""
    _check_out(out, ".json")
    with Site.open(folder) as site:
        building = site.lasting_building()
    if not building.places:
        raise InputError(f"{folder} has no places yet, so there is nothing to export.")
    building.save(out)
    count = len(building.places)
    print_result({"file": str(out), "places": count}, f"Places written to {out}: {count}.", as_json=as_json)


@commands.command("feedback")
def export_feedback(
    folder: SiteArgument,
    out: Annotated[Path, typer.Option(help="The file to write, such as feedback.json.")],
    data_out: Annotated[
        Path | None, typer.Option(help="Write the building here too, as the --data of `run`, `score` and `train`.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Write the trips whose right goal is known as episodes, in the format of Room-to-Room."""
    from homing.site.exporting import feedback_as_episodes, write_scan

    _check_out(out, ".json")
    if data_out:
        check_writable_folder(data_out)
    with Site.open(folder) as site:
        (records, without_goal, without_route), building = feedback_as_episodes(site), site.building
    if not records:
        raise InputError(f"{folder} has no feedback with a goal and a route to it, so there is nothing to export.")
    if data_out:
        write_scan(building, data_out)
    write_atomically(out, json.dumps(records, indent=1).encode())
    if as_json:
        left_out = {"without_goal": without_goal, "without_route": without_route}
        print_json({"file": str(out), "episodes": len(records), "left_out": left_out})
        return
    print(f"Episodes written to {out}: {len(records)}." + (f" The building is in {data_out}." if data_out else ""))
    if without_goal or without_route:
        print(f"Left out: {without_goal} with no goal, and {without_route} with no known route to it.")


def _check_out(out: Path, suffix: str) -> None:
    if out.suffix.lower() != suffix:
        raise InputError(f"Cannot export to {out}: give --out the name of a file that ends in {suffix}.")
    check_writable(out)
