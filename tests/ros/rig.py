"""`homing ros` and the stand-in, each in its own process, and a node that talks to both."""

import json
import math
import os
import random
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import rclpy
from rclpy.executors import SingleThreadedExecutor
from std_msgs.msg import String

from .depot import POSES

ENDS = ("arrived", "failed")


class Rig:
    def __init__(self, namespace):
        if [name for _, name in socket.if_nameindex()] != ["lo"]:
            raise RuntimeError("These goals must reach no real robot. Run this through scripts/test-ros.")
        if not rclpy.ok():
            rclpy.init(signal_handler_options=rclpy.SignalHandlerOptions.NO)
        self.node, self.executor = rclpy.create_node("rig", namespace=namespace), SingleThreadedExecutor()
        self.executor.add_node(self.node)
        self.ros_arguments, self.processes = ["--ros-args", "-r", f"__ns:=/{namespace}"], []
        self.events, self.log = [], []
        self.requests = self.node.create_publisher(String, "homing/request", 1000)
        self.settings = self.node.create_publisher(String, "stand_in/set", 10)
        for topic, heard in (("homing/answer", self.events), ("stand_in/log", self.log)):
            self.node.create_subscription(String, topic, lambda m, to=heard: to.append(json.loads(m.data)), 1000)

    def start_homing(self, folder, *options, remaps=(), launcher=("-m", "homing")):
        process = self._start(*launcher, "ros", folder, *options, *self.ros_arguments, *remaps)
        self.until(lambda: self.requests.get_subscription_count() or process.poll() is not None, 180)
        assert process.poll() is None
        self.until(lambda: self.say("continue") or self.pause(0.1) or self.events)
        self.pause(0.3)
        return process

    def start_nav2(self, map_file, remaps=()):
        process = self._start(Path(__file__).with_name("nav2_stand_in.py"), map_file, *self.ros_arguments, *remaps)
        self.log.clear()
        self.until(lambda: self.settings.publish(String(data="{}")) or self.pause(0.1) or self.log, 60)
        return process

    def close(self):
        for process in self.processes:
            process.kill()
            process.wait()
        self.node.destroy_node()

    def say(self, text, **fields):
        self.requests.publish(String(data=json.dumps({"text": text, **fields}) if fields else text))

    def set(self, **settings):
        count = len(self.did("set"))
        self.settings.publish(String(data=json.dumps(settings)))
        self.until(lambda: len(self.did("set")) > count)

    def reset(self, at="dock", **settings):
        usual = {"is_active": True, "is_moving": True, "has_codes": True, "abort_with": None, "obstacles": []}
        self.set(pose=POSES.get(at, at), **usual | settings)
        self.pause(0.05)
        self.events.clear()
        self.log.clear()

    def did(self, what):
        return [entry for entry in self.log if entry["what"] == what]

    def event(self, *states):
        """The next one in any of these states. Those before it are dropped."""
        found = self.until(lambda: next((each for each in self.events if each["state"] in states), None))
        del self.events[: self.events.index(found) + 1]
        return found

    def until(self, look, timeout_s=30):
        deadline_s = time.monotonic() + timeout_s
        while not (found := look()):
            assert time.monotonic() < deadline_s, (self.events[-5:], self.log[-5:])
            self.executor.spin_once(0.05)
        return found

    def pause(self, seconds):
        deadline_s = time.monotonic() + seconds
        while (left_s := deadline_s - time.monotonic()) > 0:
            self.executor.spin_once(left_s)

    def _start(self, *arguments):
        environment = os.environ | {"OMP_NUM_THREADS": "1"}
        command = [sys.executable, *map(str, arguments)]
        self.processes.append(subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL))
        return self.processes[-1]


@contextmanager
def running(namespace):
    rig = Rig(namespace)
    try:
        yield rig
    finally:
        rig.close()


def run_errands(rig, site, count, seed):
    """Errands between the depot's poses. Every tenth meets an obstacle. Gives how each ended, and if that is true."""
    rng, outcomes = random.Random(seed), []
    for number in range(count):
        start, goal = rng.sample(sorted(POSES), 2)
        kind = (
            ("on the way", "on the goal", "on the way", "round the goal")[number // 10 % 4]
            if number % 10 == 0
            else None
        )
        obstacles = _obstacles(kind, POSES[start], POSES[goal], rng)
        rig.reset(start, obstacles=obstacles, has_codes=rng.random() < 0.5)
        rig.say(f"go to the {goal}".replace("the Bay", "Bay"))
        ending = rig.event(*ENDS, "asked", "ignored")
        rig.set()  # its answer comes after all that the stand-in has logged
        was_stuck = any(entry["code"] for entry in rig.did("abort"))
        is_there = any(math.dist(entry["pose"][:2], POSES[goal][:2]) < 0.01 for entry in rig.did("succeed"))
        is_true = is_there if ending["state"] == "arrived" else was_stuck and ending["cause"] in ("blocked", "occupied")
        blocks = {frozenset(closure[:2]) for closure in site.closures()}
        outcomes.append((kind, ending.get("cause", ending["state"]), is_true, len(blocks)))
        for block in blocks:
            site.open_link(*block)
    return outcomes


def _obstacles(kind, start, goal, rng):
    if kind == "on the way":
        share = rng.uniform(0.4, 0.6)
        x, y = (a + share * (b - a) for a, b in zip(start[:2], goal[:2], strict=True))
        return [{"x": x, "y": y, "radius": 0.8, "mapped": False}]
    if kind == "on the goal":
        return [{"x": goal[0], "y": goal[1], "radius": 0.5, "mapped": True}]
    ring = [(goal[0] + math.cos(step / 4), goal[1] + math.sin(step / 4)) for step in range(26)] if kind else []
    return [{"x": x, "y": y, "radius": 0.35, "mapped": True} for x, y in ring]
