"""Builds the orbits, and the paths through waypoints or round a shape."""

import math
from dataclasses import replace

import numpy as np

from homing.flight.commands import symbols
from homing.flight.commands.clauses import Clause
from homing.flight.commands.destination import DEFAULT_DISTANCE_M, direction_of, find_anchor, find_height, find_stops
from homing.flight.commands.draft import MOST_REPEATS, NEGLIGIBLE_M, Draft, Vector, as_point, repeats
from homing.flight.commands.simple_steps import reach
from homing.flight.plan import Orbit, Path

DEFAULT_RADIUS_M = 1.0
SMALLEST_RADIUS_M = 0.1
DEFAULT_SIDE_M = 2.0
DEFAULT_ZIGZAG_M = 4.0
_EIGHT_POINTS = 16


def add_orbit(clause: Clause, draft: Draft) -> None:
    if clause.has("AT") and not clause.has("RADIUS", "DIAMETER", "LENGTH"):
        clause.refuse('it may mean the radius or the height, so say "radius" or "height"')
    draft.check_there(clause)
    _reach_height(clause, draft)
    centre, position = _centre(clause, draft), draft.position
    radius_m = _given_radius_m(clause)
    away_m = 0.0 if centre is None else math.dist(centre[:2], position[:2])
    radius_m = radius_m or (away_m if away_m > NEGLIGIBLE_M else DEFAULT_RADIUS_M * _scale(clause))
    if not SMALLEST_RADIUS_M <= radius_m <= draft.geofence.radius_m:
        clause.refuse(f"the radius must be at least {SMALLEST_RADIUS_M:g} m and fit within the geofence")
    if centre is None:
        centre, entry = position + radius_m * draft.facing(), position
    elif away_m > NEGLIGIBLE_M:
        entry = centre + (position - centre) * (1, 1, 0) * radius_m / away_m
    else:
        entry = centre + radius_m * draft.facing()
    laps = _laps(clause, draft, math.tau * radius_m)
    orbit = Orbit(
        target=as_point(position),
        centre=as_point(centre),
        entry=as_point(entry),
        radius_m=radius_m,
        laps=laps,
        clockwise=_is_clockwise(clause, draft, default=False),
        speed_mps=draft.speed_mps(clause, laps * math.tau * radius_m, ("WITHIN", "TIME")),
    )
    # Whole laps round the drone's own position end there again; any other orbit ends on its circle.
    if away_m > NEGLIGIBLE_M or laps % 1:
        orbit = replace(orbit, target=as_point(np.array(orbit.point_after(laps))))
    draft.add(clause, orbit)


def _centre(clause: Clause, draft: Draft) -> Vector | None:
    if clause.has("SPOT"):
        place = Clause(tokens=[token for token in clause.tokens if token.kind not in ("SMALL", *symbols.HEIGHTS)])
        return find_stops(place, draft)[-1]
    if clause.has(*symbols.SIDEWAYS - {"LEFT", "RIGHT"}):
        clause.refuse('it is not clear where the centre is, so say "around a point 2 m ahead"')
    centre = find_anchor(clause, draft)
    if centre is None:
        return draft.position if clause.has("HERE", "THERE") else None
    # A place on the ground, or with no height of its own, is circled from above.
    if centre[2] <= NEGLIGIBLE_M or not clause.has("POINT"):
        centre[2] = draft.position[2]
    return centre


def _given_radius_m(clause: Clause) -> float | None:
    size_m = clause.amount("RADIUS", "DIAMETER", *([] if clause.has("SPOT") else ["LENGTH"]))
    return size_m / 2 if size_m and clause.has("DIAMETER") else size_m


def _laps(clause: Clause, draft: Draft, lap_m: float) -> float:
    laps, duration_s = clause.amount("COUNT", "ANGLE"), clause.amount("TIME")
    if laps and clause.has("ANGLE"):
        laps /= 360
    laps = laps or (duration_s * draft.speed_mps(clause) / lap_m if duration_s else 1.0)
    if laps > MOST_REPEATS:
        clause.refuse(f"an orbit may have at most {MOST_REPEATS} laps")
    return laps


def _is_clockwise(clause: Clause, draft: Draft, default: bool) -> bool:
    said = ("WINDING",) if clause.has("SPOT") else ("WINDING", "LEFT", "RIGHT")
    senses = {token.values[0] > 0 for token in clause.tokens if token.kind in said}
    if clause.has("OPPOSITE"):
        orbits = [step for step in draft.steps if isinstance(step, Orbit)]
        if not orbits:
            clause.refuse("no orbit comes before it")
        senses.add(not orbits[-1].clockwise)
    if len(senses) > 1:
        clause.refuse("its directions contradict each other")
    return senses.pop() if senses else default


