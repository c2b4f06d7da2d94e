"""A base that a test moves by hand, and small buildings."""

import queue
from contextlib import contextmanager

from homing import Building, Place
from homing.robot.base import Ending
from homing.robot.driver import Driver, DrivingConfig
from homing.robot.robot import Robot
from homing.robot.whereabouts import Pose
from homing.world.building import Link

WAIT_S = 30


def built(places, paths, one_way=(), kinds=None):
    """Each path is place ids with spaces between."""
    steps = [step for path in paths for step in zip(path.split(), path.split()[1:], strict=False)]
    steps += [step[::-1] for step in steps if step not in one_way]
    return Building("test", places, [Link(*step, (kinds or {}).get(frozenset(step), "level")) for step in steps])


def ring(**options):
    """A short way along y = 0 from the lobby to the pharmacy, a long one along y = 8, and two wards on that."""
    places = [Place(f"s{x}", (x, 0, 0)) for x in (4, 8, 12)] + [Place(f"n{x}", (x, 8, 0)) for x in (0, 4, 8, 12, 16)]
    named = {"lobby": (0, 0), "pharmacy": (16, 0), "Ward 4A": (4, 12), "Ward 4B": (12, 12), "kitchen": (-4, 0)}
    places += [Place(name.lower().replace(" ", ""), (*at, 0), name) for name, at in named.items()]
    paths = ["kitchen lobby s4 s8 s12 pharmacy", "lobby n0 n4 n8 n12 n16 pharmacy", "n4 ward4a", "n12 ward4b"]
    return built(places, paths, **options)


class Events(queue.Queue):
    def next(self, *states):
        while (event := self.get(timeout=WAIT_S))["state"] not in states:
            assert event["state"] != "failed", event
        return event


class HandMoved:
    def __init__(self, site, at, **config):
        self.goals, self.events, self.sent, self.cancels, self.is_up = queue.Queue(), Events(), [], 0, True
        self.driver = Driver(site, self, DrivingConfig(**config))
        self.robot = Robot(site, self.driver, self.events.put)
        self.say = self.robot.hear
        if at:
            self.driver.move_to(Pose(*at))

    def is_ready(self):
        return self.is_up

    def send(self, goal, on_end):
        self.sent.append(goal[:2])
        self.goals.put((goal, on_end))

    def cancel(self):
        self.cancels += 1

    def next_goal(self):
        self.goal, self.on_end = self.goals.get(timeout=WAIT_S)
        return self.goal[:2]

    def end(self, outcome="succeeded"):
        if outcome == "succeeded":
            self.driver.move_to(self.goal)
        self.on_end(Ending(outcome))

    def finish(self, blocked_at=(), until=("arrived", "failed")):
        """Drive along x or y until the trip ends. A goal beyond one of these points fails."""
        while True:
            while not self.events.empty():
                if (event := self.events.get())["state"] in until:
                    return event
            try:
                self.goal, self.on_end = self.goals.get(timeout=0.01)
            except queue.Empty:
                continue
            here = self.driver.whereabouts(None).pose
            is_cut = any(
                abs(here.distance_m(at) + self.goal.distance_m(at) - here.distance_m(self.goal)) < 0.01
                for at in blocked_at
            )
            self.end("blocked" if is_cut else "succeeded")


@contextmanager
def hand_moved(site, at=(0, 0), **config):
    base = HandMoved(site, at, **config)
    try:
        yield base
    finally:
        base.robot.close()
