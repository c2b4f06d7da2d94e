"""`homing ros --rmf` over real DDS. The test answers as RMF's dispatcher and fleet adapters do."""

import json
import signal

import pytest

from homing import Building, Place, Site
from homing.world.building import Link

pytest.importorskip("rclpy", reason="it needs rclpy, which scripts/test-ros installs")

from rclpy.qos import DurabilityPolicy, QoSProfile
from rmf_task_msgs.msg import ApiRequest, ApiResponse

from .rig import running


def test_a_task_is_dispatched_and_cancelled_on_sigterm(tmp_path):
    places = [Place(name, (x, 0, 0), name, rmf_waypoint=f"L1_{name}") for x, name in enumerate(["lounge", "pantry"])]
    Site.create(tmp_path / "site", Building("b", places, [Link("lounge", "pantry"), Link("pantry", "lounge")])).close()
    with running("fleet") as rig:
        requests, latched = [], QoSProfile(depth=10, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        rig.node.create_subscription(ApiRequest, "task_api_requests", requests.append, latched)
        responses = rig.node.create_publisher(ApiResponse, "task_api_responses", latched)

        def respond(request, **document):
            responses.publish(ApiResponse(type=2, request_id=request.request_id, json_msg=json.dumps(document)))

        homing = rig.start_homing(tmp_path / "site", "--rmf")
        rig.say("go to the pantry")
        assert json.loads(rig.until(lambda: requests)[0].json_msg)["request"]["description"]["places"] == ["L1_pantry"]
        respond(requests[0], success=True, state={"booking": {"id": "patrol.dispatch-0"}})
        assert rig.event("driving")["task"] == "patrol.dispatch-0"
        homing.send_signal(signal.SIGTERM)
        rig.until(lambda: len(requests) == 3)  # the first cancellation came while the fleets were bidding
        assert json.loads(requests[2].json_msg)["task_id"] == "patrol.dispatch-0"
        respond(requests[2], success=True)
        assert homing.wait(20) == 0
