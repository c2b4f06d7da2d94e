"""Which of users' feedback speaks of a request outright, and what it says."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from heapq import merge
from itertools import count, groupby, islice
from typing import NamedTuple

from homing.grounding.feedback import Feedback
from homing.language.spelling import Speller
from homing.language.wording import Wording, read_wording
from homing.language.words import OWN_PLACE
from homing.navigation.trips import Request
from homing.world.geometry import turn_deg

_SAME_HEADING_DEG = 60
_MOST_WEIGHED = 200


class Teaching(NamedTuple):
    order: int
    feedback: Feedback
    wording: Wording


class Ruling(NamedTuple):
    goal: str | None
    wrong: frozenset[str]
    """Places that were called wrong since."""


class Teachings:
    def __init__(self) -> None:
        self._order = count()
        self._by_trip: dict[int, Teaching] = {}
        self._by_key: dict[tuple[str, ...], dict[int, Teaching]] = {}
        self._by_destination: dict[frozenset[str], dict[int, Teaching]] = {}
        self._destinations_with: dict[str, set[frozenset[str]]] = {}
        self._said_of: defaultdict[str | None, Counter[str]] = defaultdict(Counter)
        self.speller = Speller(self._destinations_with)

    def knows(self, word: str) -> bool:
        return any(self._by_destination[destination] for destination in self._destinations_with.get(word, ()))

    def has_heard(self, wording: Wording) -> bool:
        return bool(self._by_key.get(wording.key))

    def said_of(self, goal: str) -> set[str]:
        return set(+self._said_of[goal])

    def add(self, feedback: Feedback) -> Wording:
        wording = read_wording(feedback.request.text, feedback.request.user)
        teaching = self._by_trip[feedback.trip] = Teaching(next(self._order), feedback, wording)
        self._by_key.setdefault(wording.key, {})[feedback.trip] = teaching
        self._said_of[feedback.goal].update(wording.key)
        if wording.name and not wording.is_relative:
            self._by_destination.setdefault(wording.destination, {})[feedback.trip] = teaching
            for word in wording.name:
                self._destinations_with.setdefault(word, set()).add(wording.destination)
        return wording

    def remove(self, trip: int) -> None:
        if teaching := self._by_trip.pop(trip, None):
            del self._by_key[teaching.wording.key][trip]
            self._said_of[teaching.feedback.goal].subtract(teaching.wording.key)
            self._by_destination.get(teaching.wording.destination, {}).pop(trip, None)

    def of_request(self, request: Request, wording: Wording) -> list[Teaching]:
        """Newest first: feedback on this very request, and feedback that gave its destination a meaning."""
        same = (item for item in _newest_first(self._by_key.get(wording.key)) if _carries_over(item, request))
        namings = (
            item
            for item in _newest_first(self._by_destination.get(wording.destination))
            if item.wording.key != wording.key and _gives_a_name(item.wording) and _lies_alike(item.wording, wording)
            if wording.is_owned or not wording.is_relative
        )
        found = list(islice(merge(same, namings, key=lambda item: -item.order), _MOST_WEIGHED))
        if _is_disputed(found):
            # Such words mean different places to different people, or from different starts: "the usual place".
            for part in ("user", "start"):
                alike = [item for item in found if getattr(item.feedback.request, part) == getattr(request, part)]
                if any(item.feedback.goal for item in alike) and (part == "user" or not wording.rare_words):
                    found = [item for item in found if item in alike or item.feedback.goal is None]
        return found

    def of_destination(self, wording: Wording) -> list[Teaching]:
        """Newest first: feedback on other errands to the same destination, where it can hardly be two places."""
        if wording.is_relative or (wording.details and not wording.rare_words):
            return []
        found = islice(_newest_first(self._by_destination.get(wording.destination)), _MOST_WEIGHED)
        return [item for item in found if _lies_alike(item.wording, wording)]

    def places_sharing(self, wording: Wording) -> set[str]:
        """Where a private word has led when it was narrowed in different ways, or kept coming back to a goal."""
        holders = [self._destinations_with.get(word, set()) for word in wording.rare_words]
        goals: set[str] = set()
        for destination in set.intersection(*holders) if holders and not wording.is_owned else ():
            found = islice(_newest_first(self._by_destination[destination]), _MOST_WEIGHED)
            alike = [item for item in found if item.feedback.goal and item.wording.name == wording.name]
            goals |= {str(item.feedback.goal) for item in (alike if _is_disputed(alike) else alike[:1])}
        return goals

    def of_similar_name(self, wording: Wording) -> tuple[list[Teaching], bool]:
        """Feedback on the taught name that has most in common with this one, and whether all of it was said."""
        matches = []
        for destination in {named for word in wording.name for named in self._destinations_with.get(word, ())}:
            found = islice(_newest_first(self._by_destination[destination]), _MOST_WEIGHED)
            namings = [item for item in found if _gives_a_name(item.wording) and _serves(item.wording, wording)]
            if namings and (taught := namings[0].wording).rare_words and taught.rare_words <= wording.words:
                numbers = [{word for word in each.destination if word.isdigit()} for each in (taught, wording)]
                if all(numbers) and numbers[0] != numbers[1]:
                    continue
                if not wording.is_owned or wording.rare_words & taught.rare_words:
                    is_person = taught.is_owned and not any(word.isdigit() for word in taught.name)
                    needed = taught.name - OWN_PLACE if is_person else taught.name  # "Ana" is all of "Ana's office"
                    whole = wording.name <= taught.name and needed <= wording.words
                    matches.append((whole, len(destination & wording.words), namings[0].order, namings))
        whole, *_, namings = max(matches, key=lambda match: match[:3], default=(False, 0, 0, []))
        return namings, whole


def rule(teachings: Iterable[Teaching], wrong: frozenset[str] = frozenset()) -> Ruling:
    """The newest goal that nobody has called wrong since."""
    for teaching in teachings:
        feedback = teaching.feedback
        if feedback.goal is not None and feedback.goal not in wrong:
            return Ruling(feedback.goal, wrong)
        if feedback.goal != feedback.stop:
            wrong |= {feedback.stop}
    return Ruling(None, wrong)


def _newest_first(teachings: dict[int, Teaching] | None) -> Iterator[Teaching]:
    return reversed((teachings or {}).values())


def _gives_a_name(wording: Wording) -> bool:
    """A bare "go to the office" says what the office is. With a task added, it is about one errand."""
    return not wording.details or wording.is_owned


def _lies_alike(one: Wording, other: Wording) -> bool:
    """Outside the lab is not the lab, and the room behind it is not the one opposite. Errands are looser."""
    return one.relation == other.relation or not (one.is_brief or other.is_brief)


def _serves(taught: Wording, asked: Wording) -> bool:
    """A taught name still holds where a request adds a landmark: "the cave beside the lab"."""
    return _lies_alike(taught, asked) or not ((taught.relation and taught.is_brief) or asked.is_landmark_only)


def _carries_over(teaching: Teaching, request: Request) -> bool:
    if teaching.wording.name and not teaching.wording.is_relative:
        return True
    then, now = teaching.feedback.request.heading_deg, request.heading_deg
    faces_alike = then is None or now is None or abs(turn_deg(then, now)) <= _SAME_HEADING_DEG
    return teaching.feedback.request.start == request.start and faces_alike


def _is_disputed(teachings: list[Teaching]) -> bool:
    """Whether a goal was put back after it had been changed."""
    goals = [goal for goal, _ in groupby(item.feedback.goal for item in teachings if item.feedback.goal)]
    return len(goals) > len(set(goals))
