"""A changed map is refused in one line that names it, or else gives a building that a site can store."""

import copy
import json
import warnings
from contextlib import closing

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from homing import Building, HomingError
from homing.site.mapping import SiteMap
from homing.site.storage.store import Store
from homing.world.inspection import warnings_about

LEVEL = {
    "elevation": 0,
    "vertices": [[0, 0, 0, "desk"], [100, 0, 0, "", {"lift_cabin": [1, "lift"]}], [0, 50, 0, ""]],
    "measurements": [[0, 1, {"distance": [3, 10]}]],
    "fiducials": [[0, 0, "a"], [100, 0, "b"]],
    "lanes": [[0, 1, {"bidirectional": [4, True], "graph_idx": [2, 0]}]],
    "walls": [[1, 2, {}]],
    "models": [{"model_name": "Table", "x": 30, "y": 0}],
}
DOCUMENTS = {
    "map.json": {
        "name": "clinic",
        "places": [
            {"id": "a", "position": [0, 0, 0], "name": "hall", "floor": 1, "sees": [{"heading_deg": 9, "text": "b"}]},
            {"id": "b", "position": [4, 0], "photo": "b.jpg", "above_floor_m": 1},
            {"id": "c", "position": [4, 0, 3]},
        ],
        "links": [["a", "b"], {"from": "b", "to": "c", "kind": "lift", "one_way": True, "closed": False}],
    },
    "map.geojson": {
        "features": [
            {"properties": {"id": 0, "name": "dock"}, "geometry": {"type": "Point", "coordinates": [0, 0]}},
            {
                "properties": {"id": 1, "metadata": {"name": "bay"}},
                "geometry": {"type": "Point", "coordinates": [4, 0]},
            },
            {"properties": {"startid": 0, "endid": 1}, "geometry": {"type": "LineString"}},
        ]
    },
    "map.yaml": {
        "name": "clinic",
        "reference_level_name": "L1",
        "levels": {"L1": LEVEL, "L2": copy.deepcopy(LEVEL) | {"elevation": 4}},
        "lifts": {"lift": {"x": 100, "y": 0, "yaw": 1, "width": 2, "depth": 2, "level_doors": {"L1": [], "L2": []}}},
    },
}
TEXTS = {
    **{name: (yaml.safe_dump if "yaml" in name else json.dumps)(document) for name, document in DOCUMENTS.items()},
    "map.csv": 'id,x,y,z,name,sees,links,floor,photo\na,0,0,0,hall,"a desk, a|door",b,1,\nb,4.5,-3,0,Café,,,2,b.jpg\n',
    "labels.csv": "id;name;sees\na;dock;a ramp|a van\nb;;\n",
}
AWKWARD = [None, True, "", "a", "L2", "\0", "\ud800", "x" * 300, 0, 1, -1, 10**30, 1e8, 1e-320, 1e308, [], {}, [[]]]
VALUES = st.sampled_from(AWKWARD) | st.floats() | st.text(max_size=5) | st.lists(st.sampled_from(AWKWARD), max_size=3)
PIECES = [
    *",;|\"'\n\r\t\0[]{}:-#&*?",
    "!!int ",
    "!!set ",
    "!!omap ",
    "<<: ",
    "&a ",
    "*a",
    "---\n",
    "nan",
    "1e999",
    "9" * 5000,
]


def slots(value):
    keys = value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    return [slot for key in keys for slot in [(value, key), *slots(value[key])]]


def check(folder, name, content):
    (folder / name).write_bytes(content)
    try:
        with warnings.catch_warnings(action="error"):
            is_labels = name == "labels.csv"
            building = (
                Building.load(folder / "plain.csv", labels=folder / name) if is_labels else Building.load(folder / name)
            )
    except HomingError as error:
        assert name in str(error) and "\n" not in str(error) and len(str(error)) < 600 + len(str(folder))
        return
    warnings_about(building)
    assert building.floors.keys() == building.places.keys()
    (folder / "site.sqlite").unlink(missing_ok=True)
    Store.create(folder / "site.sqlite", building, "known")
    with closing(Store.open(folder)) as store:
        stored = SiteMap(store).building
    assert (stored.lengths_m, stored.floors) == (building.lengths_m, building.floors)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    made = tmp_path_factory.mktemp("maps")
    (made / "plain.csv").write_text(TEXTS["map.csv"], "utf-8")
    return made


@pytest.mark.parametrize("name", [name for name in TEXTS if name.startswith("map")])
def test_the_unchanged_maps_load(folder, name):
    (folder / name).write_text(TEXTS[name], "utf-8")
    assert Building.load(folder / name).all_links()


@pytest.mark.parametrize("name", DOCUMENTS)
@given(data=st.data())
def test_with_values_replaced_or_removed(folder, name, data):
    document = copy.deepcopy(DOCUMENTS[name])
    for _ in range(data.draw(st.integers(1, 2))):
        if choices := slots(document):
            parent, key = choices[data.draw(st.sampled_from(range(len(choices))))]
            parent[key] = copy.deepcopy(data.draw(VALUES))
            if data.draw(st.integers(0, 4)) == 4:
                del parent[key]
    check(folder, name, (yaml.safe_dump if "yaml" in name else json.dumps)(document).encode())


@pytest.mark.parametrize("name", TEXTS)
@given(data=st.data())
def test_with_bytes_spliced_in(folder, name, data):
    content = bytearray(TEXTS[name].encode())
    for _ in range(data.draw(st.integers(1, 3))):
        start = data.draw(st.sampled_from(range(len(content) + 1)))
        piece = data.draw(st.sampled_from(PIECES).map(str.encode) | st.binary(max_size=3))
        content[start : start + data.draw(st.integers(0, 4))] = piece
    check(folder, name, bytes(content))
