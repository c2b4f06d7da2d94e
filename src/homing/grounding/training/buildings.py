"""Made-up buildings with named rooms, and the truth about each name."""

import cmath
import random
from dataclasses import dataclass, field, replace
from functools import cache
from typing import NamedTuple

from homing.grounding.training.kinds import FOLDS, bare, ending_alike, kind_facts, kinds_called, phrases_of
from homing.grounding.training.patterns import Patterns, read_text
from homing.grounding.training.spelling import CODE_SCHEMES, shortened
from homing.navigation.memory import Memory
from homing.world.building import Building, Link, Place, View

_BUILDING_KINDS = (
    *("hospital", "hospital", "hospital", "office", "office", "office", "university", "university", "home", "hotel"),
    *("clinic", "care_home", "lab", "school", "library", "airport", "station", "mall", "museum", "gym", "warehouse"),
    "factory",
)
_STOREY_M = 3.5


class Person(NamedTuple):
    """Any part may be missing. A title is an index into a language's `titles`."""

    title: int | None
    first: str
    last: str


@dataclass(eq=False)
class Room:
    id: str = ""
    floor: int = 0
    slot: int = 0
    side: int = 0
    spot: complex = 0j
    label: str = ""
    name: str = ""
    """The catalogue's phrase in its label."""
    kinds: frozenset[str] = frozenset()
    modifier: str = ""
    code: str = ""
    door_code: str = ""
    """A room number before or after a label that may have a number of its own."""
    owner: Person | None = None
    job: list[str] = field(default_factory=list)
    proper: str = ""
    things: list[str] = field(default_factory=list)
    door: str = ""
    is_taught: bool = False


