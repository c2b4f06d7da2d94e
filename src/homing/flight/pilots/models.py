"""The kinds of pilot, and their files: safetensors, with the configuration as JSON in the header."""

from pathlib import Path
from pkgutil import resolve_name
from typing import Any, NamedTuple

import safetensors.torch
import torch
from pydantic import BaseModel, ValidationError
from safetensors import SafetensorError, safe_open
from torch import Tensor

from homing.errors import InputError, ModelError
from homing.files import write_atomically
from homing.flight.controller import Controller
from homing.flight.vehicle import NO_LIMIT_RADPS2

FORMAT_VERSION = 2
LARGEST_FILE_BYTES = 50_000_000
SHIPPED = Path(__file__).parent / "weights"
KINDS: dict[str, tuple[str, dict[str, Any]]] = {
    "default": ("adaptive:AdaptiveController", {}),
    "observer": ("geometric:GeometricController", {"observer": True}),
    "predictor": ("predictor:PredictorController", {}),
    "pd": ("geometric:GeometricController", {"observer": False}),
    "ppo-latent": ("paper:PaperController", {"latent": True}),
    "ppo-mlp": ("paper:PaperController", {"latent": False}),
}
"""Each kind's `Controller` in this folder, and its arguments."""


class PilotConfig(BaseModel, frozen=True):
    format_version: int = FORMAT_VERSION
    kind: str
    seed: int = 0
    training_s: float = 0.0
    curve: list[dict[str, float]] = []


class PilotModel(NamedTuple):
    controller: Controller
    config: PilotConfig


def new_controller(kind: str, seed: int = 0) -> Controller:
    if kind not in KINDS:
        raise InputError(f"Unknown pilot {kind!r}. Choose from {', '.join(KINDS)}.")
    name, arguments = KINDS[kind]
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        return resolve_name(f"{__package__}.{name}")(**arguments)


def save_model(model: PilotModel, path: Path) -> None:
    header = {"homing.pilot": model.config.model_copy(update={"format_version": FORMAT_VERSION}).model_dump_json()}
    write_atomically(path, safetensors.torch.save(model.controller.state_dict(), header))


def load_model(name_or_path: str | Path = "default") -> PilotModel:
    """A shipped pilot by name, or a file that `homing train-pilot` wrote."""
    path = SHIPPED / f"{name_or_path}.safetensors" if name_or_path in KINDS else Path(name_or_path)
    if not path.is_file():
        if name_or_path in KINDS and not (controller := new_controller(str(name_or_path))).state_dict():
            return PilotModel(controller, PilotConfig(kind=str(name_or_path)))  # it has no weights to load
        raise ModelError(f"There is no pilot {str(name_or_path)!r}. Give a pilot's file, or one of {', '.join(KINDS)}.")
    if path.stat().st_size > LARGEST_FILE_BYTES:
        raise ModelError(f"{path} is too large to be a pilot.")
    try:
        with safe_open(path, framework="pt") as file:
            config = PilotConfig.model_validate_json((file.metadata() or {}).get("homing.pilot", ""))
        if not 1 <= config.format_version <= FORMAT_VERSION:
            remedy = "Upgrade Homing" if config.format_version > FORMAT_VERSION else "Train it again"
            raise ModelError(f"{path} has format {config.format_version}, not {FORMAT_VERSION}. {remedy}.")
        controller, weights = new_controller(config.kind), safetensors.torch.load_file(path)
        if config.format_version == 1 and config.kind == "default":
            weights = _upgrade_format_1(weights)
        controller.load_state_dict(weights)
    except (SafetensorError, ValidationError, RuntimeError, LookupError) as error:
        raise ModelError(f"{path} is damaged, or is not a Homing pilot.") from error
    if not all(weight.isfinite().all() for weight in weights.values()):
        raise ModelError(f"{path} has weights that are not finite. Train it again.")
    return PilotModel(controller.requires_grad_(False), config)


def _upgrade_format_1(weights: dict[str, Tensor]) -> dict[str, Tensor]:
    """It flies as it was trained to: with no limit on angular acceleration, and blind to the two inputs on wander."""
    upgraded = weights | {"angular_accelerations_radps2": torch.full((3, 1), NO_LIMIT_RADPS2)}
    for layer in ("update.0.weight", "policy.0.weight"):
        features, latent = weights[layer][:, :80], weights[layer][:, 80:]
        upgraded[layer] = torch.cat([features, torch.zeros(len(features), 2), latent], dim=1)
    return upgraded
