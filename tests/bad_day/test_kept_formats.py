"""What an earlier release wrote must open, and go on working. See the README beside the files."""

import shutil

import pytest

from homing import Site

NICKNAMES = {"the cave": "p24", "the fishbowl": "p48", "the igloo": "p26"}


@pytest.fixture
def old(kept, tmp_path):
    with Site.open(shutil.copytree(kept / "site", tmp_path / "site")) as site:
        yield site


def test_a_site_of_format_1_opens_whole(old):
    status = old.status()
    counts = {"places": 52, "visited": 52, "trips": 63, "feedback": 62, "withdrawn": 1, "waiting": 0, "model": 2}
    assert {name: status[name] for name in counts} == counts
    assert [(model["version"], model["learned"]) for model in status["models"]] == [(1, 0), (2, 60)]
    assert (old.building.locate("Zoë's café"), len(old.building.all_links())) == ("p7", 118)
    assert old.memory.route("p0", "p4") == ["p0", "p5", "p2", "p22", "p3", "p4"]  # around the closed link

    withdrawn, wrong, right, *corrected = old.history(100)
    assert [trip.verdict for trip in (withdrawn, wrong, right)] == [None, "wrong", "ok"]
    assert (right.request.heading_deg, right.outcome.route, right.model) == (90, ["p3", "p4", "p49", "p51", "p26"], 2)
    assert {trip.request.user for trip in corrected} == {"ana", "Zoë"}
    assert [trip.goal for trip in corrected[::-1]] == [*NICKNAMES.values()] * 20


def test_a_site_of_format_1_goes_on_working(old):
    for nickname, goal in (NICKNAMES | {"Zoë's café": "p7"}).items():
        trip = old.go(f"bring the post to {nickname}", "p10")
        assert (trip.goal, trip.sure) == (goal, True)
    assert {entry.words: entry.place for entry in old.taught()} == NICKNAMES
    old.feedback(61, goal="p1", key="first")
    assert old.past_trip(61).verdict == "ok"
    old.feedback(old.go("go to the attic", "p0").id, goal="p4")
    old.open_link("p0", "p4")
    assert old.go("go to the attic", "p0").route == ["p0", "p4"]
    assert old.adapt().model == 2  # names are not trained on, so there is nothing to add
    assert old.rollback(1) == 1
    assert old.go("go to the cave", "p3").goal == "p24"


def test_a_model_of_format_1_makes_a_site(kept, tmp_path, clinic):
    with Site.create(tmp_path / "site", clinic, kept / "model") as site:
        trip = site.go("turn left, pass the desk and stop", "entrance", 0)
        assert site.memory.can_walk(trip.route) and 0 < trip.confidence <= 1
        assert site.go("go to the pharmacy", "entrance").goal == "dispensary"
