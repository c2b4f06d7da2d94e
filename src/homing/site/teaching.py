"""What a piece of feedback teaches, and for whom. Callers hold a transaction."""

from dataclasses import replace

from homing.grounding.answer import SURE_CONFIDENCE, Answer, Stop
from homing.grounding.feedback import Feedback
from homing.grounding.taught import TaughtName
from homing.language.text import name_key
from homing.site.storage.store import Store
from homing.site.storage.taught import EVERYONE, NOBODY, Naming, StoredNaming, audience_of
from homing.world.building import Building

_JOINING_WORDS = frozenset({"the", "of", "s"})
_ANY_PLACE = frozenset({"room", "area", "ward", "unit", "clinic", "department", "dept"})


def learn(
    store: Store, feedback: Feedback, answer: Answer, *, by_visitor: bool, is_inherited: bool = False
) -> Feedback:
    """Decide how far stored feedback reaches, and make or move the name that it teaches.

    What is inherited from format 1 counted for everyone there, and goes on doing so.
    """
    lesson = _Lesson(store, feedback, by_visitor, is_inherited)
    key, audience = lesson.teach(answer)
    store.feedback.set_reach(feedback.order, None if audience == NOBODY else key, is_shared=audience == EVERYONE)
    return replace(feedback, is_shared=audience == EVERYONE)


def settle(store: Store, key: str) -> None:
    """After a change to a name, let only the feedback count that agrees with where it now leads."""
    if key:
        entries, namings = store.taught.under(key), store.taught.namings(key)
        store.feedback.set_agreement(
            {item.order: _agrees(item, entries, namings) for item in store.feedback.about(key)}
        )
    if store.taught.audiences(key):
        store.taught.mark_changed()


def is_same_name(one_key: str, other_key: str) -> bool:
    """Whether they differ only in spacing, in order ("the office of Ana"), or by a word such as "room"."""
    one, other = (set(key.split()) - _JOINING_WORDS for key in (one_key, other_key))
    if one_key.replace(" ", "") == other_key.replace(" ", ""):
        return True
    if [*filter(str.isdigit, one_key.split())] != [*filter(str.isdigit, other_key.split())]:
        return False
    return bool(one & other) and (one <= other or other <= one) and one ^ other <= _ANY_PLACE


def places_by_name(building: Building) -> dict[str, tuple[str, ...]]:
    """Under the `name_key` of each name and alias on the map, the places that have it."""
    found: dict[str, list[str]] = {}
    for place in building.places.values():
        for key in {name_key(name) for name in (place.name, *place.aliases) if name} - {""}:
            found.setdefault(key, []).append(place.id)
    return {key: tuple(places) for key, places in found.items()}


