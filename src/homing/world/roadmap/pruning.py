"""Dropping the links and waypoints that routes can do without. What was joined stays joined."""

from itertools import combinations

import numpy as np

from homing.world.roadmap.medial_axis import matrix_of

_DETOUR_BY_CLEARANCE = (1.04, 1.3)  # in passages, where routes already lose at every corner, and in halls
_SLACK_GAIN_IN_HALLS = 6
_Lengths = list[dict[int, float]]


def without_needless_links(points: np.ndarray, links: np.ndarray, may_pass: int, openness: np.ndarray) -> np.ndarray:
    """Drop each link that two shorter ones replace with little detour, by way of one of the first `may_pass` points."""
    lengths = abs(points[links[0]] - points[links[1]])
    graph = matrix_of(np.hstack([links, links[::-1]]), np.tile(lengths + 1e-9, 2), len(points))
    first_legs = graph[links[0]].tocoo()
    link, via, first = first_legs.row, first_legs.col, first_legs.data
    second = abs(points[via] - points[links[1, link]])
    longest = lengths * np.interp(openness[links].min(0), (0, 1), _DETOUR_BY_CLEARANCE)
    is_near = (via < may_pass) & (first + second <= longest[link])
    is_near &= np.maximum(first, second) < lengths[link] - 1e-6
    link, via = link[is_near], via[is_near]
    is_linked = graph[links[1, link], via] > 0 if len(link) else link > 0
    return np.delete(links, link[is_linked], axis=1)


def needless_waypoints(
    points: np.ndarray, links: np.ndarray, may_pass: int, openness: np.ndarray, optional: np.ndarray, slack: float
) -> list[int]:
    """The optional waypoints that can go, in turn, each adding at most `slack` to any way through it."""
    possible, used = (
        _lengths(points, links),
        _lengths(points, without_needless_links(points, links, may_pass, openness)),
    )
    needless = []
    for point in optional.tolist():
        bypasses = []
        for (one, first), (other, second) in combinations(used[point].items(), 2):
            ways = (
                {other: 0.0}
                if other in possible[one]
                else {
                    via: possible[one][via] + possible[other][via]
                    for via in possible[one].keys() & possible[other].keys()
                    if via != point and via < may_pass
                }
            )
            via = min(ways, key=ways.__getitem__, default=None)
            if via is None or ways[via] > first + second + slack * (1 + _SLACK_GAIN_IN_HALLS * openness[point]):
                break
            bypasses += [(one, via), (via, other)]
        else:
            needless.append(point)
            for lengths in (possible, used):
                for neighbour in lengths[point]:
                    del lengths[neighbour][point]
            for one, other in bypasses:
                if one != other:
                    used[one][other] = used[other][one] = possible[one][other]
    return needless


def _lengths(points: np.ndarray, links: np.ndarray) -> _Lengths:
    lengths: _Lengths = [{} for _ in points]
    for one, other, length in zip(*links.tolist(), abs(points[links[0]] - points[links[1]]).tolist(), strict=True):
        lengths[one][other] = lengths[other][one] = length
    return lengths
