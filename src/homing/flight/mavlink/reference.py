"""A course on the autopilot's clock, joined smoothly to where the vehicle is when it starts."""

import numpy as np

from homing.flight.mavlink.conversions import State
from homing.flight.mavlink.course import Course
from homing.flight.trajectory import Array
from homing.flight.vehicle import TICK_S, ticks_in

LEAD_IN_S = 0.5  # Setpoints look ahead, so the course must not start at once.
JOINING_JERK_MPS3 = 1.0


class Reference:
    """Call it with a time for the position, in metres from home."""

    def __init__(self, course: Course, start: State) -> None:
        self.start_s, self._heading_deg = start.time_s + LEAD_IN_S, course.heading_deg
        gap_m = start.position_m - course.trajectory(0.0)
        joining_s = max(np.cbrt(60 * np.linalg.norm(gap_m) / JOINING_JERK_MPS3), TICK_S)
        self.end_s = self.start_s + max(course.trajectory.duration_s, joining_s)
        ticks = ticks_in(self.end_s - self.start_s) + 1
        share = np.minimum(np.arange(ticks) * TICK_S / joining_s, 1.0)[:, None]
        positions_m = course.trajectory.padded_m(ticks) + gap_m * (1 - share**3 * (10 - 15 * share + 6 * share**2))
        rows = [np.pad(positions_m, [(ticks_in(LEAD_IN_S),) * 2, (0, 0)], mode="edge")]
        for _ in range(3):
            rows.append(np.gradient(rows[-1], TICK_S, axis=0))
        self._motions = np.stack(rows, axis=1)

    def __call__(self, time_s: float) -> Array:
        return self.motion(time_s)[0]

    def motion(self, time_s: float) -> Array:
        """The rows are position, velocity, acceleration and jerk."""
        tick, share = divmod(min(max((time_s - self.start_s + LEAD_IN_S) / TICK_S, 0), len(self._motions) - 2), 1)
        return (1 - share) * self._motions[int(tick)] + share * self._motions[int(tick) + 1]

    def heading_deg(self, time_s: float) -> float:
        """Clockwise from north, and not wrapped."""
        return self._heading_deg(time_s - self.start_s)
