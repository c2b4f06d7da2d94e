"""Instructions for a route through a layout, as people give them: partial, approximate and sometimes wrong."""

import random
from itertools import pairwise

import numpy as np

from homing.world.generator.floor_plan import Opening, Room, Thing, crossings, heading_of_deg
from homing.world.generator.layout import Layout, Spot
from homing.world.generator.speaker import Speaker
from homing.world.geometry import turn_deg

_WRONG_SIDE_CHANCE = 0.03
_ONE_TURN_WITHIN_M = 2.2
_DETAIL = (0.45, 1.2)
"""The range of a speaker's wordiness, which multiplies the chance of each remark."""
_CLAUSES_OF_A_HINT = (1, 1, 1, 2, 2, 3)
_ALWAYS = 9  # a chance that is above 1 for the tersest speaker


class Narration:
    """One step-by-step instruction. Each step offers remarks, and a terse speaker makes fewer of them."""

    def __init__(self, layout: Layout, speaker: Speaker, route: list[Spot], rng: random.Random) -> None:
        self._layout, self._speaker, self._route, self._rng = layout, speaker, route, rng
        self._detail = rng.uniform(*_DETAIL)
        self._clauses: list[str] = []
        self._said: set[object] = set()

    def tell(self, heading_deg: float | None, last_clauses: int = 0) -> str:
        """The whole instruction, or only its last few clauses."""
        route, turns_deg = self._route, self._turns_deg(heading_deg)
        self._set_off(route[0], heading_deg)
        for number, (here, ahead) in enumerate(pairwise(route)):
            turn, is_first = turns_deg[number], number == 0
            climb_m = ahead.height_m - here.height_m
            if here.room.kind == ahead.room.kind == "lift":
                self._remark(_ALWAYS, "ride", ahead, once=("ride", climb_m > 0), **_vertical_words(climb_m))
            elif abs(climb_m) > 0.15:
                is_on_stairs = here.room.kind == "stairs"
                self._turn(here, turn, 0.25 if is_on_stairs and not is_first else 0.7, is_first=is_first)
                flight = here.room if is_on_stairs else ahead.room
                self._remark(1.8, "climb", ahead, once=flight, **_vertical_words(climb_m))
                if ahead.room.kind != "stairs" and ahead is not route[-1]:
                    self._remark(0.3, "stairs_end", ahead, **_vertical_words(climb_m))
            else:
                self._walk(here, ahead, turn, is_first=is_first)
        self._stop(route[-1], route[-2])
        return self._speaker.join(self._clauses[-last_clauses:])

    def hint(self, heading_deg: float | None) -> str:
        """Only how the route ends, as in "wait by the door". Many places fit, and the start decides which is meant."""
        return self.tell(heading_deg, self._rng.choice(_CLAUSES_OF_A_HINT))

    def _turns_deg(self, heading_deg: float | None) -> list[float | None]:
        """The turn before each step. Two bends in quick succession are felt as one turn, or as none."""
        route = self._route
        bearings_deg = [heading_of_deg(ahead.point - here.point) for here, ahead in pairwise(route)]
        turns: list[float | None] = [None if heading_deg is None else turn_deg(heading_deg, bearings_deg[0])]
        for number in range(1, len(bearings_deg)):
            turn, earlier = turn_deg(bearings_deg[number - 1], bearings_deg[number]), turns[-1]
            is_soon = abs(route[number].point - route[number - 1].point) < _ONE_TURN_WITHIN_M * self._layout.scale
            if "lift" in (route[number].room.kind, route[number - 1].room.kind):
                turns.append(None)  # nobody knows which way they face in a lift
            elif number > 1 and earlier is not None and is_soon and min(abs(turn), abs(earlier)) < 45:
                turns[-1:] = (0.0, turn + earlier) if abs(turn) > abs(earlier) else (turn + earlier, 0.0)
            else:
                turns.append(turn)
        return [turn and turn + self._rng.gauss(0, 12) for turn in turns]

    def _set_off(self, start: Spot, heading_deg: float | None) -> None:
        thing = self._speaker.thing_near(start, looseness=2)
        bearing_deg = heading_of_deg(self._route[1].point - start.point)
        apart_deg = turn_deg(bearing_deg, heading_of_deg(thing.point - start.point))
        phrase = "facing" if abs(apart_deg) < 35 else "away" if abs(apart_deg) > 130 else "beside"
        self._remark(0.13, phrase, start, thing=self._speaker.name(thing), **self._sides(apart_deg))

    def _walk(self, here: Spot, ahead: Spot, turn: float | None, *, is_first: bool) -> None:
        ways = self._ways_through(here, ahead)
        is_square = turn is not None and 35 < abs(turn) < 140
        if ways and is_square and self._rng.random() < (0.25 if is_first else 0.45):
            self._said.add(ways[-1][1])
            phrase = "leave_side" if here.room is self._route[0].room and here.room.kind != "hall" else "enter_side"
            self._remark(1.4, phrase, ahead if phrase == "enter_side" else here, **self._sides(turn or 0))
            return
        self._turn(here, turn, 0.5 if is_first else 1.0, is_first=is_first)
        left = here.room
        for way, entered in ways:
            self._cross(here, way, left, entered)
            left = entered
        if not ways:
            is_hall = here.room.kind == "hall"
            self._remark(0.5 if is_hall else 0.13, "follow" if is_hall else "cross", here, once=("along", here.room))
            if not is_first and turn is not None and abs(turn) < 25:
                self._remark(0.08, "straight", here)
        self._pass_by(here, ahead)

    def _cross(self, here: Spot, way: Opening, left: Room, entered: Room) -> None:
        rooms = {"room": self._speaker.room(left), "next": self._speaker.room(entered)}
        is_leaving = left is self._route[0].room and left.kind != "hall"
        chance = (
            (0.75 if way.kind == "door" else 0.3) if is_leaving else 0.2 if left.traits.get("access") != "open" else 0
        )
        if self._remark(chance, "leave", here, **rooms) and self._rng.random() < 0.7:
            return
        if way.kind != "open" and self._remark(0.4, f"through_{way.kind}", here, **rooms):
            return
        chance = 0.25 if entered.kind == "hall" else 0.85 if entered is self._route[-1].room else 0.5
        landmark = self._speaker.name(self._rng.choice(entered.things[:3]))
        self._remark(chance, "enter", here, once=entered, room=rooms["next"], thing=landmark)

    def _pass_by(self, here: Spot, ahead: Spot) -> None:
        """Mention a thing or a room beside the step, or a thing that lies straight on."""
        rng, step, scale = self._rng, ahead.point - here.point, self._layout.scale
        things = [*here.room.things, *(ahead.room.things if ahead.room is not here.room else ())]
        for way in self._layout.floors[here.room.floor].openings:
            for room, beyond in (way.rooms, way.rooms[::-1]):
                if room is here.room and beyond.kind != "hall" and all(s.room is not beyond for s in self._route):
                    things.append(Thing(self._speaker.room(beyond), "", way.point, 0.3))
        rng.shuffle(things)
        for thing in things:
            seen = (thing.point - here.point) / step * abs(step)  # ahead is the real part, and left the imaginary
            if 0 < seen.real < abs(step) and abs(seen.imag) < 2.2 * scale:
                phrase, chance = rng.choice(("pass", "pass", "pass", "pass_side")), 0.38 * thing.size**1.5
            elif seen.real > abs(step) and abs(seen.imag) < 0.3 * seen.real:
                phrase, chance = "approach", 0.12 * thing.size**1.5
            else:
                continue
            slots = {"thing": self._speaker.name(thing), **self._sides(-seen.imag)}
            if self._remark(chance, phrase, ahead, once=thing, **slots):
                return

    def _turn(self, here: Spot, turn: float | None, readiness: float, *, is_first: bool) -> None:
        if turn is None:
            return
        if abs(turn) > 135:
            phrase, chance = ("about" if is_first and self._rng.random() < 0.8 else "sharp"), 1.0
        elif abs(turn) > 45:
            phrase, chance = "turn", 1.15
        elif abs(turn) > 22:
            phrase, chance = "veer", 0.2
        else:
            phrase, chance = "straight", 0.7 * is_first
        self._remark(chance * readiness, phrase, here, **self._sides(turn))

    def _stop(self, goal: Spot, before: Spot) -> None:
        rng, speaker, climb_m = self._rng, self._speaker, goal.height_m - before.height_m
        ways = [way for way in self._layout.floors[goal.room.floor].openings if goal.room in way.rooms]
        way = min(ways, key=lambda way: abs(way.point - goal.point), default=None)
        is_in_doorway = way and way.kind != "open" and abs(way.point - goal.point) < 1.2 * self._layout.scale
        if goal.room.kind == "stairs" or (abs(climb_m) > 0.15 and goal.room.kind != "lift" and rng.random() < 0.8):
            is_at_end = goal.room.kind != "stairs" or (
                abs(goal.height_m - before.height_m) > 0.6 and rng.random() < 0.3
            )
            self._remark(_ALWAYS, "stop_stairs_end" if is_at_end else "stop_stairs", goal, **_vertical_words(climb_m))
        elif way and is_in_doorway and rng.random() < 0.6:
            beyond = way.rooms[way.rooms[0] is goal.room]
            has_come_through = any(spot.room is beyond for spot in self._route[-3:])
            room = goal.room if has_come_through and (goal.room.kind != "hall" or rng.random() < 0.5) else beyond
            if has_come_through:
                self._remark(_ALWAYS, "stop_door", goal, room=speaker.room(room))
            else:
                aside_deg = turn_deg(
                    heading_of_deg(goal.point - before.point), heading_of_deg(way.point - before.point)
                )
                phrase = rng.choice(("stop_outside", "stop_outside", "stop_door", "stop_door_side"))
                self._remark(_ALWAYS, phrase, goal, room=speaker.room(room), **self._sides(aside_deg))
        elif rng.random() < (0.6 if goal.room is not before.room else 0.85):
            thing = speaker.thing_near(goal)
            aside = (thing.point - before.point) / (goal.point - before.point + 1e-6)
            phrase = "stop_side" if rng.random() < 0.12 else "stop_thing"
            self._remark(_ALWAYS, phrase, goal, thing=speaker.name(thing), **self._sides(-aside.imag))
        else:
            self._remark(1.3 if self._clauses else _ALWAYS, "stop_room", goal)

    def _ways_through(self, here: Spot, ahead: Spot) -> list[tuple[Opening, Room]]:
        """The openings that a step passes, in order, each with the room that it leads into."""
        if here.room is ahead.room or here.landing or ahead.landing:
            return []
        openings = self._layout.floors[here.room.floor].openings
        if direct := [way for way in openings if set(way.rooms) == {here.room, ahead.room}]:
            return [(direct[0], ahead.room)]
        shares = crossings(here.point, ahead.point, np.array([way.ends for way in openings]))
        ways, room = [], here.room
        for number in shares.argsort()[: (shares <= 1).sum()]:
            room = openings[number].rooms[openings[number].rooms[0] is room]
            ways.append((openings[number], room))
        return ways

    def _remark(self, chance: float, phrase: str, spot: Spot, once: object = None, **slots: str) -> bool:
        """Perhaps say a phrase, and tell whether it was said. What is given as `once` gets one remark at most."""
        if once in self._said or self._rng.random() >= chance * self._detail:
            return False
        if once is not None:
            self._said.add(once)
        self._clauses.append(self._speaker.say(phrase, spot, **slots))
        return True

    def _sides(self, clockwise: float) -> dict[str, str]:
        is_right = (clockwise > 0) != (self._rng.random() < _WRONG_SIDE_CHANCE)
        return {"side": "right" if is_right else "left", "opposite": "left" if is_right else "right"}


def _vertical_words(climb_m: float) -> dict[str, str]:
    if climb_m > 0:
        return {"way": "up", "ascend": "(climb|ascend|climb up)", "end": "top", "start": "bottom"}
    return {"way": "down", "ascend": "(descend|climb down)", "end": "(bottom|bottom|base|foot)", "start": "top"}
