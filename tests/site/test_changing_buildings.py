from dataclasses import replace

import pytest

from homing import Building, HomingError, Site
from homing.navigation.memory import observe
from homing.world.building import Link, Place

NAMES = [
    "lobby",
    "kitchen",
    "shop",
    "Pantry_1",
    "room1",
    "room15",
    "L1_lab",
    "L2_lab",
    "left wing",
    "check in desk",
    "toilets",
]


@pytest.fixture(scope="module")
def named(tmp_path_factory):
    """A corridor of 200 places, with a name on every eighteenth."""
    places = [Place(f"n{n}", (2.0 * n, 0, 0), NAMES[n // 18] if n % 18 == 17 else None) for n in range(200)]
    links = [Link(f"n{a}", f"n{b}") for n in range(199) for a, b in ((n, n + 1), (n + 1, n))]
    with Site.create(tmp_path_factory.mktemp("named") / "site", Building("long", places, links)) as site:
        yield site


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("Go to the pantry", "Pantry_1"),
        ("go to the larder", "Pantry_1"),
        ("take this to the pnatry", "Pantry_1"),
        ("go to room1", "room1"),
        ("room 15 please", "room15"),
        ("the laboratory on the second floor", "L2_lab"),
        ("go to the level 1 lab", "L1_lab"),
        ("go to the left wing", "left wing"),
        ("go to the check in desk", "check in desk"),
        ("where is the restroom?", "toilets"),
        ("Don't go to the kitchen, go to the shop", "shop"),
        ("go to the shop, not the kitchen", "shop"),
        ("from the lobby to the shop", "shop"),
    ],
)
def test_names_work_at_once_from_any_distance(named, text, name):
    for start in ("n0", "n199"):
        trip = named.go(text, start)
        assert (named.building.places[trip.goal].name, trip.sure) == (name, True)


def test_a_name_that_is_not_there_is_not_guessed_with_confidence(named):
    assert not named.go("go to room 5", "n0").sure


def test_a_given_name_works_at_once_in_every_process(site):
    site.go("go to the kitchen", "lab")
    with Site.open(site.path) as other:
        other.name_place("yard", "smoking corner")
    assert site.go("go to the smoking corner", "lab").goal == "yard"
    site.name_place("smoking corner", None)
    assert site.building.places["yard"].name == "patio"


def test_routes_and_feedback_follow_closed_links(site):
    trip = site.go("go to the ward", "entrance")
    site.feedback(trip.id, ok=True)
    site.close_link("ward", "exam_1")
    assert site.go("go to the ward", "entrance").route[-2:] == ["exam_2", "ward"]
    site.close_link("ward", "exam_2")
    assert (site.go("go to the ward", "entrance").sure, site.status()["waiting"]) == (False, 1)
    site.open_link("exam_1", "ward")
    assert (site.go("go to the ward", "entrance").route, site.status()["waiting"]) == (trip.route, 0)
    with pytest.raises(HomingError, match="No link joins"):
        site.close_link("ward", "yard")


def test_feedback_survives_a_revised_map_wherever_its_places_do(site, clinic):
    kept, lost = (site.go(text, "entrance").id for text in ("go to the cave", "go to the oasis"))
    site.feedback(kept, goal="store")
    site.feedback(lost, goal="yard")
    site.name_place("lab", "igloo")
    places = [replace(place, id="shed") if place.id == "yard" else place for place in clinic.places.values()]
    revised = Building("clinic", places, [link for link in clinic.all_links() if "yard" not in link])
    assert site.update_map(revised) == {"added": ["shed"], "removed": ["yard"], "feedback_on_removed_places": [lost]}
    assert [site.go(text, "ward").goal for text in ("go to the cave", "go to the igloo")] == ["store", "lab"]
    assert site.go("go to the oasis", "ward").goal in revised.places
    assert not site.adapt().promoted
    assert site.update_map(clinic)["feedback_on_removed_places"] == []
    assert site.go("go to the oasis", "ward").goal == "yard"


def test_a_survey_visits_everything_without_much_retracing(tmp_path, clinic):
    with Site.create(tmp_path / "site", clinic, explore=True) as site:
        route = site.survey("entrance")
        assert set(route) == set(clinic.places) and len(route) < 2 * len(clinic.places)
        assert (site.status()["visited"], site.survey("lab")) == (19, ["lab"])


def drive(site, building, text, start):
    trip, here = site.begin(text, start, 90), start
    while not (decision := trip.step(observe(building, here))).stop:
        here = decision.route[-1]
    return trip.trip


def test_a_robot_with_no_map_does_what_a_simulated_one_does(tmp_path, clinic):
    with Site.create(tmp_path / "real", None) as real, Site.create(tmp_path / "sim", clinic, explore=True) as simulated:
        trip = drive(real, clinic, "go to the kitchen", "entrance")
        assert (trip.route, trip.goal) == (simulated.go("go to the kitchen", "entrance", 90).route, "kitchen")
        real.feedback(trip.id, goal="hall_1")
        visited = real.status()["visited"]
    with Site.open(tmp_path / "real") as real:
        assert (
            drive(real, clinic, "go to the kitchen", "kitchen").goal
            == real.go("go to the kitchen", "hall_2").goal
            == "hall_1"
        )
        assert real.status()["visited"] == visited


def test_a_robot_that_finds_a_door_shut_is_sent_another_way(site, clinic):
    trip = site.begin("go to the ward", "hall_2")
    at_door = observe(clinic, "hall_2")
    shut = replace(at_door, moves=tuple(move for move in at_door.moves if move.target != "exam_1"))
    assert trip.step(shut).route == ["hall_2", "hall_3", "exam_2", "ward"]
    with pytest.raises(HomingError, match="has ended"):
        trip.step(shut)
