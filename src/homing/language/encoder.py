"""The frozen sentence encoders: one for English, and one for many languages.

Their forward pass is spelled out here because importing `transformers` takes longer than a whole cold trip may.
"""

import hashlib
import json
import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import product
from pathlib import Path
from typing import NamedTuple

import torch
from safetensors.torch import load_file
from torch import Tensor
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from homing.errors import ModelError
from homing.hardware import matrix_dtype
from homing.language.tokenizer import Tokenizer


class _Source(NamedTuple):
    name: str
    size_mb: int
    folder_variable: str


ENCODER_NAME = "sentence-transformers/all-MiniLM-L6-v2"
_ENGLISH = _Source(ENCODER_NAME, 90, "HOMING_ENCODER")
_MULTILINGUAL = _Source(
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2", 470, "HOMING_MULTILINGUAL_ENCODER"
)
_FILES = ("config.json", "tokenizer.json", "model.safetensors")
_CPU = torch.device("cpu")
_TOKENS_PER_BATCH = 1024
_LENGTH_STEP = 8
"""bfloat16 compiles and keeps a kernel for each shape that it meets, so texts are padded to few lengths."""


@dataclass(frozen=True)
class EncodedText:
    token_ids: Tensor  # [token]
    states: Tensor  # [token, width]

    @cached_property
    def embedding(self) -> Tensor:
        """The unit-length sentence embedding."""
        return functional.normalize(self.states.float().mean(0), dim=0)


