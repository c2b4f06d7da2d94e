import math
from dataclasses import replace
from itertools import pairwise

import pytest

from homing import Building, HomingError, Place, Site
from homing.world.building import Link


def corridor(xs, turn=1, offset=0):
    """From a dock to a bay, through places whose ids are their index, as in an Open-RMF map."""
    points = [complex(x) * turn + offset for x in (0, *xs, 50)]
    names = ["dock", *(None for _ in xs), "bay"]
    places = [
        Place(name or f"L1_{index}", (point.real, point.imag, 0), name, "L1", has_generated_id=not name)
        for index, (name, point) in enumerate(zip(names, points, strict=True))
    ]
    links = [Link(*ends) for a, b in pairwise(places) for ends in ((a.id, b.id), (b.id, a.id))]
    return Building("corridor", places, links)


@pytest.fixture
def lane(tmp_path):
    with Site.create(tmp_path / "lane", corridor([10, 20, 30, 40])) as site:
        yield site


def x_of(site, place):
    return site.building.places[site.building.locate(place)].position[0]


def test_an_added_place_can_be_asked_for_at_once_and_outlives_a_remap(site, clinic):
    with Site.open(site.path) as other:
        added = other.add_place("Mail room", (10.5, -6), yaw=0.5, sees="a franking machine")
    assert added == ("mail_room", [])
    for _ in range(2):
        trip = site.go("go to the mail room", "entrance")
        assert (trip.goal, trip.sure, trip.waypoints[-1]) == ("mail_room", True, (10.5, -6, 0, 0.5, 1))
        assert site.update_map(clinic)["removed"] == []
    again = site.add_place("mail room", (1, 1), links=["entrance", "hall_1"])
    assert again.place == "mail_room_2" and "also the name of mail_room" in again.notes[0]
    assert site.building.links[again.place].keys() == {"entrance", "hall_1"}


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda site: site.add_place("far", (500, 500)), "Say which places to link"),
        (lambda site: site.add_place("x", (1, math.nan)), "2 or 3 finite"),
        (lambda site: site.add_place(" ", (1, 1)), "empty"),
        (lambda site: site.add_place("x", (1, 1), id="lab"), "in use"),
        (lambda site: site.add_place("x", (1, 1), floor=7), "no floor 7"),
        (lambda site: site.move_place("lab", yaw=90), "radians"),
        (lambda site: site.move_place("lab", (1, 1), yaw=math.nan), "radians"),
        (lambda site: site.move_place("lab"), "a new position"),
        (lambda site: site.change_aliases("lab", "x" * 201), "too long"),
        (lambda site: site.change_aliases("lab", "den", remove="cave"), "no alias 'cave'"),
        (lambda site: site.restore_place("lab"), "No deleted place"),
        (lambda site: site.set_rules(avoid=["lift"], block_lapse_s=0), "between a second and a year"),
    ],
)
def test_a_bad_edit_changes_nothing(site, change, cause):
    before = (site.building.places, site.rules(), site.status())
    with pytest.raises(HomingError, match=cause):
        change(site)
    assert (site.building.places, site.rules(), site.status()) == before


def test_a_place_on_one_of_several_floors_needs_its_floor(tmp_path):
    places = [Place("down", (0, 0, 0), floor="G"), Place("up", (0, 0, 3), floor=1)]
    with Site.create(tmp_path / "site", Building("two", places, [])) as site:
        with pytest.raises(HomingError, match="which floor the place is on: G, 1"):
            site.add_place("desk", (1, 0))
        site.add_place("desk", (1, 0), floor="1")
        assert (site.building.places["desk"].position, [*site.building.links["desk"]]) == ((1, 0, 3), ["up"])


def test_aliases_add_to_the_maps_and_outlive_a_remap(site, clinic):
    site.change_aliases("lab", ["bloods", "Bloods", "path"])
    revised = clinic.with_places(replace(p, aliases=("pathology",) * (p.id == "lab")) for p in clinic.places.values())
    site.update_map(revised)
    site.change_aliases("path", remove=["PATH"])
    assert [alias.lower() for alias in site.building.places["lab"].aliases] == ["pathology", "bloods"]
    site.change_aliases("lab", remove="pathology")
    site.update_map(revised)
    assert len(site.building.places["lab"].aliases) == 1


