"""What a user should know about a map before relying on it."""

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from homing.world.building import Building

_SHOWN, _NAMED_SHOWN = 8, 200


def link_matrix(building: Building) -> csr_array:
    """The length of each open link, [source, target], in the order of the places."""
    index = {place: number for number, place in enumerate(building.places)}
    links = [(index[a], index[b], length) for a, ends in building.lengths_m.items() for b, length in ends.items()]
    sources, targets, lengths_m = np.array(links).reshape(-1, 3).T
    return csr_array((lengths_m, (sources.astype(int), targets.astype(int))), shape=(len(index),) * 2)


def cut_off_places(building: Building) -> list[str]:
    """The places that cannot be reached from the main part of the map, or from which there is no way back.

    The main part is the largest or, on occupancy maps, the one that joins the most poses.
    """
    _, parts = connected_components(link_matrix(building), connection="strong")
    sizes = np.bincount(parts)
    if _is_from_grids(building):
        poses = np.bincount(parts, [bool(place.name) for place in building.places.values()])
        sizes = np.where(poses < sizes, sizes + len(parts) * poses, 0)  # a pose in a wall is a part with no waypoint
    return [place for place, is_main in zip(building.places, parts == sizes.argmax(), strict=True) if not is_main]


def cut_off_warnings(building: Building) -> list[str]:
    """Places with names are listed first. The waypoints of an occupancy map are left out."""
    cut_off = sorted(cut_off_places(building), key=lambda place: not building.places[place].name)
    named = [place for place in cut_off if building.places[place].name]
    if not (cut_off := named if _is_from_grids(building) else cut_off):
        return []
    shown = named[:_NAMED_SHOWN] if len(named) > _SHOWN else cut_off[:_SHOWN]
    listed = ", ".join(map(building.label, shown)) + (" and more" if len(cut_off) > len(shown) else "")
    places, have = ("place", "has") if len(cut_off) == 1 else ("places", "have")
    return [f"{len(cut_off)} {places} cannot be reached from the rest, or {have} no way back: {listed}."]


def warnings_about(building: Building) -> list[str]:
    """Those that its notes do not already give."""
    warnings = [warning for warning in cut_off_warnings(building) if f"Warning: {warning}" not in building.notes]
    if not any(place.name or place.views or place.photos for place in building.places.values()):
        labels = "FILE (name, x, y, yaw)" if _is_from_grids(building) else "FILE.csv (id, name, sees)"
        warnings.append(
            "The map has no names or descriptions, so there is nothing to go by but ids and turns. "
            f"Describe its places with --labels {labels}."
        )
    return warnings


def _is_from_grids(building: Building) -> bool:
    return any(picture.robot_radius_m is not None for picture in building.pictures)
