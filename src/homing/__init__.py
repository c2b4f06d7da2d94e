"""Robots that keep improving after deployment."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from homing.errors import HomingError

if TYPE_CHECKING:
    from homing.flight.pilot import Pilot
    from homing.navigation.memory import Move, Observation
    from homing.site.site import Site
    from homing.world.building import Building, Place, View

__all__ = ["Building", "HomingError", "Move", "Observation", "Pilot", "Place", "Site", "View"]

# Imported on first use, so that `homing --help` does not wait for PyTorch.
_MODULES = {
    **dict.fromkeys(("Building", "Place", "View"), "homing.world.building"),
    **dict.fromkeys(("Move", "Observation"), "homing.navigation.memory"),
    "Pilot": "homing.flight.pilot",
    "Site": "homing.site.site",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'homing' has no attribute {name!r}")
    return getattr(import_module(_MODULES[name]), name)
