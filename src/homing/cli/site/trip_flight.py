"""The `--fly` of `homing go`: asking before take-off, and telling how it went."""

import sys
from typing import TYPE_CHECKING, NamedTuple

import typer

from homing.errors import HomingError
from homing.site.trip import Trip
from homing.world.building import Building

if TYPE_CHECKING:
    from homing.site.flying import RouteFlight


class FlightSettings(NamedTuple):
    height_m: float | None = None
    wind_mps: float = 0.0
    payload_kg: float = 0.0
    pilot: str = "default"
    seed: int = 0

    def check(self) -> None:
        from homing.site.flying import check_settings

        check_settings(*self)


def fly_trip(building: Building, trip: Trip, settings: FlightSettings, *, confirmed: bool) -> "RouteFlight":
    from homing.site.flying import fly_route, plan_flight

    if not (trip.sure or confirmed):
        plan_flight(building, trip.route, settings.height_m)  # Nobody should be asked about what cannot be flown.
        _confirm(f"The navigator is only {trip.confidence:.0%} sure of {building.label(trip.goal)}")
    return fly_route(building, trip.route, **settings._asdict())


def _confirm(doubt: str) -> None:
    if not (sys.stdin and sys.stdin.isatty()):
        raise HomingError(f"{doubt}, and there is no terminal to ask at, so nothing flew. To fly anyway, add --yes.")
    sys.stdout.flush()
    try:
        typer.confirm(f"{doubt}. Take off anyway?", default=False, abort=True, err=True)
    except typer.Abort:
        raise HomingError("Take-off was not confirmed, so nothing flew.") from None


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
