"""The calls that read and change the map. They use the database in this process, so they run on threads."""

from typing import Annotated

from fastapi import APIRouter, Depends, Query, Request

from homing.service import map_answers, map_bodies
from homing.site.site import Site


async def _site(request: Request) -> Site:
    return request.app.state.crew.site


TheSite = Annotated[Site, Depends(_site)]

reading = APIRouter(tags=["Building"])
"""For either token."""
changing = APIRouter(tags=["Building"])
"""For the operator's token."""


@reading.get("/map")
def get_the_map(site: TheSite) -> map_answers.Map:
    return map_answers.map_of(site)


@reading.get("/place")
def get_a_place(
    site: TheSite,
    at: Annotated[str, Query(max_length=200, description="An id, a name, or x,y,z.", examples=["kitchen"])],
) -> map_answers.PlaceDetails:
    """A place, with what it sees."""
    return map_answers.place_details(site, at)


@changing.post("/names")
def name_a_place(site: TheSite, naming: map_bodies.Naming) -> map_answers.PlaceDetails:
    """Instructions can use the name at once."""
    place = site.building.locate(naming.place)
    site.name_place(place, naming.name)
    return map_answers.place_details(site, place)


@changing.post("/closures", status_code=204)
def close_or_reopen_a_link(site: TheSite, closure: map_bodies.Closure) -> None:
    """In both directions."""
    (site.close_link if closure.closed else site.open_link)(closure.one, closure.other)
