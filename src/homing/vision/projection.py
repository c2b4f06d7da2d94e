"""Cutting an equirectangular panorama into the views of an ordinary camera."""

import math
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import torch
from PIL import Image
from torch import Tensor
from torch.nn import functional

from homing.world.building import PANORAMA_VIEWS

FIELD_OF_VIEW_DEG = 60.0
VIEW_SIDE_PX = 384


class Direction(NamedTuple):
    heading_deg: float
    elevation_deg: float


STANDARD_DIRECTIONS = tuple(Direction(view.heading_deg or 0.0, view.elevation_deg) for view in PANORAMA_VIEWS)
"""The 36 views of Room-to-Room, in its order: looking down, level, then up."""


def cut_views(panorama: Image.Image, directions: Iterable[Direction], middle_deg: float = 0.0) -> list[Image.Image]:
    """A square view in each direction, from an RGB panorama whose middle faces the heading `middle_deg`."""
    pixels = torch.from_numpy(np.array(panorama)).permute(2, 0, 1)[None].float()
    # A column from the far side on either edge lets the views blend across the seam.
    wrapped = functional.pad(pixels, (1, 1, 0, 0), mode="circular")
    views = []
    for heading_deg, elevation_deg in directions:
        bearings_deg, pitches_deg = _pixel_angles_deg(elevation_deg)
        from_middle_deg = (bearings_deg + (heading_deg - middle_deg) % 360 + 180) % 360 - 180
        across = from_middle_deg / 180 * panorama.width / (panorama.width + 2)
        grid = torch.stack([across, -pitches_deg / 90], dim=-1)[None]
        view = functional.grid_sample(wrapped, grid, padding_mode="border", align_corners=False)[0]
        views.append(Image.fromarray(view.permute(1, 2, 0).round().byte().numpy()))
    return views


@lru_cache(maxsize=8)
def _pixel_angles_deg(elevation_deg: float) -> tuple[Tensor, Tensor]:
    """The bearing and pitch of every pixel, [row, column], of a camera that faces heading 0."""
    centres = (2 * torch.arange(VIEW_SIDE_PX) + 1) / VIEW_SIDE_PX - 1
    offsets = centres * math.tan(math.radians(FIELD_OF_VIEW_DEG / 2))
    above, right = torch.meshgrid(-offsets, offsets, indexing="ij")
    sine, cosine = math.sin(math.radians(elevation_deg)), math.cos(math.radians(elevation_deg))
    ahead, up = cosine - above * sine, sine + above * cosine
    return torch.atan2(right, ahead).rad2deg(), torch.atan2(up, torch.hypot(right, ahead)).rad2deg()