class MadeUp:
    """Rooms along corridors or, as in a house robot's map, rooms and objects scattered about."""

    def __init__(self, patterns: Patterns, rng: random.Random) -> None:
        self.patterns, self.language, self._rng = patterns, patterns.language, rng
        self.fold = rng.randrange(FOLDS + 1)
        """Which part of the catalogue is hidden here, if any."""
        self.has_objects = rng.random() < 0.14
        self.kind = "home" if self.has_objects else rng.choice(_BUILDING_KINDS)
        self.floor_count = 1 if self.has_objects else rng.choice([1, 1, 2, 2, 3, 4])
        self.lowest_floor = rng.choice([1, 1, 1, 0, 0, -1]) if self.floor_count > 1 else 1
        self.spacing_m, self._scheme = rng.uniform(3, 9), rng.choice(CODE_SCHEMES)
        self._style = rng.choice(
            ["title"] * 6 + ["lower"] * 3 + ["upper", "snake", "snake", "short", "coded", "coded", "coded", "level"]
        )
        self._weights = [
            rng.choice(each) for each in ([3, 6, 9], [0, 0, 1, 4], [0, 0, 1, 3], [0, 0, 1, 2], [0, 0, 1, 2])
        ]
        self._seen_share = 0 if self.has_objects else rng.choice([0, 0.4, 1, 1])
        self._numbers: dict[str, list[str]] = {}
        self.rooms: list[Room] = []
        self.memory = Memory.of(self._lay_out())
        hosts = rng.choices(self.rooms, k=rng.choice([0, 0, 2, 6]))
        self.rooms += [self._taught(host) for host in hosts]

    def kinds_here(self, *, things: bool = False) -> list[str]:
        return _kinds_in(self.kind, things)

    def person(self) -> Person:
        names, rng = read_text("en"), self._rng
        title = rng.randrange(4) if rng.random() < 0.5 else None
        first, last = rng.choice(names["first_names"]), rng.choice(names["surnames"])
        if owners := [room.owner for room in self.rooms if room.owner and rng.random() < 0.04]:
            first, last = rng.choice([(owners[0].first or first, last), (first, owners[0].last or last)])
        return rng.choice([Person(title, first, last)] * 3 + [Person(title, "", last), Person(None, first, "")])

    def code(self, room: Room) -> str:
        rng = self._rng
        number = 2 * room.slot + (room.side > 0) + 1
        if "wing" in self._scheme and rng.random() < 0.3:  # as A-204 and B-204
            number = rng.randint(1, 4)
        floor, wing, letter = max(room.floor + self.lowest_floor, 0), rng.choice("ABCK"), rng.choice("ABG")
        return self._scheme.format(floor=floor, number=number, wing=wing, letter=letter, block=rng.randint(1, 9))

    def _lay_out(self) -> Building:
        rng = self._rng
        slots, depth_m, stagger = (
            rng.randint(2, 6 if self.has_objects else 11),
            rng.uniform(2, 7),
            rng.choice([0, 0, 0.2]),
        )
        turn, bend = cmath.rect(1, rng.uniform(0, 7)), rng.choice([slots, slots, slots // 2 + 1])
        hall_id, room_id = rng.choice(
            [("wp{}", "wp{}"), ("c{}", "r{}"), ("hall_{}", ""), ("{}", "{}"), ("n{}", ""), ("x{}", "x{}")]
        )
        first_id, floor_style = rng.choice([0, 1, 100, 1100]), rng.choice(["{}", "{}", "L{}", "Level {}", ""])
        places, links, halls = {}, [], {}
        self.has_hidden_ids = bool(room_id) and rng.random() < 0.3

        def add(place_id: str, spot: complex, floor: int, name: str | None, things: list[str]) -> None:
            number = floor + self.lowest_floor
            said = number if floor_style == "{}" or number < 1 else floor_style.format(number)
            position = spot.real, spot.imag, floor * _STOREY_M
            label = None if self.lowest_floor == 1 and not floor_style else said
            views = tuple(map(View, things))
            places[place_id] = Place(place_id, position, name, label, views, has_generated_id=self.has_hidden_ids)

        for floor in range(self.floor_count):
            spot = 0j
            for slot in range(slots):
                along = turn * (1j if slot >= bend else 1)
                spot += along * self.spacing_m
                hall = halls[floor, slot] = hall_id.format(first_id + len(places))
                add(hall, spot, floor, None, ["a corridor"] if rng.random() < self._seen_share else [])
                before = halls.get((floor, slot - 1)) or halls.get((floor - 1, 0))
                links += [(hall, before)] if before else []
                for side in (each for each in (-1, 1) if rng.random() < 0.92 or not self.rooms):
                    at = spot + along * complex(self.spacing_m * rng.uniform(-stagger, stagger), side * depth_m)
                    at = complex(rng.uniform(0, 15), rng.uniform(0, 15)) if self.has_objects else at
                    room = self._described(Room(floor=floor, slot=slot, side=side, spot=at, door=hall))
                    word = room.label.lower().replace(" ", "_")[: rng.choice([3, 40, 40])] or "spot"
                    room.id = room_id.format(first_id + len(places)) or word
                    if hall_id == "x{}":
                        room.id = "".join(rng.choices("abcdefxyz0123456789", k=4))
                    room.id += f"_{len(places)}" if room.id in places or room.id.isdigit() != hall.isdigit() else ""
                    is_id_alone = self._style == "snake" and room.id == room.label.lower()
                    add(room.id, at, floor, None if is_id_alone else room.label or None, room.things)
                    links.append((hall, room.id))
                    self.rooms.append(room)
        return Building("made up", places.values(), [Link(*ends) for each in links for ends in (each, each[::-1])])

    def _described(self, room: Room) -> Room:
        rng, patterns = self._rng, self.patterns
        [what] = rng.choices(["kind", "number", "owner", "proper", "nothing"], self._weights)
        kind = rng.choice(self.kinds_here(things=self.has_objects and rng.random() < 0.7))
        if self.rooms and rng.random() < 0.3 - 0.2 * self.has_objects:
            repeated = [each for other in self.rooms for each in sorted(other.kinds) if _is_repeated(each)]
            kind = rng.choice(repeated or [kind])
        sibling = rng.choice(self.rooms).name if self.rooms and what == "kind" and rng.random() < 0.12 else ""
        if alike := [each for each in ending_alike(sibling, self.language) if " " in each[1] and each[1] != sibling]:
            kind, room.name = rng.choice(alike)
            room.label, room.kinds = room.name, kinds_called(room.name, self.language)
        elif what == "kind" or self.has_objects:
            self._of_a_kind(room, kind)
        elif what == "number":
            room.code = self.code(room)
            room.label = patterns.say("room_label", code=room.code)
        elif what == "owner":
            self._owned(room)
        elif what == "proper":
            room.label = room.proper = rng.choice(read_text("en")["proper_names"])
            if rng.random() < 0.5:
                self._of_a_kind(room, kind, plainly=True)
                room.label = rng.choice(["{0} {1}", "{0} {1}", "{1} {0}", "{0} ({1})"]).format(room.proper, room.name)
        room.label = self._styled(room)
        if rng.random() < self._seen_share:
            usual = kind_facts()[kind].get("things", []) if self.language == "en" and room.name else []
            odd = [self.name_of(rng.choice(self.kinds_here(things=True))) for _ in range(rng.randint(0, 2))]
            room.things = [*rng.sample(usual, rng.randint(0, len(usual))), *odd]
        return room

    def name_of(self, kind: str) -> str:
        names = phrases_of(kind, self.language, "names", "short") or phrases_of(kind, "en", "names")
        return bare(self._rng.choice(names[: self._rng.choice([1, 2, 4, 20])]))

    def _of_a_kind(self, room: Room, kind: str, *, plainly: bool = False) -> None:
        rng = self._rng
        twins = [other for other in self.rooms if kind in other.kinds and not other.proper]
        room.label = room.name = twins[0].name if twins and twins[0].name and rng.random() < 0.8 else self.name_of(kind)
        room.kinds = kinds_called(room.name, self.language) | {kind}
        if plainly or self.has_objects:
            return
        is_numbered = bool(twins[0].code) if twins else kind_facts()[kind].get("is_numbered") and rng.random() < 0.7
        if is_numbered or rng.random() < 0.04:
            series = ["123456789", "ABCDEFGH", [f"{n}{each}" for n in range(rng.randint(1, 4), 9) for each in "AB"], ""]
            left = self._numbers.setdefault(room.name, list(rng.choice(series)))
            room.code = left.pop(0) if left else self.code(room)
            room.label = f"{room.name} {room.code}"
        elif rng.random() < (0.4 if twins else 0.1):
            room.modifier = self.patterns.say("other")
            room.label = self.patterns.say("other_name", other=room.modifier, name=room.name)
        elif (manner := rng.random()) < 0.12:
            room.label = self.patterns.say("dressed_label", name=room.name)
        elif manner < 0.2:
            other = rng.choice([kind, rng.choice(self.kinds_here())])
            room.kinds |= {other}
            room.label = rng.choice(["{} ({})", "{} / {}", "{} & {}"]).format(room.name, self.name_of(other))

    def _owned(self, room: Room) -> None:
        room.owner, code = self.person(), self.code(room)
        title = "" if room.owner.title is None else self._rng.choice(self.patterns.lists["titles"][room.owner.title])
        owner = self.patterns.say("titled", title=title, name=" ".join(room.owner[1:]))
        job = self._rng.choice(read_text("en")["jobs"])
        room.label = self.patterns.say("owned_label", owner=owner, code=code, job=self._rng.choice(job))
        room.job = job if any(each in room.label for each in job) else []
        room.code = code if code in room.label else ""
        room.kinds = kinds_called("office", "en")

    def _styled(self, room: Room) -> str:
        label, rng = room.label, self._rng
        if room.name and rng.random() < (0.6 if self._style == "short" else 0.05):
            words = room.name.split()
            initials = "".join(word[0] for word in words[: rng.choice([3, -1])]).upper()
            short = [shortened(word, rng) for word in words]
            short = [initials, *words[len(initials) :]] if len(initials) > 1 and rng.random() < 0.4 else short
            room.label = label.replace(room.name, " ".join(short))
        if self._style == "coded" and label and len(room.code) < 3 and rng.random() < 0.85:
            room.door_code = self.code(room)
            return rng.choice(["{0} {1}", "{0} {1}", "{1} ({0})", "{0} - {1}"]).format(room.door_code, room.label)
        if self._style == "level" and room.name:
            return f"L{max(room.floor + self.lowest_floor, 0)}_{room.label}"
        styles = {"upper": room.label.upper(), "snake": room.label.replace(" ", "_"), "lower": room.label}
        return styles.get(self._style, " ".join(word[:1].upper() + word[1:] for word in room.label.split()))

    def _taught(self, host: Room) -> Room:
        """One more name for a room, as a user would have said it."""
        rng, names = self._rng, read_text("en")
        room = replace(
            host,
            name="",
            kinds=frozenset(),
            modifier="",
            code="",
            door_code="",
            owner=None,
            job=[],
            proper="",
            things=[],
        )
        room.is_taught, manner = True, rng.random()
        if manner < 0.35:
            self._owned(room)
        elif manner < 0.7:
            room.proper = rng.choice(names["nicknames"] + names["proper_names"])
            room.label = self.patterns.say("called", name=room.proper)
        else:
            self._of_a_kind(room, rng.choice(self.kinds_here()))
        is_in_use = any(other.label.lower() == room.label.lower() for other in self.rooms)
        return self._taught(host) if is_in_use else room


@cache
def _kinds_in(building_kind: str, things: bool) -> list[str]:
    return [
        kind
        for kind, facts in kind_facts().items()
        if facts.get("is_thing", False) == things and {building_kind, "all"} & {*facts.get("found_in", ["all"])}
    ]


def _is_repeated(kind: str) -> bool:
    facts = kind_facts()[kind]
    return bool(facts.get("is_numbered") or facts.get("any_will_do") or facts.get("is_thing"))
