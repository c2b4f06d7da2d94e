import pytest

from homing import Building, HomingError, Site
from homing.world.building import Link, Place

TURNS = "turn left and stop at the second door"


def teach(site, text, goal, start="entrance", **options):
    trip = site.go(text, start, **options)
    site.feedback(trip.id, goal=goal)
    return trip.id


@pytest.mark.parametrize(
    "wording",
    [
        "go to Ana's office",
        "Please take this parcel to ANA'S OFFICE!",
        "the office of Ana",
        "I need to see Ana in her office",
        "bring the coffee to Ana's office and wait",
        "go to Ana's ofice",
        "go to Ana's room",
        "head over to where Ana works",
        "go down the corridor to Ana's office",
    ],
)
def test_a_taught_destination_works_at_once_from_anywhere(site, wording):
    teach(site, "go to Ana's office", "store")
    assert {site.go(wording, start).goal for start in ("entrance", "ward", "yard")} == {"store"}


def test_a_taught_name_leaves_other_requests_alone(site):
    others = [
        "go to Ben's office",
        "take Ana's mail to the kitchen",
        "go to room 15",
        "go to the office with the bookshelf",
    ]
    before = [site.go(text, "entrance").goal for text in others]
    teach(site, "go to Ana's office", "store")
    teach(site, "go to room 1", "yard")
    assert [site.go(text, "entrance").goal for text in others] == before
    assert not site.go("go to Ben's office", "entrance").sure


def test_turns_are_corrected_only_where_they_were_said(site):
    elsewhere, reversed_ = site.go(TURNS, "lab", 180), site.go(TURNS, "entrance", 270)
    teach(site, TURNS, "yard", heading_deg=90)
    assert site.go(TURNS, "entrance", 90).goal == "yard"
    for earlier in (elsewhere, reversed_):
        again = site.go(TURNS, earlier.request.start, earlier.request.heading_deg)
        assert (again.goal, again.confidence) == (earlier.goal, earlier.confidence)
    assert site.go("turn right and stop at the second door", "entrance", 90).confidence < 0.97


def test_my_desk_is_each_user_s_own(site):
    stranger = site.go("go to my desk", "yard", user="cleo").goal
    teach(site, "go to my desk", "lab", user="ana")
    teach(site, "go to my desk", "ward", user="ben")
    assert [site.go("bring it to my desk", "yard", user=user).goal for user in ("ana", "ben")] == ["lab", "ward"]
    assert site.go("go to my desk", "yard", user="cleo").goal == stranger
    assert site.go("go to Ana's desk", "yard", user="ben").goal == "lab"


def test_words_that_users_dispute_become_each_one_s_own(site):
    for user, goal in [("ana", "lab"), ("ben", "ward"), ("ana", "lab")]:
        teach(site, "go to the usual place", goal, user=user)
    assert [site.go("go to the usual place", "yard", user=user).goal for user in ("ana", "ben")] == ["lab", "ward"]


def test_the_newest_correction_wins_until_it_is_withdrawn(site):
    untaught = site.go("go to the cave", "yard")
    older = [teach(site, "go to the cave", "lab") for _ in range(3)]
    newer = teach(site, "take this to the cave", "ward", start="kitchen", user="ben")
    assert site.go("go to the cave", "entrance").goal == "ward"
    site.withdraw(newer)
    assert site.go("go to the cave", "yard").goal == "lab"
    for trip_id in older:
        site.withdraw(trip_id)
    again = site.go("go to the cave", "yard")
    assert (again.goal, again.confidence) == (untaught.goal, untaught.confidence)
    assert (site.status()["feedback"], site.status()["withdrawn"]) == (0, 4)


def test_a_correction_beats_a_place_s_name(site):
    assert site.go("go to the pharmacy", "ward").goal == "dispensary"
    teach(site, "go to the pharmacy", "store")
    assert site.go("take this to the pharmacy", "ward").goal == "store"


@pytest.mark.parametrize("text", ["go to the kitchen", TURNS])
def test_a_bare_wrong_is_never_repeated(site, text):
    goals = []
    for _ in site.building.places:
        trip = site.go(text, "entrance", 90)
        goals.append(trip.goal)
        site.feedback(trip.id, ok=False)
    assert sorted(goals) == sorted(site.building.places)
    assert not site.go(text, "entrance", 90).sure


