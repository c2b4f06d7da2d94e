import math
import pickle
import random
import time
from dataclasses import replace
from itertools import combinations, pairwise

import pytest

from homing import Building, HomingError, Move, Observation, Place, Site, View
from homing.navigation.memory import observe
from homing.site.detours import way_on
from homing.site.roads import kind_of
from homing.world.building import Link
from homing.world.search import search


def both_ways(*pairs, **fields):
    return [Link(*ends, **fields) for one, other in pairs for ends in ((one, other), (other, one))]


def two_rooms(**fields):
    return Building("two", [Place("hall", (0, 0, 0)), Place("lab", (4, 0, 0))], both_ways(("hall", "lab"), **fields))


def report(site, here, *targets, text="go to the lab"):
    places = site.building.places
    moves = tuple(Move(target, places[target].position) for target in targets)
    return site.begin(text, here).step(Observation(Place(here, places[here].position), moves))


@pytest.fixture
def make(tmp_path):
    made = []

    def create(building, **options):
        made.append(Site.create(tmp_path / str(len(made)), building, **options))
        return made[-1]

    yield create
    for site in made:
        site.close()


@pytest.fixture
def tower(make):
    places = [
        Place("lobby", (0, 0, 0), "lobby"),
        Place("lift_1", (-9, 0, 0)),
        Place("lift_2", (-9, 0, 3)),
        Place("ward", (5, 0, 3), "ward", yaw=1.0),
    ]
    links = both_ways(("lobby", "lift_1"), ("lift_2", "ward")) + both_ways(("lift_1", "lift_2"), kind="lift")
    return make(Building("tower", places, links + both_ways(("lobby", "ward"), kind="stairs")))


def test_avoid_holds_for_one_trip_or_as_the_sites_setting(tower):
    by_lift = ["lobby", "lift_1", "lift_2", "ward"]
    assert tower.go("go to the ward", "lobby", avoid=["stairs"]).route == by_lift
    assert tower.go("go to the ward", "lobby").route == ["lobby", "ward"]
    with Site.open(tower.path) as other:
        other.set_rules(avoid=["stairs"])
    assert tower.go("go to the ward", "lobby").route == by_lift
    assert tower.go("go to the ward", "lobby", avoid=[]).route == ["lobby", "ward"]
    neither = tower.go("go to the ward", "lobby", avoid=["stairs", "lift"])
    assert not neither.sure and "ward" not in neither.route
    with pytest.raises(HomingError, match="'stairs' or 'lift', not 'ramps'"):
        tower.go("go to the ward", "lobby", avoid=["ramps"])


def test_waypoints_tell_of_lifts_and_stops_and_still_unpack_as_five(tower):
    trip = tower.go("go to the ward", "lobby", avoid="stairs")
    assert [waypoint.next_link for waypoint in trip.waypoints] == ["level", "lift", "level", None]
    assert trip.waypoints[-1] == (5, 0, 3, 1.0, 2) and trip.waypoints[-1].is_stop
    assert pickle.loads(pickle.dumps(trip.waypoints[1])).next_link == "lift"
    assert trip.as_json()["waypoints"][1]["next_link"] == "lift"
    passing = tower.go("go to the lobby", "lift_2", avoid="lift").waypoints[1]
    assert (passing.place, passing.yaw, passing.next_link) == ("ward", 0, "stairs")


@pytest.mark.parametrize(
    ("position", "floor", "kind"),
    [
        ((0, 0, 3), None, "lift"),
        ((5, 0, 3), None, "stairs"),
        ((12, 0, 1), None, "level"),
        ((0, 0, 0), 2, "lift"),
        ((6, 0, 0), 2, "stairs"),
    ],
)
def test_a_link_that_the_map_does_not_mark_is_told_by_its_slope(position, floor, kind):
    building = Building("b", [Place("a", (0, 0, 0), floor=1), Place("b", position, floor=floor)], [Link("a", "b")])
    assert kind_of(building, Link("a", "b")) == kind


def test_no_route_enters_a_restricted_place_but_one_may_leave_it(site):
    assert site.restrict_place("exam_1").notes == []
    assert site.go("go to the ward", "entrance").route[-2:] == ["exam_2", "ward"]
    assert site.go("go to the ward", "exam_1").route == ["exam_1", "ward"]
    assert "ward" in site.restrict_place("exam_2").notes[0]
    site.restrict_place("exam_1", False)
    assert site.go("go to the ward", "entrance").route[-2:] == ["exam_1", "ward"]


