"""Driving one robot through a journey's stops, with waits, lifts and detours."""

from dataclasses import dataclass, field
from time import monotonic
from typing import Any

from homing.robot.base import Base, Ending
from homing.robot.journey import Journey
from homing.robot.messages import Message, TripError
from homing.robot.routes import is_open, legs_of, route_to, shortest_route
from homing.robot.steering import Hazards, distance_to_link_m, links_passed, yaw_between
from homing.robot.whereabouts import AT_PLACE_M, Pose, Whereabouts, called, floor_at, floor_named, place_at
from homing.site.joining import is_open_floor, walls_of
from homing.site.roads import kind_of
from homing.site.site import Site
from homing.world.building import STOREY_HEIGHT_M, Building

_PASSING_M = 1.0
"""This near to a point on the way, the next goal is sent, before the robot begins to brake."""
_STANDING_M = 0.3
_MAP_CHECK_S, _READY_CHECK_S = 1.0, 0.02
_SENTENCES = {
    "occupied": "Something stands where the robot should stop.",
    "aborted": "Navigation failed.",
    "rejected": "Navigation did not accept the goal. It may not be active yet.",
    "cancelled": "Another program cancelled the goal.",
    "taken_over": "Another program gave the robot a goal.",
    "restarted": "Navigation stopped or restarted during the trip.",
    "no_server": "Navigation is not running: nothing answers on navigate_to_pose.",
}


@dataclass(frozen=True, kw_only=True)
class DrivingConfig:
    """How long a robot waits, and how often it tries again."""

    stop_wait_s: float = 30.0
    """At each stop but the last, unless it is told to continue."""
    handover_wait_s: float = 600.0
    server_wait_s: float = 5.0
    most_detours: int = 3
    """On the way to one stop."""


@dataclass
class _Leg:
    """What is left of the way to one stop. The robot is at the first place, or on the link out of it."""

    route: list[str]
    as_told: bool
    reached: str | None
    """The last place that the robot is known to have got to."""
    is_careful: bool = False
    """Each goal is one link away, so that a failure shows which link is blocked."""
    blocked: list[tuple[str, str]] = field(default_factory=list)


