"""The question that an unsure trip leaves open, and the short answers to it."""

from typing import NamedTuple

from homing.grounding.answer import SURE_CONFIDENCE
from homing.grounding.explaining import WORTH_OFFERING
from homing.language.codes import in_digits
from homing.language.text import name_key, spaced, terms
from homing.robot import phrases
from homing.site.site import Site
from homing.site.teaching import places_by_name
from homing.site.trip import Trip
from homing.world.building import Building


class Question(NamedTuple):
    trip: int
    stop: int | None
    """The stop in doubt. None when it is the request as a whole."""
    options: tuple[str, ...]
    """The places offered, in the order that they were said."""
    is_open: bool = True
    """The place meant is probably none of them, so the name of any other is an answer too."""

    def picked_by(self, text: str, site: Site) -> list[str] | None:
        """The options that a short answer fits, or None if it is no short answer."""
        if phrases.is_yes(text):
            return list(self.options)
        if (index := phrases.ordinal_in(text)) is not None:
            return list(self.options[index:][:1])
        if len(self.options) < 2 and phrases.objection_in(text):
            return None
        building = site.building
        if named := places_by_name(building).get(name_key(" ".join(phrases.telling_terms(text)))):
            return [place for place in self.options if place in named] or None
        options = [place for place in self.options if place in building.places]
        for said in (set(phrases.telling_terms(each)) for each in (in_digits(text, "en"), text)):
            for describe in (_names, _names_and_floor, _all_that_is_known):
                if said and (fitting := [each for each in options if _fits(said, describe(building, each))]):
                    return fitting
        return None


def question_on(site: Site, trip_id: int) -> Question | None:
    """None if the trip was sure, had nothing to drive, or has been answered."""
    answer = site.past_trip(trip_id).outcome
    if answer.sure or not answer.stops:
        return None
    index, stop = min(reversed(list(enumerate(answer.stops))), key=lambda each: each[1].confidence)
    said = [each for each in site.feedback_history(trip_id) if each.state == "standing" and each.stop == index]
    if any(each.goal for each in said):
        return None
    if stop.confidence >= SURE_CONFIDENCE:
        return Question(trip_id, None, ())
    if any(each.verdict for each in said) or (answer.question or "Where ").startswith(('Where is "', "Where should")):
        return Question(trip_id, index, ())
    others = {place: chance for place, chance in stop.alternatives if chance >= WORTH_OFFERING}
    return Question(trip_id, index, (stop.place, *others), is_open=stop.confidence + sum(others.values()) < 0.5)


def goals_of(site: Site, trip: Trip) -> tuple[str, ...]:
    """The trip's stops, with its answers and corrections."""
    given = {each.stop: each.goal for each in site.feedback_history(trip.id) if each.state == "standing"}
    return tuple(given.get(index) or place for index, place in enumerate(trip.stops))


def _fits(said: set[str], descriptions: list[str]) -> bool:
    return any(said <= set(terms(spaced(each))) for each in descriptions)


def _names(building: Building, place: str) -> list[str]:
    return [building.places[place].name or place, *building.places[place].aliases]


def _names_and_floor(building: Building, place: str) -> list[str]:
    return [f"{name} floor level {building.floors[place]}" for name in _names(building, place)]


def _all_that_is_known(building: Building, place: str) -> list[str]:
    """A question tells places of one name apart by a thing that they see, or by their ids."""
    name = _names(building, place)[0]
    return [f"{name} {place}", *(f"{name} a an {view.text}" for view in building.places[place].views)]
