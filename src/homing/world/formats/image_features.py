"""Image features in HDF5: one dataset of 36 rows for each place, named `<scan>_<place>`."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from homing.errors import InputError
from homing.extras import require_extra
from homing.world.building import PANORAMA_VIEWS, Building

_MOST_COLUMNS = 4096


def attach_features(building: Building, path: Path) -> Building:
    require_extra("hdf5")
    import h5py

    places = []
    try:
        with h5py.File(path, "r") as file:
            for place in building.places.values():
                name = f"{building.name}_{place.id}"
                shape: tuple[int, ...] = getattr(file.get(name), "shape", ())
                if len(shape) != 2 or shape[0] != len(PANORAMA_VIEWS) or shape[1] > _MOST_COLUMNS:
                    raise InputError(f"{path} needs a dataset {name} of 36 rows and up to {_MOST_COLUMNS} columns.")
                features = np.asarray(file[name], dtype=np.float32)
                if not np.isfinite(features).all():
                    raise InputError(f"{path}: the dataset {name} holds values that are not finite.")
                places.append(replace(place, features=features))
    except OSError as error:
        raise InputError(f"Cannot read {path} as HDF5: {error}") from error
    return building.with_places(places)
