"""Learns in flight what an autopilot's position loop gets wrong, and moves its setpoints to make up for it.

Homing runs a copy of that loop, so it knows which acceleration the autopilot is asking for. A Kalman filter explains
the rest of the true acceleration as a slowly changing push (wind), plus terms in the reference's velocity (drag),
acceleration (a misjudged mass) and jerk (lag). Those terms are known ahead of time, so the link's delay does not matter
to them, and in a hover they vanish. A little more feedback takes up the rest.
"""

import math
from collections import deque

import numpy as np

from homing.flight.mavlink.conversions import State
from homing.flight.mavlink.reference import Reference
from homing.flight.mavlink.tuning import Tuning
from homing.flight.trajectory import Array

VELOCITY, PUSH, TERMS = slice(0, 3), slice(3, 6), slice(6, 12)
# Of velocity (1/s), acceleration and jerk (s): first for the horizontal axes, then for the vertical one.
EXPECTED_TERMS = np.array([-0.4, 0.0, 0.0, -0.2, 0.0, 0.0])
TERM_SPREADS = np.array([0.4, 0.07, 0.04, 0.4, 0.1, 0.04])
MOST_SPREADS = 3.0  # No term strays further from its expected value, whatever the data say.
TERM_DRIFT_PER_ROOT_S = 0.05  # as a share of the spread
PUSH_DRIFT_MPS2_PER_ROOT_S = 0.15
ACCELERATION_NOISE_MPS_PER_ROOT_S = 0.12
VELOCITY_NOISE_MPS = 0.02
SLIP_MEMORY_S = 1.0
# Added to the autopilot's own feedback. A vehicle or a link that is slower than this gets less.
STIFFNESS_PER_S2, DAMPING_PER_S, QUICK_RESPONSE_S = 3.0, 1.0, 0.2
HOVER_FEEDBACK_SHARE, CRUISE_MPS = 0.5, 0.5
# To chase a noisy estimate would shake the vehicle. So it gets less feedback in a hover, and smoothed corrections.
NOISY_SLIP_MPS, NOISE_MEMORY_S, SMOOTHING_S = 0.07, 5.0, 0.3
MOST_CORRECTION_MPS2 = 5.0
LONGEST_STEP_S = 0.03


def _features(motion: Array) -> Array:
    """(axis, term), from the rows of `Reference.motion`."""
    features = np.zeros((3, 6))
    features[:2, :3], features[2, 3:] = motion[1:, :2].T, motion[1:, 2]
    return features


