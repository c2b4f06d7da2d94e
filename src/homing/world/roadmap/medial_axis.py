"""The middle of every passage that the robot fits through.

These are the points whose two nearest obstacles are further apart than the robot is wide: the lambda-medial axis of
Chazal and Lieutier (2005). It joins whatever free space joins. Found as by Hesselink and Roerdink (2008), it takes one
pass over the grid, where thinning takes one for each cell of the widest hall.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from homing.errors import InputError
from homing.world.roadmap.free_space import FreeSpace, from_cell

MAX_AXIS_POINTS = 4_000_000
_NEIGHBOUR_DISTANCE = 1.6  # across a cell, and a little more
_LEAST_OPENING = 0.6


class MedialAxis(NamedTuple):
    points: np.ndarray
    clearance: np.ndarray
    opening: np.ndarray
    """The sine of half the angle between the two obstacles: 1 along a corridor, and 0.7 into a room's corner."""
    pairs: np.ndarray
    """[2, pair]: neighbouring points that the robot can drive between."""
    parts: np.ndarray
    """The connected part that each point is in."""


def medial_axis(space: FreeSpace) -> MedialAxis:
    points, clearance, opening = map(np.concatenate, zip(_crossings(space, 0), _crossings(space, 1), strict=True))
    pairs = tree_of(points).query_pairs(_NEIGHBOUR_DISTANCE, output_type="ndarray").T
    is_tight = clearance[pairs].min(0) < space.radius + 1.5
    is_open = ~is_tight
    is_open[is_tight] = space.is_clear(*points[pairs[:, is_tight]])
    pairs = pairs[:, is_open]
    _, parts = connected_components(matrix_of(pairs, np.ones(pairs.shape[1]), len(points)), directed=False)
    # Every piece of free space has a widest spot, with obstacles all round. A part without one is a stray bit.
    is_kept = np.isin(parts, parts[opening > _LEAST_OPENING])
    pairs = (np.cumsum(is_kept) - 1)[pairs[:, is_kept[pairs[0]]]]
    return MedialAxis(points[is_kept], clearance[is_kept], opening[is_kept], pairs, parts[is_kept])


def tree_of(points: np.ndarray) -> KDTree:
    return KDTree(as_columns(points), balanced_tree=False, compact_nodes=False)


def as_columns(points: np.ndarray) -> np.ndarray:
    return np.column_stack([points.real, points.imag])


def matrix_of(pairs: np.ndarray, values: np.ndarray, size: int) -> csr_array:
    return csr_array((values, tuple(pairs.astype(np.int32))), shape=(size, size))


def _crossings(space: FreeSpace, axis: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Where the nearest obstacle jumps from one cell to the next, the point between that is as far from both."""
    least_jump = max(2 * space.radius, 2)
    jumps = abs(np.diff(space.nearest[0], axis=axis)).astype(np.uint16) + abs(np.diff(space.nearest[1], axis=axis))
    rows, columns = np.divmod(np.flatnonzero(jumps >= int(least_jump)), jumps.shape[1])
    if len(rows) > MAX_AXIS_POINTS // 2:
        raise InputError("the map has too many narrow gaps to find ways through. Clean its speckles, or split it.")
    cells, step = columns + 1j * rows, 1 if axis else 1j
    one, other = space.nearest_obstacle(cells), space.nearest_obstacle(cells + step)
    is_wide = abs(other - one) >= least_jump
    cells, one, other = cells[is_wide], one[is_wide], other[is_wide]
    nearer_here, nearer_there = (abs(at - other) ** 2 - abs(at - one) ** 2 for at in (cells, cells + step))
    points = cells + step * (nearer_here / np.maximum(nearer_here - nearer_there, 1e-6)).clip(0, 1)
    distance = abs(points - one)
    fits = distance - 0.5 > space.radius
    tight = np.flatnonzero(fits & (distance - 1.5 < space.radius))
    points[tight] = _between_edges(points[tight], one[tight], other[tight])
    fits[tight] = space.is_clear(points[tight], points[tight])
    return points[fits], distance[fits] - 0.5, abs(other - one)[fits] / distance[fits] / 2


def _between_edges(points: np.ndarray, one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """In a tight gap, midway between two cells' centres is not near enough to midway between their edges."""
    to_one, to_other = (-from_cell(points - cell) for cell in (one, other))
    across = np.exp(1j * np.angle(to_one)) - np.exp(1j * np.angle(to_other))
    return points + across * (abs(to_one) - abs(to_other)) / np.maximum(abs(across) ** 2, 1)
