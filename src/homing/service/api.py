"""The calls. Those that use the database in this process are not `async`, so they run on threads."""

import secrets
from contextlib import suppress
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Header, Path, Query, Request
from fastapi.security import HTTPBearer

from homing.service import access, answers, bodies, dialogue_api, map_api, taught_api, views
from homing.service.access import ByVisitor
from homing.service.crew import Crew
from homing.service.jobs import Desk
from homing.site.correcting import NoFeedbackError


async def _crew(request: Request) -> Crew:
    return request.app.state.crew


TheCrew = Annotated[Crew, Depends(_crew)]
TripId = Annotated[int, Path(ge=1, description="The trip's number.", examples=[1])]
DriveId = Annotated[str, Path(max_length=64, description="As `POST /api/drives` gave it.")]
StopIndex = Annotated[int | None, Query(ge=0, le=2**31, description="Only this stop, counted from 0.")]
RetryKey = Annotated[str, Header(max_length=200, description="A call with a used key does nothing.")]

router = APIRouter(
    prefix="/api",
    # The first is only for the schema: the guard has checked the token.
    dependencies=[Depends(HTTPBearer(auto_error=False)), Depends(access.by_visitor)],
    responses={
        "4XX": {"model": answers.Problem, "description": "Refused"},
        503: {"model": answers.Problem, "description": "The site or a worker failed, as on a full disk"},
    },
)


@router.post("/trips", tags=["Trips"], response_model=answers.Trip)
async def make_a_trip(crew: TheCrew, order: bodies.TripOrder, by_visitor: ByVisitor) -> Any:
    """Follow an instruction. An unsure trip still has its best route: check `sure` before moving a vehicle."""
    return await crew.free_planner.run(Desk.go, order, by_visitor)


@router.get("/trips", tags=["Trips"])
def list_trips(
    crew: TheCrew,
    count: Annotated[int, Query(ge=1, le=200, description="How many at most.")] = 50,
    before: Annotated[int, Query(ge=1, le=2**53, description="Only trips with a lower number.")] = 2**53,
    search: Annotated[str, Query(max_length=200, description="Text in the request or in its user's name.")] = "",
    user: Annotated[str, Query(max_length=100, description="Only this user's.")] = "",
) -> answers.History:
    """The newest trips first, each with its feedback."""
    found = crew.site.history(count, before, search=search, user=user or None)
    return answers.History(trips=[views.past_trip(crew.site, past) for past in found])


@router.get("/trips/{id}", tags=["Trips"])
def get_a_trip(crew: TheCrew, id: TripId) -> answers.CorrectedTrip:
    past = views.past_trip(crew.site, crew.site.past_trip(id))
    return answers.CorrectedTrip(**vars(past), corrected=views.corrected_way(crew.site, crew.site.trip(id)))


@router.post("/trips/{id}/feedback", tags=["Trips"])
def give_feedback(
    crew: TheCrew, id: TripId, verdict: bodies.Verdict, by_visitor: ByVisitor, idempotency_key: RetryKey = ""
) -> answers.Feedback:
    """Send `goal` or `ok`. It replaces the stop's earlier feedback, and is on disk when the answer comes.

    Repeating the call changes nothing.
    """
    key = idempotency_key or None
    crew.site.feedback(id, verdict.goal, verdict.ok, stop=verdict.stop, key=key, by_visitor=by_visitor)
    return views.standing_feedback(crew.site, crew.site.past_trip(id), verdict.stop)


@router.delete("/trips/{id}/feedback", tags=["Trips"])
def withdraw_feedback(
    crew: TheCrew, id: TripId, by_visitor: ByVisitor, stop: StopIndex = None, idempotency_key: RetryKey = ""
) -> answers.Feedback:
    """It stops counting at once, and leaves the weights at the next adaptation."""
    with suppress(NoFeedbackError):  # as after a retry
        crew.site.withdraw(id, stop=stop, key=idempotency_key or None, by_visitor=by_visitor)
    return views.standing_feedback(crew.site, crew.site.past_trip(id), stop)


