import json

import numpy as np
import pytest
from typer.testing import CliRunner

from homing import Building, Site
from homing.cli.app import app
from homing.flight.mavlink import port
from homing.flight.mavlink.control import fly_over_link
from homing.flight.mavlink.course import fence_around_home
from homing.flight.mavlink.placing import course_over
from homing.flight.mavlink.steering import PositionSteering
from homing.world.building import Link, Place


@pytest.fixture
def vehicle(stand_in):
    return stand_in(at=(1, 0, 0), home=(9, 20, 5))


@pytest.fixture
def go(vehicle, monkeypatch, tmp_path):
    """With the map's +y to the east and its origin at (10, 22, 5), the lobby is where the vehicle stands."""
    places = [Place("lobby", (2, 0, 0), "lobby"), Place("bend", (2, 2, 0)), Place("pharmacy", (3, 2, 0), "pharmacy")]
    ways = [("lobby", "bend"), ("bend", "pharmacy")]
    building = Building("hut", places, [Link(*ends) for way in ways for ends in (way, way[::-1])])
    Site.create(tmp_path / "hut.site", building).close()
    monkeypatch.setattr(port, "Clock", lambda: vehicle)
    monkeypatch.chdir(tmp_path)
    command = ["go", "hut.site", "go to the pharmacy", "--start=lobby", "--fly", f"--link={vehicle.address}", "--yes"]
    command += ["--fence-ceiling=3", "--take-control", "--arm", "--json"]
    return lambda words: CliRunner().invoke(app, [*command, *words.split()])


def test_a_trip_is_flown_where_the_map_lies(go, vehicle):
    flight = json.loads(go("--fence-radius=9 --origin 10 22 5 90").stdout)["flight"]
    assert flight["arrived"] and flight["route"] == ["lobby", "bend", "pharmacy"] and vehicle.armed_s is None
    np.testing.assert_allclose(vehicle.position_m, (3, -1, 0), atol=0.1)
    assert np.linalg.norm(np.subtract(vehicle.track, (3, 0, 1.2)), axis=1).min() < 0.15


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("--fence-radius=9", "needs --origin"),
        ("--fence-radius=9 --origin 10 22 5 nan", "needs --origin"),
        ("--fence-radius=9 --origin 10 22 5 0", "must be within 1 m"),
        ("--fence-radius=3 --origin 10 22 5 90", "radius of 2.5 m"),
        ("--fence-radius=9 --origin 10 22 5 90 --wind=2", "for the simulation"),
    ],
)
def test_a_trip_that_cannot_be_placed_is_refused(go, vehicle, words, cause):
    assert cause in str(go(words).exception) and not vehicle.requests


def test_a_route_may_go_below_home_and_pauses_at_its_stops(stand_in):
    vehicle = stand_in(at=(0, 0, 4))
    vehicle.tells_home, vehicle.home = False, np.array([0, 0, -3])  # Home is upstairs, 3 m above the stand-in's ground.
    floor_points_m = np.array([(0, 0, 0), (2, 0, -1.5), (4, 0, -3.0)])
    checked, course = course_over(floor_points_m, 1.0, [1], vehicle.check(), fence_around_home(9, 2))
    assert [step.task for step in course.plan.steps] == ["go_to", "path", "hold", "path", "land"]
    assert fly_over_link(checked, course, PositionSteering()).cause is None
    np.testing.assert_allclose(vehicle.position_m, (4, 0, 0), atol=0.1)
