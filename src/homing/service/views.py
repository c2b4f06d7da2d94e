"""A site's state, put into answers."""

import math
import re
from collections import defaultdict
from itertools import accumulate

from homing.service import answers
from homing.site.site import Site
from homing.site.storage.feedback import JudgedTrip
from homing.site.storage.trips import PastTrip
from homing.world.building import Building, PlaceReference

_RECENT_TRIPS = 10
_MOST_MOMENTS = 100
_MOST_USERS = 50


def map_of(site: Site) -> answers.Map:
    building, known = site.building, site.discovered()
    heights_m: dict[int | str, list[float]] = defaultdict(list)
    for place in building.places.values():
        heights_m[building.floors[place.id]].append(place.position[2])
    return answers.Map(
        name=building.name,
        floors=sorted(heights_m, key=lambda floor: (min(heights_m[floor]), _in_natural_order(floor))),
        places=[_map_place(building, place_id, known) for place_id in building.places],
        links=[answers.MapLink(**link._asdict()) for link in building.all_links()],
    )


def place_details(site: Site, reference: PlaceReference) -> answers.PlaceDetails:
    building = site.building
    place = building.places[building.locate(reference)]
    sees = list(dict.fromkeys(view.text for view in place.views if view.text))
    return answers.PlaceDetails(**vars(_map_place(building, place.id, site.discovered())), sees=sees)


def past_trip(site: Site, past: PastTrip) -> answers.PastTrip:
    trip = site.trip(past.id).as_json()
    return answers.PastTrip(**trip, time=past.time, model=past.model, feedback=standing_feedback(past))


def standing_feedback(past: PastTrip) -> answers.Feedback:
    return answers.Feedback(trip=past.id, verdict=past.verdict, goal=past.goal, waiting=past.waiting)


def users_of(site: Site) -> answers.Users:
    trips_of: dict[str | None, list[JudgedTrip]] = defaultdict(list)
    for trip in site.verdicts():
        trips_of[trip.user].append(trip)
    busiest = sorted(trips_of, key=lambda user: -len(trips_of[user]))[:_MOST_USERS]
    return answers.Users(users=[_user(user, trips_of[user]) for user in busiest])


def _user(user: str | None, trips: list[JudgedTrip]) -> answers.User:
    right_so_far = list(accumulate((trip.was_right for trip in trips), initial=0))
    stride = math.ceil(len(trips) / _MOST_MOMENTS)
    moments = []
    for count in reversed(range(len(trips), 0, -stride)):  # so that the newest is among them
        trip, recent = trips[count - 1], min(count, _RECENT_TRIPS)
        success = (right_so_far[count] - right_so_far[count - recent]) / recent
        moments.append(answers.Moment(trip=trip.id, time=trip.time, success=success))
    return answers.User(user=user, judged=len(trips), right=right_so_far[-1], moments=moments)


def _map_place(building: Building, place_id: str, discovered: dict[str, bool]) -> answers.MapPlace:
    place, floor = building.places[place_id], building.floors[place_id]
    return answers.MapPlace(
        id=place_id,
        name=place.name,
        position=list(place.position),
        floor=floor,
        known="undiscovered" if place_id not in discovered else "visited" if discovered[place_id] else "seen",
    )


def _in_natural_order(floor: int | str) -> tuple[list[int], str]:
    return [int(number) for number in re.findall(r"-?\d+", str(floor))], str(floor)
