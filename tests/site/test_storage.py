"""What a site that is served for years needs of its store. Work is counted in SQLite's steps, not timed."""

import random
from dataclasses import replace
from sqlite3 import SQLITE_TRANSACTION

import pytest

from homing import Building, Move, Observation, Place, Site, View
from homing.grounding.answer import Answer, Stop
from homing.grounding.feedback import Feedback
from homing.navigation.memory import observe
from homing.navigation.trips import Request
from homing.site.storage.database import StorageError
from homing.world.building import Link


def database_steps(site, work):
    steps = []
    site._store._connection.set_progress_handler(lambda: steps.append(1), 1)
    work()
    site._store._connection.set_progress_handler(None, 1)
    return len(steps)


def fill(site, trips, corrections, route):
    store, request = site._store, Request("turn left", route[0])
    answer = Answer(route=route, stops=(Stop(place=route[-1], confidence=0.0, words=request.text),))
    with store.transaction():
        for number in range(trips):
            trip = store.trips.add(request, answer, 1, bytes(768))
            if number < corrections:
                store.feedback.put(Feedback(trip, request, route[-1], "goal", route[-1], route))


def test_go_and_status_do_no_more_in_the_store_as_it_grows(site):
    def work():
        site.go("go to the ward", "lab")
        site.status()

    work()
    when_empty = database_steps(site, work)
    fill(site, 3000, 1000, ["entrance", "hall_1"])
    work()
    assert database_steps(site, work) <= 1.1 * when_empty
    assert (site.status()["trips"], site.status()["feedback"]) == (3004, 1000)


def test_reporting_a_new_place_reads_neither_the_whole_map_nor_all_feedback(tmp_path):
    def steps_with(place_count, corrections):
        places = [Place(f"p{n}", (n, 0, 0)) for n in range(place_count)]
        links = [Link(f"p{n}", f"p{n + 1}") for n in range(place_count - 1)]
        with Site.create(tmp_path / str(place_count), Building("long", places, links)) as site:
            fill(site, corrections, corrections, ["p0", "p1"])
            assert site.memory.visited
            seen = Observation(Place("new", (0, 1, 0)), (Move("p0", (0, 0, 0)), Move("beyond", (0, 2, 0))))
            return database_steps(site, lambda: site._map.report(seen))

    assert steps_with(1000, 1000) <= 1.1 * steps_with(5, 0)


@pytest.mark.parametrize("seed", range(4))
def test_a_map_that_was_amended_equals_one_read_afresh(site, clinic, seed):
    rng, ids = random.Random(seed), [*clinic.places, "annex", "attic"]
    for _ in range(8):
        site.feedback(site.go("go to the ward", rng.choice(ids[:19])).id, goal=rng.choice(ids[:19]))
    with Site.open(site.path) as other:
        for _ in range(40):
            writer, (place, target) = rng.choice([site, other]), rng.sample(ids, 2)
            building, somewhere = writer.building, (rng.uniform(0, 30), rng.uniform(-9, 9), 0.0)
            known = observe(building, place) if place in building.places else Observation(Place(place, somewhere), ())
            match rng.randrange(5):
                case 0 if place in building.places:
                    writer.name_place(place, rng.choice(["nook", None]))
                case 1:
                    link = rng.choice(building.all_links())
                    rng.choice([writer.close_link, writer.open_link])(link.source, link.target)
                case 2:
                    writer._map.report(replace(known, moves=known.moves[1:]))
                case 3:
                    writer._map.report(replace(known, moves=(*known.moves, Move(target, somewhere))))
                case _:
                    moved = replace(known.place, position=somewhere, views=(View("a ladder"),))
                    writer._map.report(replace(known, place=moved))
        with Site.open(site.path) as fresh:
            for amended in (site, other):
                assert list(amended.building.places.items()) == list(fresh.building.places.items())
                assert amended.building.all_links() == fresh.building.all_links()
                assert amended.memory.lengths_m == fresh.memory.lengths_m
                assert [seen.place for seen in amended.memory.visited.values()] == [
                    seen.place for seen in fresh.memory.visited.values()
                ]
            for item in fresh._store.feedback.with_goals():
                memory = fresh.memory
                assert memory.can_walk(item.route) if item.route else not memory.route(item.request.start, item.goal)


def test_a_link_that_was_closed_can_reopen_after_a_report_without_it(site):
    site.close_link("ward", "exam_1")
    seen = observe(site.building, "ward")
    site.begin("go to the lab", "ward").step(replace(seen, place=replace(seen.place, views=(View("a cot"),))))
    site.open_link("ward", "exam_1")
    assert site.memory.can_walk(["ward", "exam_1"])


def test_a_site_keeps_how_far_above_the_floor_its_places_are(tmp_path):
    with Site.create(tmp_path / "site", Building("one", [Place("a", (0, 0, 1.5), above_floor_m=1.5)], [])) as site:
        assert site.building.places["a"].above_floor_m == 1.5


def test_counts_follow_feedback_that_is_replaced_and_withdrawn(site):
    first, second = (site.go("go to the cave", "lab").id for _ in range(2))
    for trip, goal in ((first, "store"), (first, "ward"), (second, "ward")):
        site.feedback(trip, goal=goal)
    site.withdraw(first)
    assert (site.status()["feedback"], site.status()["withdrawn"]) == (1, 1)
    site.feedback(first, ok=False)
    assert (site.status()["feedback"], site.status()["withdrawn"]) == (2, 0)


def test_places_explored_on_a_trip_that_could_not_be_saved_are_stored_with_the_next(tmp_path, clinic):
    with Site.create(tmp_path / "site", clinic, explore=True) as site:
        site._store._connection.set_authorizer(
            lambda action, name, *_: (action, name) == (SQLITE_TRANSACTION, "COMMIT")
        )
        with pytest.raises(StorageError):
            site.go("go to the kitchen", "entrance")
        site._store._connection.set_authorizer(None)
        site.go("go to the entrance", "entrance")
        assert site.status()["visited"] == len(site.memory.visited) > 1
