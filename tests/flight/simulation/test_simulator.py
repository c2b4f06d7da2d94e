import math

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.integrate import solve_ivp
from scipy.signal import step
from scipy.spatial.transform import Rotation

from homing.errors import InputError
from homing.flight import rotation
from homing.flight.simulation.conditions import Condition, draw_physics
from homing.flight.simulation.simulator import Simulator, hovering, seeded
from homing.flight.vehicle import GRAVITY_MPS2 as G
from homing.flight.vehicle import TICK_S, ticks_in

quaternions = st.lists(st.floats(-1, 1), min_size=4, max_size=4).filter(lambda q: math.hypot(*q) > 0.1)


def simulator(count=1, height_m=100.0, seed=0, substeps=4, **condition):
    position_m = torch.tensor([[0.0], [0.0], [height_m]], dtype=torch.float64).repeat(1, count)
    start = hovering(position_m, torch.zeros(count, dtype=torch.float64))
    return Simulator(draw_physics([Condition(**condition)], count, seeded(seed)), start, seed=seed, substeps=substeps)


def run(simulation, command, duration_s):
    for _ in range(ticks_in(duration_s)):
        simulation.step(torch.tensor(command, dtype=torch.float64)[:, None].expand(4, len(simulation.state.tick)))
    return simulation.state.motion


@given(quaternions, quaternions)
@settings(max_examples=30)
def test_rotations_agree_with_scipy(first, second):
    left, right = (Rotation.from_quat(q, scalar_first=True) for q in (first, second))
    product = rotation.multiply(*(torch.tensor(r.as_quat(scalar_first=True))[:, None] for r in (left, right)))
    np.testing.assert_allclose(rotation.to_matrix(product)[..., 0], (left * right).as_matrix(), atol=1e-12)
    np.testing.assert_allclose(rotation.to_matrix(-product), rotation.to_matrix(product))


def test_a_hover_stays_put():
    motion = run(simulator(), [G, 0, 0, 0], 2)
    assert motion.position_m[:, 0].tolist() == pytest.approx([0, 0, 100], abs=1e-5)


def test_a_fall_with_drag_matches_the_closed_form():
    falling = simulator(mass_scale=1.5)
    falling.state = falling.state._replace(thrust_n=torch.zeros(1, dtype=torch.float64))
    motion, rate = run(falling, [0, 0, 0, 0], 2), 0.3 / 1.5
    assert motion.velocity_mps[2].item() == pytest.approx(-G / rate * (1 - math.exp(-2 * rate)), rel=1e-5)
    fallen_m = G / rate * (2 - (1 - math.exp(-2 * rate)) / rate)
    assert 100 - motion.position_m[2].item() == pytest.approx(fallen_m, rel=1e-5)


def test_wind_carries_the_vehicle_along():
    windy = simulator(wind_mps=5, drag_scale=2)
    motion = run(windy, [G, 0, 0, 0], 2)
    np.testing.assert_allclose(motion.velocity_mps, windy.physics.wind_mps * (1 - math.exp(-1.2)), atol=1e-4)


@given(st.floats(0, 0.15), st.floats(0.01, 0.2))
@settings(max_examples=15)
def test_delay_and_lag_are_exact(delay_s, lag_s):
    motion = run(simulator(delay_s=delay_s, rate_lag_s=lag_s), [G, 0, 0, 2], 0.2)
    acting_s = 0.2 - delay_s
    reached = 1 - math.exp(-acting_s / lag_s)
    assert motion.rates_radps[2].item() == pytest.approx(2 * reached, abs=1e-3)
    yaw_rad = rotation.yaw_of(rotation.to_matrix(motion.quaternion)).item()
    assert yaw_rad == pytest.approx(2 * (acting_s - lag_s * reached), abs=1e-4)


@pytest.mark.parametrize("torque_lag_s", [0.001, 0.0025, 0.08])
def test_a_rate_loop_with_a_torque_lag_is_second_order(torque_lag_s):
    motion = run(simulator(delay_s=0.013, rate_lag_s=0.01, torque_lag_s=torque_lag_s), [G, 0, 0, 1], 0.1)
    _, response = step(([1], [0.01 * torque_lag_s, 0.01, 1]), T=np.linspace(0, 0.087, 1000))
    assert motion.rates_radps[2].item() == pytest.approx(response[-1], abs=1e-4)
    yaw_rad = rotation.yaw_of(rotation.to_matrix(motion.quaternion)).item()
    assert yaw_rad == pytest.approx(np.trapezoid(response, dx=0.087 / 999), abs=1e-5)


def test_a_tumble_matches_an_independent_integrator():
    tumbling = simulator(thrust_tilt_deg=10, wind_mps=3, rate_bias_radps=0.3, mass_scale=1.2)
    wind, axis, bias = (
        part[:, 0].numpy()
        for part in (tumbling.physics.wind_mps, tumbling.physics.thrust_axis_b, tumbling.physics.rate_bias_radps)
    )
    command = np.array([15, 2, -3, 1])

    def slope(_, y):
        velocity, matrix, thrust, rates = y[3:6], y[6:15].reshape(3, 3), y[15], y[16:]
        acceleration = (thrust * matrix @ axis - 0.3 * (velocity - wind)) / 1.2 - [0, 0, G]
        lagging = [(command[0] - thrust) / 0.04, *(command[1:] + bias - rates) / 0.05]
        return [*velocity, *acceleration, *np.cross(matrix, rates).ravel(), *lagging]

    start = [0, 0, 100, 0, 0, 0, *np.eye(3).ravel(), 1.2 * G, 0, 0, 0]
    expected = solve_ivp(slope, (0, 1), start, rtol=1e-9, atol=1e-9).y[:, -1]
    motion = run(tumbling, command.tolist(), 1)
    np.testing.assert_allclose(motion.position_m[:, 0], expected[:3], atol=5e-4)
    np.testing.assert_allclose(rotation.to_matrix(motion.quaternion).ravel(), expected[6:15], atol=1e-4)


