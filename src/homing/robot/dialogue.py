"""One turn of a dialogue. All that it remembers is in the site, so any process can take the next turn."""

import math
from dataclasses import dataclass, replace

from homing.grounding.answer import SURE_CONFIDENCE
from homing.grounding.explaining import WHERE_TO
from homing.language.text import terms
from homing.robot import phrases
from homing.robot.messages import Message
from homing.robot.naming import remember
from homing.robot.questions import Question, goals_of, question_on
from homing.robot.turn import Turn
from homing.robot.whereabouts import Whereabouts, called
from homing.site.correcting import NotAllowedError
from homing.site.site import Site

_GOING = frozenset({"go", "drive", "take", "me", "this", "for", "you"})


@dataclass(frozen=True)
class Dialogue:
    """A message, where it was heard, and the trip that it may answer or correct."""

    site: Site
    message: Message
    here: Whereabouts
    earlier: int | None = None
    stop: int | None = None
    """The stop of the earlier trip that the robot is at or heading for, and that a correction is about.

    With None, the last stop is corrected, and the trip begins again at its first.
    """
    by_visitor: bool = True
    """A visitor's correction never takes a name away from the place that the map gives it to."""
    may_name: bool = True

    def reply(self) -> Turn:
        """Understand the message, and teach the site what it clearly says."""
        text = self.message.text
        if phrases.is_halt(text):
            return Turn("stopped", "Stopped.")
        if name := phrases.name_given_in(text):
            if not self.may_name:
                raise NotAllowedError("Only the operator may name a place.")
            place = remember(self.site, name, self.here, self.message.user)
            return Turn("learned", f'I will remember this place as "{name}".', stops=(place,))
        question = None if self.earlier is None else question_on(self.site, self.earlier)
        if question and (turn := self._short_answer(question)):
            return turn
        if phrases.is_continue(text):
            return Turn("continue", "Going on.")
        if phrases.is_yes(text) or phrases.is_no(text) or phrases.ordinal_in(text) is not None:
            return Turn("ignored", "No question is open.")
        return self._longer_message(question)

    def point_out(self, place: str) -> Turn:
        """Answer or correct the earlier trip with a place."""
        assert self.earlier is not None
        question = question_on(self.site, self.earlier)
        return self._answer(question, place) if question else self._correct(self.earlier, place)

    def _short_answer(self, question: Question) -> Turn | None:
        text, trip = self.message.text, self.site.trip(question.trip)
        if phrases.is_no(text):
            if question.stop is None:
                return Turn("ignored", "Then I will not go.")
            if len(question.options) == 1:
                self.site.feedback(trip.id, ok=False, stop=question.stop, by_visitor=self.by_visitor)
            return Turn("asked", WHERE_TO, trip)
        if phrases.is_yes(text) and question.stop is None:
            for index, place in enumerate(trip.stops):
                self.site.feedback(trip.id, place, stop=index, by_visitor=self.by_visitor)
            return Turn("go", "You confirmed it.", trip, tuple(trip.stops))
        picked = question.picked_by(text, self.site)
        if picked is None:
            return None
        if len(picked) == 1:
            return self._answer(question, picked[0])
        return Turn("asked", (question.options and trip.question) or WHERE_TO, trip, options=question.options)

    def _longer_message(self, question: Question | None) -> Turn:
        text = self.message.text
        meant, objection = phrases.correction_in(text), phrases.objection_in(text)
        turn = self._request(meant or objection or text)
        if self.earlier is None or turn.trip is None:
            return turn
        if turn.state == "go" and len(turn.stops) == 1:
            place, words = turn.stops[0], self.site.past_trip(turn.trip.id).outcome.stops[0].words
            besides = set(phrases.telling_terms(turn.trip.request.text)) - set(terms(words))
            is_plain = besides <= _GOING
            is_correction = (meant and is_plain) or (objection and not besides)
            if question and question.stop is not None:
                # A whole new sentence, or a place that was not offered, may be a change of mind.
                if is_correction or (is_plain and place in question.options) or (question.is_open and not besides):
                    return self._answer(question, place)
            elif is_correction and not question:
                return self._correct(self.earlier, place)
        return replace(turn, replaces=self.earlier) if meant or objection else turn

    def _request(self, text: str) -> Turn:
        trip = self.site.go(text, self.here.place, self.here.heading_deg, self.message.user, avoid=self.message.avoid)
        if trip.intent != "go":
            return Turn("stopped", "Stopped.") if trip.intent == "stop" else Turn("ignored", trip.reason)
        if not trip.stops:
            return Turn("failed", trip.reason, trip)
        if trip.sure:
            return Turn("go", trip.reason, trip, tuple(trip.stops))
        question = question_on(self.site, trip.id)
        return Turn("asked", trip.question or WHERE_TO, trip, options=question.options if question else ())

    def _answer(self, question: Question, place: str) -> Turn:
        trip, stops = self.site.trip(question.trip), self.site.past_trip(question.trip).outcome.stops
        index = len(stops) - 1 if question.stop is None else question.stop
        self.site.feedback(trip.id, place, stop=index, by_visitor=self.by_visitor)
        others = math.prod(each.confidence for at, each in enumerate(stops) if at != index)
        read_right = trip.confidence / whole if (whole := others * stops[index].confidence) else 1.0
        if len(stops) > 1 and others * read_right < SURE_CONFIDENCE:
            return self._request(trip.request.text)  # with what was just taught, to ask about the rest
        return Turn("go", f"You chose {called(self.site.layout, place)}.", trip, goals_of(self.site, trip))

    def _correct(self, trip_id: int, place: str) -> Turn:
        trip = self.site.trip(trip_id)
        index = max(len(trip.stops) - 1, 0) if self.stop is None else self.stop
        self.site.feedback(trip_id, place, stop=index, by_visitor=self.by_visitor)
        sentence = f"You corrected it to {called(self.site.layout, place)}."
        return Turn("go", sentence, trip, goals_of(self.site, trip) or (place,), self.stop or 0, replaces=trip_id)
