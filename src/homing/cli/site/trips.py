"""Commands that make trips, and show what a site knows."""

from pathlib import Path
from typing import Annotated

import typer

from homing.cli.options import PLACE_HELP, DeviceOption, JsonOption, SiteArgument
from homing.cli.output import print_json, say
from homing.cli.site.map_editing import AvoidOption, avoided
from homing.cli.site.trip_flight import FlightSettings, describe_flight, fly_trip
from homing.errors import HomingError, InputError
from homing.site.site import Site
from homing.site.trip import Trip
from homing.world.building import Building

commands = typer.Typer()
_WAITING_SHOWN = 10


@commands.command()
def go(
    folder: SiteArgument,
    text: Annotated[str, typer.Argument(metavar="TEXT", help='The instruction, such as "take this to the pharmacy".')],
    start: Annotated[str, typer.Option(help=f"Where the robot is. {PLACE_HELP}")],
    heading: Annotated[float | None, typer.Option(help="Which way the robot faces: degrees clockwise from +y.")] = None,
    user: Annotated[str | None, typer.Option(help='Who is asking, so that "my desk" is theirs.')] = None,
    avoid: AvoidOption = None,
    draw: Annotated[Path | None, typer.Option(help="Draw the route or the flight: a PNG, SVG or PDF file.")] = None,
    fly: Annotated[bool, typer.Option("--fly", help="Fly the route in simulation, from take-off to landing.")] = False,
    height: Annotated[
        float | None, typer.Option(help="With --fly: metres above the floor. Default: 1.2, or the camera's in a scan.")
    ] = None,
    wind: Annotated[float, typer.Option(help="With --fly: mean wind in m/s, with gusts of 15%.")] = 0.0,
    payload: Annotated[float, typer.Option(help="With --fly: kilograms on the 1 kg vehicle.")] = 0.0,
    pilot: Annotated[str, typer.Option(help="With --fly: a pilot's name or file.")] = "default",
    seed: Annotated[int, typer.Option(help="With --fly: draws the wind's direction, the gusts and the noise.")] = 0,
    yes: Annotated[bool, typer.Option("--yes", help="With --fly: take off even if the navigator is not sure.")] = False,
    device: DeviceOption = "cpu",
    as_json: JsonOption = False,
) -> None:
    """Find the place that an instruction means, and the route there."""
    settings = FlightSettings(height, wind, payload, pilot, seed)
    if not fly and (yes or settings != FlightSettings()):
        raise InputError("--height, --wind, --payload, --pilot, --seed and --yes go with --fly.")
    if fly:
        settings.check()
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
        flight = fly_trip(roads, trip, settings, confirmed=yes) if fly else None
    finally:  # The trip was made, and can be corrected, even if it is not flown.
        if as_json:
            print_json(trip.as_json() | ({"flight": flight and flight.summary()} if fly else {}))
    if flight and not as_json:
        say(*describe_flight(flight).splitlines())
    if draw and flight:
        draw_flights(building, memory, [flight], text, draw, trip.stops)
    elif draw:
        draw_trip(building, memory, trip, draw)
    if flight and not flight.arrived:
        raise HomingError(f"The simulated vehicle {flight.flight.crash or 'did not land at the goal'}.")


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
