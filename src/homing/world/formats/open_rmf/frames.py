"""From the pixels of each level's drawing to metres in one frame."""

from collections.abc import Callable
from pathlib import Path
from statistics import mean

from homing.errors import InputError
from homing.world.building import MAX_COORDINATE_M
from homing.world.formats.open_rmf.schema import Level, Map, parameter_of

ToMetres = Callable[[float, float], complex]


def frames_of(document: Map, path: Path) -> tuple[dict[str, ToMetres], list[str]]:
    """Each level's frame, and notes. Measurements scale one level, and fiducials align the rest to it."""
    if document.coordinate_system == "cartesian_meters":
        return dict.fromkeys(document.levels, complex), []
    if document.coordinate_system == "wgs84":
        from homing.world.formats.open_rmf.projection import projection_of

        project, notes = projection_of(document, path)
        return dict.fromkeys(document.levels, project), notes
    if document.coordinate_system != "reference_image":
        raise InputError(
            f"{path} uses {document.coordinate_system:.80} coordinates. Use reference_image, cartesian_meters or wgs84."
        )
    reference_name = document.reference_name
    reference = document.levels.get(reference_name)
    if reference is None or not (reference_scale := _metres_per_pixel(reference)):
        raise InputError(
            f"{path}: level {reference_name:.80} has no measurement to give the scale. Add one in the editor."
        )
    anchors = {name: reference_scale * complex(x, -y) for x, y, name in reference.fiducials}
    frames, notes = {}, []
    for name, level in document.levels.items():
        pairs = {complex(x, -y): anchors[mark] for x, y, mark in level.fiducials if mark in anchors}
        if level is not reference and len(pairs) >= 2:
            scale, shift = _fit(pairs)
        else:
            scale, shift = _metres_per_pixel(level) or reference_scale, 0
            if level is not reference:
                notes.append(f"Level {name} shares no two fiducials with {reference_name}, so it is not aligned to it.")
        frames[name] = _frame(scale, shift)
    return frames, notes


def _fit(pairs: dict[complex, complex]) -> tuple[complex, complex]:
    """The scale, turn and shift that take each point nearest to its pair, by least squares."""
    centre, target_centre = sum(pairs) / len(pairs), sum(pairs.values()) / len(pairs)
    moment = sum((point - centre).conjugate() * (target - target_centre) for point, target in pairs.items())
    scale = moment / max(sum(abs(point - centre) ** 2 for point in pairs), 1e-12)
    return scale, target_centre - scale * centre


def _frame(scale: complex, shift: complex) -> ToMetres:
    return lambda x, y: complex(scale * complex(x, -y) + shift)  # a drawing's y points down


def _metres_per_pixel(level: Level) -> float | None:
    scales = [
        parameter_of(edge, "distance") / pixels
        for edge in level.measurements
        if (pixels := abs(complex(*level.vertices[edge.start][:2]) - complex(*level.vertices[edge.end][:2])))
    ]
    return mean(scales) if scales and 0 < mean(scales) < MAX_COORDINATE_M else None
