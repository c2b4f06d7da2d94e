"""Batched rotations. Quaternions are w, x, y, z and turn body axes into world axes.

Each product is an outer product times a table of signs: two tensor operations, where the textbook form takes thirty.
"""

import torch
from torch import Tensor


def _table(*sums: str) -> Tensor:
    table = torch.zeros(len(sums), 4, 4)
    for row, terms in enumerate(sums):
        for sign, left, right in map(tuple, terms.split()):
            table[row, "wxyz".index(left), "wxyz".index(right)] += 1.0 if sign == "+" else -1.0
    return table.flatten(1)


_PRODUCT = _table("+ww -xx -yy -zz", "+wx +xw +yz -zy", "+wy -xz +yw +zx", "+wz +xy -yx +zw")
_MATRIX = _table(
    *("+ww +xx -yy -zz", "+xy +yx -wz -zw", "+xz +zx +wy +yw"),
    *("+xy +yx +wz +zw", "+ww -xx +yy -zz", "+yz +zy -wx -xw"),
    *("+xz +zx -wy -yw", "+yz +zy +wx +xw", "+ww -xx -yy +zz"),
)


def _apply(table: Tensor, left: Tensor, right: Tensor) -> Tensor:
    return table.to(left) @ (left.unsqueeze(1) * right).view(16, -1)


def multiply(left: Tensor, right: Tensor) -> Tensor:
    """(4, vehicle) by (4, vehicle)."""
    return _apply(_PRODUCT, left.contiguous(), right.contiguous())


def inverse(quaternion: Tensor) -> Tensor:
    return torch.cat([quaternion[:1], -quaternion[1:]])


def to_matrix(quaternion: Tensor) -> Tensor:
    """(4, vehicle) to (world axis, body axis, vehicle). The quaternion's sign does not matter."""
    quaternion = quaternion.contiguous()
    return _apply(_MATRIX, quaternion, quaternion).view(3, 3, -1)


def small_turn(rotation_vector_rad: Tensor) -> Tensor:
    """The quaternion of a turn of up to about 0.3 rad, by a series that is also differentiable at zero."""
    angle_squared = rotation_vector_rad.square().sum(0, keepdim=True)
    cosine = 1 + angle_squared * (angle_squared / 384 - 1 / 8)
    return torch.cat([cosine, rotation_vector_rad * (0.5 - angle_squared / 48)])


def level(yaw_rad: Tensor) -> Tensor:
    """The level attitude that faces `yaw_rad` anticlockwise from east."""
    zero = torch.zeros_like(yaw_rad)
    return torch.stack([(yaw_rad / 2).cos(), zero, zero, (yaw_rad / 2).sin()])


def yaw_of(matrix: Tensor) -> Tensor:
    return torch.atan2(matrix[1, 0], matrix[0, 0])


def to_body(matrix: Tensor, vectors_w: Tensor) -> Tensor:
    """Express world vectors (..., 3, vehicle) in body axes."""
    return (matrix * vectors_w.unsqueeze(-2)).sum(-3)


def to_world(matrix: Tensor, vector_b: Tensor) -> Tensor:
    return (matrix * vector_b).sum(1)


def length(vectors: Tensor) -> Tensor:
    """The lengths of (..., axis, vehicle), with a finite gradient at zero."""
    return (vectors.square().sum(-2) + 1e-12).sqrt()


def shorten(vectors: Tensor, longest: float | Tensor) -> Tensor:
    """Keep the directions of (axis, vehicle), and limit their lengths."""
    return vectors * (longest / length(vectors)).clamp(max=1.0)
