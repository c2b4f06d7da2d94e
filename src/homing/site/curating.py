"""The operator's and the map's word on taught names. Callers hold a transaction."""

from collections.abc import Mapping, Sequence

from homing.errors import InputError
from homing.grounding.taught import TaughtName
from homing.language.text import name_key
from homing.navigation.trips import check_text
from homing.site.storage.store import Store
from homing.site.storage.taught import EVERYONE, NOBODY, Naming, UnknownNameError, audience_of
from homing.site.teaching import is_same_name, settle
from homing.world.building import MAX_LABEL_CHARACTERS, Building


def teach(store: Store, words: str, place: str, user: str | None, *, is_disputed: bool = False) -> TaughtName:
    check_text("name", words, MAX_LABEL_CHARACTERS)
    if not (key := name_key(words)):
        raise InputError(f"The name {words!r} has no letter or digit.")
    if user is not None:
        check_text("user name", user, 100)
    elif key == "me" or key.startswith("my "):
        raise InputError(f"{words!r} means another place to each person. Say which user it is for.")
    is_personal = user is not None and not is_disputed
    audience = NOBODY if is_disputed and user is None else audience_of(user)
    return _rule(store, key, audience, Naming(words.strip(), place, user, True, is_personal, not is_disputed))


def confirm(store: Store, name_id: int, place: str | None = None) -> TaughtName:
    key, audience, entry = _find(store, name_id)
    if entry.is_disputed:
        store.taught.remove(key, EVERYONE)
        store.taught.widen(entry.id)
    audience, user = (audience, entry.user) if entry.is_personal else (EVERYONE, None)
    return _rule(store, key, audience, Naming(entry.words, place or entry.place, user, True, entry.is_personal, True))


def forget(store: Store, name_id: int) -> TaughtName:
    key, audience, entry = _find(store, name_id)
    _remove(store, key, [audience], "The operator forgot the name.")
    return entry


def overrule(store: Store, new_names: Mapping[str, Sequence[str]], building: Building) -> list[str]:
    """Let places' new names beat what was taught or corrected under those words. Gives a sentence for each loser."""
    places_by_key: dict[str, set[str]] = {}
    for place, names in new_names.items():
        for name in names:
            places_by_key.setdefault(name_key(name), set()).add(place)
    keys_by_word: dict[str, list[str]] = {}
    for key in places_by_key:
        for word in _handles(key):
            keys_by_word.setdefault(word, []).append(key)
    sentences = []
    for key in sorted({*store.taught.name_keys(), *store.feedback.name_keys()}):
        similar = {other for word in _handles(key) for other in keys_by_word.get(word, ())}
        if places := {place for other in similar if is_same_name(key, other) for place in places_by_key[other]}:
            sentences += _give_way(store, key, places, building)
    return sentences


def _handles(key: str) -> set[str]:
    return {*key.split(), key.replace(" ", "")}


def _give_way(store: Store, key: str, places: set[str], building: Building) -> list[str]:
    now = " or ".join(map(building.label, sorted(places)))
    why = f"The map has since given that name to {now}."
    losers = {
        audience: entry
        for audience, entry in store.taught.under(key).items()
        if entry.place not in places and not entry.is_personal
    }
    outdated = [
        (item, item.asked.words)
        for item in store.feedback.about(key)
        if item.asked and not item.asked.is_personal
        if (item.goal not in places if item.goal else item.stop in places)
    ]
    store.feedback.overrule([item.order for item, _ in outdated], why)
    _remove(store, key, list(losers), why)
    if outdated and not losers:
        trips = ", ".join(str(item.trip) for item, _ in outdated[:10])
        return [f'"{outdated[0][1]}" now means {now}, which overrides the feedback on trip {trips}.']
    return [
        f'"{entry.words}" now means {now}, and no longer {building.label(entry.place)}, as was taught'
        + (f" for {entry.user}." if entry.user else ".")
        for entry in losers.values()
    ]


def _find(store: Store, name_id: int) -> tuple[str, str, TaughtName]:
    if found := store.taught.find(name_id):
        return found
    raise UnknownNameError(f"No taught name has the id {name_id!r:.40}. It may have been forgotten.")


def _rule(store: Store, key: str, audience: str, naming: Naming) -> TaughtName:
    store.taught.add(key, audience, naming)
    settle(store, key)
    entries = store.taught.under(key)
    with store.decoding():
        return entries.get(audience) or entries[EVERYONE]


def _remove(store: Store, key: str, audiences: list[str], why: str) -> None:
    """Disputes that everyone's entry had ended go with it, so that none comes back."""
    entries = store.taught.under(key)
    for audience in audiences:
        sharing = (item for item in store.feedback.about(key) if item.goal == entries[audience].place)
        orders = [item.order for item in sharing if audience in (EVERYONE, audience_of(item.request.user))]
        ended = [each for each in store.taught.audiences(key) if each not in entries] if audience == EVERYONE else []
        for each in (audience, *ended):
            orders += store.taught.remove(key, each)
        store.feedback.overrule(orders, why)
    settle(store, key)
    store.taught.mark_changed()
