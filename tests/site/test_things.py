import pytest

from homing import Building, Site
from homing.world.building import Link, Place, View

ROOMS = {
    "a": ("office", ["a cactus", "a desk"]),
    "b": ("office", ["a desk", "a harpsichord"]),
    "c": ("workshop", ["a 3D printer", "a lathe"]),
    "d": (None, ["a defibrillator"]),
    "e": ("store", ["a laser printer"]),
}


def building(rooms):
    places = [Place(f"h{n}", (6 * n, 0, 0)) for n in range(len(rooms))]
    links = [Link(f"h{n}", f"h{n - 1}") for n in range(1, len(rooms))]
    for n, (place, (name, sees)) in enumerate(rooms.items()):
        places.append(Place(f"door-{place}", (6 * n, 6, 0), name, views=tuple(map(View, sees))))
        links.append(Link(f"h{n}", f"door-{place}"))
    return Building("works", places, links + [Link(link.target, link.source) for link in links])


@pytest.fixture(scope="module")
def works(tmp_path_factory):
    with Site.create(tmp_path_factory.mktemp("things") / "site", building(ROOMS)) as site:
        yield site


@pytest.mark.parametrize(
    ("text", "goal"),
    [
        ("go to the room with the cactus", "a"),
        ("the office with the harpsichord", "b"),
        ("take this to where the 3D printer is", "c"),
        ("find the lathe", "c"),
        ("bring me the defibrillator", "d"),
        ("go to the laser printers", "e"),
        ("go to the store", "e"),
    ],
)
@pytest.mark.parametrize("start", ["h0", "h4"])
def test_a_place_is_found_by_what_was_written_of_it(works, text, goal, start):
    assert works.go(text, start).goal == f"door-{goal}"


def test_a_place_with_no_name_may_be_of_the_kind_asked_for_but_that_is_not_sure(works):
    trip = works.go("go to the office with the defibrillator", "h0")
    assert (trip.goal, trip.sure) == ("door-d", False)
    assert works.go("go to the workshop near the defibrillator", "h0").goal == "door-c"


def test_a_thing_that_moves_is_found_where_it_is_now(tmp_path):
    with Site.create(tmp_path / "site", building(ROOMS)) as site:
        assert site.go("go to the cactus", "h2").goal == "door-a"
        site.update_map(building(ROOMS | {"a": ("office", ["a desk"]), "e": ("store", ["a cactus"])}))
        assert site.go("go to the cactus", "h2").goal == "door-e"
