"""A map format, a navigator or a pilot takes one new file and one line."""

from pathlib import Path

import pytest

from homing import Building, demo, navigation
from homing.flight import pilots
from homing.flight.mission import fly_in_simulation, outdoor_condition
from homing.flight.pilots.models import KINDS
from homing.flight.trajectory import TrajectoryBuilder
from homing.navigation import navigators
from homing.navigation.memory import Memory
from homing.navigation.trips import Request, Walk, simulate
from homing.world import formats
from homing.world.formats.readers import READERS

CORRIDOR_FORMAT = """
from itertools import pairwise
from homing.world.building import Building, Link, Place

def read(path):
    names = path.read_text().split()
    places = [Place(name, (3 * number, 0, 0)) for number, name in enumerate(names)]
    return Building(path.stem, places, [Link(*pair) for pair in pairwise(names)])
"""
LITERAL_NAVIGATOR = """
from homing.navigation.trips import Decision

class Literal:
    def __init__(self, model_path, device): ...

    def begin(self, request, memory):
        return lambda here, must_stop: Decision(memory.route(here, request.text), stop=True)
"""
UPRIGHT_PILOT = """
from typing import NamedTuple
import torch
from homing.flight.controller import Controller, limit_command

class Memory(NamedTuple):
    ticks: torch.Tensor

class Lift(Controller):
    def start(self, sensed, target):
        return Memory(torch.zeros_like(target.yaw_rad))

    def forward(self, memory, sensed, target, max_thrust_mps2):
        error_m, error_mps = target.position_m - sensed.position_m, target.velocity_mps - sensed.velocity_mps
        thrust_mps2 = 9.81 + 20 * error_m[2] + 8 * error_mps[2]
        return limit_command(thrust_mps2, torch.zeros_like(error_m), max_thrust_mps2), Memory(memory.ticks + 1)
"""


@pytest.fixture
def add_file(tmp_path, monkeypatch):
    def add(package, name, code):
        (tmp_path / f"{name}.py").write_text(code)
        monkeypatch.setattr(package, "__path__", [*package.__path__, str(tmp_path)])

    return add


def test_a_new_map_format_loads(add_file, monkeypatch, tmp_path):
    add_file(formats, "corridor", CORRIDOR_FORMAT)
    monkeypatch.setitem(READERS, ".corridor", "corridor:read")
    (tmp_path / "ward.corridor").write_text("hall lab store")
    assert list(Building.load(tmp_path / "ward.corridor").links["lab"]) == ["store"]


def test_a_new_navigator_makes_trips(add_file, monkeypatch):
    add_file(navigation, "literal", LITERAL_NAVIGATOR)
    monkeypatch.setitem(navigators.NAVIGATORS, "literal", "homing.navigation.literal:Literal")
    building = Building.load(Path(demo.__file__).parent / "clinic.json")
    walk = Walk(navigators.load_navigator("literal"), Request("kitchen", "entrance"), Memory.of(building))
    assert simulate(walk, building).route[-1] == "kitchen"


def test_a_new_pilot_flies(add_file, monkeypatch):
    add_file(pilots, "upright", UPRIGHT_PILOT)
    monkeypatch.setitem(KINDS, "lift", ("upright:Lift", {}))
    climb = TrajectoryBuilder((0, 0, 1)).through((0, 0, 2), 1.0).build()
    flight = fly_in_simulation(climb, outdoor_condition(), model="lift")
    assert flight.handover is None and flight.positions_m[-1, 2] == pytest.approx(2, abs=0.05)
