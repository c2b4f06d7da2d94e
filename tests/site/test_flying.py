import json
import os
import pty
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from homing import Building, Site
from homing.cli.app import app
from homing.errors import HomingError, InputError
from homing.flight.pilots.models import KINDS
from homing.flight.simulation.conditions import Condition
from homing.flight.simulation.suites import CALM
from homing.flight.track import CORNER_M, CRUISE_SPEED_MPS, Track
from homing.flight.vehicle import TICK_S
from homing.site.flying import MOST_SAMPLES, fly_route, plan_flight
from homing.studies.flight.routes import fly_once
from homing.world.building import Link, Place

EAST_M = 5e6  # as in a UTM map


def house(stairs="open", restricted=False):
    places = [
        Place("hall", (EAST_M, 0, -3)),
        Place("foot", (EAST_M + 2, 0, -3)),
        Place("head", (EAST_M + 2, 3, 0), restricted=restricted),
        Place("landing", (EAST_M, 0, 0)),
    ]
    ways = [("hall", "foot"), ("foot", "head", "stairs", stairs == "closed"), ("head", "landing")]
    ways.append(("hall", "landing", "lift"))
    return Building("house", places, [Link(*ends, *rest) for a, b, *rest in ways for ends in ((a, b), (b, a))])


@given(st.lists(st.tuples(*[st.floats(-6, 6)] * 3), min_size=1, max_size=7), st.floats(0.3, 3))
def test_a_track_keeps_to_its_legs_its_limits_and_its_height(points_m, height_m):
    track = Track.over(points_m, height_m)
    positions_m = track.trajectory.positions_m
    above_m = positions_m[:, 2] - track.grounds_m(len(positions_m))
    assert track.deviations_m(positions_m[above_m >= 0]).max() <= CORNER_M + 1e-5
    assert np.linalg.norm(np.diff(positions_m, axis=0), axis=1).max() <= 1.001 * CRUISE_SPEED_MPS * TICK_S
    assert np.linalg.norm(np.diff(positions_m, 2, axis=0), axis=1).max() <= 3.001 * TICK_S**2
    assert above_m.max() == pytest.approx(height_m, abs=1e-4) and above_m[0] == 0 and above_m[-1] < 0
    for point_m in points_m:
        assert np.linalg.norm(positions_m + track.origin_m - point_m - (0, 0, height_m), axis=1).min() < 0.05


def test_deviation_is_the_distance_to_the_nearest_leg():
    track = Track.over([(0, 0, 0), (4, 0, 0), (4, 4, 0)], 1)
    np.testing.assert_allclose(track.deviations_m(np.array([[2, 0.3, 1.4], [7, -4, 1], [0, 0.1, 0.5]])), [0.5, 5, 0.1])


@pytest.mark.parametrize("route", [["hall", "landing"], ["landing", "hall"]])
def test_it_takes_the_stairs_in_place_of_the_lift_and_lands_on_the_other_floor(route):
    building = house()
    flown = fly_route(building, route, wind_mps=3, payload_kg=0.3)
    document = json.loads(json.dumps(flown.as_json(), allow_nan=False))
    summary = document.pop("summary")
    assert summary["arrived"] and summary["avoided_lift"] and summary["max_deviation_m"] < 0.1
    assert all(building.links[a][b].kind != "lift" for a, b in pairwise(summary["route"]))
    ends = [building.places[place].position for place in route]
    np.testing.assert_allclose(np.array(document["positions_m"])[[0, -1]], ends, atol=0.1, rtol=0)
    assert [document["floors"][0], document["floors"][-1]] == [building.floors[place] for place in route]
    assert len({len(series) for series in document.values()}) == 1 and len(document["times_s"]) <= MOST_SAMPLES
    assert max(document["errors_m"]) == pytest.approx(summary["max_error_m"], abs=1e-4)


@pytest.mark.parametrize(
    ("route", "settings", "cause"),
    [
        (["hall", "landing"], {}, "by a lift"),
        (["foot", "head"], {}, "No open link"),
        (["hall", "attic"], {}, "no place"),
        ([], {}, "at least one"),
        (["hall"], {"height_m": float("nan")}, "height"),
        (["hall"], {"stops": []}, "nowhere to go"),
        (["hall", "foot"], {"stops": ["foot", "hall"]}, "every stop"),
        (["hall", "foot"], {"stops": ["hall"]}, "end at the last"),
        (["hall"], {"payload_kg": 5}, "carry"),
        (["hall", "foot"] * 200, {}, "minutes"),
    ],
)
def test_what_cannot_be_flown_is_refused(route, settings, cause):
    with pytest.raises(InputError, match=cause):
        fly_route(house(stairs="closed"), route, **settings)


def test_an_errand_comes_to_rest_at_each_stop_and_keeps_them_round_a_lift():
    building, stops = house(), ["foot", "landing", "head"]
    flown = fly_route(building, ["hall", "foot", "hall", "landing", "head"], stops=stops)
    assert flown.arrived and flown.summary()["stops"] == stops
    assert flown.route.places == ["hall", "foot", "head", "landing", "head"]
    still = np.linalg.norm(np.diff(flown.positions_m, axis=0), axis=1) < 0.1 * TICK_S
    for stop in stops[:-1]:
        there = np.linalg.norm(flown.positions_m[1:] - building.places[stop].position - (0, 0, 1.2), axis=1) < 0.05
        assert (there & still).sum() * TICK_S >= 1


