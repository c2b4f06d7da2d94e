"""The equations of motion, as pure and differentiable functions of a batch of vehicles."""

import math
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import pad

from homing.flight import rotation
from homing.flight.simulation.conditions import Physics
from homing.flight.vehicle import GRAVITY_MPS2, MAX_RATE_RADPS, TICK_S, Motion

SUBSTEPS = 4
GUST_TIME_S = 1.0


class Response(NamedTuple):
    """The exact solution of the delay and the lags over one tick.

    Each channel obeys `lag · (torque_lag · y'' + y') + y = command`, which is first-order with no torque lag. A delay
    splits the tick between an older command and a newer one. So `y` is the newer command, plus shares of its distance
    from the start value and from the older command, and of the start slope. Shares are (channel, substeps + 2,
    vehicle): the mean over each substep, then the value and the slope when the tick ends.
    """

    queue_rows: Tensor
    start_share: Tensor
    older_share: Tensor
    slope_share: Tensor


class State(NamedTuple):
    motion: Motion
    thrust_n: Tensor
    slopes: Tensor  # of the thrust and the rates, per second
    queue: Tensor  # (age, channel, vehicle): the commands sent, newest first
    gust_mps: Tensor
    tick: Tensor
    grounded: Tensor
    impact_mps: Tensor  # how fast the vehicle was sinking if the ground stopped it in the last tick
    turn_owed_rad: Tensor  # the integral of the rates commanded, less the rates flown
    estimate_errors: Tensor  # (position and velocity, axis, vehicle): the estimate less the truth, before noise


def solve_response(physics: Physics, substeps: int = SUBSTEPS) -> Response:
    delay_ticks = physics.delay_s.double() / TICK_S
    whole_ticks = (delay_ticks + 1e-4).floor()
    switch_s = (delay_ticks - whole_ticks).clamp(min=0) * TICK_S
    lags_s = physics.lags_s.double()[:, None]
    torque_lags_s = pad(physics.torque_lag_s.double().expand(3, 1, -1), (0, 0, 0, 0, 1, 0)).clamp(min=1e-9)
    # The two poles. The tiny imaginary part keeps them apart at critical damping.
    root = (1 - 4 * torque_lags_s / lags_s + 1e-12j).sqrt()
    slow, fast = -2 / (lags_s * (1 + root)), -(1 + root) / (2 * torque_lags_s)
    edges_s = torch.linspace(0, TICK_S, substeps + 1, dtype=torch.double, device=lags_s.device)[:, None]

    def mode(pole: Tensor, from_s: Tensor) -> Tensor:
        """Of a value that is 1 until `from_s`, and then decays with this pole."""
        value = (pole * (edges_s - from_s).clamp(min=0)).exp()
        means = (edges_s.minimum(from_s) + (value - 1) / pole).diff(dim=1) * substeps / TICK_S
        return torch.cat([means, value[:, -1:], pole * value[:, -1:]], dim=1) / (fast - slow)

    at_once_s = torch.zeros_like(switch_s)
    start, switched = (fast * mode(slow, from_s) - slow * mode(fast, from_s) for from_s in (at_once_s, switch_s))
    shares = start, switched - start, mode(fast, at_once_s) - mode(slow, at_once_s)
    rows = torch.stack([whole_ticks, whole_ticks + 1]).long()[:, None]
    return Response(rows, *(share.real.to(physics.lags_s).contiguous() for share in shares))


def start_state(physics: Physics, response: Response, motion: Motion, gust_draw: Tensor) -> State:
    """Airborne vehicles start with the thrust that holds them up, and those on the ground with none."""
    grounded = motion.position_m[2] <= 0
    thrust_n = (physics.mass_kg * GRAVITY_MPS2 / motion.upright.clamp(min=0.5)).minimum(
        physics.max_thrust_n
    ) * ~grounded
    trim = torch.cat([thrust_n[None], -physics.rate_bias_radps])
    queue = trim.repeat(int(response.queue_rows.max()) + 1, 1, 1)
    zero = torch.zeros_like(thrust_n)
    return State(
        motion=motion,
        thrust_n=thrust_n,
        slopes=torch.zeros_like(trim),
        queue=queue,
        gust_mps=gust_draw * physics.gust_mps,
        tick=zero.long(),
        grounded=grounded,
        impact_mps=zero,
        turn_owed_rad=zero.repeat(3, 1),
        estimate_errors=zero.repeat(2, 3, 1),
    )


