"""A map's YAML file and image as a grid of occupancy values."""

import cmath
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
from PIL import Image
from pydantic import BaseModel, BeforeValidator, Field, FiniteFloat, TypeAdapter

from homing.documents import check_document, unread_keys, unread_note
from homing.errors import InputError
from homing.world.building import MAX_COORDINATE_M
from homing.world.formats.images import read_image
from homing.world.formats.sources import naming, read_json_or_yaml

FREE, OCCUPIED, UNKNOWN = 0, 100, -1
_GREY_OF_UNKNOWN = 205  # as the map saver writes it
_LEAST_RESOLUTION_M = 1e-4
_Metres = Annotated[float, Field(ge=-MAX_COORDINATE_M, le=MAX_COORDINATE_M)]


class _Settings(BaseModel, extra="allow"):
    image: str = Field(min_length=1, pattern="^[^\\x00]*$")
    resolution: float = Field(gt=0, le=100)
    origin: tuple[_Metres, _Metres, FiniteFloat]
    negate: bool
    occupied_thresh: FiniteFloat
    free_thresh: FiniteFloat
    mode: Annotated[Literal["trinary", "scale", "raw"], BeforeValidator(lambda mode: str(mode).lower())] = "trinary"


@dataclass(frozen=True)
class Placement:
    """Where a grid lies in the map's frame. Points are complex, and a cell's centre is its column + i row."""

    origin: complex
    resolution_m: float
    yaw: float

    def to_metres(self, cells: np.ndarray) -> np.ndarray:
        return self.origin + (cells + 0.5 + 0.5j) * cmath.rect(self.resolution_m, self.yaw)

    def to_cells(self, metres: np.ndarray) -> np.ndarray:
        return (metres - self.origin) / cmath.rect(self.resolution_m, self.yaw) - 0.5 - 0.5j


@dataclass(frozen=True)
class Grid:
    """As in ROS, the first row is the image's bottom one, and a value is 0 to 100 or UNKNOWN."""

    values: np.ndarray
    placement: Placement
    notes: list[str]


def read_grid(path: Path) -> Grid:
    document = read_json_or_yaml(path) if path.suffix.lower() not in (".pgm", ".png") else None
    if not isinstance(document, dict) or not document.keys() & {"image", "resolution"}:
        raise InputError(f"{path} is not an occupancy map's YAML file, which names an image and gives its resolution.")
    settings = check_document(document, TypeAdapter(_Settings), str(path))
    if settings.resolution < _LEAST_RESOLUTION_M:
        raise InputError(f"{path}: the resolution must be at least {_LEAST_RESOLUTION_M:g} metres a cell.")
    if settings.mode != "raw" and not 0 <= settings.free_thresh <= settings.occupied_thresh <= 1:
        raise InputError(f"{path}: free_thresh and occupied_thresh are from 0 to 1, and free_thresh is the lower.")
    with naming(path):
        image = read_image(path.parent / settings.image)
    is_deep = image.mode.startswith("I")
    greys = (np.asarray(image) >> 8).astype(np.uint8) if is_deep else np.asarray(image.convert("L"))
    value_of_grey = _value_of_each_grey(settings)
    values = value_of_grey[greys]
    if image.has_transparency_data and not is_deep and settings.mode != "raw":
        values[np.asarray(image.convert("LA").getchannel("A")) < 255] = UNKNOWN
    notes = unread_note(path, unread_keys(settings))
    if value_of_grey[_GREY_OF_UNKNOWN] == FREE and not settings.negate and (greys == _GREY_OF_UNKNOWN).any():
        notes.append(
            f"With its free_thresh, {path.name} calls the grey of unmapped space free, as it does in Nav2. "
            "A free_thresh of 0.196 keeps routes out of it."
        )
    x, y, yaw = settings.origin
    if yaw:
        notes.append(f"{path.name} is turned by its origin's yaw of {yaw:g}, which Nav2's costmaps ignore.")
    return Grid(values[::-1], Placement(complex(x, y), settings.resolution, yaw), notes)


def kept_out(grid: Grid, mask: Grid) -> np.ndarray:
    """The grid's cells that an occupied cell of the mask overlaps. The mask may have another size and origin."""
    forbidden = mask.values == OCCUPIED
    if (mask.placement, mask.values.shape) == (grid.placement, grid.values.shape):
        return forbidden
    overlapped = np.zeros(grid.values.shape, bool)
    image, (height, width) = Image.fromarray(forbidden), grid.values.shape
    is_finer = mask.placement.resolution_m < 1.5 * grid.placement.resolution_m
    rows, columns = np.nonzero(forbidden if is_finer else forbidden[:0])
    for corner in 0.499 * np.array([1 + 1j, 1 - 1j, -1 + 1j, -1 - 1j]):
        # Pillow takes the value at each pixel's centre, and counts from the first pixel's corner.
        start, next_column = mask.placement.to_cells(grid.placement.to_metres(corner - 0.5 - 0.5j + np.arange(2)))
        start, step = start + 0.5 + 0.5j, next_column - start
        affine = step.real, -step.imag, start.real, step.imag, step.real, start.imag
        overlapped |= np.asarray(image.transform((width, height), Image.Transform.AFFINE, affine))
        cells = grid.placement.to_cells(mask.placement.to_metres(columns + 1j * rows + corner)).round()
        cells = cells[(cells.real >= 0) & (cells.real < width) & (cells.imag >= 0) & (cells.imag < height)]
        overlapped[cells.imag.astype(int), cells.real.astype(int)] = True
    return overlapped


def _value_of_each_grey(settings: _Settings) -> np.ndarray:
    greys = np.arange(256)
    if settings.mode == "raw":
        return np.where(greys <= OCCUPIED, greys, UNKNOWN).astype(np.int8)
    occupancy = greys / 255 if settings.negate else (255 - greys) / 255
    scaled = np.interp(occupancy, (settings.free_thresh, settings.occupied_thresh), (FREE, OCCUPIED)).round()
    limits = [occupancy <= settings.free_thresh, occupancy >= settings.occupied_thresh]
    return np.select(limits, [FREE, OCCUPIED], scaled if settings.mode == "scale" else UNKNOWN).astype(np.int8)
