"""A planner model on disk: `config.json`, `model.safetensors` and, if it has them, its replay and recall weights."""

import hashlib
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from pydantic import BaseModel, TypeAdapter

from homing.documents import check_document
from homing.errors import InputError, ModelError
from homing.language.encoder import ENCODER_NAME, SentenceEncoder
from homing.navigation.model_folders import (
    CONFIG_FILE,
    REPLAY_FILE,
    WEIGHTS_FILE,
    read_model_folder,
    write_model_folder,
)
from homing.navigation.planner.calibration import Calibration
from homing.navigation.planner.network import NetworkConfig, RouteNetwork

FORMAT_VERSION = 1
SHIPPED_MODEL = Path(__file__).parent / "shipped"
RECALL_FILE = "recall.safetensors"
_KIND = "homing-planner"


class _Config(BaseModel):
    network: NetworkConfig
    calibration: Calibration
    encoder_fingerprint: str
    training: dict[str, Any]


@dataclass
class Model:
    network: RouteNetwork
    calibration: Calibration
    encoder_fingerprint: str
    training: dict[str, Any] = field(default_factory=dict)
    """How it was made, for people to read."""
    replay: bytes | None = None
    recall: bytes | None = None
    """The weights that say how far corrections carry. Without its own, a model uses those shipped in the package."""

    @classmethod
    def load(cls, folder: Path | None = None) -> "Model":
        """The model in a folder, or the one shipped in the package."""
        folder = folder or SHIPPED_MODEL
        document, files = read_model_folder(folder, _KIND, FORMAT_VERSION, (WEIGHTS_FILE, REPLAY_FILE, RECALL_FILE))
        try:
            config = check_document(document, TypeAdapter(_Config), str(folder / CONFIG_FILE))
        except InputError as error:
            raise ModelError(str(error)) from error
        with torch.random.fork_rng(devices=[]):
            network = RouteNetwork(config.network)
        try:
            network.load_state_dict(safetensors.torch.load(files[WEIGHTS_FILE]))
        except (RuntimeError, safetensors.SafetensorError) as error:
            raise ModelError(f"The weights in {folder} do not fit the network that its {CONFIG_FILE} gives.") from error
        carried = files.get(REPLAY_FILE), files.get(RECALL_FILE)
        return cls(network.eval(), config.calibration, config.encoder_fingerprint, config.training, *carried)

    def save(self, folder: Path) -> None:
        config = {
            "encoder": ENCODER_NAME,
            "encoder_fingerprint": self.encoder_fingerprint,
            "network": asdict(self.network.config),
            "training": self.training,
            "calibration": asdict(self.calibration),
        }
        files = {WEIGHTS_FILE: self._weights(), REPLAY_FILE: self.replay, RECALL_FILE: self.recall}
        write_model_folder(folder, _KIND, FORMAT_VERSION, config, files)

    def fingerprint(self) -> str:
        return hashlib.sha256(self._weights()).hexdigest()[:16]

    def check_encoder(self, encoder: SentenceEncoder) -> None:
        if encoder.fingerprint != self.encoder_fingerprint:
            raise ModelError(f"This model was trained on another sentence encoder. It needs {ENCODER_NAME}.")

    def _weights(self) -> bytes:
        return safetensors.torch.save({name: value.cpu() for name, value in self.network.state_dict().items()})
