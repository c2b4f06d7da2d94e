"""A site's state, put into answers."""

import math
from collections import defaultdict
from itertools import accumulate

from homing.language.text import user_key
from homing.service import answers
from homing.site.site import Site
from homing.site.storage.feedback import JudgedTrip
from homing.site.storage.trips import PastTrip
from homing.site.trip import Trip
from homing.site.waypoints import waypoints_along
from homing.world.search import search

_RECENT_TRIPS = 10
_MOST_MOMENTS = 100
_MOST_USERS = 50


def past_trip(site: Site, past: PastTrip) -> answers.PastTrip:
    return answers.PastTrip(
        **site.trip(past.id).as_json(),
        time=past.time,
        model=past.model,
        asked=list(past.outcome.stops),
        feedback=standing_feedback(site, past),
        feedback_history=site.feedback_history(past.id),
    )


def standing_feedback(site: Site, past: PastTrip, stop: int | None = None) -> answers.Feedback:
    stop = max(len(past.outcome.stops) - 1, 0) if stop is None else stop
    history = site.feedback_history(past.id)
    standing = next((each for each in history if (each.stop, each.state) == (stop, "standing")), None)
    return answers.Feedback(
        trip=past.id,
        verdict=standing.verdict if standing else None,
        goal=standing.goal if standing else None,
        waiting=bool(standing and standing.waiting),
    )


def corrected_way(site: Site, trip: Trip) -> answers.Way | None:
    standing = [each for each in site.feedback_history(trip.id) if each.state == "standing" and each.verdict]
    goals = dict(enumerate(trip.stops)) | {each.stop: each.goal for each in standing if trip.stops or each.goal}
    if list(goals.values()) == trip.stops:
        return None
    roads, route, stops = site.roads(), trip.route[:1], []
    for goal in goals.values():
        reach = search(roads.lengths_m, route[-1], until=goal.__eq__) if goal and route[-1] in roads.places else None
        if not (goal and reach and goal in reach.distance_m):
            return answers.Way(stops=[], route=route[:1], waypoints=[])
        route += reach.route_to(goal)[1:]
        stops.append(goal)
    waypoints = waypoints_along(site.building, route, trip.request.heading_deg, stops)
    return answers.Way(stops=stops, route=route, waypoints=[answers.Waypoint(**each.as_json()) for each in waypoints])


def users_of(site: Site) -> answers.Users:
    trips_of: dict[str | None, list[JudgedTrip]] = defaultdict(list)
    for trip in site.verdicts():
        trips_of[trip.user and user_key(trip.user)].append(trip)
    busiest = sorted(trips_of, key=lambda user: -len(trips_of[user]))[:_MOST_USERS]
    return answers.Users(users=[_user(trips_of[user][-1].user, trips_of[user]) for user in busiest])


def _user(user: str | None, trips: list[JudgedTrip]) -> answers.User:
    right_so_far = list(accumulate((trip.was_right for trip in trips), initial=0))
    stride = math.ceil(len(trips) / _MOST_MOMENTS)
    moments = []
    for count in reversed(range(len(trips), 0, -stride)):  # so that the newest is among them
        trip, recent = trips[count - 1], min(count, _RECENT_TRIPS)
        success = (right_so_far[count] - right_so_far[count - recent]) / recent
        moments.append(answers.Moment(trip=trip.id, time=trip.time, success=success))
    return answers.User(user=user, judged=len(trips), right=right_so_far[-1], moments=moments)
