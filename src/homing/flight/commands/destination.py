"""Where a step sends the drone: from a named place or from here, along its direction, to its height."""

from itertools import combinations

import numpy as np

from homing.flight.commands.draft import NEGLIGIBLE_M, UP, Draft, Vector, level_direction
from homing.flight.commands.phrase import Phrase
from homing.flight.commands.slots import AMOUNTS, HEIGHTS, PLACES, WAYS, is_vertical

DEFAULT_DISTANCE_M = 1.0
SMALL_DISTANCE_M = 0.5
_BEARINGS_DEG = {"forward": 0.0, "right": 90.0, "backward": 180.0, "left": -90.0}


def find_target(said: Phrase, draft: Draft) -> Vector:
    """Where the step ends. What it does not mention stays as it is."""
    place, height_m = find_place(said, draft), find_height(said, draft)
    if place is None and said.has("back") and not said.has(*WAYS, *AMOUNTS, *HEIGHTS, "duration"):
        place = _way_back(said, draft)
    is_leg = place is None and (height_m is None or (said.has(*WAYS, *AMOUNTS) and not is_vertical(said)))
    target = draft.position + _move(said, draft) if is_leg else draft.position if place is None else place
    if height_m is not None:
        target[2] = height_m
    if not is_leg and (way := said.get(*WAYS)) and direction_of(way, draft) @ (target - draft.position) < -NEGLIGIBLE_M:
        said.refuse(
            f"it contradicts itself, since the drone is then at a height of {draft.position[2]:.3g} m"
            if is_vertical(said)
            else "its direction contradicts its place"
        )
    return target


def find_height(said: Phrase, draft: Draft) -> float | None:
    """The height above the ground that the step names."""
    if (height := said.get(*HEIGHTS)) is None:
        return None
    if (place := said.get(*PLACES)) and (len(place.numbers) == 3 or place.has("z")):
        said.refuse("it gives two heights")
    return draft.start[2] if height.name == "start_height" else sum(height.numbers, 0.0)


def find_place(said: Phrase, draft: Draft) -> Vector | None:
    """The place that the words name. Where it has no height, or is on the ground, the drone keeps its own height."""
    draft.check_there(said)
    if (named := said.get(*PLACES)) is None:
        return None
    place = draft.position
    match named.name:
        case "point":
            place[: len(named.numbers)] = named.numbers
        case "by":
            place[: len(named.numbers)] += named.numbers
        case "axes":
            for axis, name in enumerate("xyz"):
                if ordinate := named.get(name):
                    place[axis] = ordinate.numbers[0]
        case "previous":
            place -= _last_move(said, draft)
        case "over":
            place[:2] = find_target(named, draft)[:2]
        case "offset":
            legs = [leg for leg in named.phrases if leg.name == "leg"]
            if (base := find_place(named, draft)) is not None:
                place = base
            if named.has("home", "pad", "origin") and any(map(is_vertical, legs)):
                place[2] = draft.home[2] if named.has("home") else 0.0
            elif named.has("start_place") and any(map(is_vertical, legs)):
                place[2] = draft.start[2]
            place += sum(_move(leg, draft) for leg in legs)
        case _:
            place = _above(draft.home if named.name in ("home", "pad") else draft.start, draft)
            if named.name == "origin":
                place[:2] = 0.0
    return place


def direction_of(way: Phrase, draft: Draft) -> Vector:
    """The unit vector of one direction, or midway between two."""
    units = [_unit_of(part, draft) for part in way.phrases]
    if not are_square(units):
        way.refuse("its directions contradict each other")
    return _unit(np.sum(units, axis=0)) if units else draft.facing()


def _unit_of(direction: Phrase, draft: Draft) -> Vector:
    match direction.name:
        case "compass":
            return level_direction(direction.numbers[0])
        case "up" | "down":
            return UP if direction.name == "up" else -UP
        case "askew":
            return draft.facing(direction.numbers[0] * (1 if direction.has("right") else -1))
    return draft.facing(_BEARINGS_DEG[direction.name])


def are_square(vectors: list[Vector]) -> bool:
    """Whether each is at right angles to the others."""
    return all(abs(one @ other) <= NEGLIGIBLE_M for one, other in combinations(vectors, 2))