class SentenceEncoder:
    def __init__(self, folder: Path, dtype: torch.dtype = torch.float32, device: torch.device = _CPU) -> None:
        """`dtype` is that of the matrix products, which take nearly all of the time. Results are on the CPU."""
        self.folder, self._dtype, self._device = folder, dtype, device
        try:
            self._config = json.loads((folder / "config.json").read_bytes())
            self.tokenizer = Tokenizer.from_file(folder / "tokenizer.json")
            self._weights = load_file(folder / "model.safetensors")
            self.word_vectors: Tensor = self._weights["embeddings.word_embeddings.weight"]
            self.most_tokens: int = self._config["max_position_embeddings"]
        except Exception as error:  # tokenizers raises a bare Exception
            raise ModelError(f"Cannot read the sentence encoder in {folder} ({error}). Download it again.") from error
        for name, weight in self._weights.items():
            if name.startswith("encoder.") and "LayerNorm" not in name:
                self._weights[name] = weight.to(dtype)
        for number, kind in product(range(self._config["num_hidden_layers"]), ("weight", "bias")):
            attention = f"encoder.layer.{number}.attention.self"
            parts = [self._weights.pop(f"{attention}.{part}.{kind}") for part in ("query", "key", "value")]
            self._weights[f"{attention}.{kind}"] = torch.cat(parts)
        self._weights = {name: weight.to(device) for name, weight in self._weights.items()}

    @cached_property
    def fingerprint(self) -> str:
        """Tells these weights from another encoder's, so that a model is never run on the wrong one."""
        return hashlib.sha256(self.word_vectors[::97].numpy().tobytes()).hexdigest()[:16]

    def embed(self, texts: Sequence[str]) -> Tensor:
        """Unit-length sentence embeddings, [text, width]."""
        return torch.stack([encoded.embedding for encoded in self.encode(texts)])

    @torch.no_grad()
    def encode(self, texts: Sequence[str], dtype: torch.dtype = torch.float32) -> list[EncodedText]:
        """Each text's token states, in the order given."""
        whole = [self.tokenizer.ids(text) for text in texts]
        token_ids = [torch.tensor(ids[:-1][: self.most_tokens - 1] + ids[-1:]) for ids in whole]
        return list(map(EncodedText, token_ids, self.states(token_ids, dtype)))

    @torch.no_grad()
    def states(self, token_ids: Sequence[Tensor], dtype: torch.dtype = torch.float32, depths: int = 1) -> list[Tensor]:
        """For each text, [token, depths * width]: the states of evenly spaced layers side by side, the last last."""
        longest_last = sorted(range(len(token_ids)), key=lambda index: len(token_ids[index]))
        encoded = {}
        while longest_last:
            count = max(1, _TOKENS_PER_BATCH // len(token_ids[longest_last[-1]]))
            batch, longest_last = longest_last[-count:], longest_last[:-count]
            padded = pad_sequence([token_ids[index] for index in batch], batch_first=True, padding_value=-1)
            padded = functional.pad(padded, (0, -padded.shape[1] % _LENGTH_STEP), value=-1)
            layers = self._forward(padded.to(self._device))
            step = len(layers) // depths
            for index, states in zip(batch, torch.cat(layers[step - 1 :: step], -1).to(_CPU, dtype), strict=True):
                encoded[index] = states[: len(token_ids[index])]
        return [encoded[index] for index in range(len(token_ids))]

    def _forward(self, token_ids: Tensor) -> list[Tensor]:
        is_token = (token_ids >= 0)[:, None, None]
        states = (
            self._weights["embeddings.word_embeddings.weight"][token_ids]
            + self._weights["embeddings.position_embeddings.weight"][: token_ids.shape[1]]
            + self._weights["embeddings.token_type_embeddings.weight"][0]
        )
        states, layers = self._normalise("embeddings", states), []
        for number in range(self._config["num_hidden_layers"]):
            layer = f"encoder.layer.{number}"
            heads = self._linear(f"{layer}.attention.self", states)
            query, key, value = heads.unflatten(-1, (3, self._config["num_attention_heads"], -1)).permute(2, 0, 3, 1, 4)
            attended = functional.scaled_dot_product_attention(query, key, value, is_token).transpose(1, 2).flatten(2)
            states = states + self._linear(f"{layer}.attention.output.dense", attended)
            states = self._normalise(f"{layer}.attention.output", states)
            inner = functional.gelu(self._linear(f"{layer}.intermediate.dense", states))
            states = self._normalise(f"{layer}.output", states + self._linear(f"{layer}.output.dense", inner))
            layers.append(states)
        return layers

    def _linear(self, name: str, inputs: Tensor) -> Tensor:
        return functional.linear(inputs.to(self._dtype), self._weights[f"{name}.weight"], self._weights[f"{name}.bias"])

    def _normalise(self, name: str, inputs: Tensor) -> Tensor:
        weight, bias = self._weights[f"{name}.LayerNorm.weight"], self._weights[f"{name}.LayerNorm.bias"]
        return functional.layer_norm(inputs, weight.shape, weight, bias, self._config["layer_norm_eps"])


def load_encoder(device: torch.device = _CPU, *, multilingual: bool = False) -> SentenceEncoder:
    """The encoder in the folder that its environment variable names, or else Hugging Face's, downloaded once."""
    return _load(device, _MULTILINGUAL if multilingual else _ENGLISH)


@cache
def _load(device: torch.device, source: _Source) -> SentenceEncoder:
    folder = Path(os.environ.get(source.folder_variable) or _downloaded_folder(source))
    return SentenceEncoder(folder, matrix_dtype(device), device)


def _downloaded_folder(source: _Source) -> Path:
    import huggingface_hub

    cached = [huggingface_hub.try_to_load_from_cache(source.name, name) for name in _FILES]
    if all(isinstance(path, str) for path in cached):
        return Path(str(cached[0])).parent
    try:
        paths = [huggingface_hub.hf_hub_download(source.name, name) for name in _FILES]
    except Exception as error:  # the hub's errors share no base class with those of its HTTP client
        raise ModelError(
            f"Could not download {source.name} ({source.size_mb} MB) from huggingface.co: {type(error).__name__}. "
            f"Connect once and try again, or set {source.folder_variable} to a folder with its {', '.join(_FILES)}."
        ) from error
    return Path(paths[0]).parent
