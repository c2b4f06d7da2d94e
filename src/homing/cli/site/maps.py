"""Commands that make a site from a map, revise the map, and explore it."""

from pathlib import Path
from typing import Annotated

import typer

from homing.cli.options import PLACE_HELP, DeviceOption, JsonOption, SiteArgument
from homing.cli.output import print_json, print_result, say, show_progress
from homing.cli.site import map_editing
from homing.cli.site.map_editing import AvoidOption, avoided
from homing.errors import InputError
from homing.files import check_writable_folder
from homing.site.creating import check_vacant
from homing.site.editing import listed
from homing.site.site import Site
from homing.world.building import Building

commands = typer.Typer()
commands.add_typer(map_editing.commands)
BuildingOption = Annotated[
    list[Path],
    typer.Option(
        help="A map: Homing's JSON, a spreadsheet, a Nav2 occupancy map or graph, Open-RMF, tmap2, or a folder of "
        "Matterport scans. Give one occupancy map for each floor, from the lowest up."
    ),
]
ScanOption = Annotated[str | None, typer.Option(help="Which scan, if the building is a folder.")]
LabelsOption = Annotated[
    list[Path] | None,
    typer.Option(
        help="Named poses for an occupancy map (YAML, JSON or a spreadsheet), or a spreadsheet that describes places. "
        "Give one for each map, or one with a floor column."
    ),
]
GraphOption = Annotated[int | None, typer.Option(help="Keep one lane graph of an Open-RMF map.")]
_RADIUS_HELP = "How far an occupancy map's links stay from obstacles, in metres."
KeepoutOption = Annotated[
    list[Path] | None, typer.Option(help="A Nav2 keep-out mask's YAML file: one for each occupancy map.")
]
FloorOption = Annotated[
    list[str] | None, typer.Option(metavar="NAME", help="What each occupancy map's floor is called. Default: 1, 2, 3.")
]
LiftOption = Annotated[
    list[str] | None,
    typer.Option(metavar="NAME", help="A pose that is a lift: floors that have a pose of this name are joined there."),
]
DrawOption = Annotated[Path | None, typer.Option(help="Draw the map: a PNG, SVG or PDF file.")]


@commands.command()
def init(
    folder: SiteArgument,
    building: BuildingOption,
    scan: ScanOption = None,
    labels: LabelsOption = None,
    graph: GraphOption = None,
    robot_radius: Annotated[float | None, typer.Option(help=f"{_RADIUS_HELP} Default: 0.22.")] = None,
    keepout: KeepoutOption = None,
    floor: FloorOption = None,
    lift: LiftOption = None,
    avoid: AvoidOption = None,
    model: Annotated[Path | None, typer.Option(help="A trained model, in place of the shipped one.")] = None,
    explore: Annotated[bool, typer.Option("--explore", help="Start with none of the map in memory.")] = False,
    multilingual: Annotated[
        bool, typer.Option("--multilingual", help="Read other languages than English, with a 470 MB encoder.")
    ] = False,
    draw: DrawOption = None,
    device: DeviceOption = "cpu",
    as_json: JsonOption = False,
) -> None:
    """Make a site: the folder that keeps a building's map, trips, feedback and models."""
    check_vacant(folder)  # before the map is read and its photos are described
    if not folder.exists():
        check_writable_folder(folder)
    _check_picture(draw)
    kinds = avoided(avoid)
    loaded = Building.load(
        building,
        scan,
        labels=labels,
        graph=graph,
        robot_radius_m=robot_radius,
        keepout=keepout,
        floors=floor,
        lifts=lift,
    )
    with show_progress() as progress:
        site = Site.create(
            folder, loaded, model, explore=explore, multilingual=multilingual, device=device, progress=progress
        )
    with site:
        if kinds:
            site.set_rules(avoid=kinds)
        if as_json:
            print_json(site.status() | {"notes": _notes(loaded)})
        else:
            say(
                f"Made {folder}. The robot {'starts with no map' if explore else 'knows the whole map'}.",
                *_notes(loaded),
            )
        _draw(site, draw)


