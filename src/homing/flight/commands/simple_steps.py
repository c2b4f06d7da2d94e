"""Builds the holds, turns, straight flights and landings."""

import math

import numpy as np

from homing.flight.commands import symbols
from homing.flight.commands.clauses import Clause
from homing.flight.commands.destination import find_stops
from homing.flight.commands.draft import NEGLIGIBLE_M, Draft, Vector, as_point, repeats
from homing.flight.plan import GoTo, Hold, Land

DEFAULT_HOLD_S = 5.0
DEFAULT_TURN_DEG = 90.0
SMALL_TURN_DEG = 15.0
TURN_RATE_DPS = 60.0
FASTEST_TURN_DPS = 180.0
LANDING_SPEED_MPS = 0.4
FASTEST_LANDING_MPS = 1.0


def add_go_to(clause: Clause, draft: Draft) -> None:
    if clause.has("COUNT") and draft.steps and repeats(clause) > 1 and not _only_took_off(draft):
        clause.refuse('it is not clear which steps to repeat, so say "repeat that N more times"')
    if clause.has("HERE", "THERE") and not clause.has(*symbols.DESTINATIONS, *symbols.TRAVELS, "LENGTH"):
        clause.refuse("it names no definite place")
    if clause.has("RETURN") and clause.has("HERE") and not draft.steps:
        clause.refuse("the drone does not know where you are")
    if clause.has("TIME") and clause.has("LENGTH", *symbols.HEIGHTS, *symbols.ANCHORS) and not clause.has("SPEED"):
        clause.refuse('the time may be for the move or a wait, so say "in N seconds" or "then hold"')
    for _ in range(repeats(clause)):
        stops = find_stops(clause, draft)
        length_m = float(np.linalg.norm(np.diff([draft.position, *stops], axis=0), axis=1).sum())
        for stop in stops:
            draft.check(clause, as_point(stop))
            fly_to(stop, draft.speed_mps(clause, length_m, ("WITHIN", "TIME")), clause, draft)


def _only_took_off(draft: Draft) -> bool:
    return len(draft.steps) == 1 and draft.start[2] <= NEGLIGIBLE_M


def fly_to(place: Vector, speed_mps: float, clause: Clause, draft: Draft) -> None:
    """A flight that ends on the ground is a landing."""
    if abs(place[2]) <= NEGLIGIBLE_M and not draft.is_on_ground:
        draft.add(clause, Land(target=as_point(place), speed_mps=min(speed_mps, LANDING_SPEED_MPS)))
    else:
        draft.add(clause, GoTo(target=as_point(place), speed_mps=speed_mps))


def reach(place: Vector, clause: Clause, draft: Draft) -> None:
    """Get to where a hold or a figure takes place, if the drone is not there yet."""
    if math.dist(place, draft.position) > NEGLIGIBLE_M:
        fly_to(place, draft.speed_mps(clause), clause, draft)


def add_land(clause: Clause, draft: Draft) -> None:
    draft.check_there(clause)
    if (point := clause.token("POINT")) and any(point.values[2:]):
        clause.refuse("the ground is at a height of 0 m")
    level = Clause(
        tokens=[token for token in clause.tokens if token.kind not in ("DOWN", "SETTLE", "STRAIGHT", "UNDO")]
    )
    if clause.has("RETURN") and clause.has("GROUND") and not clause.has(*symbols.ANCHORS):
        level.tokens = [token for token in level.tokens if token.kind != "RETURN"]
    *stops, above = find_stops(level, draft)
    for stop in stops:
        reach(stop, clause, draft)
    speed_mps = LANDING_SPEED_MPS * min(clause.amount("PACE") or 1.0, 1.0)
    if clause.has("SPEED", "WITHIN"):
        speed_mps = draft.speed_mps(clause, draft.position[2])
    if speed_mps > FASTEST_LANDING_MPS:
        clause.refuse(f"the drone lands no faster than {FASTEST_LANDING_MPS:g} m/s")
    draft.add(clause, Land(target=as_point(above * (1, 1, 0)), speed_mps=speed_mps))


def add_hold(clause: Clause, draft: Draft) -> None:
    if clause.has(*symbols.TURNS, "ANGLE"):
        _add_turn(clause, draft)
        return
    place = Clause(tokens=[token for token in clause.tokens if token.kind not in ("STRAIGHT", "ONWARD")])
    if clause.has(*symbols.DIRECTIONS) and not clause.has("LENGTH", "SMALL", *symbols.HEIGHTS, *symbols.ANCHORS):
        clause.refuse("it is not clear whether to move, so give a distance")
    if clause.has(*symbols.DESTINATIONS, "LENGTH"):
        for stop in find_stops(place, draft):
            reach(stop, clause, draft)
    draft.add(clause, Hold(target=as_point(draft.position), duration_s=clause.amount("TIME") or DEFAULT_HOLD_S))


def _add_turn(clause: Clause, draft: Draft) -> None:
    turn_deg = _turn_deg(clause, draft) * repeats(clause)
    if clause.has("TIME") and not clause.has("ANGLE", "FACE"):
        clause.refuse("it gives no angle")
    rate_dps = TURN_RATE_DPS * (clause.amount("PACE") or 1.0)
    duration_s = clause.amount("WITHIN", "TIME") or max(abs(turn_deg) / rate_dps, 1.0)
    if abs(turn_deg) > FASTEST_TURN_DPS * duration_s:
        clause.refuse(f"the drone turns at most {FASTEST_TURN_DPS:g} degrees a second")
    draft.add(clause, Hold(target=as_point(draft.position), duration_s=duration_s, turn_deg=turn_deg))


def _turn_deg(clause: Clause, draft: Draft) -> float:
    angle_deg = clause.amount("ANGLE")
    side = clause.token("LEFT", "RIGHT", "WINDING")
    if aim := clause.token("COMPASS", "BEARING", "FORWARD", "BACK"):
        if angle_deg:
            clause.refuse("it gives both an angle and a heading")
        clockwise_deg = (aim.values[0] - (draft.heading_deg if aim.kind == "COMPASS" else 0.0)) % 360
        goes_left = side.values[0] < 0 if side else clockwise_deg > 180
        return clockwise_deg - 360 if goes_left and clockwise_deg else clockwise_deg
    angle_deg = angle_deg or (SMALL_TURN_DEG if clause.has("SMALL") else 360.0 if clause.has("SPIN") else None)
    if side:
        return math.copysign(angle_deg or DEFAULT_TURN_DEG, side.values[0])
    if not angle_deg or angle_deg % 180:
        clause.refuse("it does not say which way to turn")
    return angle_deg
