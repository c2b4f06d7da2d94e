"""The nominal quadrotor, and what a pilot is told about it.

World axes (`_w`) are east, north, up; body axes (`_b`) are forward, left, up. Batched tensors keep the vehicle on
their last dimension, so that each component is contiguous in memory.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

import torch
from torch import Tensor

GRAVITY_MPS2 = 9.81
TICK_S = 0.02
MASS_KG = 1.0
MAX_THRUST_N = 20.0
MAX_RATE_RADPS = 6.0
NO_LIMIT_RADPS2 = 1e6
THRUST_LAG_S = 0.04
RATE_LAG_S = 0.05
DRAG_PER_S = 0.3
CRASH_TILT_RAD = math.radians(80)
PREVIEW_TICKS = range(0, 25, 4)


class Motion(NamedTuple):
    """Each field is (axis, vehicle)."""

    position_m: Tensor
    velocity_mps: Tensor
    quaternion: Tensor
    rates_radps: Tensor

    @property
    def upright(self) -> Tensor:
        """The cosine of the tilt."""
        return 1 - 2 * self.quaternion[1:3].square().sum(0)


class Target(NamedTuple):
    """The reference now. `acceleration_mps2` is (preview, axis, vehicle), at each of `PREVIEW_TICKS` from now."""

    position_m: Tensor
    velocity_mps: Tensor
    acceleration_mps2: Tensor
    yaw_rad: Tensor


Batch = TypeVar("Batch")


def map_tensors(function: Callable[..., Tensor], first: Batch, *others: Batch) -> Batch:
    """Apply `function` to the matching tensors of nested named tuples."""
    batch: Any = first
    if isinstance(batch, Tensor):
        mapped: Any = function(batch, *others)
        return mapped
    return type(batch)(*(map_tensors(function, *fields) for fields in zip(batch, *others, strict=True)))


def flatten(batch: Any) -> Tensor:
    """All the numbers in nested tuples of tensors, as one vector."""
    return batch.flatten() if isinstance(batch, Tensor) else torch.cat([flatten(field) for field in batch])


def unflatten(vector: Tensor, like: Batch) -> Batch:
    """The inverse of `flatten`, for nested named tuples."""
    end = 0

    def take(tensor: Tensor) -> Tensor:
        nonlocal end
        start, end = end, end + tensor.numel()
        return vector[start:end].view(tensor.shape)

    return map_tensors(take, like)


def ticks_in(duration_s: float) -> int:
    return round(duration_s / TICK_S)
