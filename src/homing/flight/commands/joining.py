"""Puts steps in the order of flight, and refuses a reading that cuts a command where no speaker would."""

from collections.abc import Iterator
from dataclasses import replace

from homing.flight.commands.phrase import Phrase
from homing.flight.commands.slots import (
    AMOUNTS,
    ANGLES,
    FIGURES,
    HEIGHTS,
    LEADS,
    PLACES,
    SLOTS,
    VERBS,
    WAYS,
    goes,
    has_aim,
    is_measured,
    is_vertical,
)

_PAUSES = ("", "comma", "full_stop")
_LINKS = (*_PAUSES, "and", "then", "while", "after")
_NO_BOUNDARY = "it is not clear where one step ends and the next begins"
_JUST_RIGHT = (Phrase("way", (Phrase("right"),)),)


def joined(phrase: Phrase) -> Phrase:
    """One list of steps, each with the link before it."""
    parts = phrase.phrases
    if phrase.name == "swapped":
        parts = [parts[1], Phrase("then"), parts[0]]
    elif phrase.name == "meanwhile":
        parts.insert(1, Phrase("while"))
    steps: list[Phrase] = []
    link = "then" if phrase.name == "swapped" else ""
    for part in parts:
        if part.name in _LINKS:
            link = part.name
            continue
        first, *rest = part.phrases if part.name == "steps" else [part]
        first = replace(first, link=first.link or link)
        for reason in _faults_of_join(steps[-1], first) if steps else ():
            replace(first, text=f"{steps[-1].text} ... {first.text}").refuse(reason)
        steps += [first, *rest]
        link = ""
    if phrase.name == "swapped":  # The words that follow do not touch the step that is now last.
        steps[-1] = replace(steps[-1], parts=(*steps[-1].parts, Phrase("comma")))
    return Phrase("steps", tuple(steps), phrase.text)


def whole_command(command: Phrase) -> Phrase:
    """The steps, if they can stand with nothing before them."""
    first, *rest = command.phrases
    if first.name == "go_to" and not has_aim(first):
        first.refuse("it gives no direction")
    if first.has("elliptical"):
        first.refuse("it does not say what to do")
    if rest and first.parts == _JUST_RIGHT and rest[0].link in _PAUSES and not _is_bare_move(rest[0]):
        first.refuse('it is the "right" that opens a sentence')
    if rest and rest[0].has("of_all"):
        rest[0].refuse("there is only one step to repeat")
    return command


def _has_verb(step: Phrase) -> bool:
    return step.has(*VERBS) or step.name in ("land", "take_off", "waypoints")


def _is_bare_move(step: Phrase) -> bool:
    return step.name == "go_to" and not _has_verb(step)


def _faults_of_join(before: Phrase, step: Phrase) -> Iterator[str]:
    if step.has("of_last", "of_all", "total") and not _has_verb(step):
        yield from _faults_of_count(before, step)
        return
    if step.name == "go_to" and not has_aim(step) and not _goes_on(before, step):
        yield "it gives no direction"
    is_bare_side = _is_bare_move(step) and goes(step, "left", "right") and not is_measured(step)
    if before.name == "orbit" and (step.has("reverse") or (is_bare_side and before.has("side"))):
        yield "it is not clear which way to fly"
    if step.has("elliptical") and step.name != before.name:
        yield "it does not say what to do"
    if _is_bare_move(step) and step.link == "and" and _shares_a_distance(before, step):
        yield "it is not clear which distance goes with which direction"
    if step.link != "then" and _ends_the_step_before(before, step):
        yield "it may say where the step before ends, so give that a distance or a time"
    if step.parts == _JUST_RIGHT and step.link in _PAUSES and (is_measured(before) or before.name != "go_to"):
        yield '"right" may not be a direction here, so give a distance'
    if _is_part_of(before, step) or (step.link == "" and not _may_abut(before, step)):
        yield _NO_BOUNDARY


