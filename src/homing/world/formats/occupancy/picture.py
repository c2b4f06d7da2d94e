"""A grid as a floor's picture, which still says where the robot fits."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from PIL import Image

from homing.world.building import FloorPicture
from homing.world.formats.images import as_png, decode_image
from homing.world.formats.occupancy.grid import FREE, OCCUPIED, Grid, Placement
from homing.world.roadmap.free_space import FreeSpace

_FREE_RGB, _UNKNOWN_RGB, _OCCUPIED_RGB, _KEPT_OUT_RGB = (255, 255, 255), (205, 205, 205), (0, 0, 0), (244, 182, 182)


def picture_of(grid: Grid, kept_out: np.ndarray | None, floor: int | str, robot_radius_m: float) -> FloorPicture:
    """White is where the robot may drive."""
    colours = (grid.values != FREE).astype(np.uint8) + (grid.values == OCCUPIED)
    if kept_out is not None:
        colours[kept_out & (grid.values == FREE)] = 3
    image = Image.fromarray(colours[::-1])
    image.putpalette([*_FREE_RGB, *_UNKNOWN_RGB, *_OCCUPIED_RGB, *_KEPT_OUT_RGB])
    at = grid.placement
    origin = at.origin.real, at.origin.imag
    return FloorPicture(floor, as_png(image), origin, at.resolution_m, at.yaw, robot_radius_m, kept_out is not None)


def is_clear(picture: FloorPicture, one: Sequence[float], other: Sequence[float]) -> bool:
    """Whether the robot fits all along the straight line between two positions on an occupancy map."""
    free = _free_cells(picture.png)
    placement = Placement(complex(*picture.origin), picture.metres_per_pixel, picture.yaw)
    ends = placement.to_cells(np.array([complex(*one[:2]), complex(*other[:2])]))
    radius = (picture.robot_radius_m or 0) / picture.metres_per_pixel
    cells = np.array([ends.imag, ends.real]).round()
    if not ((cells.min(1) >= 0) & (cells.max(1) < free.shape)).all() or 2 * radius > min(free.shape):
        return False
    (bottom, left), (top, right) = (
        np.maximum(cells.min(1) - radius - 2, 0).astype(int),
        (cells.max(1) + radius + 3).astype(int),
    )
    space = FreeSpace(np.pad(~free[bottom:top, left:right], 1, constant_values=True), radius)
    ends -= complex(left - 1, bottom - 1)
    return bool(space.is_clear(ends[:1], ends[1:])[0])


@lru_cache(maxsize=1)
def _free_cells(png: bytes) -> np.ndarray:
    return np.asarray(decode_image(png, "The floor's picture").convert("L"))[::-1] == 255
