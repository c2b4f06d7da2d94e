"""From one reading of a command to the steps of its plan. Here a step takes its meaning from those around it."""

from collections.abc import Callable
from dataclasses import replace
from itertools import pairwise

from homing.flight.commands.draft import Draft, as_point, repeats
from homing.flight.commands.figures import add_orbit, add_path
from homing.flight.commands.phrase import Phrase
from homing.flight.commands.routing import choose_task, task_similarities
from homing.flight.commands.simple_steps import add_hold, add_land, add_moves, add_take_off, add_turn
from homing.flight.commands.slots import AMOUNTS, HEIGHTS, PLACES, goes, is_measured, is_vertical
from homing.flight.plan import Hold, Step

_BUILDERS: dict[str, Callable[[Phrase, Draft], None]] = {
    "take_off": add_take_off,
    "hold": add_hold,
    "turn": add_turn,
    "orbit": add_orbit,
    "shape": add_path,
    "line": add_path,
    "waypoints": add_path,
    "land": add_land,
}
_CARRIED = ("pace", "speed", *HEIGHTS, *PLACES)
_WORDING = {"go", "come", "do", "verb", "comma", "more", "onward"}


def plan_steps(reading: list[Phrase], draft: Draft) -> tuple[Step, ...]:
    """Add the reading to the draft, and return its steps."""
    flown: list[list[Phrase]] = []
    for group in _grouped(_in_context(reading)):
        for each in _to_repeat(group[0], flown) if group[0].name == "repeat" else [group]:
            _add(each, draft)
            flown.append(each)
    if reading[-1].name == "cruise":
        reading[-1].refuse("a speed is set for the steps after it, and there are none")
    return tuple(draft.steps)


def _add(group: list[Phrase], draft: Draft) -> None:
    said = group[0]
    for delay_s in filter(None, (each.amount("delay") for each in group)):
        draft.add(said, Hold(target=as_point(draft.position), duration_s=delay_s))
    if said.name == "cruise":
        draft.cruise_mps = draft.speed_mps(said)
    elif said.name != "go_to":
        _BUILDERS[said.name](said, draft)
    elif len(group) == 1 and _may_be_landing(said) and _route(said) == "land":
        add_land(said, draft)
    else:
        add_moves(group, draft)


def _may_be_landing(move: Phrase) -> bool:
    """Whether it is like "come down", which fits two tasks."""
    return move.has("come") and _is_open_ended(move, "down") and not move.has("back", "more")


def _route(said: Phrase) -> str:
    """The encoder takes seconds to load, so it is asked only when there is a choice."""
    return choose_task(said, ("go_to", "land"), task_similarities([said.text])[0])


def _is_open_ended(step: Phrase, *directions: str) -> bool:
    return step.name == "go_to" and goes(step, *directions) and not is_measured(step) and not step.has("delay")


def _in_context(reading: list[Phrase]) -> list[Phrase]:
    """The steps without those that only lead into the next or look back on the last, and with ellipses filled in."""
    steps = [reading[0]]
    for step in reading[1:]:
        before = steps[-1]
        if step.link == "after" and step.name == before.name and _gist(step) <= _gist(before):
            continue  # "Climb 2 m, and once you have climbed, land."
        if _leads_into(before, step):
            kept = [part for part in before.phrases if part.name in _CARRIED and not step.has(part.name)]
            steps[-1] = replace(step, parts=(*step.parts, *kept), link=before.link)
        else:
            steps.append(_completed(step, before))
    return steps


def _gist(step: Phrase) -> set[Phrase]:
    return {part for part in step.phrases if part.name not in _WORDING}


