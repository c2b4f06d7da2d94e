"""The node: topics in and out of a `Robot`, until a signal ends it."""

import gc
import json
import math
import signal
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import rclpy
from geometry_msgs.msg import PointStamped
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions
from std_msgs.msg import String

from homing.errors import HomingError, InputError
from homing.robot.driver import Driver, DrivingConfig
from homing.robot.fleet import Fleet
from homing.robot.messages import Message, Publish
from homing.robot.robot import Robot
from homing.robot.whereabouts import Pose
from homing.ros.markers import Markers
from homing.site.site import Site

if TYPE_CHECKING:
    from homing.ros.nav2 import Nav2

_DEPTH = 1000
"""So deep that a flood of requests pushes no halt out."""
_MARKER_PERIOD_S, _SHUTDOWN_WAIT_S = 0.5, 5.0


@dataclass(frozen=True, kw_only=True)
class NodeConfig:
    driving: DrivingConfig
    frame: str = "map"
    floor: str | None = None
    rmf: bool = False
    fleet: str | None = None
    robot: str | None = None


def run(site: Site, config: NodeConfig, ros_arguments: list[str], log: Publish) -> None:
    """Serve until Ctrl-C, SIGTERM or SIGHUP, and then cancel what is moving."""
    try:
        # rclpy's own handlers would shut ROS down before a goal could be cancelled.
        rclpy.init(args=["homing", *ros_arguments], signal_handler_options=SignalHandlerOptions.NO)
        node = rclpy.create_node("homing")
    except Exception as error:  # each release has its own classes
        raise InputError(f"ROS cannot start with these arguments and settings: {error}") from error
    try:
        _serve(node, site, config, log)
    finally:
        node.destroy_node()
        rclpy.shutdown()


def _serve(node: Node, site: Site, config: NodeConfig, log: Publish) -> None:
    answers, markers = node.create_publisher(String, "homing/answer", _DEPTH), Markers(node, site, config.frame)

    def publish(event: dict[str, Any]) -> None:
        answers.publish(String(data=json.dumps(event)))
        markers.follow(event)
        log(event)

    carrier, stack = _carrier(node, site, config)
    site.warm_up()
    gc.freeze()  # a full collection over PyTorch's objects would hold a halt up for a tenth of a second
    sys.setswitchinterval(0.0005)  # and so would a planner that keeps the interpreter for 5 ms at a time
    ended: list[int] = []
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda number, frame: ended.append(number))
    robot, executor, is_done = Robot(site, carrier, publish), SingleThreadedExecutor(), threading.Event()
    node.create_subscription(String, "homing/request", lambda message: robot.hear(message.data), _DEPTH)
    node.create_subscription(PointStamped, "homing/correction", _corrector(robot, config.frame, publish), 10)
    executor.add_node(node)
    spinning = threading.Thread(target=_spin, args=(node, executor, is_done), daemon=True)
    spinning.start()
    try:
        publish(Message().event("ready", f"Ready, on floor {carrier.floor}.", floor=carrier.floor))
        while not ended:
            with suppress(HomingError):  # a request will say what is wrong with the site
                markers.refresh(carrier.floor)
            time.sleep(_MARKER_PERIOD_S)
    finally:
        robot.close()
        deadline_s = time.monotonic() + _SHUTDOWN_WAIT_S
        while stack.is_cancelling and time.monotonic() < deadline_s:
            time.sleep(0.01)
        if stack.is_cancelling:
            node.get_logger().warning("A cancellation was not confirmed. Check that the robot has stopped.")
        is_done.set()
        spinning.join()
        executor.shutdown()


def _carrier(node: Node, site: Site, config: NodeConfig) -> tuple[Driver | Fleet, "Nav2 | Fleet"]:
    """A user has the messages of Nav2 or of RMF, and need not have both."""
    if config.rmf:
        from homing.ros.rmf import RmfTopics

        topics = RmfTopics(node)
        fleet = Fleet(site, topics, config.fleet, config.robot)
        if config.floor is not None:
            fleet.set_floor(config.floor)
        topics.listen(fleet)
        return fleet, fleet
    from homing.ros.nav2 import Nav2

    nav2 = Nav2(node, config.frame)
    driver = Driver(site, nav2, config.driving, config.floor)
    nav2.listen(driver.move_to)
    return driver, nav2


def _corrector(robot: Robot, frame: str, publish: Publish) -> Callable[[Any], None]:
    def take(message: Any) -> None:
        point = message.point
        if message.header.frame_id.lstrip("/") in ("", frame) and math.isfinite(point.x + point.y):
            robot.point_out(Pose(point.x, point.y))
        else:
            sentence = f"A correction must be a finite point in the frame {frame!r}."
            publish(Message().event("failed", sentence, cause="bad_request"))

    return take


def _spin(node: Node, executor: SingleThreadedExecutor, is_done: threading.Event) -> None:
    while not is_done.is_set():
        try:
            executor.spin_once(timeout_sec=0.1)
        except Exception as error:  # such as a string that is not UTF-8. The next message may be a halt.
            node.get_logger().error(f"A message was lost to {type(error).__name__}: {error}")