def test_a_stop_is_made_at_the_start_and_twice_at_one_place():
    route = ["hall", "foot", "head"]
    plain, stopping = (plan_flight(house(), route, stops=stops) for stops in (None, ["hall", "foot", "foot", "head"]))
    assert stopping.places == route and not stopping.avoided_lift
    assert stopping.track.trajectory.duration_s >= plain.track.trajectory.duration_s + 3


@pytest.mark.parametrize(("route", "cause"), [(["hall", "landing"], "by a lift"), (["foot", "head"], "No open link")])
def test_no_flight_enters_a_restricted_place(route, cause):
    with pytest.raises(InputError, match=cause):
        plan_flight(house(restricted=True), route)


def test_a_lift_is_refused_on_a_map_with_floors_but_no_heights(tmp_path):
    rows = ["id,x,y,floor,name,links", "l1,0,0,1,lift,l2|a", "a,4,0,1,lab,", "l2,0,0,2,lift,b", "b,4,0,2,ward,"]
    (tmp_path / "floors.csv").write_text("\n".join(rows))
    with pytest.raises(InputError, match="by a lift"):
        plan_flight(Building.load(tmp_path / "floors.csv"), ["a", "l1", "l2", "b"])


def test_a_reopened_matterport_site_is_flown_at_the_cameras_height(tiny_data, tmp_path):
    scan = next(tiny_data.glob("captions/*.json")).stem
    Site.create(tmp_path / "site", Building.load(tiny_data, scan)).close()
    with Site.open(tmp_path / "site") as site:
        building = site.building
    place = next(iter(building.places.values()))
    for height_m, above_camera_m in [(None, 0), (2, 0.5)]:
        track = plan_flight(building, [place.id], height_m).track
        np.testing.assert_allclose(track.origin_m + track.corners_m[1], np.add(place.position, (0, 0, above_camera_m)))


def test_the_study_notices_failures():
    route = plan_flight(house(), ["foot", "head"])
    too_heavy, too_late = Condition(mass_scale=3), Condition(delay_s=0.6, noise_scale=1)
    calm, heavy, late = (fly_once(route, condition, "default", 0) for condition in (CALM, too_heavy, too_late))
    assert calm.arrived and not calm.handed_over and calm.deviation_m < 0.05
    assert not heavy.arrived and not late.arrived and late.handed_over


def test_the_study_writes_its_report(homing, tmp_path, tiny_data):
    record = json.loads((tiny_data / "annotations/R2R_train.json").read_text())[0]
    (tmp_path / "one.json").write_text(json.dumps([record | {"path": record["path"][:1]}]))
    homing("study", "route-flights", "--data", tiny_data, "--episodes", tmp_path / "one.json", "--out", tmp_path)
    pilots = json.loads((tmp_path / "route-flights.json").read_text())["pilots"]
    assert list(pilots) == list(KINDS) and pilots["default"]["calm"]["arrived"] == 1


def test_go_flies_a_sure_trip(homing, site, tmp_path):
    site.feedback(site.go("go to the nook", "lab").id, goal="hall_1")
    go = ["go", site.path, "go to the nook", "--start", "entrance"]
    flight = homing(*go, "--fly", "--height", 2, "--payload", 0.2, "--draw", tmp_path / "a.svg", "--json")["flight"]
    assert (flight["arrived"], flight["height_m"], flight["payload_kg"]) == (True, 2, 0.2)
    assert "off the links" in (tmp_path / "a.svg").read_text()
    assert "go with --fly" in homing(*go, "--wind", 3, fails=True)
    assert "height" in homing(*go, "--fly", "--height", 0, fails=True)
    assert site.status()["trips"] == 2


@pytest.mark.parametrize(
    ("typed", "options", "flies"),
    [
        (None, [], False),
        (None, ["--json"], False),
        (None, ["--json", "--yes"], True),
        ("\n", [], False),
        ("\x04", ["--json"], False),
        ("y\n", ["--json"], True),
    ],
)
def test_an_unsure_trip_flies_only_once_confirmed(site, monkeypatch, capsys, typed, options, flies):
    monkeypatch.setattr("homing.site.trip.SURE_CONFIDENCE", 2.0)
    keyboard, terminal = pty.openpty()
    os.write(keyboard, (typed or "").encode())
    with open(keyboard, "rb"), open(terminal) as tty, open(os.devnull) as nothing:  # noqa: PTH123
        monkeypatch.setattr("sys.stdin", nothing if typed is None else tty)
        arguments = ["go", str(site.path), "go to the entrance", "--start", "hall_1", "--fly", *options]
        if flies:
            app(arguments, standalone_mode=False)
        else:
            with pytest.raises(HomingError, match="nothing flew"):
                app(arguments, standalone_mode=False)
    out, err = capsys.readouterr()
    assert ("Take off anyway?" in err) == (typed is not None)
    assert (json.loads(out)["flight"] is not None if "--json" in options else "Flew" in out) == flies
