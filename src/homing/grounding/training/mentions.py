"""Whole phrases for a stop, with floors, landmarks and things, and how likely each place is to be the one meant."""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from homing.grounding.training.buildings import MadeUp, Room
from homing.grounding.training.heads import Head, Heads
from homing.grounding.training.patterns import Patterns, Piece, Pieces, Slot, in_role, plain
from homing.world.search import search

_AS_NEAR_M = 1.0


@dataclass(frozen=True)
class Mention:
    pieces: Pieces
    truth: dict[str, float]
    """By place. What is missing from 1 is the chance that no place is meant."""
    landmarks: tuple[tuple[str, ...], ...] = ()


class Mentions:
    def __init__(self, building: MadeUp, patterns: Patterns, rng: random.Random, start: str) -> None:
        self._building, self._patterns, self._rng = building, patterns, rng
        self.heads, self._rooms = Heads(building, patterns, rng), building.rooms
        self._nearness = {place: rank for rank, place in enumerate(search(building.memory.lengths_m, start).distance_m)}
        self._start_floor = round(building.memory.positions[start][2] / 3.5)
        self._ways: dict[Callable[[Room], Mention], float] = {
            self.simple: 48,
            self._missing: 14,
            self._on_a_floor: 8,
            self._nearest: 4,
            self._by_landmark: 8,
            self._outside: 1,
            self._within: 14 if building.has_objects else 2.5,
            self._by_thing: 10,
            self._inside: 1,
        }

    def any(self) -> Mention:
        [way] = self._rng.choices(list(self._ways), list(self._ways.values()))
        return way(self._rng.choice(self._rooms))

    def simple(self, room: Room) -> Mention:
        return self._alone(self.heads.of(room))

    def need(self) -> Mention:
        rng, kinds = self._rng, sorted(self._rng.choice(self._rooms).kinds)
        if "wanting" in self._patterns.lists and rng.random() < 0.25:
            room = rng.choice(self._rooms)
            named = self.heads.thing(rng.choice(room.things)) if room.things else self.heads.of(room, loosely=True)
            if named.name:
                return self._alone(replace(named, pieces=self._patterns.fill("wanting", name=named.name)))
        head = self.heads.need(rng.choice(kinds if kinds and rng.random() < 0.9 else self._building.kinds_here()))
        return self._alone(head) if head else self.need()

    def renumbered(self) -> tuple[Mention, str, str] | None:
        """A stop without its number, the number, and a wrong one."""
        if not (rooms := [room for room in self._rooms if room.code]):
            return None
        head, code, wrong = self.heads.halves(self._rng.choice(rooms))
        return self._alone(head), code, wrong

    def spot(self) -> Mention:
        """One that is said with no place's name of its own: "outside the lab", "opposite the lift"."""
        room = self._rng.choice(self._rooms)
        return self._outside(room) if self._rng.random() < 0.7 else self._by_landmark(room, headless=True)

    def door(self) -> Mention:
        """The words for a room, where the spot outside it is meant."""
        mention = self._outside(self._rng.choice(self._rooms))
        return replace(mention, pieces=in_role((each for each in mention.pieces if each.role == "landmark"), "head"))

    def floor_apart(self) -> tuple[Mention, Pieces]:
        """A stop, and the words for its floor."""
        room = self._rng.choice(self._rooms)
        head = self.heads.of(room, loosely=True)
        return Mention(head.pieces, self._truth_on(head, {room.floor})), self._floor_words(room.floor)

    def _missing(self, room: Room) -> Mention:
        owned = [each for each in self._rooms if each.owner]
        room = self._rng.choice(owned) if owned and self._rng.random() < 0.25 else room
        return self._alone(self.heads.near_miss(room) if self._rng.random() < 0.65 else self.heads.absent())

    def _alone(self, head: Head) -> Mention:
        return Mention(head.pieces, self._truth(head, self._rooms))

    def _truth(self, head: Head, rooms: Sequence[Room], *, nearest: bool = False) -> dict[str, float]:
        fits = {room: fit for room in rooms if (fit := head.fit(room))}
        best = max(fits.values(), default=0)
        least = min(best, 1.5 if nearest and head.any_will_do else 2) if nearest or head.any_will_do else best
        meant = [room for room, fit in fits.items() if fit >= least]
        if meant and (nearest or head.any_will_do):
            meant = [min(meant, key=lambda room: self._nearness[room.id])]
        return _shared(meant, 1 - head.doubt)

    def _truth_on(self, head: Head, floors: set[int]) -> dict[str, float]:
        truth = self._truth(head, [room for room in self._rooms if room.floor in floors])
        return truth or {place: share / 5 for place, share in self._truth(head, self._rooms).items()}

    def _floor_words(self, floor: int) -> Pieces:
        rng, patterns, building = self._rng, self._patterns, self._building
        number = floor + building.lowest_floor
        if number < 0:
            return patterns.fill("floor_basement")
        if number == 0 or (floor == 0 and rng.random() < 0.4):
            return patterns.fill("floor_ground")
        if floor == building.floor_count - 1 > 0 and rng.random() < 0.4:
            return patterns.fill("floor_top")
        if floor == self._start_floor and rng.random() < 0.35:
            return patterns.fill("floor_here")
        ordinal = plain(patterns.expand(patterns.lists["ordinals"][number - 1]))
        return patterns.fill(
            "floor_number", number=rng.choice([str(number), patterns.lists["numbers"][number]]), ordinal=ordinal
        )

    def _on_a_floor(self, room: Room) -> Mention:
        rng, here, count = self._rng, self._start_floor, self._building.floor_count
        head = self.heads.of(room, loosely=rng.random() < 0.75)
        floor = room.floor if rng.random() < 0.8 else rng.randint(0, count + 1)
        slots = {"head": head.pieces, "name": [Piece(head.name, "head")] if head.name else head.pieces}
        if rng.random() < 0.2 and count > 1:
            up, down = set(range(here + 1, count)) or {here}, set(range(here)) or {here}
            key, floors = ("upstairs", up) if floor in up else ("downstairs", down)
            return Mention(self._patterns.fill(key, "skip", **slots), self._truth_on(head, floors))
        pieces = self._patterns.fill("on_floor", "skip", floor=self._floor_words(floor), **slots)
        return Mention(pieces, self._truth_on(head, {floor}))

    def _kind_of(self, room: Room) -> Head:
        """Now and then with its floor."""
        head = self.heads.of(room, loosely=self._rng.random() < 0.9)
        if self._rng.random() < 0.8 or not head.name:
            return head
        slots = {"head": head.pieces, "name": [Piece(head.name, "head")], "floor": self._floor_words(room.floor)}
        pieces = self._patterns.fill("on_floor", "skip", **slots)
        if room.floor != self._start_floor and self._building.floor_count == 2:
            pieces = self._patterns.fill("upstairs" if room.floor else "downstairs", "skip", **slots)
        return replace(head, pieces=pieces, fit=lambda other: head.fit(other) * (other.floor == room.floor))

    def _nearest(self, room: Room) -> Mention:
        head = self.heads.of(room, loosely=True) if self._rng.random() < 0.85 else self.heads.absent()
        if not head.name:
            return self._alone(head)
        pieces = self._patterns.fill("nearest", "skip", name=[Piece(head.name, "head")])
        return Mention(pieces, self._truth(head, self._rooms, nearest=True))

    def _inside(self, room: Room) -> Mention:
        mention = self.simple(room)
        digit = str(self._rng.randint(1, 20))
        return replace(mention, pieces=self._patterns.fill("inside", "skip", head=mention.pieces, digit=digit))

    def _landmark(self, room: Room, role: str = "landmark") -> tuple[Pieces, list[Room]]:
        head = self.heads.of(room) if self._rng.random() < 0.92 else self.heads.absent()
        best = max(map(head.fit, self._rooms))
        rooms = [each for each in self._rooms if best and not head.doubt and head.fit(each) == best]
        return in_role(head.pieces, role), rooms[:4]

    def _beside(self, room: Room, slots: int, side: int) -> list[Room]:
        spot = room.floor, room.slot + slots, room.side * side
        return [each for each in self._rooms if (each.floor, each.slot, each.side) == spot and not each.is_taught]

    def _by_landmark(self, room: Room, *, headless: bool = False) -> Mention:
        rng = self._rng
        relation = rng.choice(["next_to"] * 4 + ["opposite"] * 2 + ["between"] * 2 + ["beside"])
        step = rng.choice([-1, 1])
        near = self._beside(room, 0, -1) if relation == "opposite" else self._beside(room, step, 1)
        words, landmarks = self._landmark(rng.choice(near if near and rng.random() < 0.8 else self._rooms))
        other_words, others = self._landmark(rng.choice(self._beside(room, -step, 1) or self._rooms), "landmark2")
        if relation == "between":
            lying = [each for a in landmarks for b in others for each in self._rooms if _lies_between(each, a, b)]
        else:
            offsets = [(0, -1)] if relation == "opposite" else [(-1, 1), (1, 1)]
            lying = [each for mark in landmarks for offset in offsets for each in self._beside(mark, *offset)]
        lying, marks = [] if self._building.has_objects else lying, [landmarks, others][: 1 + (relation == "between")]
        found = tuple(tuple(each.id for each in mark) for mark in marks) if all(marks) else ()
        slots = {"landmark": words, "landmark2": other_words}
        if headless or rng.random() < 0.03:
            key = {"next_to": "side", "beside": "side"}.get(relation, relation)
            pattern = next(each for each in self._patterns.lists["around"] if f"<{key}:" in each)
            truth = _shared(lying, 0.4) | {each.door: 0.4 / len(lying) for each in lying}
            return Mention(self._patterns.expand(pattern, "skip", **slots), truth, found)
        if rng.random() < 0.3:
            pieces, truth = self._patterns.fill("any_room"), _shared(lying, 0.45 if relation == "beside" else 1)
        else:
            head = self._kind_of(room) if rng.random() < 0.92 else self.heads.absent()
            pieces, truth = (
                head.pieces,
                self._truth_by(head, relation, lying, [each for mark in marks for each in mark]),
            )
        return Mention(self._patterns.fill(relation, "skip", head=pieces, **slots), truth, found)

    def _truth_by(self, head: Head, relation: str, lying: list[Room], landmarks: list[Room]) -> dict[str, float]:
        marks = {each.id for each in landmarks}
        fits = {
            room: fit
            for room in self._rooms
            if (fit := head.fit(room)) and (room.id not in marks or (fit < 2 and head.is_thing))
        }
        least = min(max(fits.values(), default=0), 1.5 if head.any_will_do else 2)
        fitting = [room for room, fit in fits.items() if fit >= least]
        if len({room.id for room in fitting}) == 1:
            is_contradicted = relation in ("opposite", "between") and lying and fitting[0] not in lying
            return _shared(fitting, (0.55 if is_contradicted else 1) * (1 - head.doubt))
        if relation in ("opposite", "between") or not fitting:
            return _shared([room for room in fitting if room in lying]) or _shared(lying or fitting, 0.3)
        if not landmarks:
            return _shared(fitting)
        apart_m = {
            room: min(abs(room.spot - mark.spot) + 50 * (room.floor != mark.floor) for mark in landmarks)
            for room in fitting
        }
        least_m = min(apart_m.values())
        meant = [room for room in fitting if room in lying] or [
            room for room in fitting if apart_m[room] < least_m + _AS_NEAR_M
        ]
        return _shared(meant, 0.4 if least_m > 25 else 0.55 if relation == "beside" else 1)

    def _outside(self, room: Room) -> Mention:
        words, landmarks = self._landmark(room)
        doors = {each.door for each in landmarks}
        found = (tuple(each.id for each in landmarks),) if landmarks else ()
        return Mention(
            self._patterns.fill("outside", "skip", landmark=words), {door: 1 / len(doors) for door in doors}, found
        )

    def _within(self, room: Room) -> Mention:
        """A thing in a room. It is a place of its own in some maps, and only the room is in others."""
        rng, has_objects = self._rng, self._building.has_objects
        words, landmarks = self._landmark(rng.choice(self._rooms) if has_objects else room)
        head = self.heads.kind(rng.choice(self._building.kinds_here(things=True)))
        if rng.random() < (0.8 if has_objects else 0.25):
            head = self.heads.of(room if has_objects else rng.choice(self._rooms), loosely=True)
        is_a_place = any(head.fit(each) >= 2 for each in self._rooms)
        truth = self._truth_by(head, "next_to", [], landmarks) if is_a_place or not landmarks else {}
        truth = truth or _shared(landmarks, 1 if head.is_thing else 0.5)
        if head.is_thing and head.name and rng.random() < 0.2:
            word = plain(words).removeprefix(self._patterns.pick("the"))
            pieces = self._patterns.fill("compound", word=[Piece(word, "landmark")], name=head.name)
        else:
            pieces = self._patterns.fill("within", "skip", head=head.pieces, landmark=words)
        return Mention(pieces, truth, (tuple(each.id for each in landmarks),) if landmarks else ())

    def _by_thing(self, room: Room) -> Mention:
        rng, patterns = self._rng, self._patterns
        seen = room.things if rng.random() < 0.8 else rng.choice(self._rooms).things
        thing = (
            self.heads.thing(rng.choice(seen))
            if seen
            else self.heads.kind(rng.choice(self._building.kinds_here(things=True)))
        )
        having = [each for each in self._rooms if 0 < thing.fit(each) < 2 and each.things]
        if rng.random() < 0.2:
            pieces = patterns.fill("where_thing", "skip", name=[Piece(thing.name, "head")])
            return Mention(pieces, self._truth(thing, self._rooms))
        words = [Piece(thing.name, "thing")]
        slots: dict[str, Slot] = {
            "thing": words,
            "object": self._building.name_of(rng.choice(self._building.kinds_here(things=True))),
        }
        if rng.random() < 0.4 or not room.kinds:
            return Mention(patterns.fill("having", "skip", head=patterns.fill("any_room"), **slots), _shared(having))
        head = self._kind_of(room)
        fitting = [each for each in self._rooms if head.fit(each) >= 2]
        if room.modifier and "excepting" in patterns.lists and patterns.language == self._building.language:
            truth = _shared([each for each in fitting if each.modifier != room.modifier])
            return Mention(
                patterns.fill("excepting", "skip", head=head.pieces, thing=[Piece(room.modifier, "thing")]), truth
            )
        if rng.random() < 0.2:
            truth = _shared([each for each in fitting if each not in having])
            return Mention(patterns.fill("lacking", "skip", head=head.pieces, thing=words), truth)
        truth = _shared([each for each in fitting if each in having]) or (
            _shared(fitting, 0.3) | _shared([each for each in having if not each.label], 0.45)
            if having
            else _shared(fitting, 0.85)
        )
        return Mention(patterns.fill("having", "skip", head=head.pieces, **slots), truth)


def _shared(rooms: Sequence[Room], total: float = 1.0) -> dict[str, float]:
    places = dict.fromkeys(room.id for room in rooms)
    return {place: total / len(places) for place in places}


def _lies_between(room: Room, one: Room, other: Room) -> bool:
    is_in_line = (room.floor, room.side) == (one.floor, one.side) == (other.floor, other.side)
    return is_in_line and min(one.slot, other.slot) < room.slot < max(one.slot, other.slot)
