"""Routes and flights on the floor plan."""

import textwrap
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.figure import Figure, SubFigure

from homing.navigation.memory import Memory
from homing.pictures import save_picture
from homing.printable import printable
from homing.site.floor_plan import AMBER, BLUE, GREEN, RED, FloorPlan
from homing.site.trip import Trip
from homing.world.building import Building

if TYPE_CHECKING:  # Drawing a map must not wait for PyTorch.
    from homing.site.flying import RouteFlight

_MOST_FLOORS = 16


def draw_map(building: Building, memory: Memory, path: Path) -> None:
    figure, plans = _floor_plans(building, memory, building.places)
    for plan in plans:
        plan.label_unnamed()
    figure.suptitle(printable(building.name), parse_math=False)
    save_picture(figure, path)


def draw_trip(building: Building, memory: Memory, trip: Trip, path: Path) -> None:
    save_picture(trip_figure(building, memory, trip), path)


def trip_figure(building: Building, memory: Memory, trip: Trip) -> Figure:
    """The route, with its stops numbered in order. Places that have left the map since are not shown."""
    route = [place for place in trip.route if place in building.places]
    others = [other for other in trip.alternatives if other.place in building.places]
    figure, plans = _floor_plans(building, memory, [*route, *(other.place for other in others)] or building.places)
    words = {trip.route[0]: ["start"]}
    for number, stop in enumerate(trip.stops, 1):
        words.setdefault(stop, []).append(f"stop {number}" if len(trip.stops) > 1 else "goal")
    if trip.stops:
        words[trip.stops[-1]][-1] += f" ({trip.confidence:.0%})"
    for plan in plans:
        plan.route(route, BLUE)
        for place, confidence in others:
            plan.mark(place, "" if place in words else f"or {confidence:.0%}", AMBER, "o")
        for place, said in words.items():
            marker = "*" if [place] == trip.stops[-1:] else "D" if place in trip.stops else "s"
            plan.mark(place, ", ".join(said), BLUE, marker)
    title = textwrap.fill(printable(f"Trip {trip.id}: {trip.request.text}"), 90, max_lines=4)
    figure.suptitle(title if trip.stops else f"{title}\n{textwrap.fill(printable(trip.reason), 90)}", parse_math=False)
    return figure


def draw_flights(
    building: Building,
    memory: Memory,
    flights: Sequence["RouteFlight"],
    text: str,
    path: Path,
    stops: Sequence[str] = (),
) -> None:
    """The first flight on the floor plan, and beside it how well each flight kept to the same route."""
    first, places = flights[0], flights[0].route.places
    floors = list(dict.fromkeys(first.route.floors))[:_MOST_FLOORS]
    columns = min(len(floors), 2)
    rows, maps_width = -(-len(floors) // columns), 8 * columns
    figure = Figure(figsize=(maps_width + 5.5, 5.6 if columns == 1 else 1 + 7.5 * rows), layout="constrained")
    maps, charts = figure.subfigures(1, 2, width_ratios=(maps_width, 5.5), squeeze=False).flat
    plans = _side_by_side(maps, columns, floors, building, memory)
    for plan, axes, floor in zip(plans, maps.axes, floors, strict=True):
        here_m = np.where([[each == floor] for each in first.floors], first.positions_m, np.nan)
        axes.plot(*here_m.T[:2], color=BLUE, linewidth=2.5, zorder=3)
        if first.flight.crash:
            axes.scatter(*here_m[-1, :2], s=120, c=RED, marker="X", zorder=6)
        if places[0] != places[-1]:
            plan.mark(places[0], "take-off", BLUE, "s")
        for number, stop in enumerate(stops[:-1], 1):
            plan.mark(stop, f"stop {number}", BLUE, "D")
        plan.mark(places[-1], "landing", GREEN, "*")

    heights, deviations = charts.subplots(2, sharex=True)
    for number, flight in enumerate(flights):
        style = {"color": AMBER if number else BLUE, "linewidth": 1 if number else 1.6, "zorder": 3 - number / 10}
        heights.plot(flight.flight.times_s, flight.flight.positions_m[:, 2], **style)
        label = f"{flight.pilot} pilot: at most {100 * flight.deviations_m.max():.0f} cm"
        deviations.plot(flight.flight.times_s, 100 * flight.deviations_m, label=label, **style)
    heights.set(ylabel="above the take-off (m)")
    deviations.set(xlabel="time (s)", ylabel="off the links (cm)", ylim=(0, 1.3 * deviations.get_ylim()[1]))
    deviations.legend(frameon=False, loc="upper right")
    for axes in (heights, deviations):
        axes.spines[["top", "right"]].set_visible(False)
    conditions = f"Simulated, with {first.wind_mps:g} m/s of wind and a payload of {first.payload_kg:g} kg"
    figure.suptitle(f"\u201c{printable(textwrap.shorten(text, 110))}\u201d\n{conditions}", parse_math=False)
    save_picture(figure, path)


def _floor_plans(building: Building, memory: Memory, shown: Iterable[str]) -> tuple[Figure, list[FloorPlan]]:
    """A panel for each floor that one of these places is on."""
    floors = list(dict.fromkeys(building.floors[place] for place in shown))[:_MOST_FLOORS]
    columns = min(len(floors), 2)
    rows = -(-len(floors) // columns)
    figure = Figure(figsize=(10 * columns, 8 * rows), layout="compressed")
    return figure, _side_by_side(figure, columns, floors, building, memory)


def _side_by_side(
    figure: Figure | SubFigure, columns: int, floors: list[int | str], building: Building, memory: Memory
) -> list[FloorPlan]:
    """All at one scale, so that a staircase is at the same spot on each floor."""
    plans: list[FloorPlan] = []
    for number, floor in enumerate(floors, 1):
        first = figure.axes[0] if plans else None
        axes = figure.add_subplot(-(-len(floors) // columns), columns, number, sharex=first, sharey=first)
        plans.append(FloorPlan(axes, building, floor, memory))
    return plans