def test_a_report_opens_neither_the_maps_closure_nor_the_operators(make):
    by_map, by_operator = make(two_rooms(closed=True)), make(two_rooms())
    by_operator.close_link("hall", "lab")
    for site, by in ((by_map, "map"), (by_operator, "operator")):
        assert report(site, "hall", "lab").route == site.go("go to the lab", "hall").route == ["hall"]
        assert {closure.by for closure in site.closures()} == {by}


def test_a_report_does_not_reverse_a_one_way_link(make):
    places = [Place("dock", (0, 0, 0)), Place("bay", (4, 0, 0)), Place("loop", (2, 9, 0))]
    site = make(Building("ring", places, [Link("dock", "bay"), Link("bay", "loop"), Link("loop", "dock")]))
    assert report(site, "bay", "dock", "loop", text="go to the dock").route == ["bay", "loop", "dock"]
    site.open_link("bay", "dock")
    assert site.go("go to the dock", "bay").route == ["bay", "loop", "dock"]


def test_reopening_does_not_outlast_a_map_that_closes_the_link(make):
    site = make(two_rooms())
    site.close_link("hall", "lab")
    assert site.open_link("hall", "lab") == []
    site.update_map(two_rooms(closed=True))
    assert not site.memory.route("hall", "lab")
    assert "map itself closes" in site.open_link("hall", "lab")[0] and site.memory.route("hall", "lab")
    assert "closes hall to lab again" in site.update_map(two_rooms(closed=True))["notes"][0]
    assert not site.memory.route("hall", "lab")


@pytest.mark.parametrize("ending", ["reopen", "report", "lapse"])
def test_a_block_ends(make, monkeypatch, ending):
    site = make(two_rooms())
    site.feedback(site.go("go to the cave", "hall").id, goal="lab")
    report(site, "hall")
    assert [closure[:3] for closure in site.closures()] == [("hall", "lab", "robot")]
    assert not site.memory.route("hall", "lab") and site.status()["waiting"] == 1
    assert not any(link.closed for link in site.lasting_building().all_links())
    if ending == "reopen":
        site.open_link("lab", "hall")
    elif ending == "report":
        report(site, "hall", "lab")
    else:
        later_s = time.time() + site.rules().block_lapse_s + 1
        monkeypatch.setattr(time, "time", lambda: later_s)
    assert site.go("go to the lab", "hall").route == ["hall", "lab"]
    assert (site.closures(), site.status()["waiting"]) == ([], 0)


def test_a_report_does_not_write_the_operators_edits_into_the_map(site):
    site.name_place("yard", "smoking corner")
    site.change_aliases("yard", "garden")
    site.restrict_place("yard")
    seen = observe(site.building, "yard")
    for place in (seen.place, Place("yard", seen.place.position)):
        views = (*place.views, View("an ashtray"))
        site.begin("go to the lab", "yard").step(replace(seen, place=replace(place, views=views)))
    assert site.building.places["yard"] == replace(seen.place, views=(View("an ashtray"),))
    site.name_place("yard", None)
    site.change_aliases("yard", remove="garden")
    site.restrict_place("yard", False)
    yard = site.building.places["yard"]
    assert (yard.name, yard.aliases, yard.restricted) == ("patio", (), False)


def without(observation, *targets):
    return replace(observation, moves=tuple(move for move in observation.moves if move.target not in targets))


def test_a_robot_that_is_blocked_in_mid_drive_gets_a_new_route_in_the_same_drive(site, clinic):
    drive = site.begin("go to the ward", "entrance")
    assert drive.step(observe(clinic, "entrance")).route[-3:] == ["hall_2", "exam_1", "ward"]
    detour = drive.step(without(observe(clinic, "hall_2"), "exam_1"))
    assert (detour.route, detour.stop) == (["hall_2", "hall_3", "exam_2", "ward"], True)
    assert drive.trip.route[0] == "entrance" and drive.trip.route[-4:] == detour.route and drive.trip.sure
    assert site.trip(drive.trip.id) == drive.trip and site.status()["trips"] == 1
    stuck = drive.step(without(observe(clinic, "exam_2"), "ward"))
    assert (stuck.route, drive.trip.sure, drive.trip.stops) == (["exam_2"], False, [])
    assert "ward" in drive.trip.reason and site.trip(drive.trip.id).stops == ["ward"]
    with pytest.raises(HomingError, match="has ended"):
        drive.step(observe(clinic, "exam_2"))


def test_a_detour_keeps_the_stops_that_are_left(site):
    route, stops = ["hall_3", "hall_2", "exam_1", "hall_2", "hall_1"], ["exam_1", "hall_1"]
    site.block_link("hall_2", "exam_1")
    driven, ahead = way_on(site.memory, route, stops, 0, "hall_2")
    assert (
        driven == route[:2] and ahead[:5] == ["hall_2", "hall_3", "exam_2", "ward", "exam_1"] and ahead[-1] == "hall_1"
    )