@commands.command()
def remap(
    folder: SiteArgument,
    building: BuildingOption,
    scan: ScanOption = None,
    labels: LabelsOption = None,
    graph: GraphOption = None,
    robot_radius: Annotated[float | None, typer.Option(help=f"{_RADIUS_HELP} Default: as before.")] = None,
    keepout: KeepoutOption = None,
    no_keepout: Annotated[bool, typer.Option("--no-keepout", help="Drop the earlier map's keep-out mask.")] = False,
    floor: FloorOption = None,
    lift: LiftOption = None,
    draw: DrawOption = None,
    as_json: JsonOption = False,
) -> None:
    """Load a revised map into a site. Feedback, names, edits and closures stay with their places."""
    _check_picture(draw)
    with Site.open(folder) as site:
        robot_radius = _radius_for_remap(site, building[0], robot_radius, has_said_keepout=bool(keepout) or no_keepout)
        loaded = Building.load(
            building,
            scan,
            labels=labels,
            graph=graph,
            robot_radius_m=robot_radius,
            keepout=keepout,
            floors=floor,
            lifts=lift,
        )
        with show_progress() as progress:
            changes = site.update_map(loaded, progress)
        _draw(site, draw)
    notes = [*_notes(loaded), *changes.get("notes", [])]
    lines = [*notes, f"Places added: {len(changes['added'])}, removed: {len(changes['removed'])}."]
    if new_ids := changes.get("new_ids"):
        shifts = listed(f"{old} is now {new}" for old, new in new_ids.items())
        lines.append(f"Ids have shifted, and what was said of each spot has stayed with it: {shifts}.")
    if trips := changes["feedback_on_removed_places"]:
        lines.append(
            f"The feedback on these trips has lost its start or goal, and is kept: {listed(map(str, trips), 50)}."
        )
    print_result(changes | {"notes": notes}, lines, as_json=as_json)


@commands.command()
def draw(folder: SiteArgument, out: Annotated[Path, typer.Option(help="A PNG, SVG or PDF file.")]) -> None:
    """Draw a site's map as it stands, with its closed links and restricted places."""
    _check_picture(out)
    with Site.open(folder) as site:
        if not site.layout.places:
            raise InputError(f"{folder} has no places yet, so there is nothing to draw.")
        _draw(site, out)
    say(f"Drew {out}.")


@commands.command()
def survey(
    folder: SiteArgument,
    start: Annotated[str, typer.Option(help=f"Where the robot is. {PLACE_HELP}")],
    as_json: JsonOption = False,
) -> None:
    """Explore all of the building that is not yet in memory."""
    with Site.open(folder) as site:
        route, status = site.survey(start), site.status()
    print_result(
        {"route": route, "visited": status["visited"], "places": status["places"]},
        f"After {len(route) - 1} steps, {status['visited']} of {status['places']} places are in memory.",
        as_json=as_json,
    )


def _radius_for_remap(site: Site, path: Path, radius_m: float | None, *, has_said_keepout: bool) -> float | None:
    """An option that is left out must not let routes go where the earlier map kept them from."""
    from homing.world.formats.readers import is_occupancy_map

    grids = [picture for picture in site.layout.pictures if picture.robot_radius_m is not None]
    if not (grids and is_occupancy_map(path)):
        return radius_m
    if any(grid.has_keepout for grid in grids) and not has_said_keepout:
        raise InputError("The site's map has a keep-out mask. Give it again with --keepout, or add --no-keepout.")
    return grids[0].robot_radius_m if radius_m is None else radius_m


def _check_picture(path: Path | None) -> None:
    if path:
        from homing.pictures import check_picture_path

        check_picture_path(path)


def _draw(site: Site, path: Path | None) -> None:
    if path:
        from homing.site.drawing import draw_map

        draw_map(site.building, site.memory, path)


def _notes(building: Building) -> list[str]:
    from homing.world.inspection import warnings_about

    places, links = building.places.values(), {frozenset(link[:2]) for link in building.all_links()}
    summary = (
        f"Places: {len(places)}, of which {sum(bool(place.name) for place in places)} named and "
        f"{sum(bool(place.views or place.photos) for place in places)} described. "
        f"Links: {len(links)}. Floors: {len(set(building.floors.values()))}."
    )
    return [summary, *building.notes, *(f"Warning: {warning}" for warning in warnings_about(building))]
