import json
import math

import pytest
import yaml

from homing import Building, HomingError
from homing.world.building import View
from homing.world.inspection import cut_off_places, warnings_about

CSV = 'id,x,y,z,name,sees,links\nlobby,0,0,0,main lobby,"a desk, tall|doors",lab\nlab,4.5,-3,0,Café,,\n'


def load(tmp_path, name, text, **options):
    (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return Building.load(tmp_path / name, **options)


@pytest.mark.parametrize(
    "text",
    [
        CSV,
        "\ufeff" + CSV.replace("\n", "\r\n"),
        "Our clinic,,,\n\n" + CSV.replace("id,x,y,z", " ID ,X (m),Y,Z") + ",,,,,,\n\n",
        "sep=;\nid;x;y;z;name;sees;links\nlobby;0;0;0;main\u00a0lobby;a desk, tall | doors;LAB\nlab;4,5;-3;0;Café;;\n",
        "links\tname\tid\tx\ty\tsees\tnote\n"
        "lab\tmain lobby\tlobby\t0\t0\ta desk, tall|doors\tok\n\tCafé\tlab\t4.5\t-3\n",
    ],
    ids=range(5),
)
def test_a_spreadsheet_reads_the_same_however_it_was_saved(tmp_path, text):
    building = load(tmp_path, "map.CSV", text)
    assert [(place.id, place.position, place.name, place.views) for place in building.places.values()] == [
        ("lobby", (0, 0, 0), "main lobby", (View("a desk, tall"), View("doors"))),
        ("lab", (4.5, -3, 0), "Café", ()),
    ]
    assert {link[:2] for link in building.all_links()} == {("lobby", "lab"), ("lab", "lobby")}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (CSV + "lab,1,1,0,,,", "row 4: the id 'lab' was already used in .* row 3"),
        (CSV + "shop,1,1,0,,,mall", "row 4: it links to 'mall'"),
        (CSV + "shop,1,near,0,,,", "row 4: y must be a number"),
        (CSV + 'shop,"1,204",1,0,,,', "thousands or decimals"),
        (CSV + "shop,1,5,2,0,,,lab", "more cells"),
        (CSV + "Total,4.5,-3,0,,,", "row of totals"),
        (CSV.encode("cp1252"), "CSV UTF-8"),
        ("a,b\n1,2", "no header row"),
        (CSV + 'shop,1,1,0,"the shop,,\nbar,2,2,0,,,', "row 4: .*quotes"),
    ],
    ids=range(9),
)
def test_a_bad_spreadsheet_is_refused_with_its_row(tmp_path, text, cause):
    with pytest.raises(HomingError, match=cause):
        load(tmp_path, "map.csv", text)


def test_floors_saved_with_decimals_are_numbers(tmp_path):
    building = load(tmp_path, "map.csv", "id;x;y;floor\na;0;0;1.0\nb;0;0;-2,00\nc;0;0;1.5\nd;0;0;L1\n")
    assert building.floors == {"a": 1, "b": -2, "c": "1.5", "d": "L1"}


def test_columns_that_are_not_read_are_named(tmp_path):
    assert load(tmp_path, "map.csv", CSV).notes == ()
    assert load(tmp_path, "map.csv", CSV.replace("sees", "see")).notes == (
        "These columns of map.csv are not read: see.",
    )


def test_labels_without_rows_are_refused(tmp_path):
    (tmp_path / "labels.csv").write_text("id,name\n")
    with pytest.raises(HomingError, match=r"labels\.csv has no places"):
        load(tmp_path, "map.csv", CSV, labels=tmp_path / "labels.csv")


def nav2(*edges):
    nodes = [{"properties": {"id": n}, "geometry": {"type": "Point", "coordinates": [4.0 * n, 0]}} for n in range(3)]
    lines = [{"properties": {"startid": a, "endid": b}, "geometry": {"type": "LineString"}} for a, b in edges]
    return json.dumps({"features": nodes + lines})


