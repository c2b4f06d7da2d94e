"""The metrics of vision-and-language navigation, for many routes at once."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.sparse.csgraph import dijkstra

from homing.errors import InputError
from homing.navigation.trips import SUCCESS_RADIUS_M
from homing.world.building import Building
from homing.world.inspection import link_matrix

RATES = ("sr", "oracle_sr", "spl", "spl_duet", "ndtw", "sdtw", "cls")
DISTANCES = ("ne", "oracle_error", "length")
Routes = Sequence[Sequence[str]]
_ROUTES_PER_CHUNK = 256


def measure_routes(building: Building, routes: Routes, references: Routes) -> dict[str, NDArray[np.float64]]:
    """Each metric of each route against its reference: rates from 0 to 1, distances in metres."""
    index = {place: number for number, place in enumerate(building.places)}
    distances_m = dijkstra(link_matrix(building))

    metrics = {name: np.empty(len(routes)) for name in RATES + DISTANCES}
    by_length = sorted(range(len(routes)), key=lambda number: len(routes[number]))
    for first in range(0, len(routes), _ROUTES_PER_CHUNK):
        chunk = by_length[first : first + _ROUTES_PER_CHUNK]
        walked, wanted = (_pad([paths[number] for number in chunk], index) for paths in (routes, references))
        for name, values in _measure(distances_m, *walked, *wanted).items():
            metrics[name][chunk] = values
    return metrics


def _pad(routes: Routes, index: dict[str, int]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Place numbers, [route, step], with each route waiting at its last place; and the routes' sizes."""
    sizes = np.array([len(route) for route in routes])
    places = np.array([index[place] for route in routes for place in route])
    steps = np.minimum(np.arange(sizes.max()), sizes[:, None] - 1)
    return places[(np.cumsum(sizes) - sizes)[:, None] + steps], sizes


def _measure(
    distances_m: NDArray[np.float64],
    walked: NDArray[np.int64],
    walked_sizes: NDArray[np.int64],
    wanted: NDArray[np.int64],
    wanted_sizes: NDArray[np.int64],
) -> dict[str, NDArray[np.float64]]:
    apart_m = distances_m[walked[:, None, :], wanted[:, :, None]]  # [route, wanted step, walked step]
    if not np.isfinite(apart_m).all():
        raise InputError("A route and its reference lie in parts of the building that no links join.")
    length_m = distances_m[walked[:, :-1], walked[:, 1:]].sum(1)
    wanted_m = distances_m[wanted[:, :-1], wanted[:, 1:]].sum(1)
    shortest_m, error_m, oracle_error_m = apart_m[:, -1, 0], apart_m[:, -1, -1], apart_m[:, -1].min(1)
    success = error_m < SUCCESS_RADIUS_M
    ndtw = np.exp(-_warping_cost(apart_m, walked_sizes, wanted_sizes) / (SUCCESS_RADIUS_M * wanted_sizes))
    is_wanted_step = np.arange(wanted.shape[1]) < wanted_sizes[:, None]
    coverage = (np.exp(-apart_m.min(2) / SUCCESS_RADIUS_M) * is_wanted_step).sum(1) / wanted_sizes
    expected_m = coverage * wanted_m
    return {
        "sr": success,
        "oracle_sr": oracle_error_m < SUCCESS_RADIUS_M,
        "spl": success * _share(shortest_m, np.maximum(length_m, shortest_m)),
        "spl_duet": success * wanted_m / np.maximum(np.maximum(length_m, wanted_m), 0.01),
        "ndtw": ndtw,
        "sdtw": success * ndtw,
        "cls": coverage * _share(expected_m, expected_m + np.abs(expected_m - length_m)),
        "ne": error_m,
        "oracle_error": oracle_error_m,
        "length": length_m,
    }


def _share(part: NDArray[np.float64], whole: NDArray[np.float64]) -> NDArray[np.float64]:
    """Staying put, when that was asked for, is perfect rather than 0 / 0."""
    return np.divide(part, whole, out=np.ones_like(part), where=whole > 0)


def _warping_cost(
    apart_m: NDArray[np.float64], walked_sizes: NDArray[np.int64], wanted_sizes: NDArray[np.int64]
) -> NDArray[np.float64]:
    """Dynamic time warping, a row at a time: a running minimum takes the place of the loop along each row."""
    running_m = apart_m.cumsum(2)
    costs = [running_m[:, 0]]
    for row in range(1, apart_m.shape[1]):
        entering = costs[-1].copy()
        entering[:, 1:] = np.minimum(entering[:, 1:], costs[-1][:, :-1])
        costs.append(running_m[:, row] + np.minimum.accumulate(entering + apart_m[:, row] - running_m[:, row], axis=1))
    return np.stack(costs)[wanted_sizes - 1, np.arange(len(apart_m)), walked_sizes - 1]
