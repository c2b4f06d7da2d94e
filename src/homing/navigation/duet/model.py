"""A DUET or GR-DUET model. The two differ in how they are trained and run, not in their weights."""

import copy
import hashlib
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import safetensors.torch
from pydantic import BaseModel, FiniteFloat, TypeAdapter

from homing.documents import check_document, read_bytes
from homing.errors import ModelError
from homing.navigation.duet.checkpoints import network_from, read_checkpoint
from homing.navigation.duet.config import DuetConfig
from homing.navigation.duet.network import DuetNetwork
from homing.navigation.model_folders import (
    CONFIG_FILE,
    REPLAY_FILE,
    WEIGHTS_FILE,
    read_model_folder,
    write_model_folder,
)

KIND, FORMAT_VERSION = "homing-duet", 1
VOCABULARY_FILE = "vocab.txt"


class _Config(BaseModel):
    network: DuetConfig
    encoder_fingerprint: str | None
    calibration: tuple[FiniteFloat, FiniteFloat]
    training: dict[str, Any]


@dataclass
class DuetModel:
    network: DuetNetwork
    encoder_fingerprint: str | None = None
    """Of the sentence encoder, for a model that reads captions."""
    vocabulary: list[str] | None = None
    """Its word pieces, where they are not those of bert-base-uncased."""
    calibration: tuple[float, float] = (1.0, 0.0)
    """The slope and intercept from the log-odds of STOP to those of success."""
    training: dict[str, Any] = field(default_factory=dict)
    """How it was made, for people to read."""
    replay: bytes | None = None
    """Some source data to mix into adaptation: see `homing.learning.replay.Replay`."""

    @classmethod
    def load(cls, path: Path) -> "DuetModel":
        """A Homing model folder, or a checkpoint file in a published format."""
        if path.is_file():
            vocabulary = path.with_name(VOCABULARY_FILE)
            return cls(
                read_checkpoint(path), vocabulary=_lines(read_bytes(vocabulary)) if vocabulary.is_file() else None
            )
        document, files = read_model_folder(path, KIND, FORMAT_VERSION, (WEIGHTS_FILE, VOCABULARY_FILE, REPLAY_FILE))
        config = check_document(document, TypeAdapter(_Config), str(path / CONFIG_FILE))
        try:
            tensors = safetensors.torch.load(files.pop(WEIGHTS_FILE))
        except safetensors.SafetensorError as error:
            raise ModelError(f"Cannot read {path / WEIGHTS_FILE}: {error}.") from error
        return cls(
            network_from(tensors, config.network, path),
            config.encoder_fingerprint,
            _lines(files.get(VOCABULARY_FILE, b"")) or None,
            config.calibration,
            config.training,
            files.get(REPLAY_FILE),
        )

    def save(self, folder: Path) -> None:
        config = {
            "encoder_fingerprint": self.encoder_fingerprint,
            "network": asdict(self.network.config),
            "calibration": self.calibration,
            "training": self.training,
        }
        vocabulary = "\n".join(self.vocabulary or ()).encode()
        files = {WEIGHTS_FILE: self._weights(), VOCABULARY_FILE: vocabulary, REPLAY_FILE: self.replay}
        write_model_folder(folder, KIND, FORMAT_VERSION, config, files)

    def copy(self) -> "DuetModel":
        """A model with weights of its own."""
        return replace(self, network=copy.deepcopy(self.network))

    def fingerprint(self) -> str:
        """Changes whenever the weights do."""
        return hashlib.sha256(self._weights()).hexdigest()[:16]

    def _weights(self) -> bytes:
        return safetensors.torch.save({name: value.cpu() for name, value in self.network.state_dict().items()})


def _lines(content: bytes) -> list[str]:
    return [line.decode(errors="replace") for line in content.splitlines()]
