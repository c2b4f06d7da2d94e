"""Giving a name to the spot where a robot stands."""

import math
import secrets

from homing.language.text import name_key
from homing.robot.messages import TripError
from homing.robot.whereabouts import AT_PLACE_M, Whereabouts
from homing.site.site import Site
from homing.site.teaching import places_by_name

_SPOT = "spot_"


def remember(site: Site, name: str, here: Whereabouts, user: str | None) -> str:
    """Teach the name for the place here, which is first added to the map if there is none. Gives its id."""
    building, is_personal = site.layout, name_key(name).startswith("my ")
    if is_personal and user is None:
        raise TripError("bad_request", f'"{name}" means another place to each person. Send a `user` with it.')
    is_new_spot = here.pose is not None and here.pose.distance_m(building.places[here.place].position) > AT_PLACE_M
    holders = set(places_by_name(building).get(name_key(name), ()))
    rivals = holders if is_new_spot else holders - {here.place}
    # A spot that was remembered before gives way, unless others are reached through it.
    if any(not each.startswith(_SPOT) or len(building.links[each]) > 1 for each in rivals):
        raise TripError("name_in_use", f'The map already calls another place "{name}".')
    place = here.place
    if here.pose and is_new_spot:
        is_joined_to_rival = here.place in rivals
        place = site.add_place(
            "personal spot" if is_personal else name,
            here.pose[:2],
            id=_SPOT + secrets.token_hex(3),
            floor=building.floors[here.place],
            yaw=here.pose.yaw and math.remainder(here.pose.yaw, math.tau),
            links=list(building.links[here.place]) if is_joined_to_rival else None,
        ).place
    for rival in rivals:
        site.delete_place(rival)
    site.teach(name, place, user if is_personal else None)
    return place
