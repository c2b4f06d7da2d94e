"""Requests that mention a place, in a building of two floors as a spreadsheet would give it."""

from dataclasses import replace

import numpy as np
import pytest

from homing import Building, Site
from homing.navigation.planner.planner import Planner
from homing.site.flying import plan_flight

STUDIO = """id,x,y,z,name,links
g1,0,0,0,,g2|men|rec
rec,0,-5,0,Reception,seats
seats,0,-10,0,Outside seating,
men,5,0,0,Men's toilet,
g2,0,6,0,Corridor outside kitchen,g3|kit0|small
kit0,-5,6,0,Kitchen,
small,5,6,0,Meeting Room A,
g3,0,12,0,,shop|big|lift0|st0|mail
shop,-5,12,0,Workshop,
stock,-10,12,0,Storage,shop
big,5,12,0,Meeting Room B,
mail,-4,16,0,Mail room,
lift0,0,16,0,Lift,lift1
st0,4,16,0,Stairs,st1
lift1,0,16,3.5,Lift,u3
st1,4,12,3.5,Stairs,u3
u3,0,12,3.5,,u2|o201
o201,-5,12,3.5,Room 201,
u2,0,6,3.5,,u1|kit1|ceo
kit1,-5,6,3.5,Kitchenette,
ceo,5,6,3.5,Dr. Okafor's office,
u1,0,0,3.5,,lib|wc
lib,5,0,3.5,Library,
wc,-5,0,3.5,Toilet,
"""


@pytest.fixture(scope="module")
def studio(tmp_path_factory):
    path = tmp_path_factory.mktemp("studio") / "studio.csv"
    path.write_text(STUDIO)
    return Building.load(path)


@pytest.fixture(scope="module")
def untaught(tmp_path_factory, studio):
    with Site.create(tmp_path_factory.mktemp("untaught") / "site", studio) as site:
        yield site


@pytest.fixture
def taught(tmp_path, studio):
    with Site.create(tmp_path / "site", studio) as site:

        def teach(text, goal):
            site.feedback(site.go(text, "rec").id, goal=goal)
            return site

        yield teach


@pytest.mark.parametrize(
    ("text", "goal"),
    [
        ("give this to Okafor", "ceo"),
        ("Okafor's office", "ceo"),
        ("go to 201", "o201"),
        ("office 201", "o201"),
        ("the mailroom", "mail"),
        ("the storeroom", "stock"),
        ("the lift on the 2nd floor", "lift1"),
        ("the lift on the ground floor", "lift0"),
        ("the stairs on the top floor", "st1"),
        ("the second-floor lift", "lift1"),
        ("the downstairs lift", "lift0"),
        ("the nearest toilet", "men"),
        ("the toilet near reception", "men"),
        ("the library by the stairs", "lib"),
        ("wait outside the library", "u1"),
        ("go to the library and wait outside", "u1"),
        ("wait by the library", "lib"),
        ("go to outside seating", "seats"),
        ("go to the corridor outside the kitchen", "g2"),
        ("go to the library, no wait, the workshop", "shop"),
        ("go to the library. Sorry, I am late", "lib"),
        ("go to the library via the kitchen", "lib"),
        ("I'm at reception, take this to the library", "lib"),
        ("go to the kitchen and clean the toilet", "kit0"),
    ],
)
def test_is_sure_and_right(untaught, text, goal):
    trip = untaught.go(text, "rec")
    assert (trip.goal, trip.sure) == (goal, True)


@pytest.mark.parametrize(
    "text",
    [
        "the library on the third floor",
        "the library on the ground floor",
        "the workshop on floor -1",
        "the workshop upstairs",
        "go to the library in the basement",
        "go to the kitchen or the library",
    ],
)
def test_a_request_that_fits_no_one_place_is_not_sure(untaught, text):
    assert not untaught.go(text, "rec").sure


@pytest.mark.parametrize(
    "text",
    [
        "leave the workshop",
        "get out of the workshop",
        "the room behind the workshop",
        "wait opposite the workshop",
        "do not go to the workshop",
        "stay out of the workshop",
        "anywhere but the workshop",
        "come back from the workshop",
    ],
)
def test_a_landmark_is_not_the_goal(untaught, text):
    trip = untaught.go(text, "rec")
    assert trip.goal != "shop" and not trip.sure


@pytest.mark.parametrize(
    "text", ["the disabled toilet", "the music library", "the ballroom", "the room with the piano"]
)
def test_a_network_cannot_be_sure_of_a_place_that_is_not_there(untaught, monkeypatch, text):
    believe = Planner.believe

    def certain_of_the_library(*arguments):
        belief = believe(*arguments)
        return replace(belief, probability=(np.array(belief.places) == "lib") + 1e-9)

    monkeypatch.setattr(Planner, "believe", certain_of_the_library)
    assert not untaught.go(text, "rec").sure
    assert untaught.go("turn left and stop", "rec").sure


@pytest.mark.parametrize(("text", "goal"), [("the main library", "lib"), ("go to the staff kitchen", "kit0")])
def test_a_name_with_a_word_added_leads_to_that_place(untaught, text, goal):
    assert {untaught.go(text, start).goal for start in ("rec", "wc", "stock")} == {goal}


def test_a_floor_picks_the_place_of_a_like_name(untaught):
    assert untaught.go("the kitchen upstairs", "rec").goal == "kit1"


@pytest.mark.parametrize("text", ["leave the workshop", "wait outside the workshop", "behind the workshop"])
def test_teaching_a_spot_by_a_place_does_not_move_the_place(taught, text):
    site = taught(text, "g3")
    assert [site.go(each, "lib").goal for each in (text, "go to the workshop")] == ["g3", "shop"]


def test_each_side_of_a_landmark_is_taught_apart(taught):
    taught("the room behind the workshop", "stock")
    site = taught("the room opposite the workshop", "big")
    asked = ("take this to the room behind the workshop", "the room across from the workshop")
    assert [site.go(text, "lib").goal for text in asked] == ["stock", "big"]


def test_a_taught_name_is_a_landmark_and_a_person(taught):
    site = taught("Marta's office", "o201")
    trips = [site.go(text, "rec") for text in ("wait outside Marta's office", "give this to Marta")]
    assert [(trip.goal, trip.sure) for trip in trips] == [("u3", True), ("o201", True)]


def test_a_name_that_only_sounds_like_a_taught_one_is_not_sure(taught):
    trip = taught("the big meeting room", "mail").go("the small meeting room", "rec")
    assert not (trip.goal == "mail" and trip.sure)


def test_a_link_straight_up_is_not_flown(studio):
    flown = plan_flight(studio, ["g3", "lift0", "lift1", "u3"])
    assert (flown.places, flown.avoided_lift) == (["g3", "st0", "st1", "u3"], True)
