"""What a robot's report may change on the map. It never opens what the map or the operator has shut."""

import time
from collections.abc import Collection
from dataclasses import replace

from homing.errors import InputError
from homing.navigation.memory import Move, Observation
from homing.site.storage.map_edits import Step
from homing.site.storage.store import Store
from homing.world.building import MAX_PLACES, Building, Link, Place


def store_report(
    store: Store, building: Building, observation: Observation, expected: Collection[str]
) -> list[Step] | None:
    """`expected` are the places that the robot could have been sent on to. Those that it leaves out are blocked.

    Gives the steps that were lost, or None if the report held nothing new.
    """
    here, deleted = observation.place.id, store.map.edits.deleted_places()
    if here in deleted:
        raise InputError(f"The place {here} was deleted from the map. Restore it, or report another.")
    moves = {move.target: move for move in observation.moves if move.target != here and move.target not in deleted}
    added = [Place(target, move.position) for target, move in moves.items() if target not in building.places]
    if len(building.places) + len(added) + (here not in building.places) > MAX_PLACES:
        raise InputError(f"A building may have {MAX_PLACES:,} places, and this report would add more.")
    Building(building.name, [replace(observation.place, photos=()), *added], []).check()

    is_described_anew = _describe(store, building, observation.place)
    links = _new_links(store, building, here, moves.values())
    blocked = [(here, target) for target in expected if target not in moves]
    was_blocked = store.map.edits.unblock(here, moves)
    if not (is_described_anew or links or blocked or was_blocked):
        return None
    store.map.put_places(added, "robot")
    store.map.put_links(links, "robot")
    store.map.edits.block(blocked, time.time() + store.map.edits.rules().block_lapse_s)
    neighbours = store.map.links_into(here) if is_described_anew else ()
    store.map.mark_changed([here, *(place.id for place in added), *neighbours])
    return [*blocked, *((here, link.target) for link in links if link.kind != "level")]


def _describe(store: Store, building: Building, reported: Place) -> bool:
    """A robot may repeat what it was told of a place. That must not write the operator's edits into the map."""
    x, y, z = map(float, reported.position)
    reported = replace(reported, position=(x, y, z), name=reported.name or None, photos=())
    if (found := store.map.unedited_place(reported.id)) is None:
        store.map.put_places([reported], "robot")
        return True
    (stored, origin), shown = found, building.places[reported.id]
    news = {
        key: getattr(reported, key)
        for key in ("position", "name", "floor", *(("aliases", "restricted", "yaw") if origin == "robot" else ()))
        if getattr(reported, key) not in (None, (), getattr(shown, key))
        and (key != "restricted" or reported.restricted)
    }
    described = replace(stored, views=tuple(reported.views), **news)
    if origin == "robot":
        described = replace(described, above_floor_m=reported.above_floor_m)
    if described != stored:
        store.map.put_places([described], origin)
    return described != stored


def _new_links(store: Store, building: Building, here: str, moves: Collection[Move]) -> list[Link]:
    """A move against a one-way link is left out. "level" is a move's default, so it overrides no other kind."""
    ways_out, ways_in = building.links.get(here, {}), store.map.links_into(here)
    links = []
    for target, _, kind in moves:
        if target in ways_out:
            if ways_out[target].kind == "level" != kind:
                links.append(Link(here, target, kind))
        elif target not in ways_in:
            links.append(Link(here, target, kind))
        elif ways_in[target] == "robot":
            links.append(Link(here, target, building.links[target][here].kind if kind == "level" else kind))
    return links
