import json
import math
import random

import networkx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from homing import Building, HomingError
from homing.navigation.memory import Memory, observe
from homing.world.building import Link, Photo, Place, View
from homing.world.formats.homing_json import building_as_json
from homing.world.generator.generate import generate
from homing.world.geometry import heading_between_deg, turn_deg

A, B = {"id": "a", "position": [0, 0, 0]}, {"id": "b", "position": [4, 0, 0]}


def load(tmp_path, document, encoding="utf-8"):
    path = tmp_path / "building.json"
    path.write_text(document if isinstance(document, str) else json.dumps(document), encoding)
    return Building.load(path)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_reads_every_field(tmp_path, encoding):
    place = {
        **A,
        "name": "café",
        "floor": "L1",
        "sees": ["a desk", {"heading_deg": 90, "text": "doors"}],
        "photo": "a.jpg",
    }
    links = [["a", "b"], {"from": "b", "to": 3, "one_way": True, "kind": "lift"}]
    text = json.dumps({"places": [place, B, {"id": 3, "position": [4, 0, 3]}], "links": links}, ensure_ascii=False)
    building = load(tmp_path, text, encoding)
    assert building.places["a"] == Place(
        "a", (0, 0, 0), "café", "L1", (View("a desk"), View("doors", 90)), (Photo(tmp_path / "a.jpg"),)
    )
    assert building.lengths_m == {"a": {"b": 4}, "b": {"a": 4, "3": 3}, "3": {}}
    assert building.links["b"]["3"].kind == "lift"


@pytest.mark.parametrize(
    ("document", "cause"),
    [
        ('{"places": [', "not valid JSON"),
        ("[" * 100_000, "not valid JSON"),
        ([], "named fields"),
        ({"places": []}, "no places"),
        ({"places": [A, A]}, "Two places have the id 'a'"),
        ({"places": [A], "links": [["a", "z"]]}, "no place 'z'"),
        ({"places": [A, B], "links": [["a", "b", "a"]]}, "joins 2 places"),
        ({"places": [A, {**B, "position": [0, "far", 0]}]}, r"places\[1\].position\[1\]"),
        ({"places": [{**A, "position": [0, math.nan, 0]}]}, "finite"),
        ({"places": [A, B], "links": [{"from": "a", "to": "b", "oneway": True}]}, "oneway"),
        ({"places": [A, B], "links": [["b", "a"], {"from": "a", "to": "b", "closed": True}]}, "given twice"),
    ],
    ids=range(11),
)
def test_a_broken_file_is_refused_with_its_cause(tmp_path, document, cause):
    with pytest.raises(HomingError, match=cause):
        load(tmp_path, document)


def test_an_id_saved_with_decimals_is_the_same_id_and_a_link_may_be_repeated(tmp_path):
    building = load(tmp_path, {"places": [A, {**B, "id": 7.0}], "links": [["a", 7], ["7", "a"]]})
    assert building.lengths_m == {"a": {"7": 4}, "7": {"a": 4}}


def test_a_name_is_found_however_its_spaces_and_apostrophes_are_typed(tmp_path):
    assert load(tmp_path, {"places": [A, {**B, "name": "Lee\u2019s\u00a0lab"}]}).locate("lee's  lab") == "b"


@pytest.mark.parametrize("reference", ["dispensary", "Pharmacy ", "DISPENSARY", (10, -4.5), [10, -5, 0], "10,-5,0"])
def test_a_place_is_found_by_id_name_or_position(clinic, reference):
    assert clinic.locate(reference) == "dispensary"


@pytest.mark.parametrize(
    ("reference", "cause"),
    [("farmacy", r"dispensary \(pharmacy\)"), ("office", "office_north, office_south"), ((99, 99), "within 5 m")],
)
def test_an_unclear_place_gets_suggestions(clinic, reference, cause):
    with pytest.raises(HomingError, match=cause):
        clinic.locate(reference)


@given(st.integers(0, 10_000))
def test_a_star_finds_the_shortest_directed_route(seed):
    rng = random.Random(seed)
    places = [Place(str(n), (rng.uniform(0, 9), rng.uniform(0, 9), 0)) for n in range(12)]
    links = [Link(*map(str, rng.sample(range(12), 2)), closed=rng.random() < 0.2) for _ in range(30)]
    building = Building("random", places, links)
    graph = networkx.DiGraph({a: {b: {"weight": m} for b, m in ends.items()} for a, ends in building.lengths_m.items()})
    route = Memory.of(building).route("0", "11")
    assert route == (networkx.dijkstra_path(graph, "0", "11") if networkx.has_path(graph, "0", "11") else None)


def test_memory_holds_only_what_was_observed(clinic):
    memory = Memory()
    memory.record(observe(clinic, "entrance"))
    assert (list(memory.positions), list(memory.visited)) == (["entrance", "hall_1"], ["entrance"])
    assert memory.route("entrance", "hall_1") == ["entrance", "hall_1"]
    assert memory.route("entrance", "hall_2") is None


def test_headings_run_clockwise_from_north():
    assert heading_between_deg((0, 0, 0), (1, 0, 0)) == 90
    assert turn_deg(350, 20) == 30


@pytest.mark.parametrize("seed", range(12))
def test_generated_buildings_are_repeatable_connected_and_storable(tmp_path, seed):
    building, errands = generate(seed, 10)
    assert errands == generate(seed, 10)[1]
    assert networkx.is_strongly_connected(networkx.DiGraph({a: list(b) for a, b in building.links.items()}))
    assert not any(set("(){}|") & set(errand.text) for errand in errands)
    stored = load(tmp_path, building_as_json(building))
    assert (list(stored.places), stored.lengths_m) == (list(building.places), building.lengths_m)


def test_reads_a_matterport_scan(shared_data):
    building = Building.load(shared_data / "r2r", scan="TbHJrupSAjP")
    assert len(building.places) == 114
    assert {len(place.views) for place in building.places.values()} == {36}
    assert len(set(building.floors.values())) == 3
