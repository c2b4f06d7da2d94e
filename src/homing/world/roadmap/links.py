"""Straight links between waypoints: those that follow the medial axis, and shortcuts that are worth having."""

import numpy as np
from scipy.sparse.csgraph import dijkstra

from homing.world.roadmap.free_space import FreeSpace
from homing.world.roadmap.medial_axis import MedialAxis, as_columns, matrix_of, tree_of

_SHARE_OF_CLEARANCE = 0.2
_NEIGHBOURS = 24


class AxisPaths:
    """Ways along the medial axis to the nearest of some chosen points."""

    def __init__(self, space: FreeSpace, axis: MedialAxis, chosen: np.ndarray, margin: float) -> None:
        self._space, self._axis, self._margin = space, axis, margin
        lengths = abs(axis.points[axis.pairs[0]] - axis.points[axis.pairs[1]]) + 1e-6
        graph = matrix_of(axis.pairs, lengths, len(axis.points))
        self._distance, self._previous, self._owner = dijkstra(
            graph, directed=False, indices=chosen, return_predecessors=True, min_only=True
        )

    def from_point(self, point: int) -> list[int]:
        path = [point]
        while (point := self._previous.item(point)) >= 0:
            path.append(point)
        return path

    def between_neighbours(self) -> list[list[int]]:
        """The shortest way between each two chosen points whose stretches of the axis meet."""
        pairs = self._axis.pairs[:, np.not_equal(*self._owner[self._axis.pairs])]
        pairs = pairs[:, np.argsort(self._distance[pairs].sum(0), kind="stable")]
        _, shortest = np.unique(np.sort(self._owner[pairs], axis=0), axis=1, return_index=True)
        return [self.from_point(one)[::-1] + self.from_point(other) for one, other in pairs[:, shortest].T.tolist()]

    def straightened(self, paths: list[list[int]]) -> np.ndarray:
        """[2, link]: each path as a few straight links. It is split wherever it must bend."""
        points, links = self._axis.points, []
        paths = [path for path in paths if len(path) > 1]
        while paths:
            ends = np.array([(path[0], path[-1]) for path in paths]).T
            narrowest = np.array([self._axis.clearance[path].min() for path in paths])
            wanted = _wanted(self._space, narrowest, self._margin)
            is_done = self._space.is_clear(points[ends[0]], points[ends[1]], wanted) | [
                len(path) == 2 for path in paths
            ]
            links += ends[:, is_done].T.tolist()
            bent = (path for path, done in zip(paths, is_done, strict=True) if not done)
            paths = [part for path in bent for part in self._split_at_bend(path)]
        return np.array(links, int).reshape(-1, 2).T

    def _split_at_bend(self, path: list[int]) -> list[list[int]]:
        points = self._axis.points[path]
        detour = (abs(points - points[0]) + abs(points - points[-1]))[1:-1]
        furthest = np.flatnonzero(detour >= detour.max() - 1e-6)
        bend = 1 + furthest[len(furthest) // 2]
        return [path[: bend + 1], path[bend:]]


def links_in_sight(
    space: FreeSpace, points: np.ndarray, sources: np.ndarray, targets: np.ndarray, margin: float, within: float
) -> np.ndarray:
    """[2, link]: the clear lines from each source to its nearest targets. Both are indices of points."""
    tree = tree_of(points[targets])
    distances, nearest = tree.query(as_columns(points[sources]), _NEIGHBOURS, distance_upper_bound=within)
    rows, ranks = np.nonzero(np.isfinite(distances))
    pairs = each_once(np.stack([sources[rows], targets[nearest[rows, ranks]]]))
    wanted = _wanted(space, space.clearance(points)[pairs].min(0), margin)
    return pairs[:, space.is_clear(points[pairs[0]], points[pairs[1]], wanted)]


def each_once(links: np.ndarray) -> np.ndarray:
    low, high = np.sort(links[:, links[0] != links[1]].astype(np.int64), axis=0)
    keys = np.sort(low << 32 | high)
    return np.stack(np.divmod(keys[np.diff(keys, prepend=-1) > 0], 1 << 32))


def _wanted(space: FreeSpace, available: np.ndarray, margin: float) -> np.ndarray:
    return space.radius + np.minimum(_SHARE_OF_CLEARANCE * (available - space.radius), margin)