@router.post("/trips/{id}/undo", tags=["Trips"])
def undo_feedback(
    crew: TheCrew, id: TripId, by_visitor: ByVisitor, stop: StopIndex = None, idempotency_key: RetryKey = ""
) -> answers.Feedback:
    """Go back one step, to the feedback that the trip had before. Send a key, or a retry goes back another."""
    crew.site.undo(id, stop=stop, key=idempotency_key or None, by_visitor=by_visitor)
    return views.standing_feedback(crew.site, crew.site.past_trip(id), stop)


@router.post("/trips/{id}/flights", tags=["Trips"], response_model=answers.Flight)
async def fly_a_trip(crew: TheCrew, id: TripId, order: bodies.FlightOrder | None = None) -> Any:
    """Fly the route in simulation, as its feedback has corrected it. No vehicle moves, and nothing is stored."""
    return await crew.flier.run(Desk.fly, id, order or bodies.FlightOrder.model_validate({}))


@router.post("/drives", tags=["Real robots"])
async def begin_a_drive(crew: TheCrew, order: bodies.DriveOrder) -> answers.Drive:
    """Begin a trip that the robot drives itself, step by step."""
    drive_id = secrets.token_hex(16)
    await crew.planner_of(drive_id).run(Desk.begin_drive, drive_id, order)
    return answers.Drive(id=drive_id)


@router.post("/drives/{id}/steps", tags=["Real robots"], response_model=answers.Step)
async def report_a_place(crew: TheCrew, id: DriveId, sighting: bodies.Sighting) -> Any:
    """Say where the robot is, and get the route to walk next. What it reports goes into the site's map."""
    return await crew.planner_of(id).run(Desk.step_drive, id, sighting)


@router.delete("/drives/{id}", tags=["Real robots"])
async def abandon_a_drive(crew: TheCrew, id: DriveId) -> answers.Drive:
    """No trip is saved. What the robot reported is kept."""
    await crew.planner_of(id).run(Desk.end_drive, id)
    return answers.Drive(id=id)


@router.get("/token", tags=["Trips"])
async def check_the_token(by_visitor: ByVisitor) -> answers.Token:
    """Which of the two tokens this is."""
    return answers.Token(role="asking" if by_visitor else "operator")


@router.get("/status", tags=["Learning"])
def get_the_status(crew: TheCrew) -> answers.Status:
    """Counts, model versions, and how adaptation is going."""
    adaptation = crew.adaptation  # read first, so that "done" never comes with the model from before
    return answers.Status(**crew.site.status(), adaptation=adaptation)


@router.post("/adapt", tags=["Learning"], status_code=202)
async def start_adapting(crew: TheCrew, order: bodies.AdaptOrder | None = None) -> answers.Adaptation:
    """Train on all feedback in the background. While that runs, this call starts nothing more.

    The new model is used from the next trip on, if its checks show that it is no worse.
    """
    crew.start_adapting((order or bodies.AdaptOrder()).preset)
    return crew.adaptation


@router.get("/adapt", tags=["Learning"])
async def follow_adaptation(crew: TheCrew) -> answers.Adaptation:
    """The progress or the result of the last adaptation that this service started."""
    return crew.adaptation


@router.post("/rollback", tags=["Learning"])
async def roll_back(crew: TheCrew, order: bodies.RollbackOrder | None = None) -> answers.ModelInUse:
    """Use another of the site's model versions. Feedback is kept."""
    return answers.ModelInUse(model=await crew.free_planner.run(Desk.rollback, order and order.version))


@router.get("/users", tags=["Learning"])
def follow_success(crew: TheCrew) -> answers.Users:
    """Success over time for the 50 users with most feedback. Only trips with feedback count."""
    return views.users_of(crew.site)


router.include_router(dialogue_api.router)
router.include_router(taught_api.router)
router.include_router(map_api.reading)
router.include_router(map_api.changing)