def _above(base: tuple[float, float, float], draft: Draft) -> Vector:
    return np.array([*base[:2], base[2] if base[2] > NEGLIGIBLE_M else draft.position[2]])


def _way_back(said: Phrase, draft: Draft) -> Vector | None:
    """With no more said, "come back" is to the start, and "forward 2 m and back" undoes the one move."""
    if said.has("come") or (said.has("go") and draft.last_move is not None):
        return _above(draft.start, draft)
    if draft.last_move is None:
        return None
    previous = draft.position - draft.last_move
    if said.link != "and" and np.linalg.norm(previous - _above(draft.start, draft)) > NEGLIGIBLE_M:
        said.refuse('it may mean backward or to the start, so say "come back" or give a distance')
    return previous


def _move(said: Phrase, draft: Draft) -> Vector:
    direction, height_m = _direction(said, draft), draft.position[2]
    if distance := said.get("distance"):
        is_same_distance = not distance.numbers
        return (
            np.linalg.norm(_last_move(said, draft)) if is_same_distance else said.amount("distance") or 0.0
        ) * direction
    if duration_s := said.amount("duration"):
        return duration_s * draft.speed_mps(said) * direction
    if said.has("back") and said.has("way") and not said.has("small"):
        behind_m = max(float(direction @ (stop - draft.position)) for stop in draft.stops)
        if behind_m > NEGLIGIBLE_M or direction[2] < 0:
            return (behind_m if behind_m > NEGLIGIBLE_M else height_m) * direction
    distance_m = SMALL_DISTANCE_M if said.has("small") else DEFAULT_DISTANCE_M
    # A descent of no stated length never reaches the ground.
    return (min(distance_m, height_m / 2) if direction[2] < 0 else distance_m) * direction


def _direction(said: Phrase, draft: Draft) -> Vector:
    way, last_move = said.get(*WAYS), draft.last_move
    if way is None:
        if said.has("reverse"):
            return -_unit(_last_move(said, draft))
        if said.has("back"):
            return _back(said, draft)
        if said.has("straight") or any(draft.turns_deg[-1:]):
            return draft.facing()
        if last_move is None or not said.has("more", "onward"):
            said.refuse("it gives no direction")
        return _unit(last_move)
    direction = direction_of(way, draft)
    if not said.has("back") or way.has("down", "compass"):
        return direction
    if way.has("up"):
        return direction if said.has("go", "come") else _back_up(said, draft)
    is_undoing = any(direction @ (stop - draft.position) > NEGLIGIBLE_M for stop in draft.stops)
    if is_undoing and not said.has("diagonal"):
        return direction
    return direction_of(Phrase("way", (*way.parts, Phrase("backward")), said.text), draft)


def _back(said: Phrase, draft: Draft) -> Vector:
    """To "come back" 1 m is to undo the last move by that much, and to "go back" 1 m is to fly backward."""
    if draft.last_move is None:
        return -draft.facing()
    undoing = -_unit(draft.last_move)
    is_as_far = np.isclose(said.amount("distance") or 0.0, np.linalg.norm(draft.last_move))
    is_in_doubt = (is_as_far and said.has("after_compass")) or (
        any(draft.turns_deg[-1:]) and (is_as_far or np.allclose(undoing, draft.facing()))
    )
    if is_in_doubt and not said.has("come") and not np.allclose(undoing, -draft.facing()):
        said.refuse('it may mean "backward" or "come back", so say one of those')
    return undoing if said.has("come") else -draft.facing()


def _back_up(said: Phrase, draft: Draft) -> Vector:
    if draft.last_move is None or draft.last_move[2] > -NEGLIGIBLE_M:
        return -draft.facing()
    if not np.isclose(said.amount("distance") or -draft.last_move[2], -draft.last_move[2]):
        said.refuse('after a descent it may mean "climb" or "reverse", so say one of those')
    return UP


def _last_move(said: Phrase, draft: Draft) -> Vector:
    if draft.last_move is None:
        said.refuse("the drone has not been anywhere else")
    return draft.last_move


def _unit(vector: Vector) -> Vector:
    return vector / np.linalg.norm(vector)
