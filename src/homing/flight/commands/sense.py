"""The meaning of each rule of the grammar. A phrase that has none, wherever the drone may be, is refused."""

import math
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace

from homing.flight.commands.joining import joined, whole_command
from homing.flight.commands.phrase import Phrase
from homing.flight.commands.slots import (
    AMOUNTS,
    ANGLES,
    FIGURES,
    HEIGHTS,
    PLACES,
    SIZES,
    SLOTS,
    STEPS,
    WAYS,
    is_vertical,
)

MOMENT_S = 3.0
_LEAST_BARE_DEG = 10.0  # So "turn left 2" is no angle.
_ARITHMETIC: dict[str, Callable[..., float]] = {
    "one": lambda: 1.0,
    "inch": lambda: 0.0254,
    "moment": lambda: MOMENT_S,
    "bare": lambda number: number,
    "negative": lambda number: -number,
    "sum": lambda *terms: sum(terms),
    "product": lambda first, second: first * second,
    "ratio": lambda first, second: first / second if second else math.inf,
    "and_fraction": lambda whole, unit, fraction: (whole + fraction) * unit,
    "digits": lambda *digits: sum(digit / 10**place for place, digit in enumerate(digits, 1)),
    "spelled": lambda hundreds, tens, ones: 100 * hundreds + 10 * tens + ones,
}
# What these hold also belongs to the step itself: "2 more metres" is a distance, and says "more".
_TRANSPARENT = ("shape_verb", "line_verb", "count", "distance", "elliptical")


def meaning_of(phrase: Phrase) -> Phrase | float:
    """What the phrase adds to the one that holds it.

    Raises:
        CommandRefusedError: if this reading of the words makes no sense.
    """
    name, numbers = phrase.name, phrase.numbers
    if name in STEPS:
        return _checked(phrase)
    if name in _ARITHMETIC:
        if not math.isfinite(value := _ARITHMETIC[name](*numbers)):
            phrase.refuse("a number in it is out of range")
        return value
    match name:
        case "joined" | "swapped" | "meanwhile":
            return joined(phrase)
        case "start":
            return whole_command(phrase.phrases[0])
        case "two_units":
            large, large_unit, small, small_unit = numbers
            if max(small, 1.0) * small_unit >= large_unit:
                phrase.refuse("it gives two values for one thing")
            return large * large_unit + small * small_unit
        case "angle_bare" | "right_angles":
            if numbers[0] < _LEAST_BARE_DEG or (name == "right_angles" and numbers[0] % 45):
                phrase.refuse("it is not clear what the number measures, so give a unit")
            return replace(phrase, name="angle")
        case "turns" if numbers[0] >= 45:
            phrase.refuse("it is an angle, not a number of turns")
        case "sides_in_one_unit":
            return Phrase("sides", tuple(side * (phrase.amount("unit") or 0.0) for side in numbers), phrase.text)
        case "further":
            return Phrase("distance", (math.prod(numbers), Phrase("more")), phrase.text)
        case "wide_first":
            return Phrase("sides", phrase.parts[::-1], phrase.text)
    return phrase


def _checked(step: Phrase) -> Phrase:
    """The step with its parts in a standard order, if they fit together."""
    parts = step.phrases + [inner for part in step.phrases if part.name in _TRANSPARENT for inner in part.phrases]
    # A direction may be said twice, as in "climb up".
    counts = Counter(part.name for part in [*(part for part in parts if part.name != "way"), *_ways(parts)])
    if any(sum(counts[name] for name in slot) > 1 for slot in SLOTS):
        step.refuse("it gives two values for one thing")
    parts = sorted(set(parts), key=lambda part: part.name)
    step = replace(step, parts=tuple(parts))
    for reason in _FAULTS[step.name](step) if step.name in _FAULTS else ():
        step.refuse(reason)
    return step


def _ways(parts: list[Phrase]) -> set[Phrase]:
    return {part for part in parts if part.name == "way"}


