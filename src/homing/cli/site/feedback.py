"""`homing feedback`."""

from dataclasses import asdict
from typing import Annotated, Any

import typer

from homing.cli.options import PLACE_HELP, JsonOption, SiteArgument
from homing.cli.output import print_result
from homing.errors import InputError
from homing.grounding.feedback import Feedback
from homing.grounding.taught import names_for
from homing.language.text import name_key
from homing.site.site import Site

commands = typer.Typer()


@commands.command()
def feedback(
    folder: SiteArgument,
    trip: Annotated[int, typer.Argument(metavar="TRIP", help="The trip's number, as `go` printed it.")],
    goal: Annotated[str | None, typer.Option(help=f"Where it should have ended. {PLACE_HELP}")] = None,
    ok: Annotated[bool, typer.Option("--ok", help="It ended at the right place.")] = False,
    wrong: Annotated[
        bool, typer.Option("--wrong", help="It ended at a wrong place, and the right one is unknown.")
    ] = False,
    undo: Annotated[bool, typer.Option("--undo", help="Go back to the feedback that it had before.")] = False,
    withdraw: Annotated[bool, typer.Option("--withdraw", help="Take back the feedback on this trip.")] = False,
    stop: Annotated[int | None, typer.Option(help="Which stop, counted from 0. Default: the last.")] = None,
    as_json: JsonOption = False,
) -> None:
    """Say how a trip went. It counts from the next trip on."""
    if (goal is not None) + ok + wrong + undo + withdraw != 1:
        raise InputError("Give exactly one of --goal PLACE, --ok, --wrong, --undo and --withdraw.")
    document: dict[str, Any]
    with Site.open(folder) as site:
        if withdraw:
            site.withdraw(trip, stop=stop)
            document, lines = {"trip": trip, "verdict": None}, [f"Withdrew the feedback on trip {trip}."]
        elif undo:
            site.undo(trip, stop=stop)
            standing = [each for each in site.feedback_history(trip) if each.state == "standing" and each.verdict]
            said = [site.layout.label(each.goal) if each.goal else str(each.verdict) for each in standing]
            document = {"trip": trip, "standing": [asdict(each) for each in standing]}
            lines = [f"Undone. The feedback on trip {trip} is now: {', '.join(said) or 'none'}."]
        else:
            given = site.feedback(trip, goal, None if goal is not None else ok, stop=stop)
            document, lines = {**asdict(given), "waiting": given.waiting}, [_effect(site, given)]
            lines += ["It waits until the robot finds a route there."] if given.waiting else []
    print_result(document, lines, as_json=as_json)


def _effect(site: Site, given: Feedback) -> str:
    asked, user, place = given.asked, given.request.user, site.layout.label(given.goal or given.stop)
    if asked is None and given.goal is None:
        return f"Saved. Trip {given.trip} went nowhere, so only a goal would teach anything."
    if asked and asked.is_personal and user is None:
        return f'Saved, but it teaches nothing: trip {given.trip} had no --user, so "{asked.words}" is nobody\'s.'
    entry = asked and names_for(site.taught(), user).get(name_key(asked.words))
    if not entry or entry.place != given.goal:
        return f"Saved: the request of trip {given.trip} {'means' if given.goal else 'does not mean'} {place}."
    until = f" alone, until `homing confirm SITE {entry.id}`" if entry.is_disputed else ""
    return f'Saved: "{entry.words}" means {place}, for {entry.user or "everyone"}{until}.'
