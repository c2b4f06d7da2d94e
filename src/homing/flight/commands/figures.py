"""Builds the orbits, and the paths through waypoints or round a shape."""

import math
from dataclasses import replace

import numpy as np

from homing.flight.commands.destination import DEFAULT_DISTANCE_M, direction_of, find_height, find_place
from homing.flight.commands.draft import MOST_REPEATS, NEGLIGIBLE_M, Draft, Vector, as_point, repeats
from homing.flight.commands.phrase import Phrase
from homing.flight.commands.simple_steps import length_of, reach, sense_of
from homing.flight.plan import Orbit, Path

DEFAULT_RADIUS_M = 1.0
SMALLEST_RADIUS_M = 0.1
DEFAULT_SIDE_M = 2.0
DEFAULT_ZIGZAG_M = 4.0
_EIGHT_POINTS = 16


def add_orbit(said: Phrase, draft: Draft) -> None:
    """Circle the centre that is named, or one a radius ahead."""
    _reach_height(said, draft)
    centre, position = _centre(said, draft), draft.position
    radius_m = said.amount("radius", "size") or (said.amount("diameter") or 0.0) / 2
    away_m = 0.0 if centre is None else math.dist(centre[:2], position[:2])
    radius_m = radius_m or (away_m if away_m > NEGLIGIBLE_M else DEFAULT_RADIUS_M * _scale(said))
    if not SMALLEST_RADIUS_M <= radius_m <= draft.geofence.radius_m:
        said.refuse(f"the radius must be at least {SMALLEST_RADIUS_M:g} m and fit within the geofence")
    if centre is None:
        centre, entry = position + radius_m * draft.facing(), position
    elif away_m > NEGLIGIBLE_M:
        entry = centre + (position - centre) * (1, 1, 0) * radius_m / away_m
    else:
        entry = centre + radius_m * draft.facing()
    laps = _laps(said, draft, math.tau * radius_m)
    orbit = Orbit(
        target=as_point(position),
        centre=as_point(centre),
        entry=as_point(entry),
        radius_m=radius_m,
        laps=laps,
        clockwise=_is_clockwise(said, draft),
        speed_mps=draft.speed_mps(said, laps * math.tau * radius_m, ("within", "duration")),
    )
    # Whole laps round the drone's own position end there again; any other orbit ends on its circle.
    if away_m > NEGLIGIBLE_M or laps % 1:
        orbit = replace(orbit, target=as_point(np.array(orbit.point_after(laps))))
    draft.add(said, orbit)


def _centre(said: Phrase, draft: Draft) -> Vector | None:
    centre = find_place(said, draft)
    if centre is None:
        return draft.position if said.has("here", "there") else None
    # A place on the ground, or with no height of its own, is circled from above.
    if centre[2] <= NEGLIGIBLE_M or not said.has("point", "offset", "axes"):
        centre[2] = draft.position[2]
    return centre


def _laps(said: Phrase, draft: Draft, lap_m: float) -> float:
    laps, duration_s = said.amount("count") or (said.amount("angle") or 0.0) / 360, said.amount("duration")
    laps = laps or (duration_s * draft.speed_mps(said) / lap_m if duration_s else 1.0)
    if laps > MOST_REPEATS:
        said.refuse(f"an orbit may have at most {MOST_REPEATS} laps")
    return laps


def _is_clockwise(said: Phrase, draft: Draft) -> bool:
    if not said.has("opposite"):
        return sense_of(said) == 1
    orbits = [step for step in draft.steps if isinstance(step, Orbit)]
    if not orbits or sense_of(said):
        said.refuse("it is not clear which way to circle")
    return not orbits[-1].clockwise


def _scale(said: Phrase) -> float:
    return said.amount("scale") or (2.0 if said.has("wide") else 0.5 if said.has("little") else 1.0)


def _reach_height(said: Phrase, draft: Draft) -> None:
    if (height_m := find_height(said, draft)) is not None:
        reach(np.append(draft.position[:2], height_m), said, draft)


def add_path(said: Phrase, draft: Draft) -> None:
    """Fly through waypoints, along a zigzag or to and fro, or round a closed shape."""
    _reach_height(said, draft)
    corners = {"waypoints": _waypoints, "line": _line, "shape": _closed_shape}[said.name](said, draft)
    waypoints = tuple(map(as_point, corners * repeats(said)))
    for waypoint in waypoints:
        draft.check(said, waypoint)
    speed_mps = draft.speed_mps(said, length_of(corners * repeats(said), draft))
    draft.add(said, Path(target=waypoints[-1], waypoints=waypoints, speed_mps=speed_mps))


def _waypoints(said: Phrase, draft: Draft) -> list[Vector]:
    corners = [draft.position]
    for point in (point for name in ("points", "last") if (listed := said.get(name)) for point in listed.phrases):
        corners.append(np.append(point.numbers, corners[-1][len(point.numbers) :]))
    return corners[1:]


def _line(said: Phrase, draft: Draft) -> list[Vector]:
    way = said.get("way", "shuttle")
    along = direction_of(way, draft) if way else draft.facing()
    length_m, start = said.amount("distance", "size"), draft.position
    if said.has("shuttle"):
        return [start + (length_m or DEFAULT_DISTANCE_M * _scale(said)) * along, start]
    if along[2] or said.has("count"):
        said.refuse("it takes only a level direction and a distance")
    length_m = length_m or DEFAULT_ZIGZAG_M * _scale(said)
    across = np.array([along[1], -along[0], 0.0])
    offsets = ((1, 1), (3, -1), (5, 1), (7, -1), (8, 0))
    return [start + length_m / 8 * (ahead * along + aside * across) for ahead, aside in offsets]


def _closed_shape(said: Phrase, draft: Draft) -> list[Vector]:
    """The first side runs straight ahead, and the shape ends where it began."""
    size = said.get("size", "side_length", "sides", "diameter", "radius")
    sides_m = size.numbers if size else [DEFAULT_SIDE_M * _scale(said)]
    if min(sides_m) <= 0:
        said.refuse("its size must be more than zero")
    if said.has("radius") and not said.has("eight"):
        said.refuse("give the length of a side, not a radius")
    if len(sides_m) == 2 and not said.has("square", "rectangle"):
        said.refuse("only a rectangle takes two lengths")
    if said.has("rectangle") and len(sides_m) == 1:
        if size:
            said.refuse('a rectangle needs two lengths, as in "3 by 2 metres"')
        sides_m.append(sides_m[0] / 2)
    sense = sense_of(said) or 1.0
    if said.has("eight"):
        half_m = sides_m[0] * (2.0 if said.has("radius") else 0.5)
        phases = np.linspace(0, math.tau, _EIGHT_POINTS + 1)[1:, None]
        ahead, aside = half_m * np.sin(2 * phases) / 2, half_m * np.sin(phases)
        return list(draft.position + ahead * draft.facing() + aside * draft.facing(90 * sense))
    count = int(said.amount("polygon") or 4)
    sides = [sides_m[side % len(sides_m)] * draft.facing(sense * side * 360 / count) for side in range(count)]
    return list(draft.position + np.cumsum(sides, axis=0))