class Adaptation:
    """Call `advance` with each state. Its setpoint is for `lead_s` later, when the autopilot will be acting on it."""

    def __init__(self, tuning: Tuning, reference: Reference, start: State, lead_s: float) -> None:
        self._loop, self._shapers, self._reference, self._lead_s = tuning.loop, tuning.shapers, reference, lead_s
        self._state, self._start_s = start, start.time_s
        self._estimate = np.concatenate([start.velocity_mps, np.zeros(3), EXPECTED_TERMS])
        self._covariance = np.diag(np.square([*[VELOCITY_NOISE_MPS] * 3, *[0.1] * 3, *TERM_SPREADS]))
        drifts = [*[ACCELERATION_NOISE_MPS_PER_ROOT_S] * 3, *[PUSH_DRIFT_MPS2_PER_ROOT_S] * 3]
        self._noise_per_s = np.diag(np.square([*drifts, *TERM_SPREADS * TERM_DRIFT_PER_ROOT_S]))
        self._slip_mps = np.zeros(3)  # How much faster the estimated position moves than the estimated velocity says
        self._slip_power, self._noisiness = 0.0, 0.0  # Its recent mean square, and that on a scale from 0 to 1
        self._smoothed = np.zeros((2, 3))  # the push and the slip
        # The copy of the autopilot. In the hover that a flight starts from, its integral already cancels the wind.
        self._integral_mps2, self._asked_mps2, self._acceleration_mps2 = np.zeros((3, 3))
        # How the setpoint differs from the reference in position, velocity and acceleration, and what that adds up to.
        self._offset, self._offset_integral_mps2 = np.zeros((3, 3)), np.zeros(3)
        self._sent: deque[tuple[float, Array]] = deque([(start.time_s, self._offset)])

    def advance(self, state: State) -> Array:
        """The position, velocity and acceleration that the autopilot should be given."""
        before, self._state = self._state, state
        gap_s = state.time_s - before.time_s
        self._track_slip(state.jump_from_m(before), gap_s)
        feedback_mps2, steps = self._feedback_mps2(), int(gap_s / LONGEST_STEP_S) + 1
        for step in range(1, steps + 1):
            time_s = before.time_s + gap_s * step / steps
            self._predict(time_s, gap_s / steps)
            self._move_offset(time_s + self._lead_s, gap_s / steps, feedback_mps2)
        # Through a long gap the autopilot had an old setpoint, so what happened then says nothing of the terms.
        self._covariance[VELOCITY, VELOCITY] += max(gap_s - 2 * LONGEST_STEP_S, 0.0) ** 2 * np.eye(3)
        self._correct()
        return self._reference.motion(state.time_s + self._lead_s)[:3] + self._offset

    def _track_slip(self, slipped_m: Array, gap_s: float) -> None:
        flown_s = self._state.time_s - self._start_s
        memory_s = min(flown_s + SLIP_MEMORY_S / 4, SLIP_MEMORY_S)
        self._slip_mps += (slipped_m - self._slip_mps * gap_s) / max(memory_s, gap_s)
        self._slip_power += (math.hypot(*self._slip_mps) ** 2 - self._slip_power) * gap_s / min(flown_s, NOISE_MEMORY_S)
        self._noisiness = self._slip_power / (self._slip_power + NOISY_SLIP_MPS**2)
        share = gap_s / (gap_s + SMOOTHING_S * self._noisiness)
        self._smoothed += share * (np.array([self._estimate[PUSH], self._slip_mps]) - self._smoothed)

    def _feedback_mps2(self) -> Array:
        state = self._state
        position_m, velocity_mps, *_ = self._reference.motion(state.time_s)
        quickness = min(QUICK_RESPONSE_S / (self._loop.lag_s[0] + self._lead_s), 1.0)
        share = HOVER_FEEDBACK_SHARE * (1 - self._noisiness)
        share += (1 - share) * min(math.hypot(*velocity_mps) / CRUISE_MPS, 1.0)
        return share * (
            STIFFNESS_PER_S2 * quickness**2 * (position_m - state.position_m)
            + DAMPING_PER_S * quickness * (velocity_mps - state.velocity_mps - self._slip_mps)
        )

    def _predict(self, time_s: float, step_s: float) -> None:
        while len(self._sent) > 1 and self._sent[1][0] <= time_s + step_s / 2:
            self._sent.popleft()
        loop, state, motion = self._loop, self._state, self._reference.motion(time_s)
        position_m, velocity_mps, acceleration_mps2 = motion[:3] + self._sent[0][1]
        then_m = state.position_m - state.velocity_mps * (state.time_s - time_s)
        error_mps = velocity_mps - state.velocity_mps + loop.position_gain * (position_m - then_m)
        self._integral_mps2 += loop.integral * error_mps * step_s
        wanted_mps2 = loop.feedforward * acceleration_mps2 + loop.proportional * error_mps + self._integral_mps2
        wanted_mps2 -= loop.derivative * self._acceleration_mps2
        self._asked_mps2 += (wanted_mps2 - self._asked_mps2) * step_s / (loop.lag_s + step_s)

        features, transition = _features(motion), np.eye(12)
        transition[VELOCITY, PUSH], transition[VELOCITY, TERMS] = step_s * np.eye(3), step_s * features
        self._acceleration_mps2 = self._asked_mps2 + self._estimate[PUSH] + features @ self._estimate[TERMS]
        self._estimate[VELOCITY] += self._acceleration_mps2 * step_s
        self._covariance = transition @ self._covariance @ transition.T + self._noise_per_s * step_s

    def _correct(self) -> None:
        spread = self._covariance[VELOCITY, VELOCITY] + VELOCITY_NOISE_MPS**2 * np.eye(3)
        gain = np.linalg.solve(spread, self._covariance[VELOCITY]).T
        self._estimate += gain @ (self._state.velocity_mps - self._estimate[VELOCITY])
        self._covariance -= gain @ spread @ gain.T
        reach = MOST_SPREADS * TERM_SPREADS
        self._estimate[TERMS] = self._estimate[TERMS].clip(EXPECTED_TERMS - reach, EXPECTED_TERMS + reach)

    def _move_offset(self, time_s: float, step_s: float, feedback_mps2: Array) -> None:
        """Solve the autopilot's loop for the setpoint at which a vehicle on the reference stays on it."""
        loop, motion, (push_mps2, slip_mps) = self._loop, self._reference.motion, self._smoothed
        now, ahead = motion(time_s), motion(time_s + loop.lag_s[0])
        ahead[:, 2] = motion(time_s + loop.lag_s[2])[:, 2]
        needed_mps2 = ahead[2] - push_mps2 - _features(ahead) @ self._estimate[TERMS] + feedback_mps2
        lacking_mps2 = needed_mps2 - (loop.feedforward - loop.derivative) * now[2]
        lacking_mps2 = lacking_mps2.clip(-MOST_CORRECTION_MPS2, MOST_CORRECTION_MPS2)

        position_m, velocity_mps, before_mps2 = self._offset
        velocity_mps = velocity_mps + before_mps2 * step_s
        position_m = position_m + velocity_mps * step_s
        error_mps = velocity_mps + slip_mps + loop.position_gain * position_m
        self._offset_integral_mps2 += loop.integral * error_mps * step_s
        total_mps2 = (
            now[2] + (lacking_mps2 - loop.proportional * error_mps - self._offset_integral_mps2) / loop.feedforward
        )
        before_mps2 = before_mps2 + now[2] - now[3] * step_s
        for shaper in self._shapers:
            total_mps2[shaper.axes] = shaper.reachable_mps2(total_mps2, before_mps2, step_s)
        self._offset = np.array([position_m, velocity_mps, total_mps2 - now[2]])
        self._sent.append((time_s, self._offset))
