from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from homing import Building, HomingError
from homing.world.building import FloorPicture, Link, Photo, Place, View
from homing.world.formats.images import as_png

names = st.text(st.characters(codec="utf-8", categories=["L", "N", "P"]), min_size=1, max_size=6)
numbers = st.floats(-6, 6)
places = st.builds(
    Place,
    id=names,
    position=st.tuples(numbers, numbers, numbers),
    name=st.none() | names,
    floor=st.none() | st.integers(-3, 3) | names,
    views=st.lists(st.builds(View, names, st.none() | numbers, numbers), max_size=2).map(tuple),
    aliases=st.lists(names, max_size=3, unique=True).map(tuple),
    restricted=st.booleans(),
    yaw=st.none() | numbers,
    rmf_waypoint=st.none() | names,
    has_generated_id=st.booleans(),
)


@given(st.lists(places, min_size=1, max_size=4, unique_by=lambda place: place.id), st.data())
@settings(max_examples=40, deadline=None, derandomize=True)
def test_a_saved_building_loads_as_it_was(tmp_path_factory, places, data):
    path = tmp_path_factory.mktemp("saved") / "building.json"
    ids = st.sampled_from([place.id for place in places])
    links = data.draw(st.lists(st.builds(Link, ids, ids, st.sampled_from(["level", "lift"]), st.booleans())))
    places[0] = replace(places[0], photos=(Photo(path.parent / "photos" / "a.jpg", 90),))
    building = Building(
        "b", places, links, pictures=[FloorPicture(1, as_png(Image.new("L", (2, 2))), (1, -2), 0.05, 0.3)]
    )
    building.save(path)
    loaded = Building.load(path)
    assert (loaded.name, loaded.places, loaded.links) == (building.name, building.places, building.links)
    assert (loaded.pictures, loaded.notes) == (building.pictures, ())


def test_labels_add_aliases_a_restriction_and_a_yaw(tmp_path):
    (tmp_path / "map.csv").write_text("id,x,y,aliases,restricted,yaw\na,0,0,hall|foyer,no,0\nb,4,0,,,\n")
    (tmp_path / "labels.csv").write_text("id,aliases,restricted,yaw\na,lobby,,\nb,,TRUE,1.5\n")
    building = Building.load(tmp_path / "map.csv", labels=tmp_path / "labels.csv")
    assert [(p.aliases, p.restricted, p.yaw) for p in building.places.values()] == [
        (("hall", "foyer", "lobby"), False, 0),
        ((), True, 1.5),
    ]
    assert building.locate("Foyer") == "a"


@pytest.mark.parametrize(
    ("fields", "cause"),
    [({"yaw": 90}, "radians"), ({"aliases": "hall"}, "list of names"), ({"aliases": ("x" * 201,)}, "200 characters")],
)
def test_refuses_what_a_place_cannot_have(fields, cause):
    with pytest.raises(HomingError, match=cause):
        Building("b", [Place("a", (0, 0, 0), **fields)], []).check()


def test_a_damaged_picture_is_refused(tmp_path):
    Building("b", [Place("a", (0, 0, 0))], [], pictures=[FloorPicture(1, b"x", (0, 0), 1)]).save(tmp_path / "b.json")
    with pytest.raises(HomingError, match=r"pictures\[0\] is not"):
        Building.load(tmp_path / "b.json")
