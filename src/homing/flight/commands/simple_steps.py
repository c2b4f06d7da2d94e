"""Builds the holds, turns, straight flights, take-offs and landings."""

import math
from dataclasses import replace

import numpy as np

from homing.flight.commands.destination import are_square, find_height, find_place, find_target
from homing.flight.commands.draft import NEGLIGIBLE_M, UP, Draft, Vector, as_point, repeats
from homing.flight.commands.phrase import Phrase
from homing.flight.commands.slots import HEIGHTS, PLACES, is_vertical
from homing.flight.plan import GoTo, Hold, Land, Orbit, Path

DEFAULT_HOLD_S = 5.0
DEFAULT_TURN_DEG = 90.0
SMALL_TURN_DEG = 15.0
TURN_RATE_DPS = 60.0
FASTEST_TURN_DPS = 180.0
TAKE_OFF_HEIGHT_M = 1.0
LANDING_SPEED_MPS = 0.4
FASTEST_LANDING_MPS = 1.0
_PACES = ("speed", "pace", "within")


def add_moves(moves: list[Phrase], draft: Draft) -> None:
    """Moves that are said in one breath share their speed, and are one straight line if they are at right angles."""
    paces = tuple(part for move in moves for part in move.phrases if part.name in _PACES)
    said = Phrase("go_to", paces, ", ".join(move.text for move in moves))
    moves = [replace(move, parts=(*move.parts, *paces)) for move in moves]
    if len(moves) == 1:
        said = moves[0]
        if (
            said.has("diagonal")
            and (way := said.get("way"))
            and len(way.parts) == 1
            and not way.has("compass")
            and not said.has("back")
        ):
            said.refuse("a diagonal needs two directions")
    if said.has("retrace"):
        _retrace(said, draft)
        return
    offsets = [find_target(move, draft) - draft.position for move in moves]
    if are_square(offsets):
        stops = [draft.position + np.sum(offsets, axis=0)]
    elif any(move.link == "while" or move.has("together") for move in moves):
        said.refuse("its moves cannot be flown at the same time")
    else:
        stops = list(draft.position + np.cumsum(offsets, axis=0))
    speed_mps = draft.speed_mps(said, length_of(stops, draft), ("within", "duration"))
    for stop in stops:
        _fly_to(stop, speed_mps, said, draft)


def length_of(stops: list[Vector], draft: Draft) -> float:
    """The metres from the drone through all the stops."""
    return float(np.linalg.norm(np.diff([draft.position, *stops], axis=0), axis=1).sum())


def _retrace(said: Phrase, draft: Draft) -> None:
    if draft.last_move is None or any(isinstance(step, Orbit | Path) for step in draft.steps):
        said.refuse("only straight moves before it can be retraced")
    for stop in reversed(draft.stops):
        if stop[2] > NEGLIGIBLE_M:
            reach(np.array(stop), said, draft)


def _fly_to(place: Vector, speed_mps: float, said: Phrase, draft: Draft) -> None:
    """A flight that ends on the ground is a landing."""
    if abs(place[2]) <= NEGLIGIBLE_M and not draft.is_on_ground:
        draft.add(said, Land(target=as_point(place), speed_mps=min(speed_mps, LANDING_SPEED_MPS)))
    else:
        draft.add(said, GoTo(target=as_point(place), speed_mps=speed_mps))


def reach(place: Vector, said: Phrase, draft: Draft) -> None:
    """Get to where a hold or a figure takes place, if the drone is not there yet."""
    if math.dist(place, draft.position) > NEGLIGIBLE_M:
        _fly_to(place, draft.speed_mps(said), said, draft)


def add_take_off(said: Phrase, draft: Draft) -> None:
    """A drone that is higher than the default height stays where it is."""
    way, height_m = said.get("way"), find_height(said, draft)
    if (way and not way.has("up")) or (height_m is not None and said.has("distance")):
        said.refuse("a take-off goes straight up, to one height")
    climb_m = said.amount("distance") or max(TAKE_OFF_HEIGHT_M - draft.position[2], 0.0)
    climb_m = climb_m if height_m is None else height_m - draft.position[2]
    _fly_to(draft.position + climb_m * UP, draft.speed_mps(said), said, draft)