def _leads_into(before: Phrase, step: Phrase) -> bool:
    """As in "come down and land", "stop and hover for 5 s", "keep your height and go left" and "go up, go up 2 m"."""
    is_close = step.link in ("", "comma", "and")
    if before.name == "hold" and not before.has("duration", "delay"):
        is_here = not before.has(*HEIGHTS, *PLACES)
        is_kept = is_here and before.has("steady") and step.name in ("go_to", "orbit", "shape", "line", "turn")
        is_resumed = step.name == "hold" and (is_here or not step.has(*HEIGHTS, *PLACES))
        return (is_close or step.link == "while") and (is_kept or is_resumed)
    if step.name == "land":
        return _is_open_ended(before, "down") and (is_close or before.has("come"))
    if step.name == "hold":
        return is_close and step.has(*HEIGHTS) and _is_open_ended(before, "up", "down")
    is_restated = (
        step.name == before.name and _gist(before) < _gist(step) and step.has("distance", "angle", "count", *HEIGHTS)
    )
    return step.link in ("", "comma") and is_restated and not any(part.numbers for part in _gist(before))


def _completed(step: Phrase, before: Phrase) -> Phrase:
    """As in "turn left, then right" and "circle (0, 3) clockwise, then anticlockwise"."""
    way = step.get("way")
    is_bare = step.name == "go_to" and step.names <= {"way", "pace", "more"}
    if before.name == "turn" and is_bare and way and way.names in ({"left"}, {"right"}):
        return replace(step, name="turn", parts=(Phrase("side", way.parts), *(set(step.parts) - {way})))
    if step.name == "turn" and step.has("elliptical") and not step.has("side", "winding"):
        return replace(step, parts=(*step.parts, before.get("side", "winding") or step.refuse("it gives no direction")))
    if step.has("back") and goes(before, "compass"):
        return replace(step, parts=(*step.parts, Phrase("after_compass")))
    if step.name == "orbit" and step.has("elliptical"):
        slots = (PLACES, ("radius", "diameter", "size", "scale"), ("speed", "pace"))
        kept = [part for slot in slots if not step.has(*slot) for part in before.phrases if part.name in slot]
        return replace(step, parts=(*step.parts, *kept))
    return step


def _grouped(steps: list[Phrase]) -> list[list[Phrase]]:
    """Each step alone, but for moves that are made at once, and lists like "2 m north, 1 m east and 1 m up"."""
    groups = [[steps[-1]]]
    for before, step in reversed(list(pairwise(steps))):
        are_moves = before.name == step.name == "go_to"
        is_soft = step.link in ("", "comma", "and")
        is_at_once = step.link == "while" or (is_soft and step.has("together"))
        is_at_once |= is_soft and before.has("together") and before.link not in ("comma", "and", "while")
        if is_at_once and not are_moves:
            replace(step, text=f"{before.text}, {step.text}").refuse("only straight moves can be made at the same time")
        is_listed = step.link == "and" or (step.link == "comma" and len(groups[0]) > 1 and not step.has("together"))
        if is_at_once or (are_moves and is_listed and _is_leg(before) and _is_leg(step) and not step.has("go", "come")):
            groups[0].insert(0, before)
        else:
            groups.insert(0, [before])
    for step, *others in groups:
        if step.has("together") and not others:
            step.refuse("it is not clear what to do at the same time")
    return groups


def _is_leg(move: Phrase) -> bool:
    is_backward = move.has("back") and move.has(*AMOUNTS) and not is_vertical(move)
    return (is_backward or (move.has("way") and not move.has("back"))) and not move.has(*PLACES, *HEIGHTS, "delay")


def _to_repeat(said: Phrase, flown: list[list[Phrase]]) -> list[list[Phrase]]:
    """The last step, or everything so far but the take-off, as many more times as the words ask."""
    has_landed = bool(flown) and flown[-1][0].name == "land"
    again = [group for group in flown if group[0].name != "take_off" or has_landed]
    if not again:
        said.refuse("there is nothing before it to repeat")
    if not said.has("verb", "of_last", "of_all", "total") and len(again) > 1:
        said.refuse('it is not clear how much to repeat, so say "repeat that" for every step so far')
    if said.has("extra") and again[-1][0].has("count"):
        said.refuse("it is not clear how much to repeat, so give the number of laps")
    if how_often := said.get("of_last", "of_all", "as_total", "as_extra"):
        times = repeats(how_often) - (how_often.name != "as_extra")
    else:
        times = repeats(said, "total") - 1 if said.has("total") else repeats(said, "extra")
    return (again[-1:] if said.has("of_last") else again) * times