def test_a_bare_wrong_cancels_an_earlier_correction(site):
    teach(site, "go to Ana's office", "store")
    site.feedback(site.go("take this to Ana's office", "lab").id, ok=False)
    assert site.go("take this to Ana's office", "lab").goal != "store"


def test_feedback_on_a_trip_replaces_its_earlier_feedback(site):
    trip_id = teach(site, "go to the cave", "lab")
    assert site.feedback(trip_id, goal="waiting room").route == ["entrance", "hall_1", "waiting"]
    assert (site.go("go to the cave", "yard").goal, site.status()["feedback"]) == ("waiting", 1)


def test_a_corrected_place_is_reached_exactly(tmp_path):
    places = [Place(f"p{n}", (n, 0, 0)) for n in range(12)]
    links = [Link(f"p{a}", f"p{b}") for n in range(11) for a, b in ((n, n + 1), (n + 1, n))]
    with Site.create(tmp_path / "site", Building("dense", places, links)) as site:
        teach(site, "go to the charger", "p9", start="p0")
        assert {site.go("back to the charger please", place.id).goal for place in places} == {"p9"}


def test_a_goal_that_is_not_yet_linked_waits(tmp_path, clinic):
    with Site.create(tmp_path / "site", clinic, explore=True) as site:
        trip = site.go("go to hall 1", "entrance")
        assert "yard" not in site.memory.positions
        assert site.feedback(trip.id, goal="yard").waiting
        assert site.status()["waiting_feedback"] == [{"trip": trip.id, "start": "entrance", "goal": "yard"}]
    with Site.open(tmp_path / "site") as site:
        assert site.go("go to hall 1", "entrance").goal == "yard"
        assert (site.status()["waiting"], site.status()["feedback"]) == (0, 1)


def test_a_goal_behind_a_one_way_link_makes_the_trip_unsure(tmp_path):
    building = Building("slide", [Place("top", (0, 0, 0)), Place("pit", (9, 0, 0))], [Link("top", "pit")])
    with Site.create(tmp_path / "site", building) as site:
        teach(site, "go to the lookout", "top", start="top")
        trip = site.go("go to the lookout", "pit")
        assert (trip.route, trip.sure) == (["pit"], False)


@pytest.mark.parametrize(
    ("trip_id", "verdict", "cause"),
    [
        (7, {"ok": True}, "no trip 7"),
        (10**30, {"ok": True}, "no trip"),
        (1, {}, "needs the right goal"),
        (1, {"goal": "kitchn"}, "kitchen"),
        (1, {"goal": "lab", "ok": True}, "makes no sense"),
    ],
)
def test_bad_feedback_changes_nothing(site, trip_id, verdict, cause):
    site.go("go to the kitchen", "entrance")
    with pytest.raises(HomingError, match=cause):
        site.feedback(trip_id, **verdict)
    assert site.status()["feedback"] == 0


def test_a_private_word_for_a_kind_of_room_is_not_taken_for_one_place(site):
    site.feedback(site.go("go to the berth", "entrance").id, "exam_1")
    assert site.go("go to the berth with the porthole", "entrance").goal == "exam_1"
    site.feedback(site.go("go to the berth with the hammock", "entrance").id, "store")
    assert not site.go("go to the berth with the porthole", "entrance").sure
    assert site.go("go to the berth", "ward").goal == "exam_1"
    assert site.go("take this to the berth with the hammock", "ward").goal == "store"


def test_words_whose_corrections_keep_changing_place_are_not_sure_until_confirmed(site):
    for goal, start in [("lab", "ward"), ("yard", "store"), ("lab", "toilets"), ("ward", "kitchen")]:
        teach(site, "go to the cave", goal, start)
    assert not site.go("take this to the cave", "hall_3").sure
    site.confirm(site.taught()[0].id)
    trip = site.go("take this to the cave", "hall_3")
    assert (trip.goal, trip.sure) == ("ward", True)
