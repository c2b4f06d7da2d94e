"""Choosing a few points that stand for all of the free space."""

from typing import NamedTuple

import numpy as np

from homing.errors import InputError
from homing.world.building import MAX_PLACES
from homing.world.roadmap.free_space import FreeSpace
from homing.world.roadmap.medial_axis import MedialAxis, matrix_of, tree_of

_CORRIDOR_OPENING = 0.8
_SPACING_BY_CLEARANCE = 0.65
_CORNER_GAIN = 1.2


class Spacing(NamedTuple):
    least: float
    """Between waypoints in the narrowest passage."""
    most: float
    """Between waypoints in a hall."""
    margin: float
    """The clearance beyond the robot's radius that links keep where there is room."""
    corner: float
    """The same, for the waypoints by which routes round a corner in a hall."""


def choose_waypoints(space: FreeSpace, axis: MedialAxis, spacing: Spacing) -> tuple[np.ndarray, np.ndarray]:
    """Indices of points on the medial axis, and further points that cross open halls and round their corners."""
    order = np.argsort(-axis.clearance, kind="stable")
    highest_neighbour = np.zeros(len(order))
    np.maximum.at(highest_neighbour, axis.pairs.ravel(), axis.clearance[axis.pairs[::-1].ravel()])
    is_middle = (axis.opening > _CORRIDOR_OPENING) | (axis.clearance >= highest_neighbour)
    middles = order[is_middle[order]]
    middles = middles[one_for_each_square(axis.points[middles], spacing.least)]
    corners, lattice = _corners(space, spacing), _lattice(space, spacing)
    points = np.concatenate([axis.points[middles], corners, lattice])
    along_axis = _SPACING_BY_CLEARANCE * axis.clearance[middles]
    room = np.concatenate([along_axis, space.clearance(corners), np.full(len(lattice), spacing.most)])
    room = room.clip(spacing.least, 0.75 * spacing.most)
    is_chosen = spread_out(space, points, room)
    if is_chosen.sum() > MAX_PLACES:
        raise InputError(f"its passages need more than {MAX_PLACES:,} waypoints. Clean its speckles, or split it.")
    widest_of_parts = order[np.unique(axis.parts[order], return_index=True)[1]]
    chosen = middles[is_chosen[: len(middles)]]
    missing = widest_of_parts[~np.isin(axis.parts[widest_of_parts], axis.parts[chosen])]
    return np.concatenate([chosen, missing]), points[len(middles) :][is_chosen[len(middles) :]]


def one_for_each_square(points: np.ndarray, side: float) -> np.ndarray:
    """The index of the first point in each square of a grid, in order."""
    squares = (points.real // side).astype(int) << 32 | (points.imag // side).astype(int)
    return np.sort(np.unique(squares, return_index=True)[1])


def _corners(space: FreeSpace, spacing: Spacing) -> np.ndarray:
    """Points off an obstacle from which it falls away on both sides, the sharpest corner first."""
    away = space.radius + spacing.corner
    step = max(int(away / 2), 1)
    points = _every(space, step)
    obstacles = space.nearest_obstacle(points)
    is_near = abs(abs(points - obstacles) - away) <= step / 2
    obstacles, outwards = obstacles[is_near], (away + 0.5) * np.exp(1j * np.angle(points - obstacles)[is_near])
    points = obstacles + outwards
    gain = np.minimum(space.clearance(points + 1j * outwards), space.clearance(points - 1j * outwards)) / away
    is_corner = (gain > _CORNER_GAIN) & (space.clearance(points) > away - 1)
    points = points[is_corner][np.argsort(-gain[is_corner], kind="stable")]
    return points[one_for_each_square(points, spacing.least)]


def _lattice(space: FreeSpace, spacing: Spacing) -> np.ndarray:
    points = _every(space, int(spacing.most))
    return points[space.clearance(points) > space.radius + spacing.most / 4]


def _every(space: FreeSpace, step: int) -> np.ndarray:
    height, width = space.blocked.shape
    return (np.arange(0, width, step) + 1j * np.arange(0, height, step)[:, None]).ravel()


def spread_out(space: FreeSpace, points: np.ndarray, room: np.ndarray) -> np.ndarray:
    """Choose each point in turn, unless one that is already chosen is within its room and in sight."""
    pairs = tree_of(points).query_pairs(room.max(initial=0), output_type="ndarray").T
    pairs = pairs[:, abs(points[pairs[0]] - points[pairs[1]]) < room[pairs[1]]]
    pairs = pairs[:, space.seems_clear(*points[pairs])]
    crowds = matrix_of(pairs, np.ones(pairs.shape[1]), len(points))
    is_chosen = np.ones(len(points), bool)
    for point in range(len(points)):
        if is_chosen[point]:
            is_chosen[crowds.indices[crowds.indptr[point] : crowds.indptr[point + 1]]] = False
    return is_chosen