def test_nav2_edges_are_one_way_and_labels_describe_the_nodes(tmp_path):
    building = load(tmp_path, "map.geojson", nav2((0, 1), (1.0, 0.0), (1, 2)))
    assert (building.lengths_m["1"], building.lengths_m["2"], cut_off_places(building)) == ({"0": 4, "2": 4}, {}, ["2"])
    assert "nothing to go by" in warnings_about(building)[1]
    (tmp_path / "labels.csv").write_text("id;name;sees\n2;dock;a ramp|a van\n")
    labelled = Building.load(tmp_path / "map.geojson", labels=tmp_path / "labels.csv")
    assert (labelled.places["2"].name, len(labelled.places["2"].views), len(warnings_about(labelled))) == ("dock", 2, 1)
    with pytest.raises(HomingError, match=r"features\[3\].*endid 7"):
        load(tmp_path, "map.geojson", nav2((0, 7)))


def test_a_nav2_graph_may_be_saved_as_json(tmp_path):
    assert load(tmp_path, "map.json", nav2((0, 1))).lengths_m == {"0": {"1": 4}, "1": {}, "2": {}}


def test_a_repeated_json_key_is_refused(tmp_path):
    with pytest.raises(HomingError, match="'links' twice"):
        load(tmp_path, "map.json", '{"places": [{"id": "a", "position": [0, 0]}], "links": [], "links": []}')


def test_a_name_is_found_however_its_accents_are_written(tmp_path):
    assert load(tmp_path, "map.csv", CSV).locate("CAFE\u0301") == "lab"


def test_open_rmf_names_stay_as_written(tmp_path):
    names = ["010", "1.10", "no", "2024-13-45", "1:30"]
    text = f"""
coordinate_system: cartesian_meters
usual: &usual {{bidirectional: [4, true]}}
levels:
  01:
    walls:
    vertices: [{", ".join(f"[{x}, 1e1, 0, {name}]" for x, name in enumerate(names))}]
    lanes: [[0, 1, *usual], [1, 2, {{<<: *usual}}], [3, 4, {{<<: *usual, bidirectional: [4, "false"]}}]]
"""
    building = load(tmp_path, "a.building.yaml", text)
    assert (list(building.places), building.places["no"].position, building.floors["no"]) == (names, (2, 10, 0), "01")
    assert (list(building.links["no"]), building.links["1:30"]) == (["1.10"], {})


def rmf(**changes):
    """Two levels. The upper is drawn at half the scale, shifted and turned by a quarter."""
    both_ways = {"bidirectional": [4, True], "graph_idx": [2, 0]}
    lower = {
        "vertices": [[0, 0, 0, "desk"], [100, 0, 0, ""], [0, 100, 0, "bay"], [-20, -50, 0, ""], [-20, 50, 0, ""]],
        "measurements": [[0, 1, {"distance": [3, 10]}]],
        "fiducials": [[0, 0, "a"], [100, 0, "b"]],
        "lanes": [[0, 1, both_ways], [0, 2, {"graph_idx": [2, 1]}]],
        "walls": [[3, 4, {}]],
        "models": [{"model_name": "Lab/CoffeeTable2", "x": 30, "y": 0}, {"model_name": "Fridge", "x": -30, "y": 0}],
    }
    upper = {
        "elevation": 4,
        "vertices": [[10, 10, 0, "bay"], [10, 60, 0, ""]],
        "fiducials": [[10, 10, "a"], [10, 60, "b"]],
        "lanes": [[0, 1, both_ways]],
    }
    lift = {"x": 100, "y": 0, "width": 2, "depth": 2, "level_doors": {"L1": ["door"], "L2": ["door"]}}
    return yaml.safe_dump({"levels": {"L1": lower | changes, "L2": upper}, "lifts": {"lift": lift}})


