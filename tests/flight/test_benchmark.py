import math
from dataclasses import replace

import numpy as np
import pytest
import torch

from homing.flight.pilots.models import load_model
from homing.flight.rotation import length, multiply
from homing.flight.simulation.conditions import Condition
from homing.flight.simulation.scoring import fly_episodes
from homing.flight.simulation.suites import LIMITED_SUITE, PAPER_SUITE
from homing.flight.simulation.tasks import TASKS, draw_episodes, figure_of_eight, go_to, land, orbit, path
from homing.flight.training.curriculum import hover
from homing.flight.vehicle import GRAVITY_MPS2, TICK_S
from homing.studies.flight.conditions import count_successes
from homing.studies.flight.hard_suite import figures_of_eight, hover_on_autopilots, recovery_times_s, without_network


def test_the_figure_of_eight_is_four_metres_by_two_and_peaks_at_its_stated_speed():
    reference = figures_of_eight([Condition()], 1).reference[0, :600].numpy()
    points = reference[:, 0, :2]
    axes = np.linalg.svd(points[100:455] - points[0])[2]  # one whole lap
    assert np.ptp(points @ axes.T, axis=0) == pytest.approx([4, 2], abs=0.02)
    speeds = np.linalg.norm(reference[:, 1], axis=1)
    assert speeds[0] < 0.01 and speeds.max() == pytest.approx(2.5, abs=0.01)


def test_tasks_are_drawn_within_their_ranges():
    episodes = draw_episodes([go_to, orbit, path, land], [Condition()], 50, seed=0)
    far_m = length(episodes.reference[:50, 0, 0].T - episodes.start.position_m[:, :50])
    top_speeds_mps = episodes.reference[:, :, 1].norm(dim=-1).amax(1)
    assert far_m.min() >= 2 and far_m.max() <= 5
    assert top_speeds_mps[50:100].min() >= 0.99 and top_speeds_mps[50:150].max() <= 1.501
    assert episodes.lands.tolist() == [False] * 150 + [True] * 50


def test_a_pilot_with_no_thrust_fails_everything():
    controller = load_model("pd").controller
    controller.register_forward_hook(lambda _, __, result: (0 * result[0], result[1]))
    flights = fly_episodes(controller, draw_episodes([*TASKS.values(), figure_of_eight], [Condition()], 1, 0, 3))
    assert not any(flights.succeeded(task).any() for task in TASKS)
    assert flights.rms_error_m.tolist() == [2] * 6


def test_the_default_pilot_succeeds_in_all_13_conditions():
    episodes = draw_episodes(list(TASKS.values()), list(PAPER_SUITE.values()), 3, seed=1)
    assert (count_successes(load_model().controller, episodes) == 3).all()


def test_the_default_pilot_beats_the_observer_in_every_hard_case():
    episodes = figures_of_eight(list(LIMITED_SUITE.values()), 5)
    default, observer = (fly_episodes(load_model(kind).controller, episodes) for kind in ("default", "observer"))
    assert not default.crashed.any()
    assert (default.rms_error_m.view(-1, 5).mean(1) < observer.rms_error_m.view(-1, 5).mean(1)).all()
    assert default.rms_error_m.mean() < 0.45 * fly_episodes(without_network(), episodes).rms_error_m.mean()


def test_the_default_pilot_hovers_calmly_on_both_autopilots_and_keeps_control_under_stress():
    hovers = hover_on_autopilots(load_model().controller, 8)
    assert not any(case["crashes"] for case in hovers.values())
    assert hovers["ArduCopter"]["rates_degps"] < 10 and hovers["PX4"]["rates_degps"] < 15
    assert max(case["rates_degps"] for case in hovers.values()) < 30


def test_the_default_pilots_commands_stay_within_a_slow_autopilots_limits():
    episodes, memories = draw_episodes([go_to], [Condition(wind_mps=10, noise_scale=5)], 8, 0, duration_s=2), []
    fly_episodes(load_model().controller, episodes, watch=memories.append)
    changes_radps2 = torch.stack([memory.commands[0, 1:3] for memory in memories]).diff(dim=0).abs() / TICK_S
    assert math.radians(500) < changes_radps2.max() <= math.radians(720.1)


def test_taking_over_a_vehicle_that_leans_into_the_wind_does_not_level_it():
    windy = Condition(wind_mps=8, drag_scale=(1, 3), delay_s=0.03)
    level = draw_episodes([hover], [windy], 8, 0, duration_s=2)
    east, north, _ = level.physics.wind_mps * level.physics.drag_kg_per_s / GRAVITY_MPS2
    lean = torch.stack([1 + (1 + east**2 + north**2).sqrt(), north, -east, 0 * east])
    start = level.start._replace(quaternion=multiply(lean / length(lean), level.start.quaternion))
    flights = fly_episodes(load_model().controller, replace(level, start=start))
    assert flights.tilt_rates_radps.max() < math.radians(50) and flights.errors_m.max() < 0.03


def test_the_predictor_gains_from_being_told_its_delay():
    episodes, told, untold = (
        figures_of_eight([LIMITED_SUITE["long delay"]], 4),
        *(load_model("predictor").controller for _ in range(2)),
    )
    untold.tell_delay = lambda memory, _: memory
    assert fly_episodes(told, episodes).rms_error_m.max() < 0.5 * fly_episodes(untold, episodes).rms_error_m.min()


def test_recovery_ends_when_the_error_stays_small():
    errors_m = torch.zeros(600, 2)
    errors_m[[100, 305, 319], 0] = 0.06
    assert recovery_times_s(errors_m).tolist() == pytest.approx([0.4, 0])
