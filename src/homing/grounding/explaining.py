"""Why a trip goes where it does, and what to ask when that is in doubt."""

from collections.abc import Sequence

from homing.grounding.answer import SURE_CONFIDENCE, Answer, Intent
from homing.grounding.gazetteer import Gazetteer
from homing.grounding.legs import Outcome

WHERE_TO = "Where should I go?"
WORTH_OFFERING = 0.1
_NO_TRIP = {"stop": "This is a halt or a cancellation.", "none": "This does not ask for a trip."}


def no_trip(start: str, intent: Intent, reason: str = "") -> Answer:
    return Answer(route=[start], intent=intent, reason=reason or _NO_TRIP[intent], question=WHERE_TO)


def cut_off(start: str, outcome: Outcome, gazetteer: Gazetteer) -> Answer:
    place = outcome.stop.place
    seen, name = gazetteer.memory.visited.get(place), _called(place, gazetteer)
    reason = f"{name} is restricted." if seen and seen.place.restricted else f"No open route leads to {name}."
    return Answer(route=[start], reason=_capitalised(reason), question="Where should I go instead?")


def reason_for(outcomes: Sequence[Outcome], gazetteer: Gazetteer) -> str:
    return _capitalised("; then ".join(_grounds_of(each, gazetteer) for each in outcomes) + ".")


def question_about(outcomes: Sequence[Outcome], gazetteer: Gazetteer) -> str:
    """About the stop that is most in doubt, or else about the request as a whole."""
    stop, _, link, _ = min(reversed(outcomes), key=lambda outcome: outcome.stop.confidence)
    if stop.confidence >= SURE_CONFIDENCE:
        return f"Should I go to {', then '.join(_called(each.stop.place, gazetteer) for each in outcomes)}?"
    options = [stop.place, *(place for place, chance in stop.alternatives if chance >= WORTH_OFFERING)]
    *others, last = _told_apart(options, gazetteer)
    if link.none > 0.5 and stop.confidence < 2 * WORTH_OFFERING:
        return f'Where is "{stop.words}"?' if stop.words else WHERE_TO
    return _capitalised(f"{', '.join(others)} or {last}?") if others else f"Do you mean {last}?"


def _grounds_of(outcome: Outcome, gazetteer: Gazetteer) -> str:
    stop, grounds, link, _ = outcome
    name, words = _called(stop.place, gazetteer), f'"{stop.words}"' if stop.words else "the request"
    if grounds == "ruling":
        return f"feedback on this same request leads to {name}"
    if link.none > 0.5:
        return f"no place is known as {words}, so {name} is a guess"
    if grounds == "navigator":
        return f"{name} best fits the directions and what each place sees"
    label = link.labels[stop.place]
    if label.source == "taught":
        return f'{words} matches the taught name "{label.text}", which leads to {name}'
    if label.source == "thing":
        return f'{words} matches "{label.text}", which is at {name}'
    if label.source == "blank" or not link.is_borne_out:
        return f"{words} fits {name}"
    return f'{words} matches the name "{label.text}"'


def _called(place: str, gazetteer: Gazetteer) -> str:
    seen = gazetteer.memory.visited.get(place)
    return (seen and seen.place.name) or place


def _told_apart(places: Sequence[str], gazetteer: Gazetteer) -> list[str]:
    """Places of one name get their floors, a thing that only they see, or else their ids."""
    names, floors = [_called(place, gazetteer) for place in places], gazetteer.layout.floors
    sees = {place: [label.text for label in gazetteer.things.at_place.get(place, ())] for place in places}
    told = []
    for place, name in zip(places, names, strict=True):
        twins = [other for other, its_name in zip(places, names, strict=True) if its_name == name and other != place]
        own = [thing for thing in sees[place] if not any(thing in sees[twin] for twin in twins)]
        if twins and all(floors.get(twin) != floors.get(place) for twin in twins):
            told.append(f"{name} on floor {floors.get(place)}")
        else:
            told.append(name if not twins else f"{name} with {own[0]}" if own else f"{name} ({place})")
    return told


def _capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]
