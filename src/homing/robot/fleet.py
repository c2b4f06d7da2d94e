"""Handing journeys to Open-RMF, as the JSON of its task API."""

import json
import threading
import time
import uuid
from dataclasses import dataclass
from typing import Any, Protocol

from homing.robot.journey import Journey
from homing.robot.messages import Message, TripError
from homing.robot.phrases import name_given_in
from homing.robot.whereabouts import Pose, Whereabouts, called, floor_at, floor_named, place_at
from homing.site.site import Site
from homing.world.inspection import cut_off_places

_ANSWER_WAIT_S, _CANCELLING_S, _MOST_TASKS = 5.0, 30.0, 32
_ENDS = {"canceled": "cancelled", "killed": "cancelled", "failed": "aborted", "skipped": "aborted"}


class TaskApi(Protocol):
    def is_ready(self) -> bool:
        """Whether anything listens."""

    def request(self, request_id: str, document: dict[str, Any]) -> None:
        """Publish a request."""


@dataclass
class _Task:
    journey: Journey
    request_id: str
    id: str | None = None
    is_answered: bool = False
    cancel_until_s: float | None = None
    """A fleet ignores a cancellation until it has won the task, so that is repeated until it answers."""


class Fleet:
    """A `Carrier` for RMF, which chooses the robot, plans the route and keeps the queue."""

    def __init__(self, site: Site, api: TaskApi, fleet: str | None = None, robot: str | None = None) -> None:
        self._site, self._api, self._fleet, self._robot = site, api, fleet, robot
        building, cut_off = site.layout, set(cut_off_places(site.roads()))
        waypoints = [place.id for place in building.places.values() if place.rmf_waypoint]
        if not waypoints:
            raise TripError("no_waypoint", "This site has no RMF waypoints. Make it from a .building.yaml map.")
        self._start, self.floor = min(waypoints, key=cut_off.__contains__), floor_at(building, 0.0)
        self._tasks: dict[str, _Task] = {}
        self._lock = threading.RLock()

    def whereabouts(self, message: Message) -> Whereabouts:
        if message.start is None and name_given_in(message.text):
            raise TripError("no_pose", "A fleet has no one pose. Send the place as `start`.")
        return Whereabouts(self._site.layout.locate(message.start or self._start))

    def set_floor(self, floor: int | str) -> None:
        self.floor = floor_named(self._site.layout, floor)

    def place_at(self, point: Pose) -> str:
        return place_at(self._site.layout, self.floor, point)

    def carry(self, journey: Journey) -> None:
        document = self._task_request(journey)
        if not self._api.is_ready():
            raise TripError("no_server", "Open-RMF is not running: nothing listens on task_api_requests.")
        task = _Task(journey, f"homing_{uuid.uuid4().hex}")
        with journey.unless_cancelled(), self._lock:
            self._tasks[task.request_id] = task
            if len(self._tasks) > _MOST_TASKS:  # before Kilted, nothing says that a task has ended
                del self._tasks[next(iter(self._tasks))]
            self._api.request(task.request_id, document)
        if not journey.wait_for(lambda: task.is_answered, _ANSWER_WAIT_S):
            raise TripError("no_server", f"Open-RMF did not answer within {_ANSWER_WAIT_S:g} s.")

    def halt(self, trip_id: int | None = None) -> list[Journey]:
        with self._lock:
            tasks = [task for task in self._tasks.values() if trip_id in (None, task.journey.trip.id)]
            tasks = [task for task in tasks if task.cancel_until_s is None]
            for task in tasks:
                task.cancel_until_s = time.monotonic() + _CANCELLING_S
                self._cancel(task)
        return [task.journey for task in tasks]

    @property
    def is_cancelling(self) -> bool:
        """Whether a cancellation has yet to be confirmed."""
        with self._lock:
            return any(task.cancel_until_s and time.monotonic() < task.cancel_until_s for task in self._tasks.values())

    def repeat_cancellations(self) -> None:
        """Call this a few times a second."""
        with self._lock:
            for task in self._tasks.values():
                if task.cancel_until_s and time.monotonic() < task.cancel_until_s:
                    self._cancel(task)

    def take_response(self, request_id: str, text: str) -> None:
        """A message from `task_api_responses`."""
        own_id, is_cancellation, _ = request_id.partition(".cancel.")
        with self._lock:
            task, response = self._tasks.get(own_id), _object_in(text)
            if task is None or "success" not in response or (task.is_answered and not is_cancellation):
                return
            if is_cancellation:
                del self._tasks[own_id]
                return
            task.is_answered, task.id = True, _at(response, "state", "booking", "id")
            if not (response["success"] and task.id):
                self._end(task, "rejected", f"Open-RMF refused the task. {_details(response.get('errors'))}")
            elif task.cancel_until_s:
                task.cancel_until_s = time.monotonic() + _CANCELLING_S
                self._cancel(task)
            else:
                task.journey.report("driving", "Open-RMF has the task.", task=task.id, reason=task.journey.reason)
        task.journey.wake()

    def take_update(self, text: str) -> None:
        """A message from `task_state_update`."""
        state = _object_in(text).get("data")
        task_id, status = _at(state, "booking", "id"), _at(state, "status")
        with self._lock:
            for task in [task for task in self._tasks.values() if task_id and task.id == task_id]:
                if _at(state, "dispatch", "status") == "failed_to_assign":
                    self._end(task, "rejected", f"No fleet took the task. {_details(_at(state, 'dispatch', 'errors'))}")
                elif status == "completed":
                    self._end(task, None, "Open-RMF has finished the task.")
                elif isinstance(status, str) and status in _ENDS:
                    self._end(task, _ENDS[status], f"Open-RMF ended the task as {status}.")

    def _end(self, task: _Task, cause: str | None, sentence: str) -> None:
        del self._tasks[task.request_id]
        if task.cancel_until_s is None:
            journey = task.journey
            if not cause:
                journey.has_begun, journey.stop_index = True, len(journey.stops) - 1
            details = {"cause": cause} if cause else {"place": journey.stops[-1]}
            journey.report("failed" if cause else "arrived", sentence.strip(), task=task.id, **details)

    def _cancel(self, task: _Task) -> None:
        if task.id:
            document = {"type": "cancel_task_request", "task_id": task.id, "labels": ["app=homing"]}
            self._api.request(f"{task.request_id}.cancel.{uuid.uuid4().hex[:8]}", document)

    def _task_request(self, journey: Journey) -> dict[str, Any]:
        building, places = self._site.layout, list[Any]()
        for place in (building.places[stop] for stop in journey.stops[journey.stop_index :]):
            if place.restricted:
                raise TripError("no_route", f"{called(building, place.id)} is restricted.")
            if not (name := place.rmf_waypoint):
                raise TripError("no_waypoint", f"{called(building, place.id)} is no named waypoint of Open-RMF.")
            places.append(name if place.yaw is None else {"waypoint": name, "orientation": place.yaw})
        request = {
            "category": "patrol",
            "description": {"places": places, "rounds": 1},
            "unix_millis_earliest_start_time": 0,  # at once, by a simulated clock too
            "requester": "homing",
            "labels": ["app=homing", f"trip={journey.trip.id}"],
        }
        if self._robot:
            return {"type": "robot_task_request", "fleet": self._fleet, "robot": self._robot, "request": request}
        fleet = {"fleet_name": self._fleet} if self._fleet else {}
        return {"type": "dispatch_task_request", "request": request | fleet}


def _object_in(text: str) -> dict[str, Any]:
    """Other programs share these topics."""
    try:
        document = json.loads(text)
    except (ValueError, RecursionError):
        return {}
    return document if isinstance(document, dict) else {}


def _at(document: Any, *keys: str) -> Any:
    for key in keys:
        document = document.get(key) if isinstance(document, dict) else None
    return document


def _details(errors: Any) -> str:
    return " ".join(str(_at(error, "detail") or "") for error in errors) if isinstance(errors, list) else ""
