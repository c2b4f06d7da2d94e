"""The five tasks and the figure of eight, drawn at random."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import torch

from homing.errors import InputError
from homing.flight.simulation.conditions import Condition, draw_physics
from homing.flight.simulation.episodes import LOOK_AHEAD_TICKS, Episodes, differentiate
from homing.flight.simulation.simulator import hovering, seeded
from homing.flight.trajectory import Array, TrajectoryBuilder, ramped_time
from homing.flight.vehicle import TICK_S, ticks_in

TASK_S = 10.0
FIGURE_OF_EIGHT_S = 12.0
HOME_M = np.array([0.0, 0.0, 3.0])
STILL_MPS = np.zeros(3)


class Course(NamedTuple):
    """Where a flight starts, and its reference (tick, 3), which rests at its last position."""

    start_m: Array
    reference_m: Array
    start_mps: Array = STILL_MPS


DrawCourse = Callable[[np.random.Generator], Course]


def _direction(random: np.random.Generator, steepest: float, bearing_rad: float | None = None) -> Array:
    bearing_rad = random.uniform(0, math.tau) if bearing_rad is None else bearing_rad
    rise = random.uniform(-steepest, steepest)
    run = math.sqrt(1 - rise**2)
    return np.array([run * math.cos(bearing_rad), run * math.sin(bearing_rad), rise])


def hold(random: np.random.Generator) -> Course:
    offset_m, start_mps = (_direction(random, 1) * random.uniform(0, 0.5) for _ in range(2))
    return Course(HOME_M + offset_m, HOME_M[None], start_mps)


def go_to(random: np.random.Generator) -> Course:
    return Course(HOME_M, (HOME_M + _direction(random, 0.4) * random.uniform(2, 5))[None])


def orbit(random: np.random.Generator) -> Course:
    radius_m, speed_mps = random.uniform(1, 2), random.uniform(1, 1.5)
    laps = (TASK_S + 1) * speed_mps / (math.tau * radius_m)
    centre_m = HOME_M + _direction(random, 0) * radius_m
    builder = TrajectoryBuilder(HOME_M).orbit(centre_m, laps, speed_mps, clockwise=random.random() < 0.5)
    return Course(HOME_M, builder.build().positions_m)


def path(random: np.random.Generator) -> Course:
    bearings_rad = random.uniform(0, math.tau) + random.uniform(-1.5, 1.5, random.integers(3, 6)).cumsum()
    legs_m = [_direction(random, 0.2, bearing_rad) * random.uniform(1.5, 2.5) for bearing_rad in bearings_rad]
    builder = TrajectoryBuilder(HOME_M, corner_m=0.15).through(HOME_M + np.cumsum(legs_m, axis=0), 1.5)
    return Course(HOME_M, builder.build().positions_m)


def land(random: np.random.Generator) -> Course:
    start_m = np.array([0.0, 0.0, random.uniform(1, 3)])
    pad_m = _direction(random, 0) * random.uniform(0, 2)
    return Course(start_m, TrajectoryBuilder(start_m).land(pad_m).build().positions_m)


def figure_of_eight(random: np.random.Generator, duration_s: float = FIGURE_OF_EIGHT_S) -> Course:
    """4 m by 2 m, easing in over 2 s, and peaking at 2.5 m/s where it crosses itself."""
    times_s = np.arange(ticks_in(duration_s) + LOOK_AHEAD_TICKS + 1) * TICK_S
    phases_rad = ramped_time(times_s, 2.0) * 2.5 / math.sqrt(8)
    points_m = (2 * np.sin(phases_rad) + 1j * np.sin(2 * phases_rad)) * np.exp(1j * random.uniform(0, math.tau))
    return Course(HOME_M, HOME_M + np.stack([points_m.real, points_m.imag, np.zeros_like(times_s)], axis=1))


TASKS: dict[str, DrawCourse] = {"hold": hold, "go_to": go_to, "orbit": orbit, "path": path, "land": land}


def find_task(name: str) -> DrawCourse:
    if name not in TASKS:
        raise InputError(f"Unknown task {name!r}. Choose from {', '.join(TASKS)}.")
    return TASKS[name]


def draw_episodes(
    courses: Sequence[DrawCourse], conditions: Sequence[Condition], each: int, seed: int, duration_s: float = TASK_S
) -> Episodes:
    """Episodes in the order (condition, course, `each`), facing random ways. Every condition flies its own draws."""
    generator, random = seeded(seed), np.random.default_rng(seed)
    draws = [draw for _ in conditions for draw in courses for _ in range(each)]
    drawn = [draw(random) for draw in draws]
    rows = np.arange(ticks_in(duration_s) + LOOK_AHEAD_TICKS + 1)
    positions_m = np.stack([course.reference_m.take(rows, axis=0, mode="clip") for course in drawn])
    yaw_rad = torch.tensor(random.uniform(-math.pi, math.pi, len(drawn))).float()
    start_m = torch.tensor(np.stack([course.start_m for course in drawn], axis=1)).float()
    start_mps = torch.tensor(np.stack([course.start_mps for course in drawn], axis=1)).float()
    return Episodes(
        physics=draw_physics(conditions, len(courses) * each, generator),
        start=hovering(start_m, yaw_rad)._replace(velocity_mps=start_mps),
        reference=differentiate(torch.from_numpy(positions_m))[:, :-1].contiguous(),
        yaw_rad=yaw_rad,
        lands=torch.tensor([draw is land for draw in draws]),
    )
