import json
import math
import random
import threading
from itertools import pairwise

import pytest

from homing import Place, Site
from homing.robot.robot import MOST_QUEUED
from homing.robot.routes import shortest_route
from homing.robot.steering import Hazards
from homing.robot.whereabouts import Pose

from .fakes import built, hand_moved, ring


def test_an_open_way_is_one_goal(hospital):
    with hand_moved(hospital) as base:
        base.say("go to ward 4B")
        assert (base.finish()["state"], base.sent, base.goal.yaw) == ("arrived", [(12, 12)], math.pi / 2)


@pytest.mark.parametrize("rule", ["closed", "restricted", "one way"])
def test_the_long_way_is_steered_without_halting(tmp_path, rule):
    with Site.create(tmp_path / "site", ring(one_way=[("s8", "s12")] * (rule == "one way"))) as site:
        if rule == "closed":
            site.close_link("s8", "s12")
        elif rule == "restricted":
            site.restrict_place("s8")
        with hand_moved(site, (16, 0)) as base:
            base.say("go to the lobby")
            while base.next_goal() != (0, 0):  # no goal on the way ever ends
                base.driver.move_to(Pose(base.goal.x + 0.9, base.goal.y))
            assert 1 < len(base.sent) < 6
            assert all(y == 8 for _, y in base.sent[:-1])


@pytest.mark.parametrize("seed", range(5))
def test_no_shortest_way_between_two_goals_breaks_a_rule(tmp_path, seed):
    rng, size = random.Random(seed), range(7)
    places = [Place(f"{x}_{y}", (3 * x + rng.random(), 3 * y + rng.random(), 0)) for x in size for y in size]
    paths = [" ".join(f"{x}_{y}" for y in size) for x in size] + [" ".join(f"{x}_{y}" for x in size) for y in size]
    free = built(places, paths)
    with Site.create(tmp_path / "site", built(places, paths, rng.sample([x[:2] for x in free.all_links()], 8))) as site:
        for link in rng.sample(site.layout.all_links(), 5):
            site.close_link(*link[:2])
        site.restrict_place(rng.choice(places).id)
        roads, hazards = site.roads(), Hazards(site.layout, site.roads())
        for _ in range(50):
            route = shortest_route(roads, *rng.sample(sorted(roads.places), 2)) or []
            while len(route) > 1:
                step = max(hazards.next_goal(roads.places[route[0]].position, route, as_told=False), 1)
                taken, route = shortest_route(free, route[0], route[step]), route[step:]
                assert all(after in roads.links[before] for before, after in pairwise(taken))


def test_a_route_as_told_keeps_its_corners(hospital):
    hazards, route = Hazards(hospital.layout, hospital.roads()), ["n0", "n4", "n8", "n12", "n16", "pharmacy"]
    assert [hazards.next_goal((0, 8, 0), route, as_told=told) for told in (True, False)] == [4, 5]


def test_only_the_blocked_link_is_marked(hospital):
    with hand_moved(hospital) as base:
        base.say("go to the pharmacy")
        assert base.finish(blocked_at=[(10, 0)])["state"] == "arrived"
    assert {closure[:2] for closure in hospital.closures()} == {("s8", "s12"), ("s12", "s8")}


@pytest.mark.parametrize(("detours", "marked"), [(3, 2), (0, 0)])
def test_a_robot_that_is_shut_in_can_try_again(hospital, detours, marked):
    with hand_moved(hospital, most_detours=detours) as base:
        base.say("go to the pharmacy")
        assert (base.finish([(10, 0), (10, 8)])["cause"], len(hospital.closures())) == ("blocked", marked)
        base.say("go to the pharmacy")
        assert base.finish()["state"] == "arrived"


def test_a_link_that_closes_during_the_trip_is_avoided(hospital):
    with hand_moved(hospital) as base:
        base.say("go to the pharmacy")
        base.next_goal()
        hospital.close_link("s8", "s12")
        assert base.next_goal()[1] == 8
        hospital.close_link("n8", "n12")
        assert (base.events.next("failed")["cause"], base.cancels) == ("no_route", 1)


def test_a_wait_at_a_stop_runs_out(hospital):
    with hand_moved(hospital, stop_wait_s=0.01) as base:
        base.say("go to the kitchen, then the pharmacy")
        assert (base.finish()["state"], base.sent) == ("arrived", [(-4, 0), (16, 0)])


