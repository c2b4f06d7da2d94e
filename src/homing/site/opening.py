"""Opening a site's database, and bringing one of format 1 up to date."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from homing.errors import HomingError
from homing.site.erasing import finish_erasing
from homing.site.mapping import SiteMap
from homing.site.storage.store import Store
from homing.site.teaching import learn, settle


def open_store(folder: Path) -> Store:
    store = Store.open(folder, _find_taught_names)
    with suppress(HomingError):  # a full or read-only disk must not keep the site shut: the next opening tries again
        if store.eraser.is_unfinished():
            finish_erasing(folder, store)
    return store


def _find_taught_names(store: Store) -> None:
    """Format 1 kept only whole requests. So read each that has feedback, and give that feedback again, in order."""
    if not (standing := store.feedback.standing()):
        return
    memory = SiteMap(store).memory
    from homing.grounding.rereading import reread  # here, as it loads PyTorch

    requests = list(dict.fromkeys(item.request for item in standing))
    readings, named_places = dict(zip(requests, reread(requests, memory), strict=True)), set()
    for item in standing:
        if not (item.asked and (stops := readings[item.request])):
            continue
        read, answer = stops[-1], store.trips.get(item.trip).outcome
        stop = replace(item.asked, words=read.words, kind=read.kind, is_personal=read.is_personal, called=read.called)
        store.trips.set_stops(item.trip, [stop])
        if stop.kind == "name" and not stop.called and item.goal not in named_places:
            named_places.add(item.goal)
            answer = replace(answer, confidence=0.0)  # no name can have made it sure, so accepting it taught one
        learn(store, replace(item, asked=stop), answer, by_visitor=False, is_inherited=True)
    for key in store.feedback.name_keys():
        settle(store, key)
