"""The libraries that only pictures need."""

from importlib.util import find_spec

from homing.errors import HomingError

_MODULES = ("PIL", "h5py", "platformdirs", "sentencepiece", "transformers")


def require_photos_extra() -> None:
    missing = [module for module in _MODULES if find_spec(module) is None]
    if missing:
        raise HomingError(f'Reading photos needs {", ".join(missing)}. In Homing\'s folder: pip install ".[photos]"')
