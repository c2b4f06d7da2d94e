"""The call that gives HTTP clients the robot's dialogue."""

from contextlib import suppress
from typing import Any

from fastapi import APIRouter, Request
from fastapi.concurrency import run_in_threadpool
from pydantic import Field

from homing.robot.turn import TurnState
from homing.service import answers, bodies
from homing.service.access import ByVisitor
from homing.service.jobs import Desk
from homing.site.correcting import NotAllowedError
from homing.site.site import Site
from homing.site.storage.trips import UnknownTripError

router = APIRouter(tags=["Trips"])


class Utterance(bodies.TripOrder):
    reply_to: bodies.Number | None = None
    """The `trip` of the last turn, which this message may answer or correct."""
    stop: int | None = Field(None, ge=0, le=2**31)
    """The stop of that trip which the robot is at or heading for, counted from 0. A correction replaces it.

    Without it, the last stop is replaced and the trip begins again.
    """


class Turn(answers.Answer):
    state: TurnState
    """Move only on `go`. On `stopped`, cancel. On `continue`, leave the stop that the robot waits at."""
    message: str
    """A sentence to show or to say. In the state `asked`, the question."""
    trip: int | None
    """Send it as `reply_to` with the next message. When null, keep the one from before."""
    options: list[str]
    """The places that the question offers."""
    replaces: int | None
    """A trip to give up."""
    stops: list[str]
    """Those that are left to make, in order."""
    waypoints: list[answers.Waypoint]
    """From `start` through them."""


@router.post("/dialogue", response_model=Turn)
async def take_a_turn(request: Request, utterance: Utterance, by_visitor: ByVisitor) -> Any:
    """Say something: a request, an answer to its question, a correction, "stop", or a name for `start`."""
    crew = request.app.state.crew
    if by_visitor and utterance.reply_to and not await run_in_threadpool(_is_visitors, crew.site, utterance.reply_to):
        raise NotAllowedError("The asking token can reach only the trips that it made.")
    return await crew.free_planner.run(_reply, utterance, by_visitor)


def _is_visitors(site: Site, trip_id: int) -> bool:
    with suppress(UnknownTripError):
        return site.past_trip(trip_id).by_visitor
    return False


def _reply(desk: Desk, said: Utterance, by_visitor: bool) -> dict[str, Any]:
    # Here, in a worker, as they load PyTorch.
    from homing.robot.dialogue import Dialogue
    from homing.robot.messages import Message
    from homing.robot.routes import waypoints_of
    from homing.robot.whereabouts import Whereabouts

    site = desk.site
    here, message = (
        Whereabouts.of(site.layout, said.start, said.heading_deg),
        Message(text=said.text, user=said.user, avoid=said.avoid),
    )
    turn = Dialogue(site, message, here, said.reply_to, said.stop, by_visitor, may_name=not by_visitor).reply()
    if by_visitor and turn.trip:
        site.mark_as_visitors(turn.trip.id)
    waypoints = waypoints_of(site, turn, here, said.avoid) if turn.state == "go" else []
    return {
        "state": turn.state,
        "message": turn.sentence,
        "trip": turn.trip and turn.trip.id,
        "options": list(turn.options),
        "replaces": turn.replaces,
        "stops": list(turn.stops[turn.first_stop :]) if waypoints else [],
        "waypoints": [waypoint.as_json() for waypoint in waypoints],
    }
