"""One request in progress: its stops in turn."""

from collections.abc import Callable
from dataclasses import replace

from homing.grounding.answer import Answer, Stop
from homing.grounding.confidence import Calibration, Chances
from homing.grounding.explaining import cut_off, question_about, reason_for
from homing.grounding.gazetteer import Gazetteer
from homing.grounding.legs import Leg, Outcome
from homing.navigation.trips import Alternative, Decision


class Errand:
    """A policy for `Walk`. A robot that reports another place than it was sent to keeps the stops that it missed."""

    def __init__(
        self,
        start: str,
        stop_count: int,
        leg_from: Callable[[int, str], Leg],
        reading_chance: float,
        calibration: Calibration,
        gazetteer: Callable[[], Gazetteer],
        refusal: Answer | None = None,
    ) -> None:
        """`reading_chance` is that a trip was asked for, with these stops' words in this order."""
        self._start, self._stop_count, self._leg_from = start, stop_count, leg_from
        self._reading_chance, self._gazetteer, self._refusal = reading_chance, gazetteer, refusal
        self._calibration = calibration
        self._legs: list[Leg] = []
        self._outcomes: list[Outcome] = []
        self._route = [start]
        self._ahead: list[int] = []
        """Where in the last decision's route each of its stops lies."""

    def __call__(self, here: str, must_stop: bool) -> Decision:
        walked = len(self._route) if here == self._route[-1] else self._route.index(here) if here in self._route else -1
        if missed := sum(at > walked for at in self._ahead):
            del self._outcomes[-missed:], self._legs[len(self._outcomes) + 1 :]
        self._route, self._ahead = [here], []
        while not self._refusal and (number := len(self._outcomes)) < self._stop_count:
            if number == len(self._legs):
                self._legs.append(self._leg_from(number, self._route[-1]))
            decision, outcome = self._legs[number].decide(self._route[-1], must_stop)
            self._route += decision.route[1:]
            if outcome is None:
                return Decision(self._route, stop=False)
            if outcome.is_cut_off:
                self._refusal = cut_off(self._start, outcome, self._gazetteer())
            self._outcomes.append(outcome)
            self._ahead.append(len(self._route) - 1)
        if self._refusal:
            self._route, self._ahead = [here], []
        answer = self.answer(self._route)
        return Decision(self._route, True, answer.confidence, answer.alternatives)

    def stops_as_read(self) -> tuple[Stop, ...]:
        """Each as if it were the first, and whether or not it can be reached."""
        legs = [] if self._refusal else [self._leg_from(number, self._start) for number in range(self._stop_count)]
        return tuple(outcome.stop for leg in legs if (outcome := leg.decide(self._start, must_stop=True)[1]))

    def chances(self) -> Chances:
        return Chances.of(self._reading_chance, self._outcomes)

    def answer(self, route: list[str]) -> Answer:
        """Once the last decision was to stop. `route` is all that was walked."""
        if self._refusal:
            return replace(self._refusal, route=route)
        gazetteer, chances = self._gazetteer(), self.chances()
        confidence = self._calibration.confidence(chances)
        scale = confidence / max(chances.linked, 1e-9)
        stops = tuple(
            replace(
                stop,
                alternatives=tuple(
                    Alternative(place, min(scale * own, 1 - confidence)) for place, own in stop.alternatives
                ),
            )
            for stop, *_ in self._outcomes
        )
        reason = reason_for(self._outcomes, gazetteer)
        answer = Answer(route=route, confidence=confidence, stops=stops, reason=reason)
        return answer if answer.sure else replace(answer, question=question_about(self._outcomes, gazetteer))
