"""A Hugging Face model that embeds pictures and, if it is an image-text model, phrases."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import Any

import torch
import transformers
from PIL import Image
from torch import Tensor
from transformers.utils import logging

from homing.errors import ModelError
from homing.progress import Progress
from homing.vision.checkpoints import Checkpoint

_PICTURES_PER_BATCH = 12
_PHRASES_PER_BATCH = 32


class PictureEncoder:
    def __init__(self, checkpoint: Checkpoint, device: torch.device) -> None:
        self._checkpoint, self._device = checkpoint, device
        self._processor = self._load(transformers.AutoImageProcessor)
        _keep_whole_picture(self._processor)
        model, loading = self._load(
            transformers.AutoModel, use_safetensors=True, dtype=torch.float32, output_loading_info=True
        )
        # Classifiers such as ViT are saved without the pooling layer, which would then be random.
        self._has_pooler = not loading["missing_keys"]
        if any(not key.startswith("pooler.") for key in loading["missing_keys"]):
            raise ModelError(f"{checkpoint.name} lacks some of its weights. Download it again, or choose another.")
        self._model = model.to(device).eval()

    @torch.no_grad()
    def embed_pictures(self, pictures: Sequence[Image.Image]) -> Tensor:
        """The model's pooled output, or else its first token's state: [picture, width], not normalised."""
        forward = getattr(self._model, "get_image_features", self._model)
        embeddings = []
        for start in range(0, len(pictures), _PICTURES_PER_BATCH):
            inputs = self._processor(images=list(pictures[start : start + _PICTURES_PER_BATCH]), return_tensors="pt")
            output = forward(**inputs.to(self._device))
            pooled = output.get("pooler_output") if self._has_pooler else None
            embeddings.append(output.last_hidden_state[:, 0] if pooled is None else pooled.flatten(1))
        return torch.cat(embeddings).float().cpu()

    @torch.no_grad()
    def embed_phrases(self, phrases: Sequence[str], progress: Progress) -> Tensor:
        """[phrase, width], scaled so that the product with a picture's unit vector is the model's logit."""
        if not hasattr(self._model, "get_text_features"):
            raise ModelError(f"{self._checkpoint.name} reads no text. Choose an image-text model such as SigLIP.")
        embeddings = []
        for start in range(0, len(phrases), _PHRASES_PER_BATCH):
            progress("Encoding the vocabulary", start, len(phrases))
            # SigLIP was trained on lower case padded to the full length, and pools the last position.
            inputs = self._tokenizer(
                [phrase.lower() for phrase in phrases[start : start + _PHRASES_PER_BATCH]],
                padding="max_length",
                max_length=self._model.config.text_config.max_position_embeddings,
                truncation=True,
                return_tensors="pt",
            )
            embeddings.append(self._model.get_text_features(**inputs.to(self._device)).pooler_output)
        progress("Encoding the vocabulary", len(phrases), len(phrases))
        directions = torch.nn.functional.normalize(torch.cat(embeddings).float(), dim=1)
        return (directions * self._model.logit_scale.exp()).cpu()

    @cached_property
    def _tokenizer(self) -> Any:
        return self._load(transformers.AutoTokenizer)

    def _load(self, part: Any, **options: Any) -> Any:
        name, folder, _ = self._checkpoint
        try:
            with _quietly():
                return part.from_pretrained(folder, local_files_only=True, trust_remote_code=False, **options)
        except Exception as error:  # transformers, tokenizers and safetensors share no base class of errors
            cause = str(error).strip().partition("\n")[0][:200]
            raise ModelError(f"Cannot load {name} as an image encoder: {cause}") from error


def _keep_whole_picture(processor: Any) -> None:
    """Many processors crop the margins, which would narrow each view's field."""
    if getattr(processor, "do_center_crop", False):
        processor.size = processor.crop_size
    if getattr(processor, "crop_pct", None):
        processor.crop_pct = 1.0


@contextmanager
def _quietly() -> Iterator[None]:
    """Keep the bars and loading reports of transformers out of Homing's own progress."""
    verbosity, had_bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        if had_bars:
            logging.enable_progress_bar()
