"""A person in a generated building: what they call its rooms and things, and how they type."""

import random
import re

from homing.world.generator.floor_plan import Room, Thing
from homing.world.generator.layout import Layout, Spot
from homing.world.generator.vocabulary import VOCABULARY, Voice

_TYPING_MISTAKE_CHANCE = 0.12
_TELEGRAPHIC_CHANCE = 0.07
_UNSEEN_THING_CHANCE = 0.12
_ORDINALS = ("(first|first|ground|1st|lowest|main)", "(second|second|2nd|upper)", "(third|3rd|top)")


class Speaker:
    def __init__(self, layout: Layout, style: str, rng: random.Random) -> None:
        self._layout, self._rng, self._voice = layout, rng, Voice(style, rng)
        self._rooms = list(dict.fromkeys(spot.room for spot in layout.spots.values()))
        self._coined: dict[str, str] = {}
        self._beside: dict[Room, list[Room]] = {room: [] for room in self._rooms}
        for link in layout.links:
            source, target = layout.spots[link.source].room, layout.spots[link.target].room
            if source is not target:
                self._beside[source].append(target)

    def ask_for(self, route: list[Spot], nearer_rooms: set[Room], item: str | None = None) -> str:
        """A request for only the goal, or an item there. It says more where a room of the same kind is nearer."""
        rng, goal = self._rng, route[-1]
        rivals = [room for room in nearer_rooms if room.kind == goal.room.kind and room is not goal.room]
        is_elsewhere = goal.room.floor != route[0].room.floor
        says_level = len(self._layout.floors) > 1 and rng.random() < (0.75 if is_elsewhere else 0.4)
        rivals = [room for room in rivals if room.floor == goal.room.floor or not says_level]
        common = {thing.called for room in rivals for thing in room.things}
        telling = [thing for thing in goal.room.things if thing.called not in common] or goal.room.things
        mark = min(telling, key=lambda thing: abs(thing.point - goal.point) * rng.uniform(1, 3))
        phrase = "where_exactly" if rng.random() < (0.85 if rivals else 0.3) else "where"
        level = " " + self.say("level", goal) if says_level else ""
        where = self.say(phrase, goal, thing=self.name(mark), level=level)
        phrases = ("errand",) if item else ("fetch", "errand", "errand")
        item = item or self.item_at(goal)
        return self._typed(self.say(rng.choice(phrases), goal, where=where, item=item))

    def send_to(self, goal: Spot, words: str) -> str:
        """A request that says no more of the goal than these words."""
        return self._typed(self.say("fetch", goal, where=words))

    def item_at(self, spot: Spot) -> str:
        """Something there to be fetched or seen to."""
        rng = self._rng
        small = rng.choice([*spot.room.traits.get("small", ()), *rng.sample(VOCABULARY["unseen"]["small"], 3)])
        return small if rng.random() < 0.3 else self.name(self.thing_near(spot, looseness=1.5))

    def coin_room_words(self, share: float) -> None:
        """From now on, call this share of the kinds of room by words that no model knows them by."""
        kinds = [kind for kind in dict.fromkeys(room.kind for room in self._rooms) if self._rng.random() < share]
        self._coined = {kind: self._voice.say("nickname") for kind in kinds}

    def say(self, phrase: str, spot: Spot, **slots: str) -> str:
        subjects = {
            "room": self.room(spot.room),
            "next": self.room(self._rng.choice(self._beside[spot.room] or [spot.room])),
            "number": str(spot.room.floor + 1),
            "ordinal": _ORDINALS[spot.room.floor],
            "thing": self.name(self.thing_near(spot)),
            "other": self.name(self.thing_near(spot, looseness=4)),
        }
        return self._voice.say(phrase, **subjects | slots)

    def join(self, clauses: list[str]) -> str:
        opening = "".join(clause + self._voice.say("join") for clause in clauses[:-1])
        return self._typed(opening + clauses[-1] + self._rng.choice((".", ".", "")))

    def room(self, room: Room) -> str:
        return self._coined.get(room.kind) or self._voice.room(room.kind)

    def thing_near(self, spot: Spot, looseness: float = 0.8) -> Thing:
        def remoteness_m(thing: Thing) -> float:
            return abs(thing.point - spot.point) / self._layout.scale + looseness * self._rng.random() - thing.size

        return min(spot.room.things, key=remoteness_m)

    def name(self, thing: Thing) -> str:
        rng = self._rng
        is_unseen = rng.random() < _UNSEEN_THING_CHANCE
        called = rng.choice(VOCABULARY["unseen"]["things"]) if is_unseen else self._voice.thing(thing.called)
        if rng.random() < 0.06:
            called += self._voice.say("aside")
        quality = rng.choices(("", thing.colour, rng.choice(VOCABULARY["unseen"]["qualities"])), (75, 17, 8))[0]
        return f"{quality} {called}".strip()

    def _typed(self, text: str) -> str:
        if self._rng.random() < _TELEGRAPHIC_CHANCE:
            text = re.sub(r"\b(?:the|a) ", "", text)
        while self._rng.random() < _TYPING_MISTAKE_CHANCE:
            text = self._voice.mistype(text)
        return text