def test_a_lift_is_handed_over(tmp_path):
    places = [Place(f"lift{floor}", (5, 0, 4 * floor), floor=floor) for floor in range(3)]
    places += [Place("lobby", (0, 0, 0), "lobby", 0), Place("pharmacy", (0, 0, 8), "pharmacy", 2)]
    building = built(places, ["lobby lift0 lift1 lift2 pharmacy"])
    with Site.create(tmp_path / "site", building) as site, hand_moved(site) as base:
        base.say("go to the pharmacy")
        event = base.finish(until=["waiting"])
        assert (event["cause"], event["floor"], event["to_floor"], base.sent) == ("lift", 0, 2, [(5, 0)])
        base.say("continue")
        assert (base.finish()["state"], base.sent[1:]) == ("arrived", [(0, 0)])
        assert base.driver.whereabouts(None).place == "pharmacy"
        base.say('{"floor": 0}')
        base.events.next("learned")
        assert base.driver.whereabouts(None).place == "lobby"


def test_requests_wait_their_turn_up_to_a_limit(hospital):
    with hand_moved(hospital) as base:
        base.say("go to the pharmacy")
        base.next_goal()
        for number in range(MOST_QUEUED + 1):
            base.say(json.dumps({"text": "go to the kitchen", "id": number}))
        refused = base.events.next("failed")
        assert (refused["id"], refused["cause"], len(base.sent)) == (MOST_QUEUED, "busy", 1)
        base.end()
        assert base.next_goal() == (-4, 0)


def test_a_halt_waits_for_no_planning_and_outlasts_it(hospital, monkeypatch):
    is_planning, may_finish, go = threading.Event(), threading.Event(), hospital.go

    def slowly(*arguments, **options):
        with hospital._lock:
            is_planning.set()
            may_finish.wait()
            return go(*arguments, **options)

    with hand_moved(hospital) as base:
        base.say("go to the pharmacy")
        base.next_goal()
        monkeypatch.setattr(hospital, "go", slowly)
        base.say("go to the kitchen")
        is_planning.wait()
        base.say("stop")
        cancels = base.cancels
        may_finish.set()
        assert (cancels, base.events.next("ignored")["text"], len(base.sent)) == (1, "go to the kitchen", 1)


def test_a_correction_goes_ahead_of_the_queue_and_only_its_user_makes_it(hospital):
    with hand_moved(hospital) as base:
        base.say('{"text": "go to ward 4A, then the kitchen", "user": "Ana"}')
        base.next_goal()
        base.say('{"text": "go to the lobby", "user": "ben"}')
        base.say('{"text": "No, I meant ward 4B", "user": "ana"}')
        assert (base.next_goal(), base.cancels) == ((12, 12), 1)
        assert base.events.next("stopped")["trip"] == 1
        assert base.events.next("driving")["stops"] == ["ward4b", "kitchen"]


def test_a_question_is_its_user_s_and_a_halt_closes_it(hospital):
    with hand_moved(hospital) as base:
        base.say("go to ward 4")
        base.events.next("asked")
        base.say('{"text": "the first one", "user": "ben"}')
        base.events.next("ignored")
        base.say("stop")
        base.say("the first one")
        base.events.next("ignored")
        assert not base.sent


@pytest.mark.parametrize(
    ("at", "text", "cause"),
    [
        (None, "go to the kitchen", "no_pose"),
        ((500, 0), "go to the kitchen", "off_map"),
        ((0, 0), "go to the kitchen", "no_server"),
        ((0, 0), "go to the pharmacy", "no_route"),
        ((0, 0), "x" * 3000, "bad_request"),
        ((0, 0), '{"text": "go to the kitchen", "avoid": ["cats"]}', "bad_request"),
        ((0, 0), '{"text": ' + "[" * 5000, "bad_request"),
        ((0, 0), '{"floor": 9}', "bad_request"),
    ],
    ids=range(8),
)
def test_a_failure_has_its_cause_and_moves_nothing(hospital, at, text, cause):
    hospital.restrict_place("pharmacy")
    with hand_moved(hospital, at, server_wait_s=0.05) as base:
        base.is_up = cause != "no_server"
        base.say(text)
        assert (base.events.next("failed")["cause"], base.sent) == (cause, [])


def test_a_correction_skips_only_the_stops_that_were_made(hospital):
    with hand_moved(hospital, stop_wait_s=0) as base:
        base.say('{"text": "go to the pharmacy", "user": "ben"}')
        base.say("go to the kitchen, then ward 4A")
        base.say("no, I meant ward 4B")
        base.events.next("stopped")
        base.finish()
        base.finish()
        base.say("no, I meant the lobby")
        base.finish()
        assert base.sent == [(16, 0), (-4, 0), (12, 12), (0, 0)]
