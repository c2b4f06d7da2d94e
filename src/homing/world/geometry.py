"""Positions are metres with z up. Headings are degrees clockwise from +y."""

import math

Position = tuple[float, float, float]


def heading_between_deg(source: Position, target: Position) -> float:
    return math.degrees(math.atan2(target[0] - source[0], target[1] - source[1])) % 360


def turn_deg(from_heading_deg: float, to_heading_deg: float) -> float:
    """The shorter turn, in [-180, 180). Positive is to the right."""
    return (to_heading_deg - from_heading_deg + 180) % 360 - 180


def yaw_of_quaternion(x: float, y: float, z: float, w: float) -> float | None:
    """Radians anticlockwise from +x. ROS leaves an orientation that was never set as four zeros."""
    return math.atan2(2 * (w * z + x * y), w * w + x * x - y * y - z * z) if any((x, y, z, w)) else None
