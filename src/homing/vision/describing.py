"""Captions for picture files. All that the model computes is cached, and it is loaded only for what is not."""

import os
from collections.abc import Sequence
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

import platformdirs
import torch
from torch import Tensor
from torch.nn import functional

from homing.hardware import mixed_precision
from homing.progress import Progress
from homing.vision.captions import PROMPTS, caption
from homing.vision.checkpoints import find_checkpoint
from homing.vision.picture_files import check_picture, is_panorama, picture_digest, read_picture
from homing.vision.projection import FIELD_OF_VIEW_DEG, STANDARD_DIRECTIONS, cut_views
from homing.vision.store import key_of, remembered
from homing.world.building import View

if TYPE_CHECKING:
    from homing.vision.encoder import PictureEncoder

CACHE_VARIABLE = "HOMING_CACHE"
# The planner was trained on no views that look up, and they show mostly ceiling.
_DIRECTIONS = tuple(direction for direction in STANDARD_DIRECTIONS if direction.elevation_deg <= 0)


def describe_pictures(
    paths: Sequence[Path], model: str, device: torch.device, progress: Progress
) -> dict[Path, list[View]]:
    """Each file's views. A panorama's have headings counted from its middle; an ordinary picture's one has none."""
    cache_folder = Path(os.environ.get(CACHE_VARIABLE) or platformdirs.user_cache_dir("homing")) / "photos"
    picture_folders = {}
    for done, path in enumerate(paths, 1):
        picture_folders[path] = cache_folder / picture_digest(path)
        if not picture_folders[path].exists():
            check_picture(path)
        progress("Checking photos", done, len(paths))
    checkpoint = find_checkpoint(model)

    @cache
    def encoder() -> "PictureEncoder":
        from homing.vision.encoder import PictureEncoder  # importing transformers takes seconds

        return PictureEncoder(checkpoint, device)

    def embed_vocabulary() -> Tensor:
        with mixed_precision(device):
            return encoder().embed_phrases(PROMPTS, progress)

    def embed_file(path: Path) -> Tensor:
        picture = read_picture(path)
        views = cut_views(picture, _DIRECTIONS) if is_panorama(picture) else [picture]
        with mixed_precision(device):
            return functional.normalize(encoder().embed_pictures(views), dim=1)

    vocabulary = remembered(cache_folder, key_of(checkpoint.fingerprint, PROMPTS), embed_vocabulary)
    views_key = key_of(checkpoint.fingerprint, _DIRECTIONS, FIELD_OF_VIEW_DEG)
    views = {}
    progress("Describing photos", 0, len(paths))
    for done, path in enumerate(paths, 1):
        embeddings = remembered(picture_folders[path], views_key, partial(embed_file, path))
        views[path] = _as_views([caption(logits) for logits in embeddings @ vocabulary.T])
        progress("Describing photos", done, len(paths))
    return views


def _as_views(captions: list[str]) -> list[View]:
    if len(captions) == 1:
        return [View(captions[0])]
    return [View(text, *direction) for text, direction in zip(captions, _DIRECTIONS, strict=True)]
