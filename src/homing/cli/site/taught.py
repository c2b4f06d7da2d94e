"""Commands that show and change what a site has been taught, and that erase people from it."""

from dataclasses import asdict
from datetime import datetime
from pathlib import Path
from typing import Annotated

import typer

from homing.cli.options import PLACE_HELP, JsonOption, SiteArgument
from homing.cli.output import print_json, print_result, print_table, say
from homing.errors import InputError
from homing.files import write_atomically
from homing.grounding.taught import TaughtName
from homing.language.text import name_key
from homing.site.erasing import Erasure
from homing.site.site import Site
from homing.site.teaching import places_by_name
from homing.world.building import Building

commands = typer.Typer()
NameArgument = Annotated[int, typer.Argument(metavar="ID", help="The entry's id, as `taught` lists it.")]


@commands.command()
def taught(
    folder: SiteArgument,
    export: Annotated[Path | None, typer.Option(help="Write them to a CSV file, which `teach --from` reads.")] = None,
    as_json: JsonOption = False,
) -> None:
    """List the names that a site has been taught."""
    if export and export.suffix.lower() != ".csv":
        raise InputError(f"Cannot export to {export}: give --export the name of a file that ends in .csv.")
    with Site.open(folder) as site:
        entries, building = site.taught(), site.layout
        if export:
            write_atomically(export, site.export_taught())
    if as_json:
        print_json({"taught": [asdict(entry) for entry in entries]})
    elif export:
        say(f"Taught names written to {export}: {len(entries)}.")
    elif entries:
        disputed_first = sorted(entries, key=lambda entry: not entry.is_disputed)
        rows = [
            (e.id, e.words, _label(building, e.place), _audience(e), e.state, e.teacher, e.since[:16])
            for e in disputed_first
        ]
        print_table(("Id", "Words", "Place", "For", "State", "By", "Since (UTC)"), rows)
    else:
        print("No name has been taught yet. Correct a trip with `homing feedback`, or use `homing teach`.")


@commands.command()
def teach(
    folder: SiteArgument,
    words: Annotated[str | None, typer.Argument(metavar="[WORDS]", help='The name, such as "the fishbowl".')] = None,
    place: Annotated[str | None, typer.Argument(metavar="[PLACE]", help=PLACE_HELP)] = None,
    user: Annotated[str | None, typer.Option(help='Teach it for this user alone, as for "my desk".')] = None,
    source: Annotated[
        Path | None, typer.Option("--from", help="A spreadsheet with the columns words, place and, if needed, user.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Teach a name, or a list of them, without making a trip."""
    with Site.open(folder) as site:
        earlier = site.taught()
        if source and (words, place, user) == (None, None, None):
            entries = site.import_taught(source)
            message = f"Names taught from {source}: {len(entries)}."
        elif words is not None and place is not None and not source:
            entries = [site.teach(words, place, user)]
            message = _meaning(site.layout, entries[0])
        else:
            raise InputError("Give either the words and a place, or --from FILE.")
        notes = _overridden(site.layout, earlier, entries)
    print_result({"taught": [asdict(entry) for entry in entries], "notes": notes}, [message, *notes], as_json=as_json)


def _overridden(building: Building, earlier: list[TaughtName], entries: list[TaughtName]) -> list[str]:
    on_the_map, taught_before, notes = places_by_name(building), {entry.id: (entry.place,) for entry in earlier}, []
    for entry in entries:
        meant = taught_before.get(entry.id) or on_the_map.get(name_key(entry.words), ())
        if lost := [place for place in meant if place != entry.place]:
            notes.append(f'"{entry.words}" no longer means {" or ".join(map(building.label, lost[:5]))}.')
    return notes


@commands.command()
def confirm(
    folder: SiteArgument,
    name_id: NameArgument,
    place: Annotated[str | None, typer.Option(help=f"Move it there. {PLACE_HELP}")] = None,
    as_json: JsonOption = False,
) -> None:
    """Stand behind a taught name, or move it. A disputed one then counts for everyone."""
    with Site.open(folder) as site:
        entry = site.confirm(name_id, place)
        print_result(asdict(entry), [f"Confirmed. {_meaning(site.layout, entry)}"], as_json=as_json)


@commands.command()
def forget(folder: SiteArgument, name_id: NameArgument, as_json: JsonOption = False) -> None:
    """Remove a taught name. The feedback behind it stops counting."""
    with Site.open(folder) as site:
        entry = site.forget(name_id)
        message = f'Forgot that "{entry.words}" means {site.layout.label(entry.place)}.'
    print_result(asdict(entry), [message], as_json=as_json)


@commands.command()
def erase(
    folder: SiteArgument,
    user: Annotated[str | None, typer.Option(help="This person's trips, feedback and words.")] = None,
    before: Annotated[
        datetime | None, typer.Option(metavar="DATE", help="Trips before this day in UTC, such as 2026-01-31.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Erase a person, or old trips, from every file of a site. It cannot be undone."""
    if (user is None) == (before is None):
        raise InputError("Give exactly one of --user NAME and --before DATE.")
    with Site.open(folder) as site:
        erasure = site.erase_before(before) if before else site.erase_user(str(user))
    nothing = (
        f"The site holds no trip before {before} UTC." if before else f"The site holds nothing of the user {user}."
    )
    print_result(asdict(erasure), [_account(erasure) if erasure.trips or erasure.names else nothing], as_json=as_json)


def _account(erasure: Erasure) -> str:
    account = f"Erased. Trips: {erasure.trips}. Feedback: {erasure.feedback}. Taught names: {erasure.names}."
    if erasure.retired_models:
        account += (
            f" Models that had learned from them are retired: {', '.join(map(str, erasure.retired_models))}."
            f" Model {erasure.model} is in use. Run `homing adapt` to learn again from the rest."
        )
    return account


def _meaning(building: Building, entry: TaughtName) -> str:
    return f'Entry {entry.id}: "{entry.words}" means {_label(building, entry.place)}, for {_audience(entry)}.'


def _label(building: Building, place: str) -> str:
    return building.label(place) if place in building.places else f"{place} (no longer on the map)"


def _audience(entry: TaughtName) -> str:
    return entry.user or ("nobody yet" if entry.is_disputed else "everyone")