def test_reads_an_open_rmf_map(tmp_path):
    building = load(tmp_path, "a.building.yaml", rmf())
    positions = {"desk": (0, 0, 0), "L1_1": (10, 0, 0), "L1_2": (0, -10, 0), "L2_0": (0, 0, 4), "L2_1": (10, 0, 4)}
    assert list(building.places) == list(positions)
    assert all(math.dist(building.places[place].position, wanted) < 1e-9 for place, wanted in positions.items())
    assert building.places["desk"].views == (View("coffee table", 90),)
    assert (building.links["L2_1"]["L1_1"].kind, building.links["L1_2"]) == ("lift", {})
    assert "are joined" in building.notes[0]
    assert list(Building.load(tmp_path / "a.building.yaml", graph=1).places) == ["desk", "bay"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (rmf(lanes=[[0, 9, {}]]), r"levels.L1.lanes\[0\] joins vertices 0 and 9"),
        (rmf(vertices=[["x", 0, 0, ""]]), r"levels.L1.vertices\[0\]\[0\]"),
        (rmf(measurements=[]), "no measurement"),
        ("levels: [", "not valid YAML"),
        ("[" * 100_000, "nest"),
        ("colour: red", "no known format.*Open-RMF.*levels"),
        ("levels:\n  L1: {}\n  L1: {}", "line 3: 'L1' is given twice"),
        ("levels: !!map [x]", "a mapping was expected"),
        ("levels:\n\tL1: {}", "line 2"),
        (rmf(lanes=[[0, 1, {"bidirectional": [4, "sometimes"]}]]), "bidirectional"),
        (rmf(measurements=[[0, 1, {"distance": [3, float("nan")]}]]), "distance"),
    ],
    ids=range(11),
)
def test_a_bad_open_rmf_map_is_refused_with_its_path(tmp_path, text, cause):
    with pytest.raises(HomingError, match=cause):
        load(tmp_path, "a.building.yaml", text)


@pytest.mark.parametrize(
    ("name", "places"),
    [("open-rmf/clinic.building.yaml", 95), ("open-rmf/office.building.yaml", 29), ("nav2/depot_graph.geojson", 34)],
)
def test_reads_the_published_maps(shared_data, name, places):
    building = Building.load(shared_data / "maps" / name)
    assert (len(building.places), cut_off_places(building)) == (places, [])


def test_excels_unicode_text_opens(tmp_path):
    assert (
        load(tmp_path, "map.txt", "id\tx\ty\tname\r\nk\t4\t0\tKüche\r\n".encode("utf-16")).places["k"].name == "Küche"
    )


def test_a_point_that_may_mark_thousands_is_refused_beside_decimal_commas(tmp_path):
    assert load(tmp_path, "map.csv", "id;x;y;name\na;1.204;0.5;a\n").places["a"].position[0] == 1.204
    with pytest.raises(HomingError, match=r"row 2: x is '1\.204', which is ambiguous"):
        load(tmp_path, "map.csv", "id;x;y;name\na;1.204;0,5;a\n")


@pytest.mark.parametrize(
    ("other", "kind"),
    [
        ("0,0,2,hall", "lift"),
        ("0,0,2,Stairs", "stairs"),
        ("6,0,2,hall", "stairs"),
        ("6,0,2,lift", "lift"),
        ("0,1,1,lift", "level"),
    ],
)
def test_a_spreadsheets_link_between_floors_is_a_lift_or_stairs(tmp_path, other, kind):
    assert load(tmp_path, "map.csv", f"id,x,y,floor,name,links\na,0,0,1,,b\nb,{other},\n").links["b"]["a"].kind == kind


def test_keys_that_are_not_read_are_named(tmp_path):
    places = [{"id": "a", "position": [0, 0], "colour": "red"}, {"id": "b", "position": [4, 0]}]
    document = {
        "owner": "us",
        "places": places,
        "links": [{"from": "a", "to": "b", "bidirectional": False, "blocked": 1}],
    }
    assert load(tmp_path, "map.json", json.dumps(document)).notes == (
        "These keys of map.json are not read: owner, places.colour, links.bidirectional, links.blocked.",
    )


@pytest.mark.parametrize(
    "written", ["1,204.5", "1.204,5", "1\u00a0204,5", "1'204.5", "\uff11\uff12\uff10\uff14.5", "1204,5 m"]
)
def test_a_number_that_leaves_no_doubt_is_read(tmp_path, written):
    assert load(tmp_path, "map.csv", f"id;x;y;name\na;{written};0;a\n").places["a"].position[0] == 1204.5