def _scale(clause: Clause) -> float:
    size = clause.token("SMALL", "LARGE")
    return 1.0 if size is None else 0.5 if size.kind == "SMALL" else 2.0


def _reach_height(clause: Clause, draft: Draft) -> None:
    if (height_m := find_height(clause, draft)) is not None:
        reach(np.append(draft.position[:2], height_m), clause, draft)


def add_path(clause: Clause, draft: Draft) -> None:
    _reach_height(clause, draft)
    if clause.has("WAYPOINTS"):
        corners = _waypoints(clause, draft)
    elif clause.has("ZIGZAG", "SHUTTLE"):
        corners = _line(clause, draft)
    else:
        corners = _closed_shape(clause, draft) * repeats(clause)
    waypoints = tuple(map(as_point, corners))
    for waypoint in waypoints:
        draft.check(clause, waypoint)
    if clause.has("TIME"):
        clause.refuse('a path is not flown for a time, so give a number of laps or say "in N seconds"')
    length_m = float(np.linalg.norm(np.diff([draft.position, *corners], axis=0), axis=1).sum())
    draft.add(clause, Path(target=waypoints[-1], waypoints=waypoints, speed_mps=draft.speed_mps(clause, length_m)))


def _waypoints(clause: Clause, draft: Draft) -> list[Vector]:
    corners = [draft.position]
    for token in clause.tokens:
        if token.kind == "WAYPOINTS":
            corners.append(np.append(token.values, corners[-1][len(token.values) :]))
    return corners[1:]


def _line(clause: Clause, draft: Draft) -> list[Vector]:
    if clause.has("WINDING", "RADIUS", "SIDE", "SIDES", "LAP", "AROUND") or clause.token(*symbols.SHAPES) is None:
        clause.refuse("it takes only a direction, a distance and a number of times")
    way = clause.token(*symbols.DIRECTIONS)
    along = direction_of(way, draft) if way else draft.facing()
    length_m, start = clause.amount("LENGTH"), draft.position
    if clause.has("DIAMETER") or (clause.has("ZIGZAG") and (along[2] or clause.has("COUNT"))):
        clause.refuse("it takes only a level direction and a distance")
    if clause.has("SHUTTLE"):
        return [start + (length_m or DEFAULT_DISTANCE_M * _scale(clause)) * along, start] * repeats(clause)
    length_m = length_m or DEFAULT_ZIGZAG_M * _scale(clause)
    across = np.array([along[1], -along[0], 0.0])
    offsets = ((1, 1), (3, -1), (5, 1), (7, -1), (8, 0))
    return [start + length_m / 8 * (ahead * along + aside * across) for ahead, aside in offsets]


def _closed_shape(clause: Clause, draft: Draft) -> list[Vector]:
    """The first side runs straight ahead, and the shape ends where it began."""
    shape, size = clause.token(*symbols.SHAPES), clause.token("LENGTH", "SIDE", "SIDES", "DIAMETER", "RADIUS")
    if (
        shape is None
        or clause.has(*symbols.DIRECTIONS - {"LEFT", "RIGHT"})
        or (clause.has("AROUND") and clause.has("HERE"))
    ):
        clause.refuse("a shape starts where the drone is, and turns left or right")
    sides_m = size.values if size else (DEFAULT_SIDE_M * _scale(clause),)
    if min(sides_m) <= 0:
        clause.refuse("its size must be more than zero")
    if clause.has("RADIUS") and shape.kind != "EIGHT":
        clause.refuse("give the length of a side, not a radius")
    if len(sides_m) == 2 and shape.kind not in ("SQUARE", "RECTANGLE"):
        clause.refuse("only a rectangle takes two lengths")
    if shape.kind == "RECTANGLE" and len(sides_m) == 1:
        if size:
            clause.refuse('a rectangle needs two lengths, as in "3 by 2 metres"')
        sides_m = (sides_m[0], sides_m[0] / 2)
    sense = 1 if _is_clockwise(clause, draft, default=True) else -1
    if shape.kind == "EIGHT":
        half_m = sides_m[0] * (2.0 if clause.has("RADIUS") else 0.5)
        phases = np.linspace(0, math.tau, _EIGHT_POINTS + 1)[1:, None]
        ahead, aside = half_m * np.sin(2 * phases) / 2, half_m * np.sin(phases)
        return list(draft.position + ahead * draft.facing() + aside * draft.facing(90 * sense))
    count = int(shape.values[0]) if shape.kind == "POLYGON" else 4
    sides = [sides_m[side % len(sides_m)] * draft.facing(sense * side * 360 / count) for side in range(count)]
    return list(draft.position + np.cumsum(sides, axis=0))
