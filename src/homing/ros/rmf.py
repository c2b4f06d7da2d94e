"""Open-RMF's task topics."""

import json
from typing import Any

from rclpy.duration import Duration
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from rmf_task_msgs.msg import ApiRequest, ApiResponse
from std_msgs.msg import String

from homing.robot.fleet import Fleet
from homing.ros.wiring import every

# RMF hears only publishers that latch. Without a lifespan, a dispatcher that restarts would get old tasks again.
_REQUESTS = QoSProfile(depth=64, durability=DurabilityPolicy.TRANSIENT_LOCAL, lifespan=Duration(seconds=5))


class RmfTopics:
    """A `TaskApi`."""

    def __init__(self, node: Node) -> None:
        self._node, self._requests = node, node.create_publisher(ApiRequest, "task_api_requests", _REQUESTS)

    def listen(self, fleet: Fleet) -> None:
        """Only Kilted and later publish `task_state_update`."""
        subscribe = self._node.create_subscription
        subscribe(ApiResponse, "task_api_responses", lambda m: fleet.take_response(m.request_id, m.json_msg), 100)
        subscribe(String, "task_state_update", lambda message: fleet.take_update(message.data), 100)
        every(self._node, 0.5, fleet.repeat_cancellations)

    def is_ready(self) -> bool:
        return self._requests.get_subscription_count() > 0

    def request(self, request_id: str, document: dict[str, Any]) -> None:
        self._requests.publish(ApiRequest(request_id=request_id, json_msg=json.dumps(document)))