def _faults_of_count(before: Phrase, count: Phrase) -> Iterator[str]:
    """A figure or a spin takes its own count, unless a comma sets the count apart."""
    takes_count = before.name in FIGURES or before.has("spin", "spun", "full_circle")
    may_be_spin = before.name == "turn" and not before.has("side", *ANGLES)
    is_set_apart = count.link and not count.has("of_last")
    is_adrift = count.link not in _PAUSES or before.name == "repeat" or (before.has("comma") and not count.link)
    if is_adrift or (not is_set_apart if takes_count else may_be_spin):
        yield "it is not clear what to repeat"


def _goes_on(before: Phrase, move: Phrase) -> bool:
    """Whether a move with no direction can take one from the step before: "turn left and fly 3 m", "2 m more"."""
    is_new_step = _has_verb(move) or move.link not in _PAUSES or (move.link and before.has("distance", "side", *ANGLES))
    return bool(is_new_step) and (before.name == "turn" or move.has("more", "onward"))


def _shares_a_distance(before: Phrase, move: Phrase) -> bool:
    """As in "up and left 2 m", and "3 m north and 4 m east of home"."""
    if before.name != "go_to" or not before.has("way", "back") or before.has(*PLACES, *HEIGHTS):
        return False
    is_uneven = move.has("distance") != before.has("distance") and not move.has(*HEIGHTS, "duration")
    is_half_a_diagonal = before.has("diagonal") and not before.has(*AMOUNTS)
    return move.has("offset") or (
        (move.has("distance") if move.has("back") else move.has("way")) and (is_uneven or is_half_a_diagonal)
    )


def _ends_the_step_before(before: Phrase, step: Phrase) -> bool:
    """As in "go forward and stop at 3 m", and "circle and land after 10 s"."""
    is_open_move = before.name == "go_to" and has_aim(before) and not is_measured(before) and not before.has("back")
    is_open_orbit = before.name == "orbit" and not before.has("count", "angle", "duration")
    stops_at = is_open_move and step.name == "hold" and step.has("at") and not is_vertical(before)
    return stops_at or (step.has("delay") and (is_open_move or is_open_orbit))


def _is_part_of(before: Phrase, step: Phrase) -> bool:
    """Words with no verb belong to the step before them, unless they say again something that it has said."""
    if step.name == "hold" and step.has("height"):
        return step.link == "and" and is_vertical(before)  # "Climb and maintain 8 m"
    if _has_verb(step) or step.link == "then":
        return False
    if step.name == "go_to":
        if step.link == "and" and before.name in ("land", "hold") and before.has("offset"):
            return True
        if step.has("level", "at") and not step.has(*WAYS):
            return True
        if step.has("point", "axes", "offset") and (before.name == "waypoints" or before.has("axes", "offset")):
            return True
        if not is_measured(step) and before.name in ("turn", *FIGURES) and not before.has("side", "winding", "way"):
            return step.link in _PAUSES
    says_again = any(step.has(*slot) and before.has(*slot) for slot in (*SLOTS, ("way", "back")))
    is_addition = step.name == before.name or (step.name == "cruise" and before.name != "hold")
    return step.link in _PAUSES and is_addition and not says_again


def _may_abut(before: Phrase, step: Phrase) -> bool:
    """Dictation has no commas, so a step may follow a finished one with nothing between them."""
    is_move = before.name == "go_to"
    has_details = bool(before.names - {*VERBS, "polygon", "square", "rectangle", "eight", "zigzag", "shuttle"})
    is_unfinished = is_move and (not has_aim(before) or (before.has("do") and not before.has("go", "come")))
    if before.has("comma") or is_unfinished or (before.name == "hold" and not has_details):
        return False
    if (step.has("shape_verb", "line_verb") or step.name == "waypoints") and not step.has(*LEADS):
        return before.name not in FIGURES and not before.has("point")
    if _has_verb(step) or (step.name == "turn" and step.has("elliptical") and before.has("angle")):
        return True
    is_finished = is_measured(before) if is_move else has_details and before.name != "land"
    return is_finished and step.name == "go_to" and is_measured(step) and not step.has(*PLACES)
