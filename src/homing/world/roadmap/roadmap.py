"""From a grid and the points where a robot should stop, to waypoints and links."""

from typing import NamedTuple

import numpy as np
from scipy.sparse.csgraph import connected_components

from homing.world.roadmap.free_space import FreeSpace
from homing.world.roadmap.links import AxisPaths, each_once, links_in_sight
from homing.world.roadmap.medial_axis import MedialAxis, as_columns, matrix_of, medial_axis, tree_of
from homing.world.roadmap.pruning import needless_waypoints, without_needless_links
from homing.world.roadmap.waypoints import Spacing, choose_waypoints, spread_out

_SPACING_M = Spacing(least=0.22, most=4.0, margin=0.1, corner=0.5)
_SLACK_M = 0.1
_PASSAGE_AND_HALL_M = (0.5, 1.0)
_LEAST_SHARE_OF_LARGEST = 0.1


class Roadmap(NamedTuple):
    waypoints: np.ndarray
    links: np.ndarray
    """[2, link]: indices into the waypoints followed by the stops. Each link goes both ways."""
    fits: np.ndarray
    """Whether the robot fits at each stop. Where it does not, the stop has no link."""
    clearance: np.ndarray
    """About how far each stop is from an obstacle."""


def build_roadmap(free: np.ndarray, radius: float, cells_per_metre: float, stops: np.ndarray) -> Roadmap | None:
    """No way between two stops depends on a third, so one can be restricted or deleted without cutting others off."""
    rows, columns = np.flatnonzero(free.any(1)), np.flatnonzero(free.any(0))
    if 2 * radius >= min(len(rows), len(columns)):
        return None
    corner = complex(columns[0] - 1, rows[0] - 1)
    blocked = np.pad(~free[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1], 1, constant_values=True)
    space, stops = FreeSpace(blocked, radius), stops - corner
    is_inside = (stops.real > 0) & (stops.real < blocked.shape[1]) & (stops.imag > 0) & (stops.imag < len(blocked))
    clearance = np.where(is_inside, space.clearance(stops), 0)
    fits = is_inside & space.is_clear(stops, stops)
    axis = medial_axis(space)
    if not len(axis.points):
        return None
    scale = max(cells_per_metre, 2)  # however coarse the grid, waypoints are some cells apart
    spacing = Spacing(*(metres * scale for metres in _SPACING_M))
    waypoints, links = _connect(space, axis, spacing, stops[fits])
    points = np.concatenate([waypoints, stops[fits]])
    is_used = _are_of_use(len(waypoints), links, int(fits.sum()))
    openness = np.interp(space.clearance(points) / scale, _PASSAGE_AND_HALL_M, (0, 1))
    # Some waypoints stay whether or not a route needs them, so that a robot is near one wherever it stands.
    order = np.argsort(-space.clearance(waypoints), kind="stable")
    order = order[is_used[order]]
    room = (3 * space.clearance(waypoints[order])).clip(spacing.most / 2, 0.9 * spacing.most)
    optional = order[~spread_out(space, waypoints[order], room)][::-1]
    is_used[needless_waypoints(points, links, len(waypoints), openness, optional, _SLACK_M * scale)] = False
    links = without_needless_links(points, links[:, is_used[links].all(0)], len(waypoints), openness)
    is_used = is_used[: len(waypoints)]
    numbers = np.concatenate([np.cumsum(is_used) - 1, is_used.sum() + np.flatnonzero(fits)])
    return Roadmap(waypoints[is_used] + corner, numbers[links], fits, clearance)


def _connect(space: FreeSpace, axis: MedialAxis, spacing: Spacing, stops: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    chosen, in_the_open = choose_waypoints(space, axis, spacing)
    paths = AxisPaths(space, axis, chosen, spacing.margin)
    backbone = paths.straightened(paths.between_neighbours())
    on_axis = np.union1d(chosen, backbone)
    entries = _entries(space, axis, on_axis, stops)
    backbone = np.hstack(
        [backbone, paths.straightened([paths.from_point(e) for e in np.setdiff1d(entries[1], on_axis)])]
    )
    on_axis = np.union1d(on_axis, backbone)
    waypoints = np.concatenate([axis.points[on_axis], in_the_open])
    points, count = np.concatenate([waypoints, stops]), len(waypoints)
    of_waypoints, of_stops = np.arange(count), np.arange(count, len(points))
    reach = 2.5 * spacing.most
    links = [
        np.searchsorted(on_axis, backbone),
        np.stack([count + entries[0], np.searchsorted(on_axis, entries[1])]),
        links_in_sight(space, points, np.arange(len(points)), of_waypoints, spacing.margin, reach),
        links_in_sight(space, points, of_stops, of_stops, spacing.margin, reach),
    ]
    return waypoints, each_once(np.hstack(links))


def _entries(space: FreeSpace, axis: MedialAxis, waypoints: np.ndarray, stops: np.ndarray) -> np.ndarray:
    """[2, entry]: each stop, and a point of the axis in sight of it. That is a waypoint, wherever one will do."""
    entries, waiting = [np.zeros((2, 0), int)], np.arange(len(stops))
    for targets, counts in ((waypoints, (8, 64)), (np.arange(len(axis.points)), (64, 1024, 16384))):
        tree = tree_of(axis.points[targets]) if len(waiting) else None
        for count in counts:
            if tree is None or not len(waiting):
                break
            ranks = np.arange(min(count, len(targets))) + 1
            nearest = targets[tree.query(as_columns(stops[waiting]), ranks)[1]]
            in_sight = space.is_clear(np.repeat(stops[waiting], len(ranks)), axis.points[nearest.ravel()])
            in_sight = in_sight.reshape(nearest.shape)
            is_found = in_sight.any(1)
            entries.append(np.stack([waiting, nearest[np.arange(len(waiting)), in_sight.argmax(1)]])[:, is_found])
            waiting = waiting[~is_found]
    return np.hstack(entries)


def _are_of_use(waypoints: int, links: np.ndarray, stops: int) -> np.ndarray:
    """The parts with a stop in them or, without stops, the large ones. The rest are such as the insides of shelves."""
    _, parts = connected_components(matrix_of(links, np.ones(links.shape[1]), waypoints + stops), directed=False)
    sizes = np.bincount(parts)[parts]
    return np.isin(parts, parts[waypoints:]) if stops else sizes >= _LEAST_SHARE_OF_LARGEST * sizes.max()