def test_changes_in_mid_flight():
    loaded = simulator(drag_scale=0, mass_change=2, mass_change_at_s=1)
    assert run(loaded, [G, 0, 0, 0], 1).velocity_mps[2].item() == pytest.approx(0, abs=1e-5)
    assert run(loaded, [G, 0, 0, 0], 1).velocity_mps[2].item() == pytest.approx(-G / 2, rel=1e-5)
    fading = simulator(drag_scale=0, faded_thrust=0.5, fade_s=2)
    assert run(fading, [G, 0, 0, 0], 2).velocity_mps[2].item() == pytest.approx(-G / 2, rel=1e-5)


def test_commands_saturate():
    pushed = simulator()
    assert run(pushed, [500, 0, 0, 50], 1).rates_radps[2].item() == pytest.approx(6)
    assert pushed.state.thrust_n.item() == pytest.approx(20)


def test_gusts_and_noise_have_their_stated_sizes():
    gusty = simulator(count=4000, gust_mps=2, noise_scale=1)
    before = gusty.state.gust_mps
    motion, sensed = run(gusty, [G, 0, 0, 0], 1), gusty.sense()
    assert gusty.state.gust_mps.std().item() == pytest.approx(2, rel=0.05)
    assert (before * gusty.state.gust_mps).mean().item() == pytest.approx(4 / math.e, rel=0.1)
    assert (sensed.position_m - motion.position_m).std().item() == pytest.approx(0.01, rel=0.05)
    assert (sensed.velocity_mps - motion.velocity_mps).std().item() == pytest.approx(0.05, rel=0.05)
    assert 2 * sensed.quaternion[1:].std().item() == pytest.approx(math.radians(0.5), rel=0.05)


def test_the_ground_stops_a_fall_and_allows_a_take_off():
    dropped = simulator(height_m=0.5, drag_scale=0)
    while not dropped.state.grounded:
        run(dropped, [0, 0, 0, 0], TICK_S)
    assert dropped.state.impact_mps.item() == pytest.approx(math.sqrt(G), abs=0.25)
    resting = run(dropped, [5, 1, 0, 0], 0.5)
    assert resting.position_m.abs().max() == 0 and resting.upright.item() == 1
    assert run(dropped, [15, 0, 0, 0], 0.5).position_m[2] > 0.3


def test_gradients_match_finite_differences():
    def fly(commands):
        simulation = simulator(delay_s=0.03, wind_mps=2, thrust_tilt_deg=3)
        for command in commands:
            simulation.step(command)
        return torch.cat(simulation.state.motion)

    commands = torch.randn(4, 4, 1, generator=seeded(0), dtype=torch.float64) + torch.tensor([[G], [0], [0], [0]])
    assert torch.autograd.gradcheck(fly, commands.requires_grad_())


def test_a_seed_fixes_the_flight():
    first, again, other = (run(simulator(seed=seed, gust_mps=2), [G, 0, 0, 0], 0.2).position_m for seed in (1, 1, 2))
    assert torch.equal(first, again) and not torch.equal(first, other)


@pytest.mark.parametrize("setting", [{"mass_scale": -1}, {"wind_mps": math.nan}, {"delay_s": (0.2, 0.1)}])
def test_impossible_conditions_are_refused(setting):
    with pytest.raises(InputError, match=next(iter(setting))):
        Condition(**setting)


@given(st.floats(2, 30), st.sampled_from([-5.0, 5.0]))
@settings(max_examples=10, deadline=None)
def test_rates_change_no_faster_than_the_limit(limit_radps2, rate_radps):
    limited = simulator(max_angular_acceleration_radps2=limit_radps2, rate_lag_s=0.001)
    rates_radps = run(limited, [G, *[rate_radps] * 3], 0.1).rates_radps[:, 0]
    expected_radps = math.copysign(0.1 * limit_radps2, rate_radps) * np.array([1, 1, 270 / 1100])
    np.testing.assert_allclose(rates_radps, expected_radps, rtol=1e-5)


def test_an_integrating_rate_loop_makes_up_the_turn_that_its_lag_lost():
    yaws_rad = [
        rotation.yaw_of(rotation.to_matrix(run(simulator(rate_integral_per_s=gain), [G, 0, 0, 1], 2).quaternion)).item()
        for gain in (0, 4.5)
    ]
    assert yaws_rad == pytest.approx([2 - 0.05, 2], abs=0.002)


def test_the_estimate_wanders_by_its_stated_size_in_small_steps_and_the_vehicle_does_not():
    wandering = simulator(count=500, substeps=1, wander_m=0.2)
    truth = run(wandering, [G, 0, 0, 0], 12)
    before = wandering.sense()
    assert truth.position_m[:2].abs().max() < 1e-6
    assert (before.position_m - truth.position_m).std().item() == pytest.approx(0.2, rel=0.07)
    assert before.velocity_mps.std().item() == pytest.approx(0.2 / 3, rel=0.07)
    run(wandering, [G, 0, 0, 0], 0.12)
    assert (wandering.sense().position_m - before.position_m).std().item() == pytest.approx(0.043, rel=0.1)


def test_the_estimate_jumps_when_it_is_told_to():
    jumping, offsets_m = simulator(jump_m=2, jump_at_s=0.1), []
    for _ in range(5):
        run(jumping, [G, 0, 0, 0], TICK_S)
        offsets_m.append(jumping.sense().position_m[:2].norm().item())
    assert offsets_m == pytest.approx([0, 0, 0, 0, 2], abs=1e-5)
