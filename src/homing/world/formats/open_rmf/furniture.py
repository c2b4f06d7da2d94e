"""What each place sees of the furniture around it."""

import re
from dataclasses import replace
from typing import Any

import numpy as np

from homing.world.building import Place, View
from homing.world.formats.open_rmf.frames import ToMetres
from homing.world.formats.open_rmf.schema import Level

_SIGHT_M = 5.0
_MOST_SEEN, _MOST_LOOKED_FOR = 12, 100


def furnished(places: dict[Any, Place], level: Level, frame: ToMetres) -> dict[Any, Place]:
    """Each place with a view of the nearest furniture that no wall hides."""
    things = np.array([frame(model.x, model.y) for model in level.models], dtype=complex)
    walls = np.array([[frame(*level.vertices[end][:2]) for end in wall[:2]] for wall in level.walls]).reshape(-1, 2)
    seeing = {}
    for key, place in places.items():
        rays = things - complex(*place.position[:2])
        near = np.flatnonzero(np.abs(rays) <= _SIGHT_M)
        near = near[np.argsort(np.abs(rays[near]))[:_MOST_LOOKED_FOR]]
        one, other = (walls - complex(*place.position[:2])).T
        ray = rays[near, None]
        splits_wall = _cross(ray, one) * _cross(ray, other) <= 0
        splits_ray = _cross(other - one, -one) * _cross(other - one, ray - one) < 0
        views = (
            View(_in_words(level.models[index].model_name), float(90 - np.angle(rays[index], deg=True)) % 360)
            for index in near[~(splits_wall & splits_ray).any(1)][:_MOST_SEEN]
        )
        seeing[key] = replace(place, views=tuple(views))
    return seeing


def _cross(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return (a.conj() * b).imag


def _in_words(model_name: str) -> str:
    """OpenRobotics/OfficeChairBlack2 is an "office chair black"."""
    return " ".join(re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", model_name.rpartition("/")[2])).lower()
