"""A model's folder: some files, and a `config.json` that names its kind and holds their checksums."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import BaseModel, TypeAdapter

from homing.documents import check_document, read_document
from homing.errors import InputError, ModelError
from homing.files import write_atomically

CONFIG_FILE, WEIGHTS_FILE, REPLAY_FILE = "config.json", "model.safetensors", "replay.json.gz"
_OWN_CHECKSUM = "config_sha256"
"""Of the rest of the config. Models saved by the first release have none."""


class _Header(BaseModel):
    format_version: int
    sha256: dict[str, str]


def write_model_folder(
    folder: Path, kind: str, format_version: int, config: Mapping[str, Any], files: Mapping[str, bytes | None]
) -> None:
    """The config is written last: a folder that has one is complete."""
    checksums = {}
    for name, content in files.items():
        if content:
            write_atomically(folder / name, content)
            checksums[name] = hashlib.sha256(content).hexdigest()
    document = {"kind": kind, "format_version": format_version, **config, "sha256": checksums}
    document[_OWN_CHECKSUM] = _checksum(json.loads(json.dumps(document)))
    write_atomically(folder / CONFIG_FILE, json.dumps(document, indent=1).encode())


def read_model_folder(
    folder: Path, kind: str, format_version: int, names: tuple[str, ...]
) -> tuple[dict[str, Any], dict[str, bytes]]:
    """The config, and the checked content of each of the named files that the model has."""
    if not (folder / CONFIG_FILE).is_file():
        raise ModelError(f"There is no model at {folder}: a model is a folder with {CONFIG_FILE} and {WEIGHTS_FILE}.")
    try:
        config = read_document(folder / CONFIG_FILE, TypeAdapter(dict[str, Any]))
        if config.get("kind") != kind:
            raise ModelError(f"{folder} holds a model of the kind {config.get('kind')!r:.40}, not {kind!r}.")
        header = check_document(config, TypeAdapter(_Header), str(folder / CONFIG_FILE))
    except InputError as error:
        raise ModelError(str(error)) from error
    if header.format_version != format_version:
        raise ModelError(f"{folder} has model format {header.format_version}, not {format_version}. Upgrade Homing.")
    if (sealed := config.pop(_OWN_CHECKSUM, None)) is not None and sealed != _checksum(config):
        raise ModelError(f"{folder / CONFIG_FILE} is damaged or was edited: its checksum does not match.")
    contents = {}
    for name in (name for name in names if name in header.sha256 or name == WEIGHTS_FILE):
        if not (folder / name).is_file():
            raise ModelError(f"The model is incomplete: {folder / name} is missing.")
        contents[name] = (folder / name).read_bytes()
        if hashlib.sha256(contents[name]).hexdigest() != header.sha256.get(name):
            raise ModelError(f"{folder / name} is damaged or from another model: its checksum does not match.")
    return config, contents


def _checksum(config: Mapping[str, Any]) -> str:
    """It does not depend on the file's layout, so changed line endings do no harm."""
    return hashlib.sha256(json.dumps(config, sort_keys=True).encode()).hexdigest()
