"""Finding a Hugging Face model's files, without loading it."""

from pathlib import Path
from typing import NamedTuple

import huggingface_hub
from huggingface_hub.errors import LocalEntryNotFoundError

from homing.errors import ModelError
from homing.vision.store import file_digest, key_of

_WEIGHTS = "model*.safetensors"
_FILES = ["*.json", "*.model", "*.txt", _WEIGHTS]


class Checkpoint(NamedTuple):
    name: str
    folder: Path
    fingerprint: str
    """Changes whenever the model's files do."""


def find_checkpoint(name: str) -> Checkpoint:
    """The model in the folder `name`, or else Hugging Face's of that name, which is downloaded once."""
    is_folder = Path(name).is_dir()
    folder = Path(name) if is_folder else _already_downloaded(name) or _download(name)
    if not _has_weights(folder):
        raise ModelError(f"{name} has no model.safetensors. Choose a model with weights in that format.")
    if is_folder:
        files = sorted(path for pattern in _FILES for path in folder.glob(pattern))
        return Checkpoint(name, folder, key_of(*map(file_digest, files)))
    return Checkpoint(name, folder, folder.name)  # the hub names a snapshot's folder after its commit


def is_downloaded(name: str) -> bool:
    return _already_downloaded(name) is not None


def _already_downloaded(name: str) -> Path | None:
    try:
        folder = _snapshot(name, local_files_only=True)
    except LocalEntryNotFoundError:
        return None
    except ValueError as error:
        raise ModelError(f"{name} is neither a folder nor the name of a Hugging Face model.") from error
    return folder if _has_weights(folder) else None


def _download(name: str) -> Path:
    try:
        return _snapshot(name, local_files_only=False)
    except Exception as error:  # the hub's errors share no base class with those of its HTTP client
        raise ModelError(
            f"Could not download {name} from huggingface.co: {type(error).__name__}. Check the name, connect once "
            "and try again, or copy the model from another machine's Hugging Face cache."
        ) from error


def _snapshot(name: str, *, local_files_only: bool) -> Path:
    return Path(
        huggingface_hub.snapshot_download(
            name, allow_patterns=_FILES, ignore_patterns="*/*", local_files_only=local_files_only
        )
    )


def _has_weights(folder: Path) -> bool:
    return any(folder.glob(_WEIGHTS))