class Driver:
    """A `Carrier` for one robot."""

    def __init__(self, site: Site, base: Base, config: DrivingConfig, floor: int | str | None = None) -> None:
        self._site, self._base, self._config = site, base, config
        self._floor = None if floor is None else floor_named(site.layout, floor)
        self._pose: Pose | None = None
        self._located: Whereabouts | None = None
        self._journey: Journey | None = None
        self._hazards = Hazards(site.layout, site.roads())
        is_open_floor(walls_of(site.layout.pictures, self.floor), (0, 0, 0), (0, 0, 0))  # now, not in the first trip

    def move_to(self, pose: Pose) -> None:
        """Take the robot's newest pose."""
        self._pose = pose
        if journey := self._journey:
            journey.wake()

    @property
    def floor(self) -> int | str:
        """A pose on a flat map has no height, so this is the floor that the robot was last known to be on."""
        if self._pose and abs(self._pose.z) >= STOREY_HEIGHT_M:
            return floor_at(self._site.layout, self._pose.z)
        if self._floor is None:
            self._floor = floor_at(self._site.layout, 0.0)
        return self._floor

    def set_floor(self, floor: int | str) -> None:
        self._floor = floor_named(self._site.layout, floor)

    def whereabouts(self, message: Message) -> Whereabouts:
        return self._locate()

    def place_at(self, point: Pose) -> str:
        return place_at(self._site.layout, self.floor, point)

    def halt(self, trip_id: int | None = None) -> list[Journey]:
        if trip_id is None or ((journey := self._journey) and journey.trip.id == trip_id):
            self._base.cancel()
        return []

    def carry(self, journey: Journey) -> None:
        self._journey, told, here, reached = journey, legs_of(self._site, journey.trip), self._locate().place, None
        journey.has_begun = True
        for index in range(journey.stop_index, len(journey.stops)):
            journey.stop_index, stop, roads = index, journey.stops[index], self._site.roads(journey.message.avoid)
            leg = _Leg(route_to(roads, here, stop, told.get((here, stop))), (here, stop) in told, reached)
            self._drive(journey, leg)
            here, reached, name = stop, stop, called(roads, stop)
            if index + 1 < len(journey.stops):
                wait_s = self._config.stop_wait_s
                self._wait(journey, f'At {name}. Say "continue".', wait_s, cause="stop", place=stop)
        with journey.unless_cancelled():
            journey.report("arrived", f"Arrived at {name}.", place=here)
            journey.cancel()  # there is nothing left to stop, or to queue behind

    def _drive(self, journey: Journey, leg: _Leg) -> None:
        deadline_s = monotonic() + self._config.server_wait_s
        while not journey.wait_for(self._base.is_ready, _READY_CHECK_S):
            if monotonic() > deadline_s:
                raise TripError("no_server", _SENTENCES["no_server"])
        is_news = True
        while True:
            roads, route = self._site.roads(journey.message.avoid), leg.route
            if not is_open(roads, route):
                leg.route, leg.as_told, is_news = route_to(roads, route[0], route[-1]), False, True
                continue
            end = next((at for at in range(len(route) - 1) if _leaves_floor(roads, *route[at : at + 2])), None)
            on_floor = route if end is None else route[: end + 1]
            target = self._next_goal(roads, leg, on_floor)
            is_last = target == len(on_floor) - 1
            ending = self._send(journey, roads, leg, target, is_last=is_last, is_news=is_news)
            is_news = False
            if ending is None or ending.outcome != "succeeded":
                leg.route = route[links_passed(roads, route[: target + 1], self._position()) :]
                if ending:
                    is_news = self._recover(roads, leg, ending, target, is_stop=target == len(route) - 1)
            elif is_last and end is None:
                return
            else:
                leg.route = route[target:]
                if is_last:
                    leg.route, is_news = self._hand_over(journey, roads, leg.route), True
                    leg.reached = leg.route[0]

    def _next_goal(self, roads: Building, leg: _Leg, route: list[str]) -> int:
        """The first place is a goal only for a robot that has yet to get onto the route."""
        if len(route) == 1:
            return 0
        if self._hazards.roads is not roads:
            self._hazards = Hazards(self._site.layout, roads)
        furthest = 0 if leg.is_careful else self._hazards.next_goal(self._position(), route, as_told=leg.as_told)
        return max(furthest, int(leg.reached == route[0] or self._is_on_first_link(roads, route)))

    def _is_on_first_link(self, roads: Building, route: list[str]) -> bool:
        return distance_to_link_m(roads, route[0], route[1], self._position()) <= _PASSING_M

    def _send(
        self, journey: Journey, roads: Building, leg: _Leg, target: int, *, is_last: bool, is_news: bool
    ) -> Ending | None:
        """Wait until the goal ends or is passed. None if the map has closed the route meanwhile."""
        route, endings = leg.route, list[Ending]()
        goal = self._goal(roads, route, target)
        passing_m = AT_PLACE_M if leg.is_careful else _PASSING_M

        def on_end(ending: Ending) -> None:
            endings.append(ending)
            journey.wake()

        def is_passed() -> bool:
            return not is_last and goal.distance_m(self._position()) <= passing_m

        with journey.unless_cancelled():
            self._base.send(goal, on_end)
            if is_news:
                details = {"place": route[-1], "route": route, "reason": journey.reason, "blocked": list(leg.blocked)}
                journey.report("driving", f"Going to {called(roads, route[-1])}.", **details)
        while not journey.wait_for(lambda: endings or is_passed(), _MAP_CHECK_S):
            ahead = route[links_passed(roads, route[: target + 1], self._position()) :]
            if not is_open(self._site.roads(journey.message.avoid), ahead):
                return None
        ending = endings[0] if endings else Ending("succeeded")
        if ending.outcome == "succeeded":
            leg.reached = route[target]
        return ending

    def _goal(self, roads: Building, route: list[str], target: int) -> Pose:
        """A point on the way faces the next. A stop has its own yaw, or else that of the arrival."""
        place, yaw = roads.places[route[target]], None
        if target == len(route) - 1:
            yaw = place.yaw
        elif not _leaves_floor(roads, *route[target : target + 2]):
            yaw = yaw_between(place.position, roads.places[route[target + 1]].position)
        if yaw is None and target:
            yaw = yaw_between(roads.places[route[target - 1]].position, place.position)
        return Pose(*place.position[:2], yaw=(self._pose and self._pose.yaw) or 0.0 if yaw is None else yaw)

    def _recover(self, roads: Building, leg: _Leg, ending: Ending, links_to_goal: int, *, is_stop: bool) -> bool:
        """Find the blocked link, and a way round it. Whether the route has changed."""
        detail = f" {ending.detail}" if ending.detail else ""
        if ending.outcome != "blocked" and (ending.outcome != "occupied" or is_stop):
            raise TripError(ending.outcome, _SENTENCES[ending.outcome] + detail)
        leg.is_careful = True
        if links_to_goal > 1:
            if self._is_on_first_link(roads, leg.route):
                return False
            leg.route = route_to(roads, self._locate().place, leg.route[-1])  # the stack took a way of its own
            return True
        if links_to_goal == 0:
            raise TripError("blocked", f"The robot cannot get to {called(roads, leg.route[0])}.{detail}")
        one, other = leg.route[:2]
        self._located, leg.reached = Whereabouts(one, self._pose), one  # `other` may be nearer, but is out of reach
        detour = shortest_route(roads, one, leg.route[-1], without=(one, other))
        if detour is None or len(leg.blocked) >= self._config.most_detours:
            # This link stays open, so that asking again tries it again.
            why = "there is no other way" if detour is None else f"{len(leg.blocked)} other ways were too"
            way = f"The way from {called(roads, one)} to {called(roads, other)}"
            raise TripError("blocked", f"{way} is blocked, and {why}.{detail}")
        self._site.block_link(one, other)
        leg.route, leg.as_told = detour, False
        leg.blocked.append((one, other))
        return True

    def _hand_over(self, journey: Journey, roads: Building, route: list[str]) -> list[str]:
        """Wait while something else takes the robot to another floor. Gives the route from there."""
        ride = range(1, len(route) - 1)
        out = next((at for at in ride if not _leaves_floor(roads, *route[at : at + 2])), len(route) - 1)
        kind = kind_of(roads, roads.links[route[0]][route[1]])
        floor, wait_s = roads.floors[route[out]], self._config.handover_wait_s
        details = {"place": route[0], "to_place": route[out], "floor": roads.floors[route[0]], "to_floor": floor}
        sentence = f'At the {kind}. Take the robot to floor {floor}, then say "continue".'
        if not self._wait(journey, sentence, wait_s, cause=kind, **details):
            raise TripError("handover", f"Nobody took the robot to floor {floor} within {wait_s:g} s.")
        self._floor = floor
        return route[out:]

    def _wait(self, journey: Journey, sentence: str, wait_s: float, **details: Any) -> bool:
        with journey.unless_cancelled():
            journey.is_waiting = True
            journey.report("waiting", sentence, wait_s=wait_s, **details)
        journey.wait_for(lambda: not journey.is_waiting, wait_s)
        return not journey.resume()

    def _locate(self) -> Whereabouts:
        pose, known, building = self._pose, self._located, self._site.layout
        if pose is None:
            raise TripError("no_pose", "The robot's pose is not known: nothing has come on amcl_pose.")
        has_stayed = known and known.pose and pose.distance_m(known.pose[:3]) < _STANDING_M
        if known and has_stayed and building.floors.get(known.place) == self.floor:
            return Whereabouts(known.place, pose)
        located = self._located = Whereabouts(place_at(building, self.floor, pose), pose)
        return located

    def _position(self) -> tuple[float, float, float]:
        assert self._pose
        return self._pose[:3]


def _leaves_floor(building: Building, one: str, other: str) -> bool:
    return building.floors[one] != building.floors[other]
