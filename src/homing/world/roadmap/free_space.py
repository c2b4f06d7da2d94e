"""Where a round robot fits, and along which straight lines."""

import numpy as np
from scipy.ndimage import distance_transform_edt

_HALF_DIAGONAL = 0.5**0.5
_CORNERS = np.array([1 + 1j, 1 - 1j, -1 + 1j, -1 - 1j])[:, None] / 2
_ROUNDING = 1e-6
_CELLS_AT_ONCE = 2_000_000


class FreeSpace:
    """A grid whose outermost cells are all blocked, and the radius of the robot that drives in it."""

    def __init__(self, blocked: np.ndarray, radius: float) -> None:
        self.blocked, self.radius = blocked, radius + _ROUNDING
        self.nearest = distance_transform_edt(~blocked, return_distances=False, return_indices=True).astype(np.int16)
        """The row and the column of the blocked cell that is nearest to each cell."""

    def nearest_obstacle(self, points: np.ndarray) -> np.ndarray:
        rows, columns = self.nearest[:, *self._index(points)]
        return columns + 1j * rows

    def clearance(self, points: np.ndarray) -> np.ndarray:
        """The distance to an obstacle's edge. It may be too high by a fraction of a cell, and is never too low."""
        return abs(from_cell(points - self.nearest_obstacle(points)))

    def is_clear(self, starts: np.ndarray, ends: np.ndarray, wanted: np.ndarray | float = 0.0) -> np.ndarray:
        """Whether the robot touches nothing along each line, exactly, and keeps about the `wanted` clearance too."""
        is_clear, lines, cells = self._trace(starts, ends, wanted)
        reach = int(self.radius + 4)
        steps = np.arange(-reach, reach + 1)
        ring = (steps + 1j * steps[:, None]).ravel()
        ring = ring[(abs(ring) >= self.radius - 1) & (abs(ring) <= self.radius + 2 * _HALF_DIAGONAL + 1)]
        batch = _CELLS_AT_ONCE // len(ring) + 1
        for first in range(0, len(cells), batch):
            around = cells[first : first + batch, None] + ring
            sample, offset = np.nonzero(self.blocked[self._index(around)])
            line, obstacles = lines[first + sample], around[sample, offset]
            is_clear[line[_line_to_cell(starts[line] - obstacles, ends[line] - obstacles) <= self.radius]] = False
        return is_clear

    def seems_clear(self, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
        """Quicker than `is_clear`, and may pass a line that grazes an obstacle."""
        return self._trace(starts, ends, 0.0)[0]

    def _trace(
        self, starts: np.ndarray, ends: np.ndarray, wanted: np.ndarray | float
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Step along all lines at once, each as far as the nearest obstacle allows.

        Returns which lines passed, and each of those lines and cells where an obstacle was too near to be sure.
        """
        wanted = np.broadcast_to(np.maximum(wanted, self.radius), starts.shape)
        lengths = abs(ends - starts)
        directions = (ends - starts) / np.maximum(lengths, 1e-12)
        passed = np.ones(len(starts), bool)
        lines, travelled = np.arange(len(starts)), np.zeros(len(starts))
        doubtful_lines, doubtful_cells = [lines[:0]], [starts[:0]]
        while len(lines):
            points = starts[lines] + travelled * directions[lines]
            cells, obstacles = points.round(), self.nearest_obstacle(points)
            has_room = abs(from_cell(points - obstacles)) > wanted[lines]
            passed[lines[~has_room]] = False
            at_least = abs(cells - obstacles) - 2 * _HALF_DIAGONAL
            is_doubtful = at_least <= self.radius + 1
            doubtful_lines.append(lines[is_doubtful])
            doubtful_cells.append(cells[is_doubtful])
            travelled = travelled + np.maximum(at_least - wanted[lines], 1)
            goes_on = has_room & (travelled <= lengths[lines])
            lines, travelled = lines[goes_on], travelled[goes_on]
        lines, cells = np.concatenate(doubtful_lines), np.concatenate(doubtful_cells)
        return passed, lines[passed[lines]], cells[passed[lines]]

    def _index(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Beyond the grid, its blocked rim stands in."""
        height, width = self.blocked.shape
        return points.imag.round().clip(0, height - 1).astype(int), points.real.round().clip(0, width - 1).astype(int)


def from_cell(points: np.ndarray) -> np.ndarray:
    """The shortest step to each point from the cell at the origin."""
    return points - (points.real.clip(-0.5, 0.5) + 1j * points.imag.clip(-0.5, 0.5))


def _line_to_cell(starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """Unless a line crosses the cell at the origin, they are nearest at an end of one or a corner of the other."""
    lengths = abs(ends - starts)
    corners = (_CORNERS - starts) * np.exp(-1j * np.angle(ends - starts))  # with the line along the real axis
    to_corners = abs(corners - corners.real.clip(0, lengths)).min(0)
    crosses = (corners.imag.min(0) < 0) & (corners.imag.max(0) > 0)
    for part in (np.real, np.imag):
        crosses &= (np.minimum(part(starts), part(ends)) < 0.5) & (np.maximum(part(starts), part(ends)) > -0.5)
    return np.where(crosses, 0, np.minimum(to_corners, np.minimum(abs(from_cell(starts)), abs(from_cell(ends)))))
