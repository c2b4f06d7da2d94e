import itertools
import math

import numpy as np
import pytest
import yaml
from PIL import Image

from homing import Building, HomingError
from homing.world.formats.occupancy.grid import read_grid
from homing.world.formats.occupancy.picture import is_clear
from homing.world.inspection import warnings_about
from homing.world.search import search

from . import grids


def two_rooms(door_cells=20):
    """Each is 4 m square, with a wall at x = 4 and a door that starts at y = 1."""
    free = np.ones((80, 162), bool)
    free[:, 80:82] = False
    free[20 : 20 + door_cells, 80:82] = True
    return free


def load(folder, free, poses, origin=(0, 0, 0), **options):
    (folder / "poses.yaml").write_text(yaml.safe_dump(poses))
    return Building.load(grids.write_map(folder, free, origin=origin), labels=folder / "poses.yaml", **options)


def changed(path, **settings):
    path.write_text(yaml.safe_dump(yaml.safe_load(path.read_text()) | settings))
    return path


def reaches(building, start, goal):
    return goal in search(building.lengths_m, start).distance_m


WEST_AND_EAST = {"west": {"x": 1.01, "y": 3.02, "yaw": 1.5}, "east": {"x": 7, "y": 3}}


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("make", "size"), [(grids.offices, 240), (grids.scanned, 240), (grids.hall, 260), (grids.cave, 150)]
)
def test_links_are_clear_join_what_free_space_joins_and_are_short(tmp_path, make, size, seed):
    rng = np.random.default_rng(seed)
    figures = grids.measure(tmp_path, make(rng, size), rng.uniform(1, 6), 10, rng)
    assert (figures["touching"], figures["missed"]) == (0, 0)
    assert figures["stretch"] < 1.15
    assert figures["waypoints"] < size * size / 100


@pytest.mark.parametrize("radius", [0, 0.3, 0.44])
def test_a_maze_one_cell_wide_is_followed(tmp_path, radius):
    rng = np.random.default_rng(0)
    figures = grids.measure(tmp_path, rng.random((25, 25)) > 0.3, radius, 15, rng, resolution=0.5)
    assert (figures["touching"], figures["missed"], figures["pairs"] > 20) == (0, 0, True)


@pytest.mark.parametrize("name", ["depot", "tb3_sandbox"])
def test_the_published_grids(shared_data, tmp_path, name):
    free = read_grid(shared_data / "maps" / "nav2-grids" / f"{name}.yaml").values == 0
    figures = grids.measure(tmp_path, free, 4.4, 14, np.random.default_rng(0))
    assert (figures["touching"], figures["missed"], figures["stretch"] < 1.08) == (0, 0, True)


@pytest.mark.parametrize(
    ("door_cells", "radius_m", "fits"), [(9, 0.22, True), (9, 0.23, False), (10, 0.249, True), (10, 0.25, False)]
)
def test_a_door_is_passed_just_when_it_is_wider_than_the_robot(tmp_path, door_cells, radius_m, fits):
    building = load(tmp_path, two_rooms(door_cells), WEST_AND_EAST, robot_radius_m=radius_m)
    assert reaches(building, "west", "east") == fits
    assert any("cannot be reached" in note for note in building.notes) != fits
    assert warnings_about(building) == []


def test_waypoints_keep_to_the_middle_of_a_corridor(tmp_path):
    building = Building.load(grids.write_map(tmp_path, np.ones((40, 600), bool)))
    assert {place.position[1] for place in building.places.values()} == {1.0}
    assert len(building.places) <= 15


def test_no_way_depends_on_a_pose(tmp_path):
    building = load(tmp_path, two_rooms(), WEST_AND_EAST | {"door": {"x": 4.05, "y": 1.5}})
    without_door = {place: ends for place, ends in building.lengths_m.items() if place != "door"}
    assert "east" in search(without_door, "west").distance_m


