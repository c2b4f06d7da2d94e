"""Commands that make a site, and change its map."""

from pathlib import Path
from typing import Annotated

import typer

from homing.cli.options import PLACE_HELP, DeviceOption, JsonOption, SiteArgument
from homing.cli.output import print_json, show_progress
from homing.errors import InputError
from homing.files import check_writable_folder
from homing.site.site import Site
from homing.world.building import Building

commands = typer.Typer()
BuildingOption = Annotated[
    Path, typer.Option(help="Homing's JSON or CSV, Nav2 GeoJSON, an Open-RMF map, or a folder of Matterport scans.")
]
ScanOption = Annotated[str | None, typer.Option(help="Which scan, if the building is a folder.")]
LabelsOption = Annotated[Path | None, typer.Option(help="A CSV file that describes places: id, name, sees.")]
GraphOption = Annotated[int | None, typer.Option(help="Keep one lane graph of an Open-RMF map.")]
PlaceArgument = Annotated[str, typer.Argument(metavar="PLACE", help=PLACE_HELP)]


@commands.command()
def init(
    folder: SiteArgument,
    building: BuildingOption,
    scan: ScanOption = None,
    labels: LabelsOption = None,
    graph: GraphOption = None,
    model: Annotated[Path | None, typer.Option(help="A trained model, in place of the shipped one.")] = None,
    explore: Annotated[bool, typer.Option("--explore", help="Start with none of the map in memory.")] = False,
    draw: Annotated[Path | None, typer.Option(help="Draw the map: a PNG, SVG or PDF file.")] = None,
    device: DeviceOption = "cpu",
    as_json: JsonOption = False,
) -> None:
    """Make a site: the folder that keeps a building's map, trips, feedback and models."""
    if not folder.exists():
        check_writable_folder(folder)  # before the photos are described
    if draw:
        from homing.pictures import check_picture_path
        from homing.site.drawing import draw_map

        check_picture_path(draw)
    loaded = Building.load(building, scan, labels=labels, graph=graph)
    with show_progress() as progress:
        site = Site.create(folder, loaded, model, explore=explore, device=device, progress=progress)
    with site:
        if as_json:
            print_json(site.status() | {"notes": _notes(loaded)})
        else:
            knowledge = "starts with no map" if explore else "knows the whole map"
            print(f"Made {folder}. The robot {knowledge}.", *_notes(loaded), sep="\n")
        if draw:
            draw_map(site.building, site.memory, draw)


@commands.command()
def remap(
    folder: SiteArgument,
    building: BuildingOption,
    scan: ScanOption = None,
    labels: LabelsOption = None,
    graph: GraphOption = None,
    as_json: JsonOption = False,
) -> None:
    """Load a revised map into a site. Places are matched by id."""
    loaded = Building.load(building, scan, labels=labels, graph=graph)
    with Site.open(folder) as site, show_progress() as progress:
        changes = site.update_map(loaded, progress)
    if as_json:
        print_json({**changes, "notes": _notes(loaded)})
        return
    print(*_notes(loaded), f"Places added: {len(changes['added'])}, removed: {len(changes['removed'])}.", sep="\n")
    if trips := changes["feedback_on_removed_places"]:
        print(f"The feedback on these trips has lost its start or goal, and is kept: {', '.join(map(str, trips))}.")


@commands.command()
def name(
    folder: SiteArgument,
    place: PlaceArgument,
    new_name: Annotated[str | None, typer.Argument(metavar="NAME", help="What requests may call it.")] = None,
    forget: Annotated[bool, typer.Option("--forget", help="Go back to the map's name.")] = False,
) -> None:
    """Give a place a name that requests can use."""
    if forget == (new_name is not None):
        raise InputError("Give either a name or --forget.")
    with Site.open(folder) as site:
        place_id = site.layout.locate(place)
        site.name_place(place_id, new_name)
        print(f"The place is now {site.layout.label(place_id)}.")


@commands.command()
def close(folder: SiteArgument, one: PlaceArgument, other: PlaceArgument) -> None:
    """Close the link between two places, both ways."""
    with Site.open(folder) as site:
        site.close_link(one, other)
    print(f"No route now goes between {one} and {other}.")


@commands.command()
def reopen(folder: SiteArgument, one: PlaceArgument, other: PlaceArgument) -> None:
    """Open a closed link again."""
    with Site.open(folder) as site:
        site.open_link(one, other)
    print(f"The link between {one} and {other} is open.")


@commands.command()
def survey(
    folder: SiteArgument,
    start: Annotated[str, typer.Option(help=f"Where the robot is. {PLACE_HELP}")],
    as_json: JsonOption = False,
) -> None:
    """Explore all of the building that is not yet in memory."""
    with Site.open(folder) as site:
        route, status = site.survey(start), site.status()
    if as_json:
        print_json({"route": route, "visited": status["visited"], "places": status["places"]})
    else:
        print(f"After {len(route) - 1} steps, {status['visited']} of {status['places']} places are in memory.")


def _notes(building: Building) -> list[str]:
    from homing.world.inspection import warnings_about

    places, links = building.places.values(), {frozenset(link[:2]) for link in building.all_links()}
    summary = (
        f"Places: {len(places)}, of which {sum(bool(place.name) for place in places)} named and "
        f"{sum(bool(place.views or place.photos) for place in places)} described. "
        f"Links: {len(links)}. Floors: {len(set(building.floors.values()))}."
    )
    return [summary, *building.notes, *(f"Warning: {warning}" for warning in warnings_about(building))]
