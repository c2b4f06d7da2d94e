"""Taking feedback on a trip, and taking it back."""

from dataclasses import replace

from homing.errors import InputError, SiteError
from homing.grounding.answer import Stop
from homing.grounding.feedback import Feedback, Verdict
from homing.language.text import name_key
from homing.site.mapping import SiteMap
from homing.site.storage.feedback import FeedbackRecord
from homing.site.storage.store import Store
from homing.site.storage.trips import PastTrip
from homing.site.teaching import learn, places_by_name, settle
from homing.world.building import Building, PlaceReference


class NoFeedbackError(InputError):
    """There is no feedback to take back."""


class NotAllowedError(SiteError):
    """Only the operator may do that."""


class Correcting:
    """One call's change to the feedback on a trip. A call whose `key` has been used changes nothing."""

    def __init__(self, store: Store, trip_id: int, stop: int | None, key: str | None, by_visitor: bool) -> None:
        self._store, self._key, self._by_visitor = store, key, by_visitor
        self._trip, self._stop = store.trips.get(trip_id), stop
        _check_stop(self._trip, stop)

    def give(self, site_map: SiteMap, goal: PlaceReference | None, ok: bool | None) -> Feedback:
        trip, stops = self._trip, self._trip.outcome.stops
        index = max(len(stops) - 1, 0) if self._stop is None else self._stop
        asked, stop = (stops[index], stops[index].place) if stops else (None, trip.outcome.route[-1])
        goal = None if goal is None else site_map.building.locate(goal)
        verdict = _verdict(trip.id, stop, goal, ok)
        if verdict == "ok" and asked:
            goal = site_map.building.locate(stop)  # which a revised map may have removed
        with self._store.transaction():
            route = None if goal is None else site_map.memory.route(trip.request.start, goal)
            given = Feedback(trip.id, trip.request, stop, verdict, goal, route, stop_index=index, asked=asked)
            standing = [record for record in self._standing() if record.stop == index]
            is_repeat = any((each.verdict, each.goal, each.overruled) == (verdict, goal, None) for each in standing)
            if self._is_retry() or is_repeat:
                return self._store.feedback.on(trip.id, index) or given if is_repeat else given
            self._check_allowed(standing)
            order = self._store.feedback.put(given, by_visitor=self._by_visitor)
            given = replace(given, order=order, asked=asked and self._as_called_now(index, site_map.building))
            given = learn(self._store, given, trip.outcome, by_visitor=self._by_visitor)
            self._settle()
        return given

    def withdraw(self) -> None:
        with self._store.transaction():
            standing = [record for record in self._standing() if record.verdict]
            if self._is_retry():
                return
            self._check_allowed(standing)
            for record in standing:
                if feedback := self._store.feedback.on(self._trip.id, record.stop):
                    self._store.feedback.withdraw(feedback, by_visitor=self._by_visitor)
            self._settle()
        if not standing:  # only now, so that the key is kept
            raise NoFeedbackError(f"Trip {self._trip.id} has no feedback to withdraw.")

    def undo(self, site_map: SiteMap) -> None:
        with self._store.transaction():
            newest = self._standing()[-1:]
            if self._is_retry():
                return
            self._check_allowed(newest)
            for record in newest:
                self._store.feedback.undo(self._trip.id, record)
                if (restored := self._store.feedback.on(self._trip.id, record.stop)) and restored.goal:
                    route = site_map.memory.route(restored.request.start, restored.goal)
                    self._store.feedback.set_route(restored, route)
            self._settle()
        if not newest:
            raise NoFeedbackError(f"Trip {self._trip.id} has no feedback to undo.")

    def _as_called_now(self, index: int, building: Building) -> Stop:
        """The trip cannot have known of a place that was undiscovered then, or that has been named since."""
        stops = list(self._trip.outcome.stops)
        stop = stops[index]
        is_new_name = stop.kind == "name" and not (stop.called or stop.is_personal)
        if is_new_name and (called := places_by_name(building).get(name_key(stop.words))):
            stops[index] = replace(stop, called=called)
            self._store.trips.set_stops(self._trip.id, stops)
        return stops[index]

    def _standing(self) -> list[FeedbackRecord]:
        self._trip = self._store.trips.get(self._trip.id)  # another process may have erased it
        history = self._store.feedback.history(self._trip.id)
        return [record for record in history if record.state == "standing" and self._stop in (None, record.stop)]

    def _is_retry(self) -> bool:
        return self._key is not None and not self._store.feedback.claim_key(self._trip.id, self._key)

    def _check_allowed(self, standing: list[FeedbackRecord]) -> None:
        if self._by_visitor and not all(record.by_visitor for record in standing):
            raise NotAllowedError(
                f"The operator has judged trip {self._trip.id}, and only the operator can change that."
            )

    def _settle(self) -> None:
        for key in self._store.feedback.keys_on(self._trip.id):
            if self._store.taught.audiences(key):
                settle(self._store, key)


def _check_stop(trip: PastTrip, stop: int | None) -> None:
    count = len(trip.outcome.stops)
    if stop is not None and (type(stop) is not int or not 0 <= stop < max(count, 1)):
        choice = f"Its stops are numbered 0 to {count - 1}." if count > 1 else "Leave the stop out."
        raise InputError(f"Trip {trip.id} has no stop {stop!r:.40}. {choice}")


def _verdict(trip_id: int, stop: str, goal: str | None, ok: bool | None) -> Verdict:
    if goal is None and ok is None:
        raise InputError("Feedback needs the right goal, or whether the trip was ok.")
    if ok not in (None, True, False) or (goal is not None and ok is not None and ok != (goal == stop)):
        raise InputError(f"Trip {trip_id} ended at {stop}, so ok={ok!r} with the goal {goal} makes no sense.")
    return "goal" if goal is not None else "ok" if ok else "wrong"
