"""Commands that change a site's places, links and rules of the road, with no new map file."""

from collections.abc import Iterator
from typing import Annotated

import typer

from homing.cli.options import PLACE_HELP, JsonOption, SiteArgument
from homing.cli.output import print_result, say
from homing.errors import InputError
from homing.site.closures import Closure
from homing.site.editing import listed
from homing.site.roads import kinds_to_avoid
from homing.site.site import Site

commands = typer.Typer()
places = typer.Typer(help="Add, move, delete or restore a place.")
commands.add_typer(places, name="place")

PlaceArgument = Annotated[str, typer.Argument(metavar="PLACE", help=PLACE_HELP)]
YawOption = Annotated[float | None, typer.Option(help="Which way to face there: radians anticlockwise from +x.")]
AvoidOption = Annotated[
    list[str] | None,
    typer.Option(metavar="stairs|lift|nothing", help="Keep the robot off stairs or lifts. Give it twice for both."),
]
_AT_HELP = "Metres in the map's frame."


def avoided(words: list[str] | None) -> list[str] | None:
    """What `--avoid` means. None if it was not given."""
    if not words:
        return None
    kinds = [kind.strip().casefold() for word in words for kind in word.split(",")]
    return [] if kinds == ["nothing"] else sorted(kinds_to_avoid(kinds))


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
        edited = site.name_place(place, new_name)
        say(f"The place is now {site.layout.label(edited.place)}.", *edited.notes)


@commands.command()
def alias(
    folder: SiteArgument,
    place: PlaceArgument,
    names: Annotated[list[str], typer.Argument(metavar="NAME...", help="What requests may also call it.")],
    forget: Annotated[bool, typer.Option("--forget", help="Take these aliases away.")] = False,
) -> None:
    """Give a place further names."""
    with Site.open(folder) as site:
        edited = site.change_aliases(place, remove=names) if forget else site.change_aliases(place, add=names)
        aliases = listed(site.layout.places[edited.place].aliases, 50)
        say(f"The aliases of {site.layout.label(edited.place)}: {aliases or 'none'}.", *edited.notes)


@commands.command()
def restrict(
    folder: SiteArgument,
    place: PlaceArgument,
    allow: Annotated[bool, typer.Option("--allow", help="Let routes enter it again.")] = False,
) -> None:
    """Keep every route out of a place."""
    with Site.open(folder) as site:
        edited = site.restrict_place(place, not allow)
        say(f"{'Routes may' if allow else 'No route will'} enter {site.layout.label(edited.place)}.", *edited.notes)


@places.command()
def add(
    folder: SiteArgument,
    name: Annotated[str, typer.Argument(metavar="NAME", help="What requests may call it.")],
    at: Annotated[str, typer.Option(metavar="X,Y[,Z]", help=_AT_HELP)],
    floor: Annotated[str | None, typer.Option(help="Which floor, if there are several.")] = None,
    yaw: YawOption = None,
    link: Annotated[
        list[str] | None, typer.Option(metavar="PLACE", help="A place to link it to. Default: the nearest.")
    ] = None,
    sees: Annotated[list[str] | None, typer.Option(metavar="TEXT", help="Something that is there.")] = None,
    place_id: Annotated[str | None, typer.Option("--id", help="Default: one made from the name.")] = None,
) -> None:
    """Add a place, and link it to the map."""
    with Site.open(folder) as site:
        edited = site.add_place(name, _numbers(at), id=place_id, floor=floor, yaw=yaw, sees=sees or (), links=link)
        links = listed(map(site.layout.label, site.layout.links[edited.place]))
        say(f"Added {site.layout.label(edited.place)}, linked to {links or 'nothing'}.", *edited.notes)


@places.command()
def move(
    folder: SiteArgument,
    place: PlaceArgument,
    at: Annotated[str | None, typer.Option(metavar="X,Y[,Z]", help=_AT_HELP)] = None,
    yaw: YawOption = None,
) -> None:
    """Give a place a new position or yaw, with the same links."""
    with Site.open(folder) as site:
        edited = site.move_place(place, None if at is None else _numbers(at), yaw=yaw)
        moved = site.layout.places[edited.place]
        facing = "" if moved.yaw is None else f", with a yaw of {moved.yaw:g}"
        say(f"{site.layout.label(moved.id)} is now at {moved.position}{facing}.", *edited.notes)


@places.command()
def delete(folder: SiteArgument, place: PlaceArgument) -> None:
    """Take a place and its links off the map."""
    with Site.open(folder) as site:
        edited = site.delete_place(place)
    say(f"Deleted {edited.place}. `homing place restore` brings it back.", *edited.notes)


@places.command()
def restore(folder: SiteArgument, place_id: Annotated[str, typer.Argument(metavar="ID")]) -> None:
    """Bring back a deleted place, with its links and feedback."""
    with Site.open(folder) as site:
        edited = site.restore_place(place_id)
        say(f"{site.layout.label(edited.place)} is back.", *edited.notes)


@commands.command()
def close(folder: SiteArgument, one: PlaceArgument, other: PlaceArgument) -> None:
    """Close the link between two places, both ways."""
    with Site.open(folder) as site:
        site.close_link(one, other)
    say(f"No route now goes between {one} and {other}.")


@commands.command()
def reopen(folder: SiteArgument, one: PlaceArgument, other: PlaceArgument) -> None:
    """Open a link that was closed, or that a robot found blocked."""
    with Site.open(folder) as site:
        notes = site.open_link(one, other)
    say(f"The link between {one} and {other} is open.", *notes)


@commands.command()
def rules(
    folder: SiteArgument,
    avoid: AvoidOption = None,
    block_minutes: Annotated[
        float | None, typer.Option(help="How long a link stays shut after a robot finds it blocked.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Show what routes keep out of, or set what every trip avoids."""
    with Site.open(folder) as site:
        if avoid or block_minutes is not None:
            site.set_rules(avoid=avoided(avoid), block_lapse_s=None if block_minutes is None else 60 * block_minutes)
        standing, closures, building = site.rules(), site.closures(), site.layout
    restricted = [place.id for place in building.places.values() if place.restricted]
    print_result(
        standing._asdict() | {"restricted": restricted, "closures": [closure._asdict() for closure in closures]},
        [
            f"Trips avoid: {' and '.join(standing.avoid) or 'nothing'}.",
            f"A robot's block lapses after {standing.block_lapse_s / 60:g} min.",
            *(f"Restricted: {building.label(place)}." for place in restricted),
            *_in_words(closures),
        ],
        as_json=as_json,
    )


def _in_words(closures: list[Closure]) -> Iterator[str]:
    """A line for each link."""
    every = set(closures)
    for source, target, by, until in closures:
        is_both_ways = (target, source, by, until) in every
        if not is_both_ways or source < target:
            how = f"Blocked until {until} UTC" if by == "robot" else f"Closed by the {by}"
            yield f"{how}: {f'between {source} and {target}' if is_both_ways else f'from {source} to {target}'}."


def _numbers(text: str) -> list[float]:
    try:
        return [float(part) for part in text.strip("()[] ").replace(",", " ").split()]
    except ValueError:
        raise InputError(f"--at takes x,y or x,y,z in metres, such as --at=-2.5,4, not {text!r:.80}.") from None
