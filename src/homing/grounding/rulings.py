"""Feedback on the very request that is being made, which no model may overrule."""

from typing import NamedTuple

from homing.grounding.feedback import Feedback
from homing.language.text import name_key, user_key
from homing.navigation.trips import Request
from homing.world.geometry import turn_deg

_SAME_HEADING_DEG = 60


class Ruling(NamedTuple):
    goal: str | None = None
    wrong: frozenset[str] = frozenset()
    gives_way: bool = False
    """It only chose among places of one name, so a name that has been taught since comes first."""


class Rulings:
    def __init__(self) -> None:
        self._standing: dict[tuple[int, int], Feedback] = {}
        self._filed: dict[tuple[str, str], dict[tuple[int, int], Feedback]] = {}

    def learn(self, feedback: Feedback) -> None:
        self.forget(feedback.trip, feedback.stop_index)
        key = feedback.trip, feedback.stop_index
        self._standing[key] = feedback
        for heading in _headings(feedback):
            self._filed.setdefault(heading, {})[key] = feedback

    def forget(self, trip: int, stop_index: int) -> None:
        if feedback := self._standing.pop((trip, stop_index), None):
            for heading in _headings(feedback):
                del self._filed[heading][trip, stop_index]

    def on(self, request: Request, stop_index: int, words: str) -> Ruling:
        """For one stop of a request. The asker's own feedback comes before others', and newer before older."""
        same_text = self._filed.get(("text", name_key(request.text)), {})
        same_name = self._filed.get(("name", name_key(words)), {})
        heard = [each for each in (same_text | same_name).values() if _is_own(each, request) or is_for_all(each)]
        wrong: set[str] = set()
        was_answered_since = False
        for each in sorted(heard, key=lambda each: (_is_own(each, request), each.order, each.trip), reverse=True):
            key = each.trip, each.stop_index
            is_repeat = key in same_text and each.stop_index == stop_index and _stands_alike(each.request, request)
            if each.goal is None:
                wrong |= {each.stop} if (is_repeat or key in same_name) and not was_answered_since else set()
            elif each.goal in wrong:
                continue
            elif each.asked is None or each.asked.kind != "name":
                if is_repeat or (each.asked is None and stop_index == 0):
                    return Ruling(each.goal, frozenset(wrong))
            elif each.goal in each.asked.called:
                if is_repeat:
                    return Ruling(each.goal, frozenset(wrong), gives_way=True)
                was_answered_since |= len(each.asked.called) == 1
            elif is_repeat and request.user and _is_own(each, request) and not was_answered_since:
                return Ruling(each.goal, frozenset(wrong))
            else:
                was_answered_since = True
        return Ruling(None, frozenset(wrong))


def _headings(feedback: Feedback) -> list[tuple[str, str]]:
    is_name = feedback.asked and feedback.asked.kind == "name"
    names = [("name", name_key(feedback.asked.words))] if is_name and feedback.asked else []
    return [("text", name_key(feedback.request.text)), *names]


def is_for_all(feedback: Feedback) -> bool:
    return feedback.is_shared and not (feedback.asked and feedback.asked.is_personal)


def _is_own(feedback: Feedback, request: Request) -> bool:
    return user_key(feedback.request.user or "") == user_key(request.user or "")


def _stands_alike(earlier: Request, request: Request) -> bool:
    if earlier.heading_deg is None or request.heading_deg is None:
        return earlier.start == request.start
    return (
        earlier.start == request.start and abs(turn_deg(earlier.heading_deg, request.heading_deg)) <= _SAME_HEADING_DEG
    )