def _faults_of_move(move: Phrase) -> Iterator[str]:
    is_to_height = move.has(*HEIGHTS) and not move.has("level", "at")
    if move.has("do") and not move.has("go", "come", "height") and not (move.has(*AMOUNTS) and move.has("way")):
        yield "it is not a flight command"
    if move.has("bare_height") and not is_vertical(move):
        yield "it is not clear what the number measures, so give a unit"
    if move.get("way") == Phrase("way") and move.has("back", *PLACES):
        yield 'its "straight" is no direction'
    if move.has("sideways") and not move.has(*WAYS):
        yield "it gives no direction"
    if move.has(*WAYS) and move.has("sideways" if is_vertical(move) else "upright"):
        yield "its directions contradict each other"
    if move.has("two_ways") and not move.has("diagonal"):
        yield "it is not clear which distance goes with which direction"
    if move.has(*PLACES) and move.has(*AMOUNTS):
        yield "it gives both a place and a distance"
    if move.has("distance") and move.has(*HEIGHTS) and (is_to_height or is_vertical(move)):
        yield "it may be a range, so give one number"
    if move.has(*WAYS) and not is_vertical(move) and (is_to_height or (move.has("at") and not move.has(*AMOUNTS))):
        yield "it does not say from where to measure"
    if (move.has("retrace", "reverse") and move.has(*WAYS, *HEIGHTS)) or (move.has("retrace") and move.has(*AMOUNTS)):
        yield "its parts do not fit one manoeuvre"
    if move.has("duration") and move.has("distance", *PLACES, *HEIGHTS) and not move.has("speed"):
        yield 'the time may be for the move or a wait, so say "in N seconds" or "then hold"'


def _faults_of_turn(turn: Phrase) -> Iterator[str]:
    is_spin = turn.has("spin", "spun", "full_circle")
    angle_deg = sum(
        part.numbers[0] * (360 if part.name == "turns" else 1)
        for part in turn.phrases
        if part.name in ("angle", "turns")
    )
    ends_alike = angle_deg % 180 == 0 if angle_deg else is_spin or turn.has("about_turn")
    if turn.has("go", "come") and not turn.has("aim", "verb", "spin"):
        yield "it may mean a move or a turn"
    if (turn.has("swing") and not turn.has("angle", "aim")) or (turn.has("point_verb") and not turn.has("aim")):
        yield "it may mean a move or a turn"
    if not turn.has("side", "winding", "aim", "back", "elliptical") and not ends_alike:
        yield "it does not say which way to turn"
    if turn.has("back") and turn.has("side", "winding", "aim", "angle", "turns"):
        yield "its directions contradict each other"
    if (turn.has("count") and not is_spin) or (turn.has("duration") and not turn.has(*ANGLES, "aim")):
        yield "it gives no angle"
    if turn.has("speed"):
        yield 'a turn on the spot has no speed, so say "slowly" or "in N seconds"'
    if turn.has("full_circle") and not turn.has("verb", "spin"):
        yield "it may mean a turn or a circle"


def _faults_of_hold(hold: Phrase) -> Iterator[str]:
    if hold.has("metres_or_minutes"):
        yield 'it may mean a height or minutes, so say "at 2 m" or "for 2 min"'
    if hold.has("speed") and not hold.has(*PLACES, *HEIGHTS):
        yield "a hold has no speed"
    if hold.has("delay") and not hold.has("duration"):
        yield "it is not clear when the hold begins"


def _faults_of_figure(step: Phrase) -> Iterator[str]:
    is_orbit, side = step.name == "orbit", step.get("side")
    if step.has("at") and not step.has(*SIZES) and step.name in ("orbit", "shape"):
        yield 'it may mean the radius or the height, so say "radius" or "height"'
    if side and step.has("size") and step.has("verb"):
        yield 'it may mean the size or the centre, so say "radius" or "a point"'
    if side and not step.has("verb", "shape_verb", "go", "do"):
        yield "it may be a remark, not a command"
    if step.has("sides", "side_length") if is_orbit else step.has("angle"):
        yield "its parts do not fit one manoeuvre"
    if (step.has("angle") and step.has("count")) or (step.has("wide") and step.has("size")):
        yield "it gives two values for one thing"
    if step.has("duration") and not is_orbit:
        yield 'a path is not flown for a time, so say "N times" or "in N seconds"'


def _faults_of_reference(step: Phrase) -> Iterator[str]:
    if step.has("pace", "together") or (step.name == "repeat" and step.has("speed", "delay")):
        yield "its parts do not fit one manoeuvre"


_FAULTS = {
    "go_to": _faults_of_move,
    "turn": _faults_of_turn,
    "hold": _faults_of_hold,
    **dict.fromkeys(FIGURES, _faults_of_figure),
    **dict.fromkeys(("repeat", "cruise"), _faults_of_reference),
}
