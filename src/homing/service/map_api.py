"""The calls that read and change the map. They use the database in this process, so they run on threads."""

from typing import Annotated, Any

from fastapi import APIRouter, Depends, Path, Query, Request, Response

from homing.errors import InputError
from homing.service import map_answers, map_bodies
from homing.site.site import Site


async def _site(request: Request) -> Site:
    return request.app.state.crew.site


TheSite = Annotated[Site, Depends(_site)]
PlaceQuery = Annotated[str, Query(max_length=200, description="An id, a name, or x,y,z.", examples=["kitchen"])]
_PNG: dict[int | str, dict[str, Any]] = {200: {"content": {"image/png": {}}, "description": "A PNG image"}}

reading = APIRouter(tags=["Building"])
"""For either token."""
changing = APIRouter(tags=["Building"])
"""For the operator's token."""


@reading.get("/map")
def get_the_map(site: TheSite) -> map_answers.Map:
    return map_answers.map_of(site)


@reading.get("/map/picture", response_class=Response, responses=_PNG)
def get_a_floors_picture(site: TheSite, floor: Annotated[str, Query(max_length=200, examples=["1"])]) -> Response:
    """The floor's occupancy map or drawing. `GET /api/map` says where it lies."""
    if not (picture := site.floor_picture(floor)):
        raise InputError(f"The map has no picture of a floor {floor!r}.")
    return Response(picture.png, media_type="image/png")


@reading.get("/place")
def get_a_place(site: TheSite, at: PlaceQuery) -> map_answers.PlaceDetails:
    """A place, with what it sees."""
    return map_answers.place_details(site, at)


@reading.get("/rules")
def get_the_rules(site: TheSite) -> map_answers.Rules:
    return map_answers.Rules(**site.rules()._asdict())


@changing.post("/rules")
def set_the_rules(site: TheSite, rules: map_bodies.NewRules) -> map_answers.Rules:
    """They hold from the next trip on."""
    return map_answers.Rules(**site.set_rules(avoid=rules.avoid, block_lapse_s=rules.block_lapse_s)._asdict())


@changing.post("/names")
def name_a_place(site: TheSite, naming: map_bodies.Naming) -> map_answers.EditedPlace:
    """Instructions can use the name at once."""
    return map_answers.edited_place(site, site.name_place(naming.place, naming.name))


@changing.post("/aliases")
def add_or_remove_aliases(site: TheSite, aliasing: map_bodies.Aliasing) -> map_answers.EditedPlace:
    return map_answers.edited_place(site, site.change_aliases(aliasing.place, aliasing.add, aliasing.remove))


@changing.post("/restrictions")
def restrict_or_allow_a_place(site: TheSite, restriction: map_bodies.Restriction) -> map_answers.EditedPlace:
    """No route enters a restricted place."""
    return map_answers.edited_place(site, site.restrict_place(restriction.place, restriction.restricted))


@changing.post("/places")
def add_a_place(site: TheSite, place: map_bodies.NewPlace) -> map_answers.EditedPlace:
    """On an occupancy map, its links must be clear for the robot."""
    return map_answers.edited_place(site, site.add_place(**place.model_dump()))


@changing.post("/places/move")
def move_a_place(site: TheSite, moving: map_bodies.Moving) -> map_answers.EditedPlace:
    """Send a position, a yaw or both. The place keeps its links."""
    return map_answers.edited_place(site, site.move_place(moving.place, moving.position, yaw=moving.yaw))


@changing.delete("/places")
def delete_a_place(
    site: TheSite, id: Annotated[str, Query(max_length=200, description="The place's id.")]
) -> map_answers.DeletedPlace:
    """Only an id will do, so that a retry cannot delete the next nearest place."""
    if id not in site.layout.places:
        raise InputError(f"The map has no place with the id {id!r}.")
    edited = site.delete_place(id)
    return map_answers.DeletedPlace(id=edited.place, notes=edited.notes)


@changing.post("/places/restore")
def restore_a_place(site: TheSite, restoring: map_bodies.Restoring) -> map_answers.EditedPlace:
    """Bring back a deleted place, with its links, names and feedback."""
    return map_answers.edited_place(site, site.restore_place(restoring.id))


@changing.post("/closures", status_code=204)
def close_or_reopen_a_link(site: TheSite, closure: map_bodies.Closure) -> None:
    """In both directions. Reopening also clears what robots found blocked."""
    (site.close_link if closure.closed else site.open_link)(closure.one, closure.other)


@changing.post("/blocks", status_code=204)
def report_a_blocked_link(site: TheSite, link: map_bodies.LinkEnds) -> None:
    """A robot could not get through. The link is shut both ways until the block lapses."""
    site.block_link(link.one, link.other)


@reading.get("/trips/{id}/picture", response_class=Response, responses=_PNG)
def draw_a_trip(
    site: TheSite, id: Annotated[int, Path(ge=1, description="The trip's number.", examples=[1])]
) -> Response:
    """The route and its stops, on the picture of each floor that it crosses."""
    from homing.pictures import render
    from homing.site.drawing import trip_figure

    trip = site.trip(id)
    return Response(render(trip_figure(site.building, site.memory, trip), "png"), media_type="image/png")
