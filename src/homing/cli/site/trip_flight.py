"""The `--fly` of `homing go`: its options, asking before take-off, and telling how it went."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

import typer

from homing.cli.flight.link_options import LinkOptions
from homing.cli.flight.linked_flight import confirm, fly_linked, is_at_terminal, prepare
from homing.cli.output import say
from homing.errors import HomingError, InputError
from homing.site.trip import Trip
from homing.world.building import Building

if TYPE_CHECKING:
    from homing.site.flying import FlightRoute, RouteFlight


@dataclass(frozen=True, kw_only=True)
class FlightOptions(LinkOptions):
    """Each field is an option of `homing go`."""

    fly: Annotated[
        bool, typer.Option("--fly", help="Fly the route from take-off to landing, in simulation or with --link.")
    ] = False
    height: Annotated[
        float | None, typer.Option(help="With --fly: metres above the floor. Default: 1.2, or the camera's in a scan.")
    ] = None
    wind: Annotated[float, typer.Option(help="With --fly: mean wind in m/s, with gusts of 15%.")] = 0.0
    payload: Annotated[float, typer.Option(help="With --fly: kilograms on the 1 kg vehicle.")] = 0.0
    pilot: Annotated[str, typer.Option(help="With --fly: a pilot's name or file.")] = "default"
    seed: Annotated[int, typer.Option(help="With --fly: draws the wind's direction, the gusts and the noise.")] = 0
    yes: Annotated[
        bool, typer.Option("--yes", help="With --fly: take off without asking, even if the navigator is not sure.")
    ] = False
    origin: Annotated[
        tuple[float, float, float, float] | None,
        typer.Option(
            metavar="EAST NORTH UP BEARING",
            help="With --link: metres from the autopilot's local origin to the map's, and the bearing of its +y.",
        ),
    ] = None

    def check_before_trip(self) -> None:
        """Raises whatever is wrong with the options, so that no trip is made in vain."""
        if not self.fly:
            if self != FlightOptions():
                raise InputError("--height, --wind, --payload, --pilot, --seed, --yes and --link go with --fly.")
            return
        from homing.site.flying import check_settings

        self.check(self.pilot)
        check_settings(self.height, self.wind, self.payload, self.pilot, self.seed)
        if self.link is None:
            if (self.origin, self.fence_radius, self.fence_ceiling) != (None, None, None):
                raise InputError("--origin, --fence-radius and --fence-ceiling go with --link.")
        elif self.wind or self.payload or self.seed:
            raise InputError("--wind, --payload and --seed are for the simulation, and do not go with --link.")
        elif self.origin is None or not all(map(math.isfinite, self.origin)):
            raise InputError("--link needs --origin EAST NORTH UP BEARING, to know where the map lies.")
        else:
            prepare(self, self.pilot)


class FlownTrip(NamedTuple):
    """`summary` is for `--json`, and `failure` is what to raise once that has been printed."""

    summary: dict[str, Any]
    failure: HomingError | None
    simulated: "RouteFlight | None" = None


def fly_trip(building: Building, trip: Trip, options: FlightOptions, *, as_json: bool) -> FlownTrip:
    """Asks first if the navigator is not sure."""
    from homing.site.flying import fly_route, plan_flight

    route = plan_flight(building, trip.route, options.height, stops=trip.stops)  # Before anyone is asked.
    if not (trip.sure or options.yes):
        doubt = f"The navigator is only {trip.confidence:.0%} sure of {building.label(trip.goal)}"
        if not is_at_terminal():
            raise HomingError(
                f"{doubt}, and there is no terminal to ask at, so nothing flew. To fly anyway, add --yes."
            )
        confirm(f"{doubt}. Take off anyway?")
    if options.link:
        return _fly_vehicle(route, options, as_json)
    flight = fly_route(
        building,
        trip.route,
        stops=trip.stops,
        height_m=options.height,
        wind_mps=options.wind,
        payload_kg=options.payload,
        pilot=options.pilot,
        seed=options.seed,
    )
    if not as_json:
        say(*describe_flight(flight).splitlines())
    failure = HomingError(f"The simulated vehicle {flight.flight.crash or 'did not land at the goal'}.")
    return FlownTrip(flight.summary(), None if flight.arrived else failure, flight)


def _fly_vehicle(route: "FlightRoute", options: FlightOptions, as_json: bool) -> FlownTrip:
    from homing.flight.mavlink.placing import MapOrigin, course_over
    from homing.site.waypoints import stop_indices

    assert options.origin is not None
    track, stops = route.track, stop_indices(route.places, route.stops)[:-1]
    floor_points_m = MapOrigin(*options.origin).place(track.corners_m[1:-1] + track.origin_m - [0, 0, track.height_m])
    if route.avoided_lift and not as_json:
        say(f"Around the lift: {' > '.join(route.places)}")
    flown = fly_linked(
        lambda vehicle, fence: course_over(floor_points_m, track.height_m, stops, vehicle, fence),
        options,
        pilot=options.pilot,
        confirmed=options.yes,
        as_json=as_json,
    )
    planned = {"route": route.places, "avoided_lift": route.avoided_lift, "height_m": track.height_m}
    return FlownTrip(flown.result | planned | {"arrived": flown.failure is None}, flown.failure)


def describe_flight(flight: "RouteFlight") -> str:
    summary = flight.summary()
    lines = [f"Around the lift: {' > '.join(summary['route'])}"] if summary["avoided_lift"] else []
    lines.append(
        f"Flew {summary['height_m']:g} m above the floor for {summary['duration_s']:.1f} s, with {flight.wind_mps:g} "
        f"m/s of wind and a {flight.payload_kg:g} kg payload, at most {100 * summary['max_deviation_m']:.1f} cm "
        "off the links."
    )
    if summary["handover"]:
        lines.append(f"The classical pilot took over {summary['handover']}.")
    if flight.arrived:
        lines.append(f"Landed at {summary['route'][-1]}.")
    return "\n".join(lines)
