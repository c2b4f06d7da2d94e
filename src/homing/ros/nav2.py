"""Nav2's `navigate_to_pose` as a `Base`, and the robot's pose."""

import math
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from time import monotonic
from typing import Any

from action_msgs.msg import GoalStatus, GoalStatusArray
from geometry_msgs.msg import PoseWithCovarianceStamped
from lifecycle_msgs.msg import State, TransitionEvent
from nav2_msgs.action import NavigateToPose
from rclpy.action import ActionClient
from rclpy.node import Node
from rclpy.qos import qos_profile_action_status_default, qos_profile_sensor_data

from homing.robot.base import Ending
from homing.robot.whereabouts import Pose
from homing.ros.wiring import LATCHED, every
from homing.world.geometry import yaw_of_quaternion

_NO_WAY_CODES = frozenset({0, 100, 103, 104, 105, 106, 200, 207, 208})
"""Of `FollowPath` and `ComputePathToPose`. Humble has no codes, which reads as 0."""
_GOAL_OCCUPIED = 206
_ANSWER_WAIT_S, _SILENCE_S, _CANCEL_AGAIN_S, _CANCEL_WAIT_S, _FORGET_S = 5.0, 1.0, 0.5, 2.0, 60.0
_SETTLING_S = 0.15
"""Nav2 also aborts a goal when it is preempted or deactivated. News of either comes on another topic."""


@dataclass(eq=False)
class _Goal:
    pose: Pose
    on_end: Callable[[Ending], None] | None
    handle: Any = None
    sent_s: float | None = None
    heard_s: float = field(default_factory=monotonic)
    unwanted_s: float | None = None
    cancelled_s: float = -math.inf
    abort: tuple[float, Ending] | None = None


