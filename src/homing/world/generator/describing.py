"""What each place of a layout sees: noisy captions as from a camera, or a few words as a person would type."""

import math
import random

from homing.world.building import Building, Place, View
from homing.world.generator.layout import Layout, Room, Spot, Thing
from homing.world.generator.vocabulary import VOCABULARY, Voice, usual_word
from homing.world.geometry import heading_between_deg, turn_deg

_HALF_FIELD_DEG = 38


def describe(layout: Layout, name: str, rng: random.Random, *, captioned: bool) -> Building:
    neighbours: dict[str, list[str]] = {place_id: [] for place_id in layout.spots}
    for link in layout.links:
        neighbours[link.source].append(link.target)
    error_rate, named_share, directed_share = rng.uniform(0.1, 0.4), rng.choice((0, 0.6, 1)), rng.choice((0, 0.5, 1))
    bare_halls = rng.random() < 0.3
    voice, places = Voice("plain", rng), []
    for place_id, spot in layout.spots.items():
        if captioned:
            in_sight = {far for near in neighbours[place_id] for far in neighbours[near] if rng.random() < 0.5}
            others = [layout.spots[other] for other in sorted(in_sight.union(neighbours[place_id]) - {place_id})]
            places.append(Place(place_id, spot.position, views=_captions(spot, others, layout, error_rate, voice, rng)))
        elif spot.room.kind == "hall" and bare_halls:
            places.append(Place(place_id, spot.position))
        else:
            room = voice.expand(spot.room.called)
            views = _notes(spot, layout.cell_m, directed_share, voice, rng)
            if rng.random() < named_share:
                places.append(Place(place_id, spot.position, room, views=views))
            else:
                places.append(Place(place_id, spot.position, views=(*views, View(f"a {room}"))[: rng.randint(1, 6)]))
    return Building(name, places, layout.links)


def _notes(spot: Spot, cell_m: float, directed_share: float, voice: Voice, rng: random.Random) -> tuple[View, ...]:
    return tuple(
        View(
            voice.expand(f"a {thing.colour if rng.random() < 0.4 else ''} {thing.called}"),
            heading_between_deg(spot.position, thing.position) if rng.random() < directed_share else None,
        )
        for thing in spot.room.things
        if math.dist(spot.position, thing.position) < 0.85 * cell_m
    )


def _captions(
    spot: Spot, others: list[Spot], layout: Layout, error_rate: float, voice: Voice, rng: random.Random
) -> tuple[View, ...]:
    rooms = [(heading_between_deg(spot.position, other.position), other.room) for other in others]
    things = [
        (heading_between_deg(spot.position, thing.position), math.dist(spot.position, thing.position), thing, room)
        for room in dict.fromkeys([spot.room, *(other.room for other in others)])
        for thing in room.things
    ]
    views = []
    for heading_deg in range(0, 360, 30):
        rooms_ahead = [room for bearing, room in rooms if abs(turn_deg(heading_deg, bearing)) < _HALF_FIELD_DEG]
        things_ahead = [
            thing
            for bearing, distance_m, thing, room in things
            if abs(turn_deg(heading_deg, bearing)) < _HALF_FIELD_DEG
            and (room is spot.room or room in rooms_ahead)
            and distance_m < layout.cell_m * rng.uniform(1, 3)
        ]
        for elevation_deg in (-30.0, 0.0):
            room = rng.choice(rooms_ahead) if rooms_ahead else spot.room if rng.random() < 0.4 else None
            views.append(View(_caption(room, things_ahead, error_rate, voice, rng), heading_deg, elevation_deg))
    return tuple(views)


def _caption(room: Room | None, things: list[Thing], error_rate: float, voice: Voice, rng: random.Random) -> str:
    def word(pattern: str) -> str:
        return usual_word(pattern) if rng.random() < 0.75 else voice.expand(pattern)

    def thing() -> str:
        if not things or rng.random() < error_rate:
            return word(rng.choice([*VOCABULARY["anywhere"], "door", "door", "wall", "window", "floor"]))
        seen = rng.choice(things)
        return f"{seen.colour if rng.random() < 0.25 else ''} {word(seen.called)}"

    if rng.random() < error_rate / 3:
        room = Room(rng.choice(("bathroom", "bathroom", "living", "hall", "kitchen", "bedroom")), 0)
    form = "room" if room and rng.random() > error_rate else "thing" if things else "blank"
    pattern = rng.choice(VOCABULARY["captions"][form])
    return voice.expand(pattern, room=word(room.called) if room else "", thing=thing(), other=thing())
