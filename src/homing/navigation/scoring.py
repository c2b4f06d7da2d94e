"""Checking a set of predictions, and summing up their metrics."""

from collections.abc import Hashable, Mapping, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtrit

from homing.errors import InputError
from homing.navigation.episodes import Episode
from homing.navigation.metrics import DISTANCES, RATES, measure_routes
from homing.world.building import Building

_MOST_EPISODES_THAT_ALL_STAY_PUT = 20


def score(
    episodes: Sequence[Episode], routes: Mapping[str, Sequence[str]], buildings: Mapping[str, Building]
) -> dict[str, Any]:
    """Means over episodes with 95% intervals, overall and under `buildings`. Rates are in percent."""
    if len(episodes) > _MOST_EPISODES_THAT_ALL_STAY_PUT and all(len(episode.path) == 1 for episode in episodes):
        raise InputError("These episodes give only their starts, as a test split does: there is no goal to score.")
    own_ids = {episode.other_id: episode.id for episode in episodes if episode.id not in routes}
    routes = {own_ids.get(episode_id, episode_id): route for episode_id, route in routes.items()}
    if missing := [episode.id for episode in episodes if episode.id not in routes]:
        raise InputError(f"The predictions lack {len(missing)} of {len(episodes)} episodes, first {missing[0]}.")
    by_scan: dict[str, list[Episode]] = {}
    for episode in episodes:
        _check_route(episode, routes[episode.id], buildings[episode.scan])
        by_scan.setdefault(episode.scan, []).append(episode)
    values = {}
    for scan, members in by_scan.items():
        metrics = measure_routes(buildings[scan], [routes[e.id] for e in members], [e.path for e in members])
        values[scan] = np.column_stack([100 * metrics[name] for name in RATES] + [metrics[name] for name in DISTANCES])
    in_order = [episode for members in by_scan.values() for episode in members]
    over_buildings = np.mean([rows.mean(0) for rows in values.values()], 0)
    return {
        **_summarise(np.concatenate(list(values.values())), in_order),
        "unmatched_predictions": len(routes) - len(episodes),
        "mean_of_buildings": dict(zip(RATES + DISTANCES, over_buildings.tolist(), strict=True)),
        "buildings": {scan: _summarise(values[scan], by_scan[scan]) for scan in sorted(by_scan)},
    }


def margin_of_error(values: ArrayLike, groups: Sequence[Hashable]) -> np.ndarray | None:
    """Half the 95% interval of each column's mean, given that rows of one group (a route's wordings) go together."""
    values = np.asarray(values, dtype=float)
    numbers = {group: number for number, group in enumerate(dict.fromkeys(groups))}
    if len(numbers) < 2:
        return None
    residuals = np.zeros((len(numbers), *values.shape[1:]))
    np.add.at(residuals, [numbers[group] for group in groups], values - values.mean(0))
    variance = (residuals**2).sum(0) * len(numbers) / (len(numbers) - 1) / len(values) ** 2
    return stdtrit(len(numbers) - 1, 0.975) * np.sqrt(variance)


def _check_route(episode: Episode, route: Sequence[str], building: Building) -> None:
    if route[0] != episode.start:
        raise InputError(f"Episode {episode.id} starts at {episode.start}, but its prediction starts at {route[0]}.")
    for source, target in pairwise(route):
        if source != target and target not in building.lengths_m[source]:
            raise InputError(f"Episode {episode.id} steps from {source} to {target}, along no link of {episode.scan}.")


def _summarise(values: np.ndarray, episodes: Sequence[Episode]) -> dict[str, Any]:
    names, means = RATES + DISTANCES, values.mean(0).tolist()
    margins = margin_of_error(values, [(episode.scan, episode.path) for episode in episodes])
    intervals = {}
    if margins is not None:
        for name, mean, margin in zip(names, means, margins.tolist(), strict=True):
            intervals[name] = [max(mean - margin, 0.0), min(mean + margin, 100.0 if name in RATES else np.inf)]
    return {**dict(zip(names, means, strict=True)), "episodes": len(episodes), "intervals": intervals}
