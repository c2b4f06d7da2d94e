"""python -m nav2_stand_in MAP.yaml [--ros-args ...]: a stand-in for Nav2 and AMCL.

It treats goals as Nav2's SimpleActionServer does. A new goal waits in one pending slot, and the goal that it displaces
is aborted with an empty result. A cancellation ends both. An inactive server rejects goals and aborts those it has.
Tests set it up with JSON on `stand_in/set`, and read what it did on `stand_in/log`.
"""

import json
import math
import signal
import sys
import time
from pathlib import Path

import rclpy
from depot import FAILED_TO_MAKE_PROGRESS, Floor
from geometry_msgs.msg import PoseStamped, PoseWithCovarianceStamped
from lifecycle_msgs.msg import State, TransitionEvent
from nav2_msgs.action import NavigateToPose
from rclpy.action import ActionServer, CancelResponse, GoalResponse
from rclpy.executors import SingleThreadedExecutor
from rclpy.qos import DurabilityPolicy, QoSProfile
from std_msgs.msg import String

CELLS_A_STEP = 3


class StandIn:
    def __init__(self, node, floor):
        self.floor, self.pose, self.path, self.results = floor, None, [], {}
        self.current = self.pending = None
        self.settings = {"is_active": True, "is_moving": True, "has_codes": True, "abort_with": None}
        latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        self.poses = node.create_publisher(PoseWithCovarianceStamped, "amcl_pose", latched)
        self.transitions = node.create_publisher(TransitionEvent, "bt_navigator/transition_event", 10)
        self.logs = node.create_publisher(String, "stand_in/log", 1000)
        node.create_subscription(String, "stand_in/set", self.set, 10)
        self.server = ActionServer(
            node,
            NavigateToPose,
            node.resolve_topic_name("navigate_to_pose"),
            lambda handle: self.results.pop(id(handle)),
            goal_callback=self.take_goal,
            cancel_callback=self.take_cancellation,
            handle_accepted_callback=self.accept,
        )
        self.timer = node.create_timer(0.002, self.step)

    def log(self, what, **details):
        self.logs.publish(String(data=json.dumps({"what": what, "time": time.monotonic(), **details})))

    def set(self, message):
        given = json.loads(message.data)
        if given.get("is_active") is False:
            self.transitions.publish(TransitionEvent(start_state=State(id=State.PRIMARY_STATE_ACTIVE)))
        if pose := given.pop("pose", None):
            self.move(*pose)
        self.floor.obstacles = given.pop("obstacles", self.floor.obstacles)
        self.settings |= given
        self.timer.reset()
        self.log("set")

    def take_goal(self, goal):
        x, y, yaw = _unpacked(goal)
        self.log("goal", x=x, y=y, yaw=yaw, frame=goal.pose.header.frame_id)
        return GoalResponse.ACCEPT if self.settings["is_active"] else GoalResponse.REJECT

    def take_cancellation(self, handle):
        self.log("cancel")
        self.timer.reset()
        return CancelResponse.ACCEPT if handle.is_active else CancelResponse.REJECT

    def accept(self, handle):
        self.end(self.pending)
        self.pending = handle
        self.timer.reset()

    def step(self):
        newest = self.pending or self.current
        if newest and (newest.is_cancel_requested or not self.settings["is_active"]):
            self.end(self.current)
            self.end(self.pending)
        elif self.pending:
            self.end(self.current)
            self.current, self.pending = self.pending, None
            self.path = self.settings["abort_with"] or self.floor.plan(self.pose[:2], _unpacked(newest.request)[:2])
        elif not (self.current and self.settings["is_moving"]):
            self.timer.cancel()
        elif isinstance(self.path, int):
            self.end(self.current, self.path)
        elif not self.path:
            self.move(*_unpacked(self.current.request))
            self.end(self.current, has_succeeded=True)
        elif any(map(self.floor.is_in_the_way, self.path[:CELLS_A_STEP])):
            self.end(self.current, FAILED_TO_MAKE_PROGRESS)
        else:
            (x, y), self.path = self.path[:CELLS_A_STEP][-1], self.path[CELLS_A_STEP:]
            self.move(x, y, math.atan2(y - self.pose[1], x - self.pose[0]))

    def move(self, x, y, yaw):
        self.pose, stamped = (x, y, yaw), PoseStamped()
        stamped.header.frame_id, position, orientation = "map", stamped.pose.position, stamped.pose.orientation
        position.x, position.y, orientation.z, orientation.w = float(x), float(y), math.sin(yaw / 2), math.cos(yaw / 2)
        estimate = PoseWithCovarianceStamped(header=stamped.header)
        estimate.pose.pose = stamped.pose
        self.poses.publish(estimate)
        if self.current and len(self.path) % 5 == 0:
            self.current.publish_feedback(NavigateToPose.Feedback(current_pose=stamped))

    def end(self, handle, code=0, has_succeeded=False):
        if handle is None:
            return
        how = "succeed" if has_succeeded else "canceled" if handle.is_cancel_requested else "abort"
        handle.execute()  # which only fetches the result, once this step is over
        getattr(handle, how)()
        self.results[id(handle)] = NavigateToPose.Result(error_code=code * self.settings["has_codes"])
        self.current, self.pending = (None if each is handle else each for each in (self.current, self.pending))
        self.log(how, code=code, pose=self.pose)


def _unpacked(goal):
    position, orientation = goal.pose.pose.position, goal.pose.pose.orientation
    return position.x, position.y, 2 * math.atan2(orientation.z, orientation.w)


if __name__ == "__main__":
    rclpy.init(signal_handler_options=rclpy.SignalHandlerOptions.NO)
    ended = []
    signal.signal(signal.SIGTERM, lambda *_: ended.append(True))
    own_node = rclpy.create_node("nav2_stand_in")
    stand_in = StandIn(own_node, Floor(Path(sys.argv[1])))
    executor = SingleThreadedExecutor()
    executor.add_node(own_node)
    try:
        while not ended:
            executor.spin_once(0.2)
    finally:  # as Nav2 does, tell the peers at once
        stand_in.server.destroy()
        own_node.destroy_node()
        rclpy.shutdown()