class _Lesson:
    def __init__(self, store: Store, feedback: Feedback, by_visitor: bool, is_inherited: bool) -> None:
        self._store, self._feedback, self._user = store, feedback, feedback.request.user
        self._by_operator = self._user is None and not by_visitor
        self._may_overrule = self._by_operator or is_inherited
        self._own = NOBODY if self._user is None else audience_of(self._user)
        self._if_disputed = EVERYONE if self._may_overrule else self._own

    def teach(self, answer: Answer) -> tuple[str | None, str]:
        """The key of the name that the feedback speaks of, or None if it teaches nothing, and for whom it counts."""
        stop, goal = self._feedback.asked, self._feedback.goal
        if stop is None:
            return "" if goal else None, self._if_disputed
        key, is_accepted = name_key(stop.words), goal == stop.place
        if stop.kind != "name" or not key:
            return key, self._audience_of_description(stop)
        was_sure = answer.sure or (len(answer.stops) > 1 and stop.confidence >= SURE_CONFIDENCE)
        if is_accepted and was_sure:
            return None, self._own
        decider = None
        if stop.taught_id is not None and (found := self._store.taught.find(stop.taught_id)):
            decider_key, _, decider = found
            if is_accepted:  # it counts for as long as that entry leads there
                return decider_key, self._own if decider.user or stop.is_personal else EVERYONE
            if stop.is_personal == decider.is_personal and is_same_name(key, decider_key):
                key, stop = decider_key, replace(stop, words=decider.words)
        if stop.is_personal:
            if self._user is not None and (goal or self._leads_to_stop(key, self._own)):
                self._name(key, self._own, stop, goal)
            return key, self._own
        return key, self._teach_name(key, stop, decider if was_sure else None)

    def _audience_of_description(self, stop: Stop) -> str:
        if stop.is_personal:
            return self._own
        return self._if_disputed if self._defies_map(stop) else EVERYONE

    def _teach_name(self, key: str, stop: Stop, decider: TaughtName | None) -> str:
        goal, entries = self._feedback.goal, self._store.taught.under(key)
        shared, has_own = entries.get(EVERYONE), self._own in entries and self._user is not None
        stop = replace(stop, is_personal=has_own and entries[self._own].is_personal)
        rival = shared or decider
        defies_entry = rival is not None and rival.is_confirmed and self._defies([rival.place])
        is_disputed = defies_entry or (self._defies_map(stop) and not (shared and shared.place == goal))
        audience = self._own if has_own else self._if_disputed if is_disputed else EVERYONE
        if goal is None:
            if self._leads_to_stop(key, audience):
                self._name(key, audience, stop, None)
        elif goal in stop.called and not (shared and audience != EVERYONE):
            if audience in entries or (entries and self._by_operator):  # back to what the map says
                self._name(key, audience, stop, None)
        else:
            if audience == EVERYONE and not self._by_operator:
                self._part_ways(key)
            self._name(key, audience, stop, goal, is_confirmed=is_disputed and self._by_operator)
        return audience

    def _part_ways(self, key: str) -> None:
        """Where a user puts back what another had moved, the words mean two places, and the other keeps theirs."""
        shared = [each for each in self._store.taught.namings(key) if each.audience == EVERYONE]
        goal = self._feedback.goal
        if any(each.said.place == goal and audience_of(each.said.user) == self._own for each in shared):
            newest = shared[0].said
            if newest.place not in (None, goal) and newest.user and audience_of(newest.user) != self._own:
                self._store.taught.narrow(shared[0])
                if newest.feedback:
                    self._store.feedback.set_reach(newest.feedback, key, is_shared=False)

    def _defies_map(self, stop: Stop) -> bool:
        return bool(stop.called) and self._defies(list(stop.called))

    def _defies(self, places: list[str]) -> bool:
        goal = self._feedback.goal
        return goal not in places if goal else self._feedback.stop in places

    def _leads_to_stop(self, key: str, audience: str) -> bool:
        entry = self._store.taught.under(key).get(audience)
        return entry is not None and entry.place == self._feedback.stop

    def _name(self, key: str, audience: str, stop: Stop, place: str | None, *, is_confirmed: bool = False) -> None:
        order = self._feedback.order
        naming = Naming(stop.words, place, self._user, self._by_operator, stop.is_personal, is_confirmed, order)
        self._store.taught.add(key, audience, naming)


def _agrees(feedback: Feedback, entries: dict[str, TaughtName], newest_first: list[StoredNaming]) -> bool:
    own = audience_of(feedback.request.user)
    audience = own if own in entries else EVERYONE
    entry, stop = entries.get(audience), feedback.asked
    if stop is None or (entry and entry.is_unsettled):
        return True
    if stop.kind != "name" or feedback.goal is None:  # it gave no name, so only a newer one can contradict it
        if entry is None or feedback.order > next(n.last_feedback for n in newest_first if n.audience == audience):
            return True
        return entry.place == feedback.goal if feedback.goal else entry.place != feedback.stop
    return entry.place == feedback.goal if entry else feedback.goal in stop.called
