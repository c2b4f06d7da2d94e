import json
import os
import queue
from dataclasses import replace
from pathlib import Path

import pytest

from homing import Site
from homing.robot.fleet import Fleet
from homing.robot.robot import Robot

from .fakes import WAIT_S, Events, ring


class Rmf(queue.Queue):
    def __init__(self, site, *names):
        super().__init__()
        self.events, self.fleet = Events(), Fleet(site, self, *names)
        self.robot = Robot(site, self.fleet, self.events.put)

    def is_ready(self):
        return True

    def request(self, request_id, document):
        self.put((request_id, document))

    def answer(self, **response):
        request_id, document = self.get(timeout=WAIT_S)
        self.fleet.take_response(request_id, json.dumps(response))
        return document

    def dispatch(self, text):
        self.robot.hear(text)
        return self.answer(success=True, state={"booking": {"id": "task-1"}})


@pytest.fixture(scope="module")
def rmf_site(tmp_path_factory):
    places = ring().places.values()
    places = [replace(p, rmf_waypoint=f"wp_{p.id}", yaw=1.5 if p.id == "kitchen" else None) for p in places]
    building = ring().with_places(replace(p, rmf_waypoint=None) if p.id == "ward4a" else p for p in places)
    with Site.create(tmp_path_factory.mktemp("rmf") / "site", building) as site:
        yield site


@pytest.fixture
def rmf(rmf_site):
    made = Rmf(rmf_site)
    yield made
    made.robot.close()


def test_a_task_uses_rmf_s_own_names(rmf):
    document = rmf.dispatch("go to the pharmacy and then the kitchen")
    places = ["wp_pharmacy", {"waypoint": "wp_kitchen", "orientation": 1.5}]
    assert (document["type"], document["request"]["category"]) == ("dispatch_task_request", "patrol")
    assert document["request"]["description"] == {"places": places, "rounds": 1}
    rmf.robot.hear("go to ward 4")
    rmf.robot.hear("4A")
    assert (rmf.events.next("failed")["cause"], rmf.empty()) == ("no_waypoint", True)


def test_a_halt_before_the_answer_cancels_once_the_task_has_an_id(rmf):
    rmf.robot.hear("go to the pharmacy")
    request_id, _ = rmf.get(timeout=WAIT_S)
    rmf.robot.hear("stop")
    rmf.fleet.take_response(request_id, '{"success": true, "state": {"booking": {"id": "task-1"}}}')
    assert rmf.fleet.is_cancelling
    assert rmf.answer(success=True) == {"type": "cancel_task_request", "task_id": "task-1", "labels": ["app=homing"]}
    assert not rmf.fleet.is_cancelling


@pytest.mark.parametrize(
    ("state", "ending"),
    [
        ({"status": "completed"}, "arrived"),
        ({"status": "killed"}, "cancelled"),
        (
            {"status": "failed", "dispatch": {"status": "failed_to_assign", "errors": [{"detail": "No bids"}]}},
            "rejected",
        ),
    ],
)
def test_a_task_s_end_is_reported(rmf, state, ending):
    rmf.dispatch("go to the pharmacy")
    for text in ("[", "[]", '{"data": 5}', json.dumps({"data": {"booking": {"id": "task-1"}, **state}})):
        rmf.fleet.take_update(text)
    event = rmf.events.next("arrived", "failed")
    assert event.get("cause", event["state"]) == ending


@pytest.mark.skipif(not os.environ.get("HOMING_RMF_SCHEMAS"), reason="HOMING_RMF_SCHEMAS names no folder of schemas")
@pytest.mark.parametrize("names", [(), ("tinyRobot",), ("tinyRobot", "tinyRobot1")])
def test_the_json_fits_rmf_s_schemas(rmf_site, names):
    """The folder holds the schemas of rmf_api_msgs and of rmf_fleet_adapter."""
    from jsonschema import Draft202012Validator
    from referencing import Registry, Resource

    schemas = {
        path.stem: json.loads(path.read_text()) for path in Path(os.environ["HOMING_RMF_SCHEMAS"]).glob("*.json")
    }
    registry = Registry().with_resources((each["$id"], Resource.from_contents(each)) for each in schemas.values())
    rmf = Rmf(rmf_site, *names)
    task = rmf.dispatch("go to the pharmacy and then the kitchen")
    rmf.robot.close()
    description, cancellation = task["request"]["description"], rmf.answer(success=True)
    for name, document in (
        (task["type"], task),
        ("task_description__patrol", description),
        (cancellation["type"], cancellation),
    ):
        Draft202012Validator(schemas[name], registry=registry).validate(document)
