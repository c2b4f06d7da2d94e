"""Finding one stop: by a ruling, by its name, or by the navigator."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from homing.grounding.answer import SURE_CONFIDENCE, Stop
from homing.grounding.candidates import Query
from homing.grounding.gazetteer import Gazetteer
from homing.grounding.guidance import Revise, mixed, without
from homing.grounding.linking import Link, Linker
from homing.grounding.rulings import Ruling
from homing.navigation.planner.belief import MAX_ALTERNATIVES, Belief
from homing.navigation.trips import Alternative, Decision, Policy
from homing.world.geometry import Position

Grounds = Literal["ruling", "link", "navigator"]
MOST_CONFIDENCE = 0.99
"""No speaker and no map is right more often."""
_LEAST_GUESS, _LEAST_FOR_THE_NAVIGATOR = 0.01, 0.1
_START_DEPENDENT_FLOORS = ("here", "up", "down")


class Outcome(NamedTuple):
    stop: Stop
    grounds: Grounds
    link: Link
    is_cut_off: bool = False


@dataclass
class Leg:
    query: Query
    ruling: Ruling
    look_up: Callable[[], tuple[Gazetteer, Linker]]
    """Gives what is known now, which grows as the robot explores."""
    guide: Callable[[Revise], Policy]
    """Begins the navigator's search for this stop."""
    position_of: Callable[[str], Position | None]
    english_chance: float = 1.0
    """The navigator reads no other language."""

    def __post_init__(self) -> None:
        self._link = Link()
        self._navigator: Policy | None = None

    def decide(self, here: str, must_stop: bool) -> tuple[Decision, Outcome | None]:
        """There is an outcome once the decision is to stop."""
        gazetteer, linker = self.look_up()
        link = self._link = self._linked(linker, gazetteer)
        place, chance = link.best
        is_taught = chance > 0.5 and link.labels[place].source == "taught"
        if self.ruling.goal and self.position_of(self.ruling.goal) and not (self.ruling.gives_way and is_taught):
            return self._go_to(self.ruling.goal, 1.0, "ruling", here, must_stop, gazetteer)
        is_explored = must_stop or len(gazetteer.memory.visited) == len(gazetteer.memory.positions)
        reach = gazetteer.layout.reach(here).distance_m
        if chance < 0.5:
            place, chance = next((each for each in link.chances.items() if each[0] in reach), ("", 0.0))
        is_settled = chance >= SURE_CONFIDENCE or (chance >= _LEAST_GUESS and is_explored)
        if (is_settled and link.described < _LEAST_FOR_THE_NAVIGATOR) or (chance >= 0.5 and place not in reach):
            return self._go_to(place, chance, "link", here, must_stop, gazetteer)
        self._navigator = self._navigator or self.guide(self._revise)
        decision = self._navigator(here, must_stop)
        if not decision.stop:
            return decision, None
        place = decision.route[-1]
        share = (1 - link.none) * (place not in self.ruling.wrong)
        others = tuple(Alternative(other, share * each) for other, each in decision.alternatives)
        grounds: Grounds = "link" if link.chances.get(place, 0) > link.described else "navigator"
        stop = self._stop(place, share * decision.confidence, others)
        return decision, Outcome(stop, grounds, link)

    def _linked(self, linker: Linker, gazetteer: Gazetteer) -> Link:
        if not self.query.phrase.text:
            link = Link(none=1 - self.query.route_share, described=self.query.route_share)
            link = Link() if gazetteer.is_photographed else link
        else:
            link = linker.link(self.query, self.ruling.wrong)
        described = link.described * self.english_chance
        return replace(link, described=described, none=link.none + link.described - described)

    def _revise(self, belief: Belief) -> Belief:
        gazetteer, _ = self.look_up()
        belief = mixed(belief, self._link, may_lie_ahead=bool(gazetteer.named))
        return without(belief, self.ruling.wrong, gazetteer.memory)

    def _go_to(
        self, place: str, chance: float, grounds: Grounds, here: str, must_stop: bool, gazetteer: Gazetteer
    ) -> tuple[Decision, Outcome | None]:
        memory, reach = gazetteer.memory, gazetteer.layout.reach(here)
        is_reached = place in reach.distance_m
        if not (must_stop or (is_reached and place in memory.visited)):
            frontiers = [each for each in reach.distance_m if each not in memory.visited]
            is_forbidden = place in memory.visited and memory.visited[place].place.restricted
            if frontiers and not is_forbidden and (position := self.position_of(place)):
                toward = (
                    place if is_reached else min(frontiers, key=lambda at: math.dist(memory.positions[at], position))
                )
                return Decision(reach.route_to(toward), stop=False), None
        others = (Alternative(*each) for each in self._link.chances.items() if each[0] in reach.distance_m)
        offered = tuple(each for each in others if each.place != place and each.confidence >= _LEAST_GUESS)
        stop = self._stop(place, chance, () if grounds == "ruling" else offered[:MAX_ALTERNATIVES])
        route = reach.route_to(place) if is_reached else [here]
        return Decision(route, stop=True), Outcome(stop, grounds, self._link, is_cut_off=not is_reached)

    def _is_new_to_a_named_map(self) -> bool:
        """Such words are somebody's name for a place, however much they sound like a thing: "the fishbowl"."""
        gazetteer, phrase = self.look_up()[0], self.query.phrase
        name = gazetteer.lexicon.name(phrase.text, self.query.language)
        is_new = bool(name.codes) or not gazetteer.seen_stems.issuperset(name.wording.stems)
        return bool(gazetteer.named) and phrase.head == phrase.text and is_new

    def _stop(self, place: str, confidence: float, alternatives: tuple[Alternative, ...]) -> Stop:
        phrase, link = self.query.phrase, self._link
        depends_on_start = phrase.is_nearest or phrase.floor in _START_DEPENDENT_FLOORS or self.query.route_share > 0.5
        is_described = link.described >= 0.5 and not self._is_new_to_a_named_map()
        is_name = bool(phrase.text) and not (is_described or depends_on_start or phrase.alternatives)
        label = link.labels.get(place) if link.chances.get(place, 0) > 0.5 else None
        return Stop(
            place=place,
            confidence=min(confidence, MOST_CONFIDENCE),
            words=phrase.text,
            kind="name" if is_name else "description",
            is_personal=phrase.is_personal,
            called=link.called,
            taught_id=label.taught_id if label else None,
            alternatives=alternatives,
        )