class Nav2:
    """rclpy's action client is not safe across threads, so every call to it is made on the executor's."""

    def __init__(self, node: Node, frame: str) -> None:
        self._node, self._frame, self._lock = node, frame, threading.Lock()
        self._on_pose: Callable[[Pose], None] = lambda pose: None
        name = node.resolve_topic_name("navigate_to_pose")  # rclpy itself does not remap an action's name
        self._client = ActionClient(node, NavigateToPose, name)
        self._goals: list[_Goal] = []
        self._statuses: list[Any] = []
        self._deactivated_s, self._executor_thread = -math.inf, threading.current_thread()
        self._nudge = node.create_guard_condition(self._flush)
        every(node, _SETTLING_S / 3, self._watch)
        status, status_qos = f"{name}/_action/status", qos_profile_action_status_default
        node.create_subscription(GoalStatusArray, status, self._take_statuses, status_qos)
        node.create_subscription(TransitionEvent, "bt_navigator/transition_event", self._take_transition, 10)

    def listen(self, on_pose: Callable[[Pose], None]) -> None:
        """AMCL publishes only while the robot moves, and latches. Other localisers may not, so both are heard."""
        self._on_pose = on_pose
        for qos in (LATCHED, qos_profile_sensor_data):
            self._node.create_subscription(PoseWithCovarianceStamped, "amcl_pose", self._take_estimate, qos)

    @property
    def is_cancelling(self) -> bool:
        """Whether a goal that was cancelled has yet to end."""
        return any(goal.unwanted_s for goal in list(self._goals))

    def is_ready(self) -> bool:
        """Nav2 ends its pending goal along with a cancelled one, so a new goal waits for that."""
        cancelling = (goal for goal in list(self._goals) if goal.unwanted_s)
        is_settled = all(monotonic() - (goal.unwanted_s or 0) > _CANCEL_WAIT_S for goal in cancelling)
        return is_settled and self._client.server_is_ready()

    def send(self, goal: Pose, on_end: Callable[[Ending], None]) -> None:
        with self._lock:
            for earlier in self._goals:
                earlier.on_end = None
            self._goals.append(_Goal(goal, on_end))
        self._nudge.trigger()

    def cancel(self) -> None:
        with self._lock:
            for goal in self._goals:
                goal.on_end, goal.unwanted_s = None, goal.unwanted_s or monotonic()
        if threading.current_thread() is self._executor_thread:
            self._flush()
        else:
            self._nudge.trigger()

    def _flush(self) -> None:
        for goal in list(self._goals):
            if goal.sent_s is None and goal.on_end is None:
                self._drop(goal)
            elif goal.sent_s is None:
                goal.sent_s = monotonic()
                answer = self._client.send_goal_async(self._order(goal.pose), partial(self._take_feedback, goal))
                answer.add_done_callback(partial(self._take_answer, goal))
            elif goal.unwanted_s and goal.handle and monotonic() - goal.cancelled_s > _CANCEL_AGAIN_S:
                goal.cancelled_s = monotonic()
                goal.handle.cancel_goal_async()

    def _order(self, pose: Pose) -> Any:
        order = NavigateToPose.Goal()
        order.pose.header.frame_id = self._frame  # with no stamp, which stands for the newest transform
        position, orientation, yaw = order.pose.pose.position, order.pose.pose.orientation, pose.yaw or 0.0
        position.x, position.y = float(pose.x), float(pose.y)
        orientation.z, orientation.w = math.sin(yaw / 2), math.cos(yaw / 2)
        return order

    def _take_answer(self, goal: _Goal, future: Any) -> None:
        if future.result().accepted:
            goal.handle = future.result()
            self._flush()
            self._ask_result(goal)
        else:
            self._end(goal, Ending("rejected"))

    def _ask_result(self, goal: _Goal) -> None:
        goal.heard_s = monotonic()
        goal.handle.get_result_async().add_done_callback(partial(self._take_result, goal))

    def _take_result(self, goal: _Goal, future: Any) -> None:
        status, result = future.result().status, future.result().result
        if status != GoalStatus.STATUS_ABORTED:
            endings = {
                GoalStatus.STATUS_SUCCEEDED: Ending("succeeded"),
                GoalStatus.STATUS_CANCELED: Ending("cancelled"),
            }
            self._end(goal, endings.get(status, Ending("restarted")))
        elif goal.on_end is None:
            self._drop(goal)
        elif goal.abort is None:
            code, words = getattr(result, "error_code", 0), getattr(result, "error_msg", "")
            detail = f"Nav2's error {code}{': ' if words else ''}{words[:200].rstrip('.')}." if code or words else ""
            outcome = "blocked" if code in _NO_WAY_CODES else "occupied" if code == _GOAL_OCCUPIED else "aborted"
            goal.abort = monotonic(), Ending(outcome, detail)  # type: ignore[arg-type]

    def _watch(self) -> None:
        self._executor_thread, now_s = threading.current_thread(), monotonic()
        self._flush()
        for goal in list(self._goals):
            if goal.abort:
                if now_s - goal.abort[0] >= _SETTLING_S:
                    self._end(goal, self._true_ending(goal, goal.abort[1]))
            elif goal.on_end is None and now_s - (goal.unwanted_s or goal.heard_s) > _FORGET_S:
                self._drop(goal)
            elif not self._client.server_is_ready():
                self._tell(goal, Ending("restarted"))  # it is kept, to be cancelled if the server was only out of reach
            elif goal.handle is None:
                if now_s - goal.heard_s > _ANSWER_WAIT_S:
                    self._tell(goal, Ending("no_server"))
            elif now_s - goal.heard_s > _SILENCE_S:
                self._ask_result(goal)  # a server that has restarted answers at once that it knows no such goal

    def _true_ending(self, goal: _Goal, ending: Ending) -> Ending:
        if self._deactivated_s >= (goal.sent_s or 0) or not self._client.server_is_ready():
            return Ending("restarted")
        stamps = {bytes(each.goal_info.goal_id.uuid): _stamp(each.goal_info) for each in self._statuses}
        own = stamps.get(bytes(goal.handle.goal_id.uuid))
        has_successor = own is not None and any(stamp > own for stamp in stamps.values())
        return Ending("taken_over") if has_successor else ending

    def _tell(self, goal: _Goal, ending: Ending) -> None:
        with self._lock:
            on_end, goal.on_end = goal.on_end, None
        if on_end:
            on_end(ending)

    def _end(self, goal: _Goal, ending: Ending) -> None:
        self._drop(goal)
        self._tell(goal, ending)

    def _drop(self, goal: _Goal) -> None:
        with self._lock:
            self._goals = [each for each in self._goals if each is not goal]

    def _take_feedback(self, goal: _Goal, message: Any) -> None:
        goal.heard_s, current = monotonic(), message.feedback.current_pose
        if current.header.frame_id == self._frame:
            self._take_pose(current.pose)

    def _take_estimate(self, message: Any) -> None:
        if message.header.frame_id.lstrip("/") in ("", self._frame):
            self._take_pose(message.pose.pose)
        else:
            warning = f"Ignoring poses in the frame {message.header.frame_id!r}. The site's is {self._frame!r}."
            self._node.get_logger().warning(warning, once=True)

    def _take_pose(self, pose: Any) -> None:
        at, turn = pose.position, pose.orientation
        if all(map(math.isfinite, (at.x, at.y, at.z, turn.x, turn.y, turn.z, turn.w))):
            self._on_pose(Pose(at.x, at.y, at.z, yaw_of_quaternion(turn.x, turn.y, turn.z, turn.w)))

    def _take_statuses(self, message: Any) -> None:
        self._statuses = list(message.status_list)

    def _take_transition(self, event: Any) -> None:
        if event.start_state.id == State.PRIMARY_STATE_ACTIVE:
            self._deactivated_s = monotonic()


def _stamp(goal_info: Any) -> tuple[int, int]:
    return goal_info.stamp.sec, goal_info.stamp.nanosec
