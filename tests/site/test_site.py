import math
import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from homing import HomingError, Site


def test_a_trip_has_a_route_and_waypoints(site):
    trip = site.go("take this to the pharmacy", start="entrance", heading_deg=0)
    assert (trip.route, trip.goal, trip.sure) == (["entrance", "hall_1", "hall_2", "dispensary"], "dispensary", True)
    assert [trip.waypoints[0], trip.waypoints[-1]] == [(0, 0, 0, math.pi / 2, 1), (10, -5, 0, -math.pi / 2, 1)]
    assert site.trip(trip.id) == trip


def test_two_places_of_one_name_are_both_offered(site):
    trip = site.go("go to the office", "hall_5")
    assert {trip.goal, trip.alternatives[0].place} == {"office_north", "office_south"}
    assert not trip.sure
    assert trip.confidence + sum(other.confidence for other in trip.alternatives) <= 1


@pytest.mark.parametrize("text", ["qwpx zzkr", "What is the tallest mountain?", "I enjoy jazz on Sundays", "!!!", "17"])
def test_text_that_is_no_instruction_gets_low_confidence(site, text):
    assert site.go(text, "hall_3").confidence < 0.25


def test_a_copy_of_a_site_remembers_everything(tmp_path, clinic):
    with Site.create(tmp_path / "site", clinic, explore=True) as site:
        trip = site.go("go to the kitchen", "entrance")
        site.feedback(trip.id, goal="hall_1")
        status, discovered = site.status(), list(site.memory.positions)
    assert 1 < status["visited"] < status["places"]
    shutil.move(tmp_path / "site", tmp_path / "elsewhere é")
    with Site.open(tmp_path / "elsewhere é") as copy:
        assert (copy.status(), list(copy.memory.positions)) == (status, discovered)
        assert copy.go("go to the kitchen", "entrance").goal == "hall_1"


def test_an_open_site_sees_feedback_given_elsewhere(site):
    trip = site.go("go to the cave", "entrance")
    with Site.open(site.path) as other:
        other.feedback(trip.id, goal="yard")
    assert site.go("go to the cave", "lab").goal == "yard"


def test_threads_may_share_a_site(site):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: site.feedback(site.go(f"go to bay {n}", "lab").id, goal="yard"), range(24)))
    assert (site.status()["trips"], site.status()["feedback"]) == (24, 24)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((" \n", "lab"), "empty"),
        (("go " * 1000, "lab"), "too long"),
        (("go \udc80", "lab"), "UTF-8"),
        (("go", "kitchin"), "nearest names: kitchen"),
        (("go", "lab", math.nan), "finite"),
    ],
    ids=range(5),
)
def test_a_bad_request_changes_nothing(site, arguments, cause):
    with pytest.raises(HomingError, match=cause):
        site.go(*arguments)
    assert site.status()["trips"] == 0


def test_a_failed_creation_leaves_nothing(site, tmp_path, clinic):
    with pytest.raises(HomingError, match="already exists"):
        Site.create(site.path, clinic)
    with pytest.raises(HomingError, match="no model at"):
        Site.create(tmp_path / "new", clinic, model=tmp_path / "missing")
    assert list(tmp_path.iterdir()) == [site.path]


def test_a_site_from_a_newer_version_is_left_alone(site):
    site.close()
    database = site.path / "site.sqlite"
    with closing(sqlite3.connect(database)) as connection:
        connection.execute("PRAGMA user_version = 3")
    content = database.read_bytes()
    with pytest.raises(HomingError, match="newer Homing"):
        Site.open(site.path)
    assert database.read_bytes() == content


@pytest.mark.parametrize("name", ["site.sqlite", "models/1/model.safetensors", "models/1/config.json"])
@pytest.mark.parametrize("kept_bytes", [0, 5000])
def test_a_truncated_file_is_named(site, name, kept_bytes):
    site.close()
    (site.path / name).write_bytes((site.path / name).read_bytes()[: min(kept_bytes, 900 if "json" in name else 5000)])
    with pytest.raises(HomingError, match=name), Site.open(site.path) as damaged:
        damaged.go("go to the kitchen", "lab")
