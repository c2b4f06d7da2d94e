"""A robot's conversations and its queue of errands."""

import logging
import threading
from collections import deque
from contextlib import suppress
from time import monotonic
from typing import NamedTuple

from homing.errors import HomingError, InputError
from homing.language.text import user_key
from homing.robot import phrases
from homing.robot.dialogue import Dialogue
from homing.robot.journey import Cancelled, Carrier, Journey
from homing.robot.messages import MAX_MESSAGE_CHARACTERS, Message, Publish, TripError, text_in
from homing.robot.turn import Turn
from homing.robot.whereabouts import Pose, Whereabouts
from homing.site.site import Site

MOST_UNREAD, MOST_QUEUED, _MOST_USERS = 32, 16, 256
QUESTION_S, CORRECTION_S = 120.0, 600.0
"""How long a question stays open, and how long after its end a trip can be corrected."""
_DROPPED = "Dropped by a halt."
_CAUSES_THAT_END_ALL = ("cancelled", "taken_over", "restarted", "handover")


class _Topic(NamedTuple):
    """The trip that someone's next message may be about."""

    trip: int
    until_s: float
    is_question: bool
    journey: Journey | None


class Robot:
    """One thread reads messages and another drives, so `hear` returns at once and a halt waits for neither."""

    def __init__(self, site: Site, carrier: Carrier, publish: Publish) -> None:
        self._site, self._carrier, self._publish = site, carrier, publish
        self._changed, self._is_closed, self._halts = threading.Condition(), False, 0
        self._unread: deque[tuple[Message, Pose | None]] = deque()
        self._queued: deque[Journey] = deque()
        self._current: Journey | None = None
        self._topics: dict[str | None, _Topic] = {}
        """By user, the newest last."""
        self._threads = [threading.Thread(target=loop, daemon=True) for loop in (self._read, self._drive)]
        for thread in self._threads:
            thread.start()

    def hear(self, raw: str) -> None:
        """Take a message: plain text, or JSON."""
        try:
            message = Message.read(raw)
        except InputError as error:
            if phrases.after_halt(text_in(raw[:MAX_MESSAGE_CHARACTERS])) is not None:
                self.halt(Message())
            return self._fail(Message(), error)
        if (rest := phrases.after_halt(message.text)) is not None:
            self.halt(message)
            if not rest:
                return None
            message = message.model_copy(update={"text": rest})
        current = self._current
        if current and message.floor is None and phrases.is_continue(message.text) and current.resume():
            return None
        return self._accept(message, None)

    def point_out(self, point: Pose) -> None:
        """Correct the last trip, or answer the last question, with a point on the map."""
        self._accept(Message(), point)

    def halt(self, message: Message, sentence: str = "Stopped.", *, keep_unread: bool = False) -> None:
        """Cancel the trip, and drop all that waits."""
        with self._changed:
            journeys = [each for each in (self._current, *self._queued) if each and not each.is_cancelled]
            for journey in journeys:
                journey.cancel()
            journeys += self._carrier.halt()
            self._queued.clear()
            self._topics = {user: topic for user, topic in self._topics.items() if not topic.is_question}
            self._publish(message.event("stopped", sentence, trips=sorted({each.trip.id for each in journeys})))
            if not keep_unread:
                self._halts += 1
                while self._unread:
                    self._publish(self._unread.popleft()[0].event("ignored", _DROPPED))

    def close(self) -> None:
        """Halt, and take no more messages."""
        with self._changed:
            self._is_closed = True
            self.halt(Message(), "Homing is shutting down.")
            self._changed.notify_all()
        for thread in self._threads:
            thread.join(timeout=2)

    def _accept(self, message: Message, point: Pose | None) -> None:
        with self._changed:
            if len(self._unread) >= MOST_UNREAD:
                self._fail(message, TripError("busy", f"{MOST_UNREAD} messages are waiting to be read. Try again."))
            else:
                self._unread.append((message, point))
                self._changed.notify_all()

    def _read(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._unread or self._is_closed)
                if self._is_closed:
                    return
                (message, point), halts = self._unread.popleft(), self._halts
            try:
                turn = self._understand(message, point)
                with self._changed:
                    self._act(message, turn if halts == self._halts else Turn("ignored", _DROPPED))
            except Exception as error:
                self._fail(message, error)

    def _understand(self, message: Message, point: Pose | None) -> Turn:
        if message.floor is not None:
            self._carrier.set_floor(message.floor)
            if not message.text:
                return Turn("learned", f"The robot is on floor {message.floor}.")
        with self._changed:
            topic = next(reversed(self._topics.values()), None) if point else self._topics.get(_key(message))
            ahead = [each for each in (self._current, *self._queued) if each and not each.is_cancelled]
        about = topic.journey if topic else None
        earlier = topic.trip if topic and (about in ahead or monotonic() < topic.until_s) else None
        here = self._start_of(message, ahead[-1] if ahead else None)
        stop = about.stop_index if about and about.has_begun else None
        dialogue = Dialogue(self._site, message, here, earlier, stop, by_visitor=point is None)
        if point is None:
            return dialogue.reply()
        if earlier is None:
            raise TripError("bad_request", "There is no recent trip to correct.")
        return dialogue.point_out(self._carrier.place_at(point))

    def _start_of(self, message: Message, last: Journey | None) -> Whereabouts:
        """A request that must wait is read from where the robot will be when its turn comes."""
        if last is None or phrases.name_given_in(message.text):
            return self._carrier.whereabouts(message)
        if phrases.correction_in(message.text) or phrases.objection_in(message.text):
            with suppress(TripError):  # it may be a halt, which needs no pose
                return self._carrier.whereabouts(message)
        return Whereabouts(last.stops[-1])

    def _act(self, message: Message, turn: Turn) -> None:
        trip = turn.trip and turn.trip.id
        has_taken_a_place = turn.replaces is not None and self._give_up(turn.replaces)
        journey = Journey(message, turn, self._publish) if turn.state == "go" else None
        if turn.trip:
            until_s = monotonic() + (QUESTION_S if turn.state == "asked" else CORRECTION_S)
            self._note(turn.trip.request.user, _Topic(turn.trip.id, until_s, turn.state == "asked", journey))
        elif (topic := self._topics.get(_key(message))) and topic.is_question and phrases.is_no(message.text):
            del self._topics[_key(message)]
        if journey:
            self._queue(journey, goes_first=has_taken_a_place)
        elif turn.state == "stopped":
            self.halt(message, keep_unread=True)
        elif turn.state == "asked":
            details = {"trip": trip, "question": turn.sentence, "options": list(turn.options)}
            self._publish(message.event("asked", turn.sentence, **details))
        elif turn.state == "failed":
            self._publish(message.event("failed", turn.sentence, trip=trip, cause="no_route"))
        elif turn.state == "learned":
            self._publish(message.event("learned", turn.sentence, place=next(iter(turn.stops), None)))
        elif turn.state == "ignored":
            self._publish(message.event("ignored", turn.sentence))
        elif not (self._current and self._current.resume()):
            self._publish(message.event("ignored", "The robot is not waiting for anything."))

    def _note(self, user: str | None, topic: _Topic) -> None:
        key = user and user_key(user)
        self._topics.pop(key, None)
        self._topics[key] = topic
        if len(self._topics) > _MOST_USERS:
            del self._topics[next(iter(self._topics))]

    def _give_up(self, trip_id: int) -> bool:
        """Whether it was the trip being driven."""
        journeys = [each for each in (self._current, *self._queued) if each and each.trip.id == trip_id]
        journeys = [each for each in journeys if not each.is_cancelled]
        for journey in journeys:
            journey.cancel()
        self._queued = deque(each for each in self._queued if not each.is_cancelled)
        for journey in {*journeys, *self._carrier.halt(trip_id)}:
            journey.report("stopped", "Given up for a correction.", trips=[trip_id])
        return self._current in journeys

    def _queue(self, journey: Journey, *, goes_first: bool) -> None:
        if goes_first:
            self._queued.appendleft(journey)
        elif len(self._queued) >= MOST_QUEUED:
            journey.report("failed", f"{MOST_QUEUED} trips are waiting already. Ask again later.", cause="busy")
        else:
            if ahead := len(self._queued) + bool(self._current and not self._current.is_cancelled):
                journey.report("queued", f"This is number {ahead} in line.", position=ahead)
            self._queued.append(journey)
        self._changed.notify_all()

    def _drive(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._queued or self._is_closed)
                if self._is_closed:
                    return
                journey = self._current = self._queued.popleft()
            try:
                with suppress(Cancelled):
                    self._carrier.carry(journey)
            except Exception as error:
                self._end_in_failure(journey, error)
            with self._changed:
                self._current = None
                for user, topic in self._topics.items():
                    if topic.journey is journey:
                        self._topics[user] = topic._replace(until_s=monotonic() + CORRECTION_S)

    def _end_in_failure(self, journey: Journey, error: Exception) -> None:
        cause, sentence = _explained(error)
        with self._changed:
            if not journey.is_cancelled:
                journey.cancel()
                self._carrier.halt(journey.trip.id)
                journey.report("failed", sentence, cause=cause)
                while cause in _CAUSES_THAT_END_ALL and self._queued:
                    self._queued.popleft().report("failed", f"Not begun. {sentence}", cause=cause)

    def _fail(self, message: Message, error: Exception) -> None:
        cause, sentence = _explained(error)
        self._publish(message.event("failed", sentence, cause=cause))


def _key(message: Message) -> str | None:
    return message.user and user_key(message.user)


def _explained(error: Exception) -> tuple[str, str]:
    if isinstance(error, TripError):
        return error.cause, str(error)
    if isinstance(error, HomingError):
        return "bad_request" if isinstance(error, InputError) else "error", str(error)
    logging.getLogger(__name__).error("A message or a trip failed.", exc_info=error)
    return "error", f"Homing failed with {type(error).__name__}. Its log has the details."
