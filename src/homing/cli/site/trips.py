"""Commands that make trips, and show what a site knows."""

from pathlib import Path
from typing import Annotated

import typer

from homing.cli.flight.link_options import option_group
from homing.cli.options import PLACE_HELP, DeviceOption, JsonOption, SiteArgument
from homing.cli.output import print_json, say
from homing.cli.site.map_editing import AvoidOption, avoided
from homing.cli.site.trip_flight import FlightOptions, fly_trip
from homing.site.site import Site
from homing.site.trip import Trip
from homing.world.building import Building

commands = typer.Typer()
_WAITING_SHOWN = 10


@commands.command()
@option_group("flying", FlightOptions)
def go(
    folder: SiteArgument,
    text: Annotated[str, typer.Argument(metavar="TEXT", help='The instruction, such as "take this to the pharmacy".')],
    start: Annotated[str, typer.Option(help=f"Where the robot is. {PLACE_HELP}")],
    heading: Annotated[float | None, typer.Option(help="Which way the robot faces: degrees clockwise from +y.")] = None,
    user: Annotated[str | None, typer.Option(help='Who is asking, so that "my desk" is theirs.')] = None,
    avoid: AvoidOption = None,
    draw: Annotated[Path | None, typer.Option(help="Draw the route or the flight: a PNG, SVG or PDF file.")] = None,
    *,
    flying: FlightOptions,
    device: DeviceOption = "cpu",
    as_json: JsonOption = False,
) -> None:
    """Find the place that an instruction means, and the route there."""
    flying.check_before_trip()
    if draw:
        from homing.pictures import check_picture_path
        from homing.site.drawing import draw_flights, draw_trip

        check_picture_path(draw)
    with Site.open(folder, device=device) as site:
        trip = site.go(text, start, heading, user, avoid=avoided(avoid))
        building, roads, memory = site.building, site.roads(avoided(avoid)), site.memory
    if not as_json:
        _print_trip(building, trip)
    flight = None
    try:
        flight = fly_trip(roads, trip, flying, as_json=as_json) if flying.fly else None
    finally:  # The trip was made, and can be corrected, even if it is not flown.
        if as_json:
            print_json(trip.as_json() | ({"flight": flight and flight.summary} if flying.fly else {}))
    if draw and flight and flight.simulated:
        draw_flights(building, memory, [flight.simulated], text, draw, trip.stops)
    elif draw:
        draw_trip(building, memory, trip, draw)
    if flight and flight.failure:
        raise flight.failure


def _print_trip(building: Building, trip: Trip) -> None:
    if not trip.stops:
        say(f"Trip {trip.id}: nothing to drive. {trip.reason}")
        return
    say(f"Trip {trip.id}: to {', then '.join(map(building.label, trip.stops))}, confidence {trip.confidence:.0%}.")
    say(f"Why: {trip.reason}")
    say("Route: " + " > ".join(trip.route))
    if trip.alternatives:
        say("Otherwise: " + ", ".join(f"{building.label(place)} {share:.0%}" for place, share in trip.alternatives))
    if not trip.sure:
        say(f"Not sure: ask before moving. {trip.question}")


@commands.command()
def status(folder: SiteArgument, as_json: JsonOption = False) -> None:
    """Show what a site knows."""
    with Site.open(folder) as site:
        state = site.status()
    if as_json:
        print_json(state)
        return
    say(f"Building: {state['building']}, {state['visited']} of {state['places']} places in memory")
    say(f"Trips:    {state['trips']}")
    say(f"Feedback: {state['feedback']} ({state['waiting']} waiting; {state['withdrawn']} more withdrawn)")
    for item in state["waiting_feedback"][:_WAITING_SHOWN]:
        say(f"  trip {item['trip']} waits until {item['goal']} is linked to {item['start']}")
    if trips := state["feedback_on_removed_places"]:
        say(f"  on places that the map no longer has: trips {', '.join(map(str, trips[:_WAITING_SHOWN]))}")
    say(f"Names:    {state['taught']} taught ({state['disputed']} disputed)")
    for model in state["models"]:
        mark = " (in use)" if model["version"] == state["model"] else ""
        say(f"Model {model['version']}{mark}, {model['time']} UTC: {model['summary']}")
