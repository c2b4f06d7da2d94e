"""The requests that most need teaching."""

from collections import defaultdict
from dataclasses import dataclass

from homing.grounding.taught import names_for
from homing.language.text import name_key, user_key
from homing.site.storage.store import Store
from homing.site.storage.trips import TroubledStop

_NEWEST_TRIPS = 5000


@dataclass(frozen=True)
class Trouble:
    """Words that have left trips unsure, or sent them wrong."""

    words: str
    user: str | None
    """Whose they are, for words such as "my desk"."""
    count: int
    wrong: int
    """How many of those were corrected or called wrong."""
    trip: int
    """The newest of the trips."""
    stop: int
    """Which of that trip's stops."""
    place: str
    """The newest goal that a user gave, or else the newest guess."""


def troubles_of(store: Store, count: int) -> list[Trouble]:
    """The most frequent first. Words that are now a taught name for whoever said them are left out."""
    entries, stops = store.taught.counting(), store.trips.troubled_stops(_NEWEST_TRIPS)
    shared, own = names_for(entries, None), {(name_key(e.words), user_key(e.user)) for e in entries if e.user}
    groups: dict[tuple[str, str], list[TroubledStop]] = defaultdict(list)
    for stop in stops:
        with store.decoding():
            key, user = name_key(stop.words), user_key(stop.user or "")
        if key not in shared and (key, user) not in own and (user or not stop.is_personal):
            groups[key, user if stop.is_personal else ""].append(stop)
    return [_trouble(group) for group in sorted(groups.values(), key=len, reverse=True)[:count]]


def _trouble(newest_first: list[TroubledStop]) -> Trouble:
    newest = newest_first[0]
    return Trouble(
        words=newest.words,
        user=newest.user if newest.is_personal else None,
        count=len(newest_first),
        wrong=sum(stop.was_wrong for stop in newest_first),
        trip=newest.trip,
        stop=newest.stop_index,
        place=next((stop.goal for stop in newest_first if stop.goal), newest.place),
    )
