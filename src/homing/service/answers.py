"""What the service answers with."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from homing.grounding.answer import Intent, Stop
from homing.grounding.feedback import Verdict
from homing.grounding.taught import TaughtName
from homing.site.attention import Trouble
from homing.site.storage.feedback import FeedbackRecord
from homing.world.building import LinkKind

Point = Annotated[list[float], Field(min_length=3, max_length=3)]


class Answer(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True)


class Problem(Answer):
    error: str
    """The status, in words."""
    cause: str


class Alternative(Answer):
    place: str
    confidence: float


class Waypoint(Answer):
    x: float
    y: float
    z: float
    yaw: float
    """Radians anticlockwise from +x, as in ROS."""
    floor: int | str
    place: str | None = None
    is_stop: bool = False
    next_link: LinkKind | None = None
    """The kind of the link to the next waypoint. Null at the end."""


class Trip(Answer):
    id: int
    text: str
    start: str
    heading_deg: float | None
    user: str | None
    intent: Intent
    """`go`; `stop` for a halt or a cancellation; `none` for anything else."""
    stops: list[str]
    """Place ids in order. Empty when there is nothing to drive."""
    reason: str
    """The name or correction that decided, or why there is no trip."""
    question: str | None
    """What to ask, when it is not sure."""
    route: list[str]
    """Place ids from the start."""
    goal: str
    confidence: float
    """The chance that the goal is the place meant, or within 3 m of it along the links."""
    sure: bool
    """When false, ask before moving a vehicle."""
    alternatives: list[Alternative]
    waypoints: list[Waypoint]


class Feedback(Answer):
    trip: int
    verdict: Verdict | None
    """What stands on the trip now. Null when nothing does."""
    goal: str | None
    waiting: bool
    """No route to the goal has been discovered yet."""


class PastTrip(Trip):
    time: str
    """UTC."""
    model: int
    asked: list[Stop]
    """Each stop, with the request's own words for it."""
    feedback: Feedback
    """On the last stop."""
    feedback_history: list[FeedbackRecord]
    """All that was said of any stop, oldest first."""


class Way(Answer):
    stops: list[str]
    """Empty when a stop was called wrong, or no open route leads to it."""
    route: list[str]
    waypoints: list[Waypoint]


class CorrectedTrip(PastTrip):
    corrected: Way | None
    """Where the trip goes by the feedback that stands on it. Null unless that changes a stop."""


class History(Answer):
    trips: list[PastTrip]


class Taught(Answer):
    taught: list[TaughtName]


class Troubles(Answer):
    troubles: list[Trouble]


class Token(Answer):
    role: Literal["operator", "asking"]


class Drive(Answer):
    id: str


class Step(Answer):
    number: int
    route: list[str]
    """Walk this. It starts where the robot is."""
    stop: bool
    """The trip ends at the end of this route. Otherwise, report again from there."""
    trip: Trip | None
    """The saved trip, with the last step. Check `sure` before walking its route."""


class Flight(Answer):
    summary: dict[str, Any]
    """Among others: `arrived`, `duration_s`, `rms_error_m`, `max_deviation_m` and `crash`."""
    times_s: list[float]
    positions_m: list[Point]
    floors: list[int | str]
    errors_m: list[float]
    """From where the drone should have been at that time."""
    deviations_m: list[float]
    """From the route's links."""


class Moment(Answer):
    trip: int
    time: str
    success: float
    """The share that ended at the right place, of this user's last 10 trips with feedback."""


class User(Answer):
    user: str | None
    judged: int
    """Trips with feedback."""
    right: int
    moments: list[Moment]


class Users(Answer):
    users: list[User]


class Adaptation(Answer):
    state: Literal["idle", "running", "done", "failed"] = "idle"
    stage: str | None = None
    done: int = 0
    total: int = 0
    result: dict[str, Any] | None = None
    """As `homing adapt --json` gives it: `promoted`, `model`, `summary` and more."""
    cause: str | None = None
    """Why it failed."""


class ModelVersion(Answer):
    version: int
    time: str
    learned: int
    summary: str


class ModelInUse(Answer):
    model: int


class Status(Answer):
    format_version: int
    building: str
    multilingual: bool
    places: int
    visited: int
    trips: int
    feedback: int
    withdrawn: int
    taught: int
    disputed: int
    """Taught names that wait for the operator."""
    waiting: int
    waiting_feedback: list[dict[str, Any]]
    feedback_on_removed_places: list[int]
    map_revision: int
    """Grows with each change to the map."""
    model: int
    models: list[ModelVersion]
    adaptation: Adaptation
