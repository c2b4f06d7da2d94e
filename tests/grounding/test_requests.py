"""Requests through `Site.go`, with the shipped weights."""

from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from homing import Building, HomingError, Site
from homing.grounding.training.sets import read_sets
from homing.studies.requests.answering import through_sites
from homing.world.building import Link, Place


def names(site, trip):
    return [site.building.places[stop].name for stop in trip.stops]


@pytest.mark.parametrize(
    ("text", "stops"),
    [
        ("go to room 2.14", ["2.14"]),
        ("room two fourteen", ["2.14"]),
        ("go to the cafe", ["Café"]),
        ("I could do with a sandwich", ["Café"]),
        ("I need an X-ray", ["Radiology"]),
        ("Ward 4B bed 12", ["Ward 4B"]),
        ("take this to ward for bee", ["Ward 4B"]),
        ("go to B 204", ["B-204"]),
        ("the neonatal intensive care unit", ["NICU"]),
        ("go to MRI 1, sorry I mean MRI 2", ["MRI 2"]),
        ("I'm in the cafe, take the radiology report to Ward 4A", ["Ward 4A"]),
        ("take this to Ward 4A and Ward 4B", ["Ward 4A", "Ward 4B"]),
        ("go to Radiology via the NICU", ["NICU", "Radiology"]),
        ("bring the films to MRI 1 from Radiology", ["Radiology", "MRI 1"]),
        ("before you go to the cafe, stop at Ward 4A", ["Ward 4A", "Café"]),
        ("go to the NICU, then MRI 2, then the cafe, and then back to the NICU", ["NICU", "MRI 2", "Café", "NICU"]),
    ],
)
def test_is_sure_of_the_right_stops(site_of, text, stops):
    site = site_of("wards.csv")
    trip = site.go(text, "h")
    assert (names(site, trip), trip.sure, trip.intent, trip.question) == (stops, True, "go", None)
    route = iter(trip.route)
    assert all(stop in route for stop in trip.stops) and trip.goal == trip.stops[-1]


@pytest.mark.parametrize(
    "text",
    ["go to Cardiology", "go to the PICU", "go to 14.2", "go to 204", "go to Ward 4", "go to MRI 3", "go to my desk"],
)
def test_asks_about_a_place_that_is_missing_or_ambiguous(site_of, text):
    trip = site_of("wards.csv").go(text, "h")
    assert not trip.sure and trip.question.endswith("?") and trip.reason


def test_the_question_offers_the_places_that_fit(site_of):
    assert site_of("wards.csv").go("go to 204", "h").question in ("A-204 or B-204?", "B-204 or A-204?")


@pytest.mark.parametrize(
    ("text", "intent"),
    [
        ("cancel the delivery to Ward 4B", "stop"),
        ("stop going to the NICU", "stop"),
        ("stop", "stop"),
        ("no need to go to Ward 4B", "none"),
        ("you mustn't go to the NICU", "none"),
        ("Radiology is off limits", "none"),
        ("when does the cafe open?", "none"),
        ("lleva esto a la sala de radiología, por favor", "none"),
        ("请带我去咖啡厅", "none"),
        ("🙂🚀", "none"),
    ],
)
def test_what_is_no_request_moves_nothing(site_of, text, intent):
    trip = site_of("wards.csv").go(text, "h")
    assert (trip.intent, trip.stops, trip.route, trip.sure) == (intent, [], ["h"], False)
    assert trip.reason


@pytest.mark.parametrize(
    ("file", "start", "text", "name"),
    [
        ("room_numbers.json", "hax", "go to 02.07.014", "02.07.014"),
        ("room_numbers.json", "hax", "go to room K2210", "K2210"),
        ("neighbours.json", "hax", "go to the office owned by Dr. Ines Varga", "Varga"),
        ("carried_things.json", "hax", "take the toilet rolls to the bathroom", "bathroom"),
        ("carried_things.json", "hax", "carry the coffee near the window", "window"),
        ("level_like_names.csv", "dock", "go to L1", "L1"),
    ],
)
def test_finds_the_one_place(site_of, file, start, text, name):
    trip = site_of(file).go(text, start)
    [found] = names(site_of(file), trip)
    assert name.lower() in found.lower() and trip.sure


@pytest.mark.parametrize(
    "text",
    [
        "the office to the right of Dr. Ines Varga's office",
        "the office between Ines Varga's office and Omar Teague's office",
    ],
)
def test_a_landmark_is_not_surely_the_goal(site_of, text):
    trip = site_of("neighbours.json").go(text, "hax")
    assert not (trip.sure and any(owner in names(site_of("neighbours.json"), trip)[0] for owner in ("Varga", "Teague")))


