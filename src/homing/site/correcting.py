"""Taking feedback on a trip, and taking it back."""

from homing.errors import InputError
from homing.learning.feedback import Feedback, Verdict
from homing.site.mapping import SiteMap
from homing.site.storage.store import Store
from homing.world.building import PlaceReference


def give_feedback(
    store: Store, site_map: SiteMap, trip_id: int, goal: PlaceReference | None, ok: bool | None, key: str | None
) -> Feedback:
    trip = store.trips.get(trip_id)
    stop = trip.outcome.route[-1]
    goal = None if goal is None else site_map.building.locate(goal)
    verdict = _verdict(trip_id, stop, goal, ok)
    if verdict == "ok":
        goal = site_map.building.locate(stop)  # which a revised map may have removed
    with store.transaction():
        route = None if goal is None else site_map.memory.route(trip.request.start, goal)
        standing = store.feedback.on(trip_id)
        is_retry = key is not None and not store.feedback.claim_key(trip_id, key)
        is_repeat = standing is not None and (standing.verdict, standing.goal) == (verdict, goal)
        if not (is_retry or is_repeat):
            store.feedback.put(trip_id, verdict, goal, route)
    return Feedback(trip_id, trip.request, stop, verdict, goal, route)


def withdraw_feedback(store: Store, trip_id: int) -> None:
    with store.transaction():
        if store.trips.get(trip_id).verdict is None:
            raise InputError(f"Trip {trip_id} has no feedback to withdraw.")
        store.feedback.put(trip_id, None, None, None)


def _verdict(trip_id: int, stop: str, goal: str | None, ok: bool | None) -> Verdict:
    if goal is None and ok is None:
        raise InputError("Feedback needs the right goal, or whether the trip was ok.")
    if ok not in (None, True, False) or (goal is not None and ok is not None and ok != (goal == stop)):
        raise InputError(f"Trip {trip_id} ended at {stop}, so ok={ok!r} with the goal {goal} makes no sense.")
    return "goal" if goal is not None else "ok" if ok else "wrong"
