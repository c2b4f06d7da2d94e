"""Embeddings kept on disk, each under a key made of all that it was computed from."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import safetensors.torch
from safetensors import SafetensorError
from torch import Tensor

from homing.files import write_atomically


def remembered(folder: Path, key: str, compute: Callable[[], Tensor]) -> Tensor:
    """The embeddings stored under the key. If they are missing or damaged, they are computed and stored first."""
    path = folder / f"{key}.safetensors"
    with suppress(FileNotFoundError, SafetensorError):
        return safetensors.torch.load(path.read_bytes())["embeddings"]
    embeddings = compute()
    write_atomically(path, safetensors.torch.save({"embeddings": embeddings}))
    return embeddings


def key_of(*ingredients: object) -> str:
    return hashlib.sha256(repr(ingredients).encode()).hexdigest()


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
