"""Traced code gives what PyTorch gives."""

import math
from dataclasses import replace

import numpy as np
import pytest
import torch
from torch.nn.functional import linear, pad, silu

from homing import Pilot
from homing.flight.flat_law import FlatLaw
from homing.flight.pilots.geometric import GeometricController
from homing.flight.pilots.models import KINDS, load_model
from homing.flight.simulation.conditions import draw_physics
from homing.flight.simulation.one_vehicle import OneVehicle
from homing.flight.simulation.simulator import Simulator, hovering, seeded
from homing.flight.simulation.suites import HARD_SUITE
from homing.flight.tracing.python import to_python
from homing.flight.tracing.tracer import UntraceableError, trace
from homing.flight.vehicle import flatten

WEIGHT = torch.arange(-3.0, 3.0).view(3, 2)


def in_python(function):
    run = to_python(trace(lambda a, b: [function(a, b)], [4, 4]))
    return lambda a, b: run(list(a), list(b))[0]


def changes_a_view(a, b):
    copy = a * 2
    copy[1:].addcmul_(a[1:], b[:3])
    return copy


def long_chain(a, b):
    for _ in range(300):
        a = (a * b).tanh()
    return a


@pytest.mark.parametrize(
    "function",
    [
        torch.atan2,
        lambda a, b: (a * b).remainder(1.5) - 1 / a.abs().log1p(),
        lambda a, b: torch.where(a < 0, b, a.sigmoid()).minimum(b).clamp(-0.5, 0.5) - -2,
        lambda a, b: (1 - a.exp().rsqrt()).cumsum(0) * b.amin(0) * (a * b).amax(0),
        lambda a, b: a * (((a >= b) & ~(a <= 0)) | (b.relu() == 0)),
        lambda a, b: silu(linear(a.view(2, 2), WEIGHT)).sum(1, keepdim=True) + WEIGHT[:2] @ b.view(2, 2),
        lambda a, b: pad(a.lerp(b, 0.3).diff(dim=0), (2, 1))[[0, 2, 4]],
        lambda a, b: torch.cat(tensors=[a, torch.arange(9), torch.full((1,), 0.5, dtype=b.dtype)]),
        changes_a_view,
        long_chain,
    ],
)
def test_a_traced_function_equals_its_original(function):
    traced = in_python(function)
    for a, b in torch.randn(30, 2, 4, generator=seeded(0)):
        np.testing.assert_allclose(traced(a.tolist(), b.tolist()), function(a, b).flatten(), rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize(
    ("function", "name"),
    [
        (lambda a, b: a.erf(), "erf"),
        (lambda a, b: a if a[0] < 0 else b, "bool"),
        (lambda a, b: a[b < 0], "getitem"),
        (lambda a, b: pad(a, (1, 1), value=2), "pad"),
        (lambda a, b: a.add(b, alpha=2), "add"),
        (lambda a, b: a.to(torch.long), "to"),
        (lambda a, b: a + torch.randn(4), "randn"),
        (lambda a, b: torch.ones(4).add_(a), "add"),
        (lambda a, b: linear(a, b[None]), "linear"),
    ],
)
def test_what_cannot_be_followed_is_named(function, name):
    with pytest.raises(UntraceableError, match=f"`{name}`"):
        in_python(function)


@pytest.mark.parametrize("value", [math.nan, 0.0, -1.0, 1e9])
def test_impossible_arithmetic_gives_nan_through_any_limit(value):
    traced = in_python(lambda a, b: (a.exp() / a.sqrt()).clamp(-1, 1).clamp(min=0).minimum(b))
    assert all(map(math.isnan, traced([value] * 4, [1.0] * 4)))


@pytest.mark.parametrize("kind", KINDS)
def test_every_shipped_pilot_is_traced_and_matches_far_from_its_course(kind):
    law, rng = FlatLaw(load_model(kind).controller, 1.5, 35), np.random.default_rng(0)
    traced = to_python(trace(law, law.sizes))
    for size in np.geomspace(0.01, 10, 20):
        state = [0.0] * law.sizes[-1]
        for _ in range(3):
            sensed, target = size * rng.normal(size=13), size * rng.normal(size=28)
            sensed[6:10] /= np.linalg.norm(sensed[6:10])
            inputs = sensed.tolist(), target.tolist(), state
            command, state = traced(*inputs)
            np.testing.assert_allclose([*command, *state], flatten(law(*map(torch.tensor, inputs))), atol=2e-3)


def test_a_pilot_that_cannot_be_traced_flies_in_pytorch():
    class Branching(GeometricController):
        def forward(self, memory, sensed, target, max_thrust_mps2):
            assert sensed.velocity_mps.isfinite().all()
            return super().forward(memory, sensed, target, max_thrust_mps2)

    usual = GeometricController(observer=True)
    pilots = [Pilot(law, usual, 1, 20) for law in (usual, Branching(observer=True))]
    for tick in range(5):
        state = (5e5 + 0.01 * tick, 0, 1), (0.5, 0, 0), (1, 0, 0, 0), (0, 0.1, 0)
        np.testing.assert_allclose(*(np.hstack(pilot.step(0.02 * tick, *state)) for pilot in pilots), atol=1e-4)


@pytest.mark.parametrize("case", ["everything", "drop", "bent frame"])
def test_one_vehicle_is_the_batched_simulator(case):
    condition = replace(HARD_SUITE[case], torque_lag_s=0.02, mass_change_at_s=0.5, delay_s=0.05)
    if case == "everything":
        condition = replace(condition, max_angular_acceleration_radps2=12, rate_integral_per_s=4, vibration_radps=0.1)
        condition = replace(condition, wander_m=0.2, jump_m=1, jump_at_s=0.3)
    physics, start = draw_physics([condition], 1, seeded(1)), hovering(torch.ones(3, 1), torch.ones(1))
    batched, single = Simulator(physics, start, seed=2), OneVehicle(physics, start, seed=2)
    for command in torch.randn(100, 4, generator=seeded(3)) + torch.tensor([7, 0, 0, 0]):
        np.testing.assert_allclose(np.hstack(single.sense()), flatten(batched.sense()), atol=1e-4)
        batched.step(command[:, None], 0.2)
        now = single.step(float(command[0]), command[1:].numpy(), 0.2)
        assert now.grounded == bool(batched.state.grounded)
        assert now.impact_mps == pytest.approx(float(batched.state.impact_mps), abs=1e-4)
        assert now.crashed == (now.impact_mps > 0)
    assert now.grounded