def test_a_deleted_place_stays_deleted_until_it_is_restored(site, clinic):
    site.feedback(site.go("go to the oasis", "lab").id, goal="yard")
    site.delete_place("patio")
    assert "Still deleted" in site.update_map(clinic)["notes"][0]
    status = site.status()
    assert (status["places"], status["visited"], status["feedback_on_removed_places"]) == (18, 18, [1])
    assert "yard" not in site.go("go to the oasis", "lab").route
    site.restore_place("yard")
    assert site.go("go to the oasis", "lab").goal == "yard"
    assert site.building.lengths_m == clinic.lengths_m


def test_a_move_stands_until_the_map_itself_moves_the_place(lane):
    lane.move_place("bay", (52, 1), yaw=2)
    lane.update_map(corridor([10, 20, 30, 40]))
    assert lane.go("go to the bay", "dock").waypoints[-1][:4] == (52, 1, 0, 2)
    building = corridor([10, 20, 30, 40])
    revised = building.with_places(
        replace(p, position=(60, 0, 0)) if p.id == "bay" else p for p in building.places.values()
    )
    assert "bay had been moved" in lane.update_map(revised)["notes"][0]
    assert x_of(lane, "bay") == 60


def test_what_was_said_of_a_spot_stays_there_when_generated_ids_shift(lane):
    trip = lane.go("go to the fishbowl", "L1_2")
    lane.feedback(trip.id, goal="L1_3")
    lane.name_place("L1_2", "cactus corner")
    lane.restrict_place("L1_4")
    lane.close_link("L1_1", "L1_2")
    with Site.open(lane.path) as other:
        changes = other.update_map(corridor([5, 10, 20, 30, 40]))
    assert (changes["added"], changes["removed"], changes["new_ids"]["L1_3"]) == (["L1_1"], [], "L1_4")
    assert [x_of(lane, place) for place in ("cactus corner", lane.go("go to the fishbowl", "L1_3").goal)] == [20, 30]
    assert [place.position[0] for place in lane.building.places.values() if place.restricted] == [40]
    assert {x_of(lane, closure.source) for closure in lane.closures()} == {10, 20}
    assert x_of(lane, lane.trip(trip.id).request.start) == 20


def test_a_spot_that_is_gone_does_not_pass_its_feedback_to_the_next_holder_of_its_id(lane):
    lane.feedback(lane.go("go to the fishbowl", "dock").id, goal="L1_2")
    lane.name_place("L1_2", "cactus corner")
    changes = lane.update_map(corridor([10, 30, 40]))
    assert (changes["removed"], changes["feedback_on_removed_places"]) == (["L1_2"], [1])
    assert lane.building.places["L1_2"].name is None
    assert lane.update_map(corridor([5, 10, 20, 30]))["feedback_on_removed_places"] == []
    assert [x_of(lane, place) for place in ("cactus corner", lane.go("go to the fishbowl", "dock").goal)] == [20, 20]


@pytest.mark.parametrize(("turn", "offset"), [(1, 10), (1j, 3 - 7j), (1.1, 0)])
def test_spots_follow_a_map_whose_frame_has_moved(lane, turn, offset):
    lane.name_place("L1_3", "fishbowl")
    lane.add_place("shelf", (20, 2))
    lane.update_map(corridor([5, 10, 20, 30, 40], turn, offset))
    assert lane.building.locate("fishbowl") == "L1_4" and [*lane.building.links["shelf"]] == ["L1_3"]
    assert complex(*lane.building.places["shelf"].position[:2]) == pytest.approx((20 + 2j) * turn + offset)


@pytest.mark.parametrize("xs", [[10, 20, 24, 27, 30, 40], [10, 40], [10, 21, 29, 40], [15, 35]])
def test_a_closure_holds_on_a_corridor_that_is_divided_anew(lane, xs):
    lane.close_link("L1_2", "L1_3")
    lane.update_map(corridor(xs))
    assert not lane.memory.route("dock", "bay") and lane.memory.route("dock", "L1_1")


def test_a_restricted_spot_is_not_crossed_when_its_place_is_gone(lane):
    lane.restrict_place("L1_2")
    assert "restricted spot L1_2" in lane.update_map(corridor([10, 30, 40]))["notes"][0]
    assert not lane.memory.route("dock", "bay")


def test_a_closure_that_was_carried_over_and_reopened_does_not_come_back(lane):
    lane.close_link("L1_2", "L1_3")
    lane.update_map(corridor([10, 40]))
    lane.open_link("L1_1", "L1_2")
    for xs in ([10, 40], [10, 20, 30, 40]):
        lane.update_map(corridor(xs))
        assert lane.closures() == []
