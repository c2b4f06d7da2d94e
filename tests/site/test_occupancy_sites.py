import math

import numpy as np
import pytest
from PIL import Image

from homing import Building, HomingError, Site

POSES = "dock: {x: 1, y: 1, yaw: 0}\nvault: {x: 15, y: 1, yaw: 3}\n"


def write_map(folder, seed, name="map"):
    """Two rooms of 8 by 8 m, with a door at y = 5 to 6.2 m, and specks that make each seed's graph another."""
    free = np.zeros((160, 320), bool)
    free[2:-2, 2:158] = free[2:-2, 162:-2] = free[100:124, 150:170] = True
    rng = np.random.default_rng(seed)
    free[rng.integers(50, 150, 6), rng.choice([*range(20, 130), *range(190, 300)], 6)] = False
    Image.fromarray(free[::-1].astype(np.uint8) * 254).save(folder / f"{name}.png")
    settings = "resolution: 0.05\norigin: [0, 0, 0]\nnegate: 0\noccupied_thresh: 0.65\nfree_thresh: 0.196\n"
    (folder / f"{name}.yaml").write_text(f"image: {name}.png\n{settings}")
    (folder / "poses.yaml").write_text(POSES)
    return folder / f"{name}.yaml"


def load(folder, seed):
    return Building.load(write_map(folder, seed), labels=folder / "poses.yaml")


@pytest.fixture
def rooms(tmp_path):
    with Site.create(tmp_path / "site", load(tmp_path, 0)) as site:
        yield site


def test_no_edit_makes_a_link_through_a_wall(rooms):
    shelf = rooms.add_place("shelf", (8.5, 0.6)).place
    (joined,) = rooms.layout.links[shelf]
    assert rooms.building.places[joined].position[0] > 8
    with pytest.raises(HomingError, match="does not fit"):
        rooms.add_place("in the wall", (8, 2))
    with pytest.raises(HomingError, match="would touch an obstacle"):
        rooms.add_place("bench", (7, 1), links=["vault"])
    with pytest.raises(HomingError, match="would touch an obstacle"):
        rooms.move_place(shelf, (7, 0.6))
    assert rooms.building.places[shelf].position == (8.5, 0.6, 0)


@pytest.mark.parametrize("shut_by", ["closing", "restricting", "deleting"])
def test_a_door_stays_shut_when_the_graph_is_drawn_anew(rooms, tmp_path, shut_by):
    while route := rooms.memory.route("dock", "vault"):
        inside = next(index for index, place in enumerate(route) if rooms.building.places[place].position[0] > 8)
        if shut_by == "closing":
            rooms.close_link(*route[inside - 1 : inside + 1])
        else:
            (rooms.restrict_place if shut_by == "restricting" else rooms.delete_place)(route[inside])
    for seed in (1, 2, 3):
        rooms.update_map(load(tmp_path, seed))
        assert not rooms.memory.route("dock", "vault")
        assert rooms.memory.route("dock", rooms.building.locate((2, 7)))


def test_taught_spots_stay_when_the_graph_is_drawn_anew(rooms, tmp_path):
    spots = [place for place in rooms.building.places.values() if place.has_generated_id]
    entries = {rooms.teach(f"spot {number}", place.id).id: place.position for number, place in enumerate(spots)}
    assert rooms.update_map(load(tmp_path, 1))["new_ids"]
    assert len(rooms.taught()) == len(spots)
    for entry in rooms.taught():
        assert math.dist(rooms.building.places[entry.place].position, entries[entry.id]) <= 2
        assert rooms.memory.route("dock", entry.place)


def test_remap_keeps_the_radius_and_asks_for_the_keepout_mask(homing, tmp_path):
    folder, grid, mask = tmp_path / "site", write_map(tmp_path, 0), write_map(tmp_path, 1, "mask")
    homing("init", folder, "--building", grid, "--robot-radius=0.4", "--keepout", mask)
    assert "--no-keepout" in homing("remap", folder, "--building", grid, fails=True)
    homing("remap", folder, "--building", grid, "--no-keepout")
    with Site.open(folder) as site:
        assert (site.floor_picture(1).robot_radius_m, site.floor_picture(1).has_keepout) == (0.4, False)