def test_poses_keep_their_exact_position_and_yaw_on_a_turned_map(tmp_path):
    poses = {"west": {"x": 6.99, "y": -3.98, "yaw": 1.5}, "east": {"x": 7, "y": 2}}
    building = load(tmp_path, two_rooms(), poses, origin=(10, -5, math.pi / 2))
    assert (building.places["west"].position, building.places["west"].yaw) == ((6.99, -3.98, 0), 1.5)
    assert reaches(building, "west", "east")
    (picture,) = building.pictures
    assert (picture.origin, picture.metres_per_pixel, picture.yaw) == ((10, -5), 0.05, math.pi / 2)
    assert (is_clear(picture, (7, -4), (7, 2)), is_clear(picture, (8.5, -4), (8.5, 2))) == (False, True)


def test_each_pose_without_a_way_is_named_with_its_cause(tmp_path):
    free = two_rooms(door_cells=0)
    poses = {"wall": [4.05, 3], "far": [50, 0], "tight": [0.1, 2], "shut in": [7, 3], "a": [1, 1], "b": [3, 3]}
    building = load(tmp_path, free, poses)
    notes = "\n".join(building.notes)
    for cause in ["wall at (4.05, 3) is in a wall", "far at (50, 0) is outside", "tight at (0.1, 2) is 0.10 m from"]:
        assert cause in notes
    assert "no way back: far, shut in, tight, wall." in notes
    assert not any(building.links[pose] for pose in ("wall", "far", "tight"))


def test_a_position_is_not_located_through_a_wall(tmp_path):
    building = load(tmp_path, two_rooms(), WEST_AND_EAST | {"behind": {"x": 4.35, "y": 3.5}})
    assert building.places[building.locate((3.75, 3.5))].position[0] < 4
    assert building.locate((4.4, 3.5)) == "behind"


@pytest.mark.parametrize(
    ("shape", "zone", "resolution", "origin"),
    [
        ((80, 162), np.s_[15:45, 70:72], 0.05, (0, 0, 0)),
        ((4, 4), np.s_[0:2, 1], 0.5, (3, 1, 0)),
        ((200, 9), np.s_[:, 4], 0.01, (3.9, 0.5, 0)),
    ],
    ids=["same", "coarser", "finer"],
)
def test_a_keep_out_mask_closes_a_door(tmp_path, shape, zone, resolution, origin):
    allowed = np.ones(shape, bool)
    allowed[zone] = False
    mask = grids.write_map(tmp_path, allowed, "mask", resolution, origin)
    building = load(tmp_path, two_rooms(), WEST_AND_EAST | {"near": {"x": 3, "y": 3}}, keepout=mask)
    assert (reaches(building, "west", "east"), reaches(building, "west", "near")) == (False, True)
    assert building.pictures[0].has_keepout
    assert not is_clear(building.pictures[0], (2, 1.5), (6, 1.5))


@pytest.mark.parametrize(
    ("settings", "values"),
    [
        ({}, [100, 100, -1, -1, 0, 0]),
        ({"negate": 1}, [0, 0, -1, 100, 100, 100]),
        ({"free_thresh": 0.25}, [100, 100, -1, 0, 0, 0]),
        ({"mode": "Scale", "free_thresh": 0.2, "occupied_thresh": 0.8}, [100, 100, 50, 0, 0, 0]),
        ({"mode": "raw", "negate": True}, [0, 40, -1, -1, -1, -1]),
    ],
)
@pytest.mark.parametrize("kind", ["L.pgm", "L.png", "RGB.png", "P.png", "I;16.png", "I;16.pgm"])
def test_greys_have_the_map_servers_values(tmp_path, settings, values, kind):
    greys, mode = np.array([[0, 40, 128, 205, 254, 255]], np.uint8), kind.split(".")[0]
    image = Image.fromarray(greys.astype(np.uint16) * 257) if mode == "I;16" else Image.fromarray(greys).convert(mode)
    image.save(tmp_path / kind)
    path = changed(grids.write_map(tmp_path, two_rooms()), image=kind, **settings)
    assert read_grid(path).values.tolist() == [values]


