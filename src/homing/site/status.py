"""What `homing status` reports."""

from collections.abc import Callable
from typing import Any

from homing.site.storage.store import FORMAT_VERSION, Store
from homing.world.building import Building


def status_of(store: Store, load_layout: Callable[[], Building]) -> dict[str, Any]:
    """The map is loaded only if some feedback has no route, to tell what waits from what is on a removed place."""
    unrouted, taught = store.feedback.without_routes(), store.taught.entries()
    places = load_layout().places if unrouted else {}
    waiting = [item for item in unrouted if item.request.start in places and item.goal in places]
    return {
        "format_version": FORMAT_VERSION,
        "building": store.map.building_name(),
        "multilingual": store.is_multilingual(),
        "places": store.map.place_count(),
        "visited": store.map.visit_count(),
        "trips": store.trips.count(),
        "feedback": store.feedback.standing_count(),
        "withdrawn": store.feedback.withdrawn_count(),
        "taught": len(taught),
        "disputed": sum(entry.is_disputed for entry in taught),
        "waiting": len(waiting),
        "waiting_feedback": [{"trip": item.trip, "start": item.request.start, "goal": item.goal} for item in waiting],
        "feedback_on_removed_places": sorted({item.trip for item in unrouted} - {item.trip for item in waiting}),
        "model": store.models.in_use(),
        "map_revision": store.map.revision(),
        "models": store.models.summaries(),
    }
