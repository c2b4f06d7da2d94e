"""A planner model on disk: a folder with `config.json`, `model.safetensors` and, to adapt from, `replay.json.gz`."""

import hashlib
import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from pydantic import BaseModel, TypeAdapter

from homing.documents import read_document
from homing.errors import InputError, ModelError
from homing.files import write_atomically
from homing.language.encoder import ENCODER_NAME, SentenceEncoder
from homing.navigation.planner.calibration import Calibration
from homing.navigation.planner.network import NetworkConfig, RouteNetwork

FORMAT_VERSION = 1
SHIPPED_MODEL = Path(__file__).parent / "shipped"
CONFIG_FILE, WEIGHTS_FILE, REPLAY_FILE = "config.json", "model.safetensors", "replay.json.gz"
_KIND = "homing-planner"


class _Config(BaseModel):
    network: NetworkConfig
    calibration: Calibration
    encoder_fingerprint: str
    sha256: dict[str, str]
    training: dict[str, Any]


@dataclass
class Model:
    network: RouteNetwork
    calibration: Calibration
    encoder_fingerprint: str
    training: dict[str, Any] = field(default_factory=dict)
    """How it was made, for people to read."""
    replay: bytes | None = None

    @classmethod
    def load(cls, folder: Path | None = None) -> "Model":
        """The model in a folder, or the one shipped in the package."""
        folder = folder or SHIPPED_MODEL
        config = _read_config(folder)
        weights = _read_checked(folder / WEIGHTS_FILE, config)
        with torch.random.fork_rng(devices=[]):
            network = RouteNetwork(config.network)
        try:
            network.load_state_dict(safetensors.torch.load(weights))
        except (RuntimeError, safetensors.SafetensorError) as error:
            raise ModelError(f"The weights in {folder} do not fit the network that its {CONFIG_FILE} gives.") from error
        replay = _read_checked(folder / REPLAY_FILE, config) if REPLAY_FILE in config.sha256 else None
        return cls(network.eval(), config.calibration, config.encoder_fingerprint, config.training, replay)

    def save(self, folder: Path) -> None:
        """The config is written last: a folder that has one is complete."""
        contents = {WEIGHTS_FILE: self._weights()} | ({REPLAY_FILE: self.replay} if self.replay else {})
        for name, content in contents.items():
            write_atomically(folder / name, content)
        config = {
            "kind": _KIND,
            "format_version": FORMAT_VERSION,
            "encoder": ENCODER_NAME,
            "encoder_fingerprint": self.encoder_fingerprint,
            "network": asdict(self.network.config),
            "training": self.training,
            "sha256": {name: hashlib.sha256(content).hexdigest() for name, content in contents.items()},
            "calibration": asdict(self.calibration),
        }
        write_atomically(folder / CONFIG_FILE, json.dumps(config, indent=1).encode())

    def fingerprint(self) -> str:
        return hashlib.sha256(self._weights()).hexdigest()[:16]

    def check_encoder(self, encoder: SentenceEncoder) -> None:
        if encoder.fingerprint != self.encoder_fingerprint:
            raise ModelError(f"This model was trained on another sentence encoder. It needs {ENCODER_NAME}.")

    def _weights(self) -> bytes:
        return safetensors.torch.save({name: value.cpu() for name, value in self.network.state_dict().items()})


def _read_config(folder: Path) -> _Config:
    if not (folder / CONFIG_FILE).is_file():
        raise ModelError(f"There is no model at {folder}: a model is a folder with {CONFIG_FILE} and {WEIGHTS_FILE}.")
    try:
        header = read_document(folder / CONFIG_FILE, TypeAdapter(dict[str, Any]))
        if header.get("kind") != _KIND:
            raise ModelError(f"{folder} holds some other kind of model, not a Homing planner.")
        if header.get("format_version") != FORMAT_VERSION:
            raise ModelError(
                f"{folder} has model format {header.get('format_version')}, and this Homing reads format "
                f"{FORMAT_VERSION}. Upgrade Homing."
            )
        return read_document(folder / CONFIG_FILE, TypeAdapter(_Config))
    except InputError as error:
        raise ModelError(str(error)) from error


def _read_checked(path: Path, config: _Config) -> bytes:
    if not path.is_file():
        raise ModelError(f"The model is incomplete: {path} is missing.")
    content = path.read_bytes()
    if hashlib.sha256(content).hexdigest() != config.sha256.get(path.name):
        raise ModelError(f"{path} is damaged, cut short or from another model: its checksum does not match.")
    return content
