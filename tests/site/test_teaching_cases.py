"""Teaching from the request's text to the next trip, in a hospital."""

from dataclasses import replace

import pytest

from homing import Building, Place, Site
from homing.world.building import Link

FLOORS = {
    1: ["Main entrance", "Café", "Toilets", "Kitchen", "MRI 1", "MRI 2", "Pharmacy"],
    2: ["ICU", "Ward 4A", "Ward 4B", "Priya's office", "Room 2.14", "Room 2.15"],
    3: ["Toilets", "Library", "Store room", "Meeting room"],
}


@pytest.fixture(scope="module")
def hospital():
    """Each floor is a corridor of rooms that starts at the lift. A room's id is its floor and its name."""
    places, links = [], []
    for floor, names in FLOORS.items():
        last = f"lift{floor}"
        places.append(Place(last, (0, 0, 4 * floor), floor=floor))
        links += [Link(last, f"lift{floor - 1}", "lift")] if floor > 1 else []
        for number, name in enumerate(names, 1):
            hall, room = f"hall{floor}{number}", f"{floor}/{name}"
            places += [Place(hall, (6 * number, 0, 4 * floor), floor=floor)]
            places += [Place(room, (6 * number, 5, 4 * floor), name, floor)]
            links, last = [*links, Link(last, hall), Link(hall, room)], hall
    return Building("hospital", places, [*links, *(Link(link.target, link.source, link.kind) for link in links)])


@pytest.fixture
def site(tmp_path, hospital):
    with Site.create(tmp_path / "site", hospital) as made:
        yield made


def teach(site, text, goal, user=None, start="lift1"):
    trip = site.go(text, start, user=user)
    site.feedback(trip.id, goal=goal)
    return trip.id


def surely(site, text, user=None, start="lift1"):
    trip = site.go(text, start, user=user)
    return trip.goal if trip.sure else None


def test_one_user_s_slip_does_not_move_the_icu(site):
    teach(site, "go to the ICU", "1/Café", "visitor")
    assert [surely(site, "go to the ICU", user) for user in ("ana", None, "Visitor")] == ["2/ICU", "2/ICU", "1/Café"]
    (entry,) = site.taught()
    assert (entry.is_disputed, entry.user) == (True, "visitor")
    site.confirm(entry.id)
    assert surely(site, "take this to the ICU", "ana") == "1/Café"
    site.forget(entry.id)
    assert surely(site, "go to the ICU", "visitor") == "2/ICU"


def test_words_that_were_taken_back_are_not_taught(site):
    teach(site, "go to MRI 1, sorry I mean MRI 2", "1/MRI 2")
    assert (surely(site, "go to MRI 1"), site.taught()) == ("1/MRI 1", [])


def test_calling_a_cancellation_wrong_changes_no_trip(site):
    site.feedback(site.go("cancel the delivery to Ward 4B", "lift1").id, ok=False)
    assert surely(site, "take this to Ward 4B") == "2/Ward 4B"


def test_a_place_s_own_name_beats_a_taught_one_beside_it(site):
    teach(site, "go to Mr Jones", "2/Ward 4A")
    assert surely(site, "take this to Mr Jones") == "2/Ward 4A"
    assert site.go("take this to Mr Jones in Ward 4B", "lift1").goal == "2/Ward 4B"


def test_an_accepted_kind_of_place_stays_the_nearest(site):
    site.feedback(site.go("go to the toilets", "lift1").id, ok=True)
    assert (surely(site, "go to the toilets", start="3/Library"), site.taught()) == ("3/Toilets", [])


@pytest.mark.parametrize(("owner", "other"), [("jsmith", "ksmith"), ("william", "williams"), ("Lee Kim", "Kim Lee")])
def test_my_desk_belongs_to_one_exact_user(site, owner, other):
    teach(site, "go to my desk", "2/Room 2.14", owner)
    askers = (owner.upper(), other, None)
    assert [surely(site, "bring it to my desk", user, "lift3") for user in askers] == ["2/Room 2.14", None, None]


@pytest.mark.parametrize("text", ["bring it to me", "go to where I sit"])
def test_me_is_nobody_else(site, text):
    teach(site, text, "3/Library")
    teach(site, text, "2/Room 2.14", "Ana")
    assert [surely(site, text, user) for user in ("ana", "Ben", None)] == ["2/Room 2.14", None, None]


def test_a_near_miss_of_a_taught_name_asks(site):
    teach(site, "go to Kristina's office", "2/Room 2.14")
    trip = site.go("go to Kristian's office", "lift1")
    assert not trip.sure and trip.question
    assert surely(site, "take this to the office of Kristina") == "2/Room 2.14"


@pytest.mark.parametrize("how", ["accepted", "corrected"])
def test_a_newer_name_beats_older_feedback(site, how):
    teach(site, "go to Priya's office", "2/Priya's office" if how == "accepted" else "3/Library")
    site.name_place("2/Priya's office", "Archive")
    site.name_place("2/Room 2.15", "Priya's office")
    assert (surely(site, "go to Priya's office"), site.taught()) == ("2/Room 2.15", [])


def test_a_revised_map_beats_a_taught_name_and_says_so(site, hospital):
    teach(site, "go to Neurology", "3/Library", "ana")
    places = [
        replace(each, name="Neurology") if each.id == "2/Room 2.15" else each for each in hospital.places.values()
    ]
    assert "Library" in str(site.update_map(hospital.with_places(places)))
    assert (surely(site, "go to Neurology", "ana"), site.taught()) == ("2/Room 2.15", [])


@pytest.mark.parametrize("user", [None, "ana"])
def test_correcting_back_from_another_start_holds_everywhere(site, user):
    for goal, start in [("1/Kitchen", "lift1"), ("2/Ward 4A", "lift1"), ("1/Kitchen", "lift3")]:
        teach(site, "go to the kitchen", goal, user, start)
    assert {surely(site, "go to the kitchen", user, f"lift{floor}") for floor in FLOORS} == {"1/Kitchen"}


@pytest.mark.parametrize("action", ["withdraw", "forget"])
def test_one_action_forgets_a_name_with_all_its_accepted_trips(site, action):
    first = teach(site, "go to the fishbowl", "3/Meeting room")
    for number in range(11):
        trip = site.go(["go to the fishbowl", "take this to the fish bowl"][number % 2], f"lift{number % 3 + 1}")
        assert site.feedback(trip.id, ok=True).goal == "3/Meeting room"
    site.withdraw(first) if action == "withdraw" else site.forget(site.taught()[0].id)
    assert [surely(site, text) for text in ("go to the fishbowl", "take this to the fish bowl")] == [None, None]


def test_each_stop_of_an_errand_teaches_its_own_words(site):
    trip = site.go("get towels from the cave and take them to the fishbowl", "lift1")
    site.feedback(trip.id, goal="3/Store room", stop=0)
    site.feedback(trip.id, goal="3/Meeting room")
    assert [entry.words.split()[-1] for entry in site.taught()] == ["cave", "fishbowl"]
    assert site.go("go to the fishbowl, then to the cave", "lift2").stops == ["3/Meeting room", "3/Store room"]
