"""Other people's simulators and pilots, which only the benchmarks need."""

from importlib import import_module
from typing import Any

from homing.errors import HomingError


def import_peer(module: str) -> Any:
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        raise HomingError(
            f'This study needs {error.name}. In the Homing checkout, run: pip install ".[peers]"'
        ) from error