def test_a_thing_that_is_said_to_be_missing_does_not_draw_the_robot(site):
    trip = site.go("the office with no bookshelf", "entrance")
    assert trip.goal == "office_south" or not trip.sure


@pytest.mark.parametrize("text", ["go to the NICU", "go to the cafe via the NICU"])
def test_a_stop_that_is_cut_off_gives_no_trip(wards, text):
    wards.close_link("h", "q")
    trip = wards.go(text, "h")
    assert (trip.stops, trip.route, trip.sure) == ([], ["h"], False) and "NICU" in trip.reason


def test_a_restricted_goal_gives_no_trip(wards):
    wards.restrict_place("q")
    trip = wards.go("go to the NICU", "h")
    assert (trip.stops, trip.route) == ([], ["h"]) and "restricted" in trip.reason


def test_feedback_on_one_stop_teaches_its_words_alone(wards):
    trip = wards.go("get towels from the hidey-hole and take them to Ward 4B", "h")
    assert not trip.sure
    wards.feedback(trip.id, goal="k", stop=0)
    assert wards.go("go to Ward 4A and then the hidey-hole", "p").stops == ["v", "k"]
    assert wards.go("go to Ward 4B", "p").stops == ["w"]


def test_an_exploring_robot_makes_its_stops_in_order(tmp_path, clinic):
    with Site.create(tmp_path / "site", clinic, explore=True) as site:
        trip = site.go("take this from the laboratory to the pharmacy", "entrance")
    assert trip.stops == ["lab", "dispensary"] and "lab" in trip.route[:-1] and trip.goal == "dispensary"


def test_fifty_stops_are_kept_in_order_and_more_than_the_limit_are_refused(tmp_path):
    rooms = [Place(f"r{n}", (n, 5, 0), f"Room {100 + n}") for n in range(70)]
    links = [Link(*ends) for room in rooms for ends in (("hall", room.id), (room.id, "hall"))]
    with Site.create(tmp_path / "site", Building("many", [Place("hall", (0, 0, 0)), *rooms], links)) as site:
        text = "go to " + ", then ".join(room.name for room in rooms[:50])
        assert site.go(text, "hall").stops == [room.id for room in rooms[:50]]
        with pytest.raises(HomingError, match="64 stops"):
            site.go("go to " + ", then ".join(room.name for room in rooms), "hall")


def test_an_alias_is_a_name(tmp_path, clinic):
    places = [replace(each, aliases=("The Igloo",)) if each.id == "store" else each for each in clinic.places.values()]
    with Site.create(tmp_path / "site", clinic.with_places(places)) as site:
        trip = site.go("take this to the igloo", "entrance")
    assert (trip.goal, trip.sure) == ("store", True)


_WORDS = (
    "go to the then via not my near between and outside floor two nearest with no NICU 4B 2.14 , 药房 🙂 \u0301 İ ß"
)


@given(st.text(min_size=1, max_size=80) | st.lists(st.sampled_from(_WORDS.split()), min_size=1).map(" ".join))
def test_any_text_gets_an_answer_that_holds_together(site_of, text):
    if text.strip():
        trip = site_of("wards.csv").go(text, "h")
        assert 0 <= trip.confidence <= 1 and trip.reason and bool(trip.question) != trip.sure
        assert trip.route[0] == "h" and trip.goal == (trip.stops or ["h"])[-1]


def test_the_hospital_s_requests_keep_their_figures(cases):
    results = through_sites(read_sets(cases), multilingual=False)
    assert sum(each.is_right for each in results) >= 0.9 * len(results)
    assert sum(each.is_sure_and_wrong for each in results) <= 0.01 * len(results)


@pytest.mark.parametrize(("owner", "said"), [("Miller", "Milner"), ("Palmer", "Palmerston"), ("Larsen", "Lawson")])
def test_another_surname_is_not_a_slip(site, owner, said):
    site.name_place("office_north", f"Dr. {owner}")
    assert site.go(f"take this to Dr {owner}", "entrance").sure
    assert not site.go(f"take this to Dr {said}", "entrance").sure


def test_a_number_is_as_sure_among_thousands(tmp_path):
    rooms = [Place(f"r{n}", (n, 5, 0), f"Room {1000 + n}") for n in range(3000)]
    links = [Link(*ends) for room in rooms for ends in (("hall", room.id), (room.id, "hall"))]
    with Site.create(tmp_path / "site", Building("many", [Place("hall", (0, 0, 0)), *rooms], links)) as site:
        trip = site.go("go to room 3123", "hall")
    assert trip.goal == "r2123" and trip.confidence > 0.95
