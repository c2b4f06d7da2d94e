"""Instructions for a route through a layout: step by step, or by its goal alone."""

import math
import random
from itertools import pairwise

from homing.world.generator.layout import Layout, Spot, Thing
from homing.world.generator.vocabulary import VOCABULARY, Voice
from homing.world.geometry import heading_between_deg, turn_deg

_Remark = tuple[str, Spot, dict[str, str], float]
_TYPING_MISTAKE_CHANCE = 0.12
_UNSEEN_THING_CHANCE = 0.12
_ORDINALS = ("(first|ground|1st|lowest)", "(second|2nd)", "(third|3rd|top)")


class Narrator:
    def __init__(self, layout: Layout, style: str, rng: random.Random) -> None:
        self._layout, self._rng, self._voice = layout, rng, Voice(style, rng)
        self._neighbours: dict[Spot, list[Spot]] = {spot: [] for spot in layout.spots.values()}
        for link in layout.links:
            self._neighbours[layout.spots[link.source]].append(layout.spots[link.target])

    def goal_only(self, route: list[str]) -> str:
        rng, goal = self._rng, self._layout.spots[route[-1]]
        where = self._say("where", goal)
        if rng.random() < (0.5 if self._layout.floor_count > 1 else 0.1):
            where += " " + self._say("level", goal)
        return self._typed(self._say(rng.choice(("fetch", "errand")), goal, where=where))

    def step_by_step(self, route: list[str], heading_deg: float | None) -> str:
        rng, spots = self._rng, [self._layout.spots[place_id] for place_id in route]
        detail = rng.uniform(0.45, 1.0)
        clauses: list[str] = []
        said = ""
        for number, (here, ahead) in enumerate(pairwise(spots)):
            bearing_deg = heading_between_deg(here.position, ahead.position)
            turn = None if heading_deg is None else turn_deg(heading_deg, bearing_deg) + rng.gauss(0, 12)
            heading_deg = bearing_deg
            if here.room.kind == "lift":
                turn = None  # nobody knows which way they face in a lift
            for phrase, spot, slots, chance in self._remarks(here, ahead, turn, is_first=number == 0):
                if rng.random() < chance * detail and (phrase != said or phrase in ("turn", "pass")):
                    clauses.append(self._say(phrase, spot, **slots))
                    said = phrase
        clauses.append(self._ending(spots))
        opening = "".join(clause + self._voice.say("join") for clause in clauses[:-1])
        return self._typed(opening + clauses[-1] + rng.choice((".", ".", "")))

    def _typed(self, text: str) -> str:
        while self._rng.random() < _TYPING_MISTAKE_CHANCE:
            text = self._voice.mistype(text)
        return text

    def _remarks(self, here: Spot, ahead: Spot, turn: float | None, *, is_first: bool) -> list[_Remark]:
        """What could be said of one step, each with its subject and its chance of being said."""
        rng, size_deg = self._rng, abs(turn or 0)
        side = {"side": "right" if (turn or 0) > 0 else "left"}
        enters = ahead.room is not here.room and ahead.room.kind != "stairs"
        remarks: list[_Remark] = [("facing", ahead, {}, 0.08)] if is_first else []
        if here.room.kind == ahead.room.kind == "lift":
            return [("ride", ahead, _vertical_words(ahead.position[2] - here.position[2]), 3.0)]
        if enters and 50 < size_deg < 135 and not is_first and rng.random() < 0.5:
            return [("enter_side", ahead, side, 1.2)]
        if size_deg > 135:
            remarks.append((rng.choice(("about", "about", "away")) if is_first else "sharp", here, side, 0.75))
        elif size_deg > 50:
            remarks.append(("turn", here, side, 0.55 if is_first else 1.15))
        elif turn is not None:
            remarks.append(
                ("veer", here, side, 0.2) if size_deg > 25 else ("straight", here, {}, 0.15 + 0.3 * is_first)
            )
        climb_m = ahead.position[2] - here.position[2]
        if abs(climb_m) > 0.3:
            chance = 0.12 if here.room.kind == "stairs" and not is_first else 2.0
            return [*remarks, ("climb", ahead, _vertical_words(climb_m), chance)]
        if enters:
            remarks.append(
                ("leave", here, {"next": self._voice.room(ahead.room.kind)}, 0.1 if here.room.kind == "hall" else 0.65)
            )
            return [*remarks, ("enter", ahead, {}, 0.3 if ahead.room.kind == "hall" else 0.7)]
        remarks.append(("follow", here, {}, 0.5) if here.room.kind == "hall" else ("cross", here, {}, 0.2))
        phrase = rng.choice(("pass", "pass", "pass_side", "approach"))
        return [*remarks, (phrase, ahead, self._beside(here, ahead), 0.5)]

    def _beside(self, here: Spot, ahead: Spot) -> dict[str, str]:
        """A thing near the end of a step, and the side that it is on."""
        thing = self._near(ahead)
        bearings_deg = (heading_between_deg(here.position, each.position) for each in (ahead, thing))
        side, opposite = ("right", "left") if turn_deg(*bearings_deg) > 0 else ("left", "right")
        return {"thing": self._name(thing), "side": side, "opposite": opposite}

    def _ending(self, spots: list[Spot]) -> str:
        rng, goal, before = self._rng, spots[-1], spots[max(len(spots) - 2, 0)]
        climb_m = goal.position[2] - before.position[2]
        if abs(climb_m) > 0.3 and goal.room.kind != "lift":
            phrase = "stop_stairs" if goal.room.kind == "stairs" else "stop_stairs_end"
            return self._say(phrase, goal, **_vertical_words(climb_m))
        beyond = [spot for spot in self._neighbours[goal] if spot.room not in (goal.room, before.room)]
        if beyond and rng.random() < 0.4:
            return self._say(rng.choice(("stop_outside", "stop_door")), rng.choice(beyond))
        if rng.random() < (0.75 if goal.in_doorway else 0.25 if goal.room is not before.room else 0):
            return self._say("stop_door", goal)
        if rng.random() < 0.12:
            return self._say("stop_side", goal, **self._beside(before, goal))
        return self._say(
            "stop_thing" if rng.random() < (0.5 if goal.room is not before.room else 0.85) else "stop_room", goal
        )

    def _say(self, phrase: str, spot: Spot, **slots: str) -> str:
        beside = [other.room for other in self._neighbours[spot] if other.room is not spot.room] or [spot.room]
        subjects = {
            "room": self._voice.room(spot.room.kind),
            "next": self._voice.room(self._rng.choice(beside).kind),
            "number": str(spot.room.floor + 1),
            "ordinal": _ORDINALS[spot.room.floor],
            "thing": self._name(self._near(spot)),
            "other": self._name(self._near(spot, looseness=2.5)),
        }
        return self._voice.say(phrase, **subjects | slots)

    def _near(self, spot: Spot, looseness: float = 0.6) -> Thing:
        spread_m = looseness * self._layout.cell_m
        return min(
            spot.room.things, key=lambda thing: math.dist(thing.position, spot.position) + spread_m * self._rng.random()
        )

    def _name(self, thing: Thing) -> str:
        is_unseen = self._rng.random() < _UNSEEN_THING_CHANCE
        called = self._rng.choice(VOCABULARY["unseen"]["things"]) if is_unseen else self._voice.thing(thing.called)
        return f"{thing.colour} {called}" if self._rng.random() < 0.25 else called


def _vertical_words(climb_m: float) -> dict[str, str]:
    if climb_m > 0:
        return {"way": "up", "ascend": "(climb|ascend|climb up)", "end": "top"}
    return {"way": "down", "ascend": "(descend|climb down)", "end": "bottom"}
