"""One errand in progress, and what can carry it out."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, Protocol

from homing.robot.messages import Message, Publish, State
from homing.robot.turn import Turn
from homing.robot.whereabouts import Pose, Whereabouts


class Cancelled(Exception):
    """Unwinds the driving of a journey that was given up."""


class Journey:
    """A carrier's thread drives it, and any other may cancel it."""

    def __init__(self, message: Message, turn: Turn, publish: Publish) -> None:
        assert turn.state == "go" and turn.trip
        self.message, self.trip, self.stops, self.reason = message, turn.trip, turn.stops, turn.sentence
        self.stop_index, self.is_waiting, self.is_cancelled = turn.first_stop, False, False
        self.has_begun = turn.first_stop > 0
        """The stops before `stop_index` are known to have been made."""
        self._publish, self._changed = publish, threading.Condition()

    def report(self, state: State, sentence: str, **details: Any) -> None:
        """Publish an event about it."""
        about = {"trip": self.trip.id, "stops": list(self.stops), "stop": self.stop_index}
        self._publish(self.message.event(state, sentence, **about | details))

    def cancel(self) -> None:
        """Once this returns, no further goal is sent for it."""
        with self._changed:
            self.is_cancelled = True
            self._changed.notify_all()

    def resume(self) -> bool:
        """End its wait at a stop or a lift. False if it was not waiting."""
        with self._changed:
            was_waiting, self.is_waiting = self.is_waiting, False
            self._changed.notify_all()
        return was_waiting

    def wake(self) -> None:
        """Make `wait_for` look again."""
        with self._changed:
            self._changed.notify_all()

    @contextmanager
    def unless_cancelled(self) -> Iterator[None]:
        """Nothing can cancel it inside, so keep that short."""
        with self._changed:
            if self.is_cancelled:
                raise Cancelled
            yield

    def wait_for(self, has_happened: Callable[[], object], timeout_s: float) -> bool:
        """False if the time ran out."""
        with self._changed:
            self._changed.wait_for(lambda: self.is_cancelled or has_happened(), timeout_s)
            with self.unless_cancelled():
                return bool(has_happened())


class Carrier(Protocol):
    """One robot's navigation stack, or a fleet."""

    def whereabouts(self, message: Message) -> Whereabouts:
        """Where a request starts. Raises `TripError` if that is not known."""

    def set_floor(self, floor: int | str) -> None:
        """Say which floor poses and points are on."""

    def place_at(self, point: Pose) -> str:
        """The place that a point on the map means."""

    def carry(self, journey: Journey) -> None:
        """Return when the next journey may begin, or raise `TripError`."""

    def halt(self, trip_id: int | None = None) -> list[Journey]:
        """Cancel what is moving, at once. Gives the journeys that this ends although `carry` had returned."""