def add_land(said: Phrase, draft: Draft) -> None:
    """Land on the place that is named, or straight below."""
    place, named = find_place(said, draft), said.get(*PLACES)
    if named and (any(named.numbers[2:]) or any(leg.name == "leg" and is_vertical(leg) for leg in named.phrases)):
        said.refuse("the ground is at a height of 0 m")
    speed_mps = LANDING_SPEED_MPS * min(said.amount("pace") or 1.0, 1.0)
    if said.has("speed", "within"):
        speed_mps = draft.speed_mps(said, draft.position[2])
    if speed_mps > FASTEST_LANDING_MPS:
        said.refuse(f"the drone lands no faster than {FASTEST_LANDING_MPS:g} m/s")
    target = as_point((draft.position if place is None else place) * (1, 1, 0))
    if not (draft.steps and isinstance(draft.steps[-1], Land) and draft.steps[-1].target == target):
        draft.add(said, Land(target=target, speed_mps=speed_mps))


def add_hold(said: Phrase, draft: Draft) -> None:
    """Hold, after flying to any place or height that is named."""
    if said.has(*PLACES, *HEIGHTS):
        reach(find_target(said, draft), said, draft)
    draft.add(said, Hold(target=as_point(draft.position), duration_s=said.amount("duration") or DEFAULT_HOLD_S))


def add_turn(said: Phrase, draft: Draft) -> None:
    """Turn on the spot."""
    turn_deg = _turn_deg(said, draft) * repeats(said)
    rate_dps = TURN_RATE_DPS * (said.amount("pace") or 1.0)
    duration_s = said.amount("within", "duration") or max(abs(turn_deg) / rate_dps, 1.0)
    if abs(turn_deg) > FASTEST_TURN_DPS * duration_s:
        said.refuse(f"the drone turns at most {FASTEST_TURN_DPS:g} degrees a second")
    draft.add(said, Hold(target=as_point(draft.position), duration_s=duration_s, turn_deg=turn_deg))


def sense_of(said: Phrase) -> float | None:
    """1 if the words say right or clockwise, and -1 if they say left or anticlockwise."""
    senses = {part.numbers[0] for part in said.phrases if part.name == "winding"}
    senses |= {1.0 if part.has("right") else -1.0 for part in said.phrases if part.name == "side"}
    if len(senses) > 1:
        said.refuse("its directions contradict each other")
    return next(iter(senses), None)


def _turn_deg(said: Phrase, draft: Draft) -> float:
    sense = sense_of(said)
    angle_deg = said.amount("angle") or 360 * (said.amount("turns") or 0.0)
    if aim := said.get("aim"):
        clockwise_deg = (_heading_deg(aim, draft) - draft.heading_deg) % 360
        goes_left = sense < 0 if sense else clockwise_deg > 180
        turn_deg = clockwise_deg - 360 if goes_left and clockwise_deg else clockwise_deg
        if angle_deg and not math.isclose(angle_deg, abs(turn_deg)):
            said.refuse("its angle and its heading disagree")
        return turn_deg
    if said.has("back") and draft.steps:
        if not draft.turns_deg[-1]:
            said.refuse('it may mean "turn around", "come back" or undoing a turn, so say which')
        return -draft.turns_deg[-1]
    unsaid_deg = (
        360.0 if said.has("spin", "spun", "full_circle")
        else SMALL_TURN_DEG if said.has("small")
        else 180.0 if said.has("about_turn", "back")
        else DEFAULT_TURN_DEG
    )  # fmt: skip
    return (angle_deg or unsaid_deg) * (sense or 1.0)


def _heading_deg(aim: Phrase, draft: Draft) -> float:
    if compass := aim.get("compass"):
        return compass.numbers[0]
    if (place := find_place(aim, draft)) is None:
        return draft.heading_deg - sum(draft.turns_deg)
    east_m, north_m, _ = place - draft.position
    if math.hypot(east_m, north_m) <= NEGLIGIBLE_M:
        aim.refuse("the drone is already there")
    return math.degrees(math.atan2(east_m, north_m))
