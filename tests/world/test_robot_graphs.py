"""Open-RMF, Nav2 and tmap2 files are read as their own tools read them."""

import json
import math

import pytest
import yaml
from PIL import Image

from homing import Building, HomingError
from homing.world.inspection import cut_off_places


def load(tmp_path, document, name="map.yaml"):
    (tmp_path / name).write_text(json.dumps(document) if name.endswith("json") else yaml.safe_dump(document))
    return Building.load(tmp_path / name)


def lifts_of(building):
    return sorted(link[:2] for link in building.all_links() if link.kind == "lift" and link.source < link.target)


def test_an_exported_nav_graph_has_one_way_lanes_and_lifts(tmp_path):
    def level(name):
        vertices = [[2, -3, {"name": name, "is_charger": True}], [8, -3, {"name": "", "lift": "A"}]]
        return {"vertices": vertices, "lanes": [[0, 1, {"is_bidirectional": False}]]}

    levels = {"L10": level("roof"), "L2": level("ward"), "B1": level("dock"), "empty": {"lanes": [], "vertices": []}}
    building = load(tmp_path, {"building_name": "shed", "levels": levels})
    assert (building.name, building.lengths_m["dock"], building.places["dock"].position) == (
        "shed",
        {"B1_1": 6},
        (2, -3, 0),
    )
    assert "dock" not in building.links["B1_1"]
    assert lifts_of(building) == [("B1_1", "L2_1"), ("L10_1", "L2_1")]
    assert (building.places["ward"].rmf_waypoint, building.places["L2_1"].has_generated_id) == ("ward", True)


@pytest.mark.parametrize(
    ("changes", "links"),
    [
        ({}, [("c1", "c2"), ("c2", "c3")]),
        ({"highest_floor": "L2", "lowest_floor": ""}, [("c1", "c2")]),
        ({"lowest_floor": "L2"}, [("c2", "c3")]),
        ({"level_doors": {"L1": ["d"], "L2": [], "L3": ["d"]}}, [("c1", "c3")]),
    ],
)
def test_a_lift_stops_within_its_range_where_it_has_doors(tmp_path, changes, links):
    levels = {
        f"L{n}": {"elevation": 4 * n, "vertices": [[0, 0, 0, ""], [5, 0, 0, f"c{n}"]], "lanes": [[0, 1]]}
        for n in (1, 2, 3)
    }
    lift = {"x": 5, "y": 0, "width": 2, "depth": 2, "level_doors": {name: ["d"] for name in levels}} | changes
    assert (
        lifts_of(load(tmp_path, {"coordinate_system": "cartesian_meters", "levels": levels, "lifts": {"A": lift}}))
        == links
    )


def geographic(longitude, latitude, **parameters):
    vertices = [[longitude, latitude, 0, "gate"], [longitude + 0.0003, latitude, 0, "stores"]]
    return {
        "coordinate_system": "wgs84",
        "parameters": parameters,
        "levels": {"G": {"vertices": vertices, "lanes": [[0, 1]]}},
    }


def test_a_geographic_map_is_in_metres_east_and_north(tmp_path):
    assert load(tmp_path, geographic(10, 50)).places["stores"].position == pytest.approx((21.509, 0, 0), abs=1e-3)


def test_a_geographic_map_is_projected_as_it_says(tmp_path):
    """SVY21's origin, with its false easting and northing."""
    building = load(tmp_path, geographic(103 + 50 / 60, 1 + 22 / 60, generate_crs=[1, "EPSG:3414"]))
    assert building.places["gate"].position == pytest.approx((28001.642, 38744.572, 0), abs=1e-3)


@pytest.mark.parametrize(
    ("document", "cause"),
    [
        (geographic(10, 95), "not a longitude and a latitude"),
        (geographic(10, 50, generate_crs=[1, "EPSG:0"]), "no known coordinate system"),
        (geographic(10, 50, generate_crs=[1, "EPSG:4326"]), "not in metres"),
        ({"levels": {"G": {"vertices": [[0, 0, {}]], "lanes": [[0, -1, {}]]}}}, r"lanes\[0\] joins vertices 0 and -1"),
        ({"nodes": [{"node": {"name": "a"}}]}, r"nodes\[0\].node.pose"),
    ],
)
def test_a_bad_graph_is_refused(tmp_path, document, cause):
    with pytest.raises(HomingError, match=cause):
        load(tmp_path, document)


def test_a_drawing_lies_under_its_lanes(tmp_path):
    level = {
        "vertices": [[0, 0, 0, "a"], [40, 0, 0, "b"]],
        "lanes": [[0, 1]],
        "measurements": [[0, 1, {"distance": [3, 4]}]],
    }
    document = {"levels": {"L1": level | {"drawing": {"filename": "plan.png"}}}}
    assert "without its floor plan" in load(tmp_path, document).notes[0]
    Image.new("L", (40, 30)).save(tmp_path / "plan.png")
    (picture,) = load(tmp_path, document).pictures
    assert (picture.floor, picture.origin, picture.metres_per_pixel, picture.yaw) == ("L1", (0, -3), 0.1, 0)


def test_tmap2_has_directed_edges_yaws_and_restrictions(tmp_path):
    def node(name, x, edges, **more):
        pose = {"position": {"x": x, "y": 0, "z": 0}, "orientation": {"x": 0, "y": 0, "z": 1, "w": 0}}
        return {"node": {"name": name, "pose": pose, "edges": edges, **more}}

    nodes = [
        node(
            "a",
            0,
            [{"node": "b", "restrictions_planning": "robot_short"}, {"node": "c", "restrictions_planning": "False"}],
        ),
        node("b", 6, []),
        node("c", 9, None, restrictions_planning="False"),
    ]
    building = load(tmp_path, {"name": "shed", "nodes": nodes}, "map.tmap2")
    assert (building.lengths_m, building.places["a"].yaw) == ({"a": {"b": 6}, "b": {}, "c": {}}, math.pi)
    assert [place.restricted for place in building.places.values()] == [False, False, True]
    assert "robot_short" in building.notes[0]


def test_the_published_tmap2(shared_data):
    building = Building.load(shared_data / "maps" / "tmap2" / "network_autogen.tmap2.yaml")
    assert (len(building.places), len(building.all_links()), cut_off_places(building)) == (190, 437, [])


def point(node, **properties):
    return {"properties": {"id": node, **properties}, "geometry": {"type": "Point", "coordinates": [node, 0]}}


def test_nav2_skips_what_is_neither_a_point_nor_a_line(tmp_path):
    others = [
        {"properties": {"startid": 0, "endid": 1}, "geometry": None},
        {"properties": None, "geometry": {"type": "Polygon"}},
    ]
    building = load(tmp_path, {"features": [point(0, frame="map"), point(1), *others]}, "map.geojson")
    assert (list(building.places), building.all_links(), building.notes[-1][-6:]) == (["0", "1"], [], " 2, 3.")


def test_nav2_nodes_in_different_frames_are_refused(tmp_path):
    with pytest.raises(HomingError, match="node 1 in 'dock'"):
        load(tmp_path, {"features": [point(0), point(1, frame="dock")]}, "map.geojson")