def test_a_transparent_cell_is_unknown(tmp_path):
    Image.fromarray(np.array([[[255, 255], [255, 254]]], np.uint8)).save(tmp_path / "a.png")
    assert read_grid(changed(grids.write_map(tmp_path, two_rooms()), image="a.png")).values.tolist() == [[0, -1]]


@pytest.mark.parametrize(
    ("settings", "image", "cause"),
    [
        ({"image": "gone.pgm"}, None, "gone.pgm: No such file"),
        ({}, b"P5 100 100 255 abc", "truncated"),
        ({}, b"P2 3 3 255 1 2", "truncated"),
        ({}, b"hello", "not a PGM"),
        ({}, b"P5 9000 9000 255 ", "limit of 64,000,000 pixels"),
        ({}, b"P5 900000 900000 255 ", "limit of 64,000,000 pixels"),
        ({"resolution": 0}, None, "resolution: .*greater than 0"),
        ({"resolution": 1e-300}, None, "resolution must be at least"),
        ({"origin": [0, 0]}, None, r"origin\[2\]"),
        ({"mode": "binary"}, None, "mode: .*trinary"),
        ({"free_thresh": 25}, None, "from 0 to 1"),
        ({"negate": 1}, None, "fits nowhere.*negate"),
    ],
)
def test_a_bad_map_is_refused_with_its_cause(tmp_path, settings, image, cause):
    path = changed(grids.write_map(tmp_path, two_rooms()), **settings)
    if image:
        (tmp_path / "map.pgm").write_bytes(image)
    with pytest.raises(HomingError, match=cause):
        Building.load(path)


@pytest.fixture
def floors(tmp_path):
    (tmp_path / "all.csv").write_text("name,floor,x,y\nLift,G,1,1\nlab,G,7,3\nLift,1,1,1\nward,1,7,3\n")
    (tmp_path / "g.csv").write_text("name,x,y\nLift,1,1\nlab,7,3\n")
    (tmp_path / "1.csv").write_text("name,x,y\nLift,1,1\nward,7,3\n")
    return [grids.write_map(tmp_path, two_rooms(), name) for name in ("ground", "first")]


@pytest.mark.parametrize("labels", [["all.csv"], ["g.csv", "1.csv"]])
def test_floors_are_joined_at_the_named_lift(tmp_path, floors, labels):
    building = Building.load(floors, labels=[tmp_path / name for name in labels], floors=["G", "1"], lifts=["lift"])
    assert [link[:2] for link in building.all_links() if link.kind == "lift"] == [
        ("Lift@G", "Lift@1"),
        ("Lift@1", "Lift@G"),
    ]
    assert (building.floors["lab"], building.floors["ward"], reaches(building, "lab", "ward")) == ("G", 1, True)
    assert [picture.floor for picture in building.pictures] == ["G", 1]
    building.save(tmp_path / "saved.json")
    assert Building.load(tmp_path / "saved.json").pictures == building.pictures


@pytest.mark.parametrize(
    ("maps", "labels", "options", "cause"),
    [
        (2, "all.csv", {}, "on the floor 'G', and the maps are of 1, 2"),
        (1, "all.csv", {}, "on the floor 'G'"),
        (2, "g.csv", {}, "'Lift' has no floor"),
        (2, "all.csv", {"floors": ["G", "1"], "lifts": ["lab"]}, "at least two floors"),
        (2, "all.csv", {"floors": ["G", "g"]}, "2 different floors"),
        (1, "g.csv", {"robot_radius_m": math.nan}, "radius is from 0"),
    ],
)
def test_floors_that_do_not_fit_together_are_refused(tmp_path, floors, maps, labels, options, cause):
    with pytest.raises(HomingError, match=cause):
        Building.load(floors[:maps], labels=tmp_path / labels, **options)


def test_a_robot_is_located_wherever_it_fits_in_a_hall(tmp_path):
    building = Building.load(grids.write_map(tmp_path, np.ones((310, 630), bool)))
    for x, y in itertools.product(np.linspace(0.3, 31.2, 6), np.linspace(0.3, 15.2, 4)):
        assert math.dist(building.places[building.locate((x, y))].position[:2], (x, y)) < 8
