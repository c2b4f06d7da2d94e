"""Libraries that only some features need."""

from importlib.util import find_spec

from homing.errors import HomingError

_MODULES = {
    "gym": ("gymnasium",),
    "hdf5": ("h5py",),
    "mavlink": ("pymavlink",),
    "onnx": ("onnx", "onnxruntime"),
    "peers": ("crazyflow", "foundation_policy", "gymnasium", "rotorpy", "stable_baselines3"),
    "photos": ("PIL", "h5py", "platformdirs", "sentencepiece", "transformers"),
    "ray": ("ray",),
    "serve": ("fastapi", "uvicorn"),
}


def require_extra(extra: str) -> None:
    if missing := [module for module in _MODULES[extra] if find_spec(module) is None]:
        raise HomingError(f'This needs {", ".join(missing)}. In Homing\'s folder, run: pip install ".[{extra}]"')