class Truth:
    """What is forbidden, kept apart from the site. Spots are numbered for good, while their ids shift."""

    def __init__(self, rng):
        self.rng, self.positions = rng, {n: (6.0 * (n % 4), 6.0 * (n // 4), 0.0) for n in range(12)}
        self.pairs = [pair for pair in combinations(self.positions, 2) if math.dist(*map(self.positions.get, pair)) < 9]
        self.closed, self.restricted, self.avoid = set(), set(), set()

    def new_map(self):
        rng = self.rng
        self.ids = {n: f"room{n}" for n in range(3)} | dict(
            zip(range(3, 12), rng.sample("abcdefghijkl", 9), strict=True)
        )
        self.spots = {place: spot for spot, place in self.ids.items()}
        self.map_restricted, self.reopened = set(rng.sample(range(12), 1)), set()
        self.links = {}
        for pair in rng.sample(self.pairs, 22):
            one, other = rng.sample(pair, 2)
            fields = (rng.choice(["level"] * 4 + ["stairs", "lift"]), rng.random() < 0.1)
            self.links |= dict.fromkeys([(one, other), (other, one)][: rng.choice([1, 2, 2])], fields)
        places = [
            Place(place, self.positions[n], restricted=n in self.map_restricted, has_generated_id=n >= 3)
            for n, place in self.ids.items()
        ]
        return Building("grid", places, [Link(self.ids[a], self.ids[b], *rest) for (a, b), rest in self.links.items()])

    def fault(self, one, other, avoid):
        step, pair = (self.spots[one], self.spots[other]), frozenset((self.spots[one], self.spots[other]))
        kind, is_closed = self.links.get(step, ("level", False))
        faults = {
            "closure": pair in self.closed or (is_closed and pair not in self.reopened),
            "direction": step not in self.links and step[::-1] in self.links,
            "restriction": step[1] in self.restricted | self.map_restricted,
            "avoid": kind in (self.avoid if avoid is None else avoid),
        }
        return [name for name, is_broken in faults.items() if is_broken]


@pytest.mark.parametrize("seed", range(6))
def test_no_route_breaks_a_rule_whatever_robots_report_and_maps_are_loaded(make, seed):
    rng = random.Random(seed)
    truth = Truth(rng)
    site, steps_checked = make(truth.new_map(), explore=seed % 3 == 2), 0

    def check(route, avoid):
        nonlocal steps_checked
        steps_checked += len(route) - 1
        assert not [(step, fault) for step in pairwise(route) if (fault := truth.fault(*step, avoid))]

    def anything_from(place):
        moves = [Move(truth.ids[spot], truth.positions[spot]) for spot in rng.sample(range(12), rng.randrange(3, 9))]
        return Observation(Place(place, truth.positions[truth.spots[place]]), tuple(moves))

    with Site.open(site.path) as other:
        for _ in range(50):
            writer, (a, b), spot = rng.choice([site, other]), rng.choice(list(truth.links)), rng.randrange(12)
            avoid = rng.choice([None, None, [], ["stairs"], ["lift", "stairs"]])
            start, request = truth.ids[a], f"go to room{rng.randrange(3)}"
            match rng.randrange(10):
                case 0:
                    writer.close_link(start, truth.ids[b])
                    truth.closed.add(frozenset((a, b)))
                case 1:
                    writer.open_link(start, truth.ids[b])
                    truth.closed.discard(frozenset((a, b)))
                    truth.reopened.add(frozenset((a, b)))
                case 2:
                    is_restricted = spot not in truth.restricted | truth.map_restricted and len(truth.restricted) < 2
                    writer.restrict_place(truth.ids[spot], is_restricted)
                    (truth.restricted.add if is_restricted else truth.restricted.discard)(spot)
                    truth.map_restricted.discard(spot)
                case 3:
                    truth.avoid = set(writer.set_rules(avoid=avoid or []).avoid)
                case 4:
                    writer.update_map(truth.new_map())
                case 5 | 6:
                    check(site.go(request, start, avoid=avoid).route, avoid)
                case _:
                    drive, here = site.begin(request, start, avoid=avoid), start
                    for _ in range(3):
                        route = drive.step(anything_from(here)).route
                        check(route, avoid)
                        if len(route) < 3 or (drive.trip and not drive.trip.stops):
                            break
                        here = rng.choice(route[1:-1])
            for reader in (site, other):
                lengths_m = reader.roads(avoid).lengths_m
                reach = search(lengths_m, truth.ids[spot])
                for goal in reach.distance_m:
                    check(reach.route_to(goal), avoid)
    assert steps_checked > 500
