"""What a user should know about a map before relying on it."""

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from homing.world.building import Building

_SHOWN = 8


def link_matrix(building: Building) -> csr_array:
    """The length of each open link, [source, target], in the order of the places."""
    index = {place: number for number, place in enumerate(building.places)}
    links = [(index[a], index[b], length) for a, ends in building.lengths_m.items() for b, length in ends.items()]
    sources, targets, lengths_m = np.array(links).reshape(-1, 3).T
    return csr_array((lengths_m, (sources.astype(int), targets.astype(int))), shape=(len(index),) * 2)


def cut_off_places(building: Building) -> list[str]:
    """The places that cannot be reached from the largest part of the map, or from which there is no way back."""
    _, parts = connected_components(link_matrix(building), connection="strong")
    return [
        place
        for place, is_main in zip(building.places, parts == np.bincount(parts).argmax(), strict=True)
        if not is_main
    ]


def warnings_about(building: Building) -> list[str]:
    warnings = []
    if cut_off := cut_off_places(building):
        named_first = sorted(cut_off, key=lambda place: not building.places[place].name)
        shown = ", ".join(named_first[:_SHOWN]) + (" and more" if len(cut_off) > _SHOWN else "")
        warnings.append(f"{len(cut_off)} places cannot be reached from the rest, or have no way back: {shown}.")
    if not any(place.name or place.views or place.photos for place in building.places.values()):
        warnings.append(
            "The map has no names or descriptions, so there is nothing to go by but ids and turns. "
            "Describe its places with --labels FILE.csv (id, name, sees)."
        )
    return warnings