def advance(
    physics: Physics,
    response: Response,
    state: State,
    command: Tensor,
    gust_draw: Tensor,
    ground_m: Tensor | float = 0.0,
) -> State:
    """One tick. `command` is (4, vehicle): newtons, then body rates. `gust_draw` is (2, vehicle), standard normal."""
    thrust_n = command[:1].clamp(min=0).minimum(physics.max_thrust_n)
    last_radps, step_radps = state.queue[0, 1:], physics.max_angular_acceleration_radps2 * TICK_S
    rates_radps = command[1:].clamp(-MAX_RATE_RADPS, MAX_RATE_RADPS)
    command = torch.cat([thrust_n, rates_radps.clamp(last_radps - step_radps, last_radps + step_radps)])
    queue = torch.cat([command[None], state.queue[:-1]])
    arrived = queue.gather(0, response.queue_rows.expand(-1, 4, -1))
    added_radps = physics.rate_bias_radps + physics.rate_integral_per_s * state.turn_owed_rad
    newer, older = arrived + pad(added_radps, (0, 0, 1, 0))
    start = torch.cat([state.thrust_n[None], state.motion.rates_radps])
    lagging = response.start_share * (start - newer)[:, None]
    lagging.addcmul_(response.older_share, (older - newer)[:, None]).addcmul_(
        response.slope_share, state.slopes[:, None]
    )
    actuation, slopes = lagging[:, :-1] + newer[:, None], lagging[:, -1]

    gust_kept = math.exp(-TICK_S / GUST_TIME_S)
    gust_mps = gust_kept * state.gust_mps + math.sqrt(1 - gust_kept**2) * physics.gust_mps * gust_draw
    motion = _fly(physics, state, actuation)
    grounded = motion.position_m[2] <= ground_m
    impact_mps = -motion.velocity_mps[2] * (grounded & ~state.grounded)
    motion = _rest_on_ground(state.motion, motion, grounded, ground_m)
    unflown_radps = arrived[0, 1:] - (state.motion.rates_radps + motion.rates_radps) / 2
    return State(
        motion=motion,
        thrust_n=actuation[0, -1],
        slopes=slopes * ~grounded,
        queue=queue,
        gust_mps=gust_mps,
        tick=state.tick + 1,
        grounded=grounded,
        impact_mps=impact_mps,
        turn_owed_rad=(state.turn_owed_rad + TICK_S * unflown_radps) * ~grounded,
        estimate_errors=state.estimate_errors,
    )


def _fly(physics: Physics, state: State, actuation: Tensor) -> Motion:
    substeps = actuation.shape[1] - 1
    substep_s = TICK_S / substeps
    time_s = (state.tick + 0.5) * TICK_S
    mass_kg = torch.where(time_s < physics.mass_change_at_s, physics.mass_kg, physics.later_mass_kg)
    battery = 1 + (physics.faded_thrust - 1) * (time_s / physics.fade_s).clamp(max=1)
    drag_per_s = physics.drag_kg_per_s / mass_kg
    wind_mps = physics.wind_mps + pad(state.gust_mps, (0, 0, 0, 1))
    steady_mps2 = drag_per_s * wind_mps - pad(torch.full_like(mass_kg, GRAVITY_MPS2)[None], (0, 0, 2, 0))

    # The trapezoid rule, implicit in the drag.
    gain_s = substep_s / (1 + drag_per_s * substep_s / 2)
    kept, steady_mps = 1 - drag_per_s * gain_s, gain_s * steady_mps2
    pushes_mps = actuation[0, :-1] * (gain_s * battery / mass_kg / 2)
    turns = rotation.small_turn(actuation[1:, :-1] * substep_s)
    position_m, velocity_mps, quaternion, _ = state.motion
    axis_w = rotation.to_world(rotation.to_matrix(quaternion), physics.thrust_axis_b)
    velocity_sum_mps = velocity_mps / 2
    for turn, push_mps in zip(turns.unbind(1), pushes_mps.unbind(), strict=True):
        quaternion = rotation.multiply(quaternion, turn)
        last_axis_w, axis_w = axis_w, rotation.to_world(rotation.to_matrix(quaternion), physics.thrust_axis_b)
        velocity_mps = torch.addcmul(steady_mps, kept, velocity_mps).addcmul(push_mps, last_axis_w + axis_w)
        velocity_sum_mps = velocity_sum_mps + velocity_mps
    position_m = position_m + substep_s * (velocity_sum_mps - velocity_mps / 2)
    return Motion(position_m, velocity_mps, quaternion / rotation.length(quaternion), actuation[1:, -1])


def _rest_on_ground(before: Motion, after: Motion, grounded: Tensor, ground_m: Tensor | float) -> Motion:
    """The ground stops a vehicle dead and stands it level."""
    airborne = (~grounded).to(after.position_m)
    one = torch.ones_like(airborne)
    quaternion = after.quaternion * torch.stack([one, airborne, airborne, one])
    return Motion(
        torch.lerp(torch.cat([before.position_m[:2], (ground_m * one)[None]]), after.position_m, airborne),
        after.velocity_mps * airborne,
        quaternion / rotation.length(quaternion),
        after.rates_radps * airborne,
    )
