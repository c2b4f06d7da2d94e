"""Image features of each place's 36 views, in the HDF5 layout that Room-to-Room navigators read.

An HDF5 file that is open for writing does not survive a kill. So each place's rows are also kept in a folder of
parts, from which a later run resumes, and the file is replaced in one step at the end.
"""

import os
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import NamedTuple

import h5py
import torch
from torch import Tensor

from homing.errors import InputError
from homing.files import check_writable, claiming, sync_folder
from homing.progress import Progress, silent
from homing.vision.checkpoints import Checkpoint, find_checkpoint
from homing.vision.encoder import PictureEncoder
from homing.vision.panoramas import find_panoramas
from homing.vision.picture_files import picture_digest, read_picture
from homing.vision.projection import STANDARD_DIRECTIONS, cut_views
from homing.vision.store import key_of, remembered
from homing.world.building import Building, Photo


class Extraction(NamedTuple):
    """Place ids, by what became of them."""

    written: list[str]
    up_to_date: list[str]
    without_panorama: list[str]


def extract_features(
    building: Building,
    encoder: str,
    out: Path,
    device: torch.device,
    panorama_folder: Path | None = None,
    progress: Progress = silent,
) -> Extraction:
    """Add the building's places to the file `out`, keeping all else in it."""
    names = {place_id: f"{building.name}_{place_id}" for place_id in building.places}
    if unusable := [name for name in names.values() if "/" in name]:
        raise InputError(f"An HDF5 dataset cannot be named {unusable[0]!r}. Rename it without the slash.")
    check_writable(out)
    panoramas = find_panoramas(building, panorama_folder, progress)
    checkpoint = find_checkpoint(encoder)
    sources = {
        place_id: key_of(checkpoint.fingerprint, picture_digest(photo.path), float(photo.heading_deg or 0))
        for place_id, photo in panoramas.items()
    }
    with _sole_writer(out):
        stored = _stored_sources(out, checkpoint)
        due = [place_id for place_id in panoramas if stored.get(names[place_id]) != sources[place_id]]
        if due:
            parts, model = out.with_name(f"{out.name}.parts"), PictureEncoder(checkpoint, device)
            progress("Encoding panoramas", 0, len(due))
            with _next_version(out, parts) as file:
                file.attrs.update(encoder=checkpoint.name, encoder_fingerprint=checkpoint.fingerprint)
                for done, place_id in enumerate(due, 1):
                    rows = remembered(parts, sources[place_id], partial(_embed, model, panoramas[place_id]))
                    file.pop(names[place_id], None)
                    file.create_dataset(names[place_id], data=rows.numpy()).attrs["source"] = sources[place_id]
                    progress("Encoding panoramas", done, len(due))
            shutil.rmtree(parts)
    return Extraction(due, sorted(panoramas.keys() - due), sorted(names.keys() - panoramas.keys()))


def _embed(model: PictureEncoder, panorama: Photo) -> Tensor:
    return model.embed_pictures(cut_views(read_picture(panorama.path), STANDARD_DIRECTIONS, panorama.heading_deg or 0))


def _stored_sources(out: Path, checkpoint: Checkpoint) -> dict[str, str]:
    """What each dataset in the file was computed from."""
    if not out.exists():
        return {}
    if not h5py.is_hdf5(out):
        raise InputError(f"{out} exists and is not an HDF5 file. Choose another --out.")
    try:
        with h5py.File(out) as file:
            if file.attrs.get("encoder_fingerprint") != checkpoint.fingerprint:
                origin = file.attrs.get("encoder", "unknown")
                raise InputError(f"{out} holds the features of another encoder ({origin}). Choose another --out.")
            return {name: dataset.attrs.get("source") for name, dataset in file.items()}
    except OSError as error:
        raise InputError(f"Cannot read {out} ({error}). Delete it, or choose another --out.") from error


@contextmanager
def _sole_writer(out: Path) -> Iterator[None]:
    with ExitStack() as claim:
        try:
            claim.enter_context(claiming(out.with_name(f".{out.name}.lock"), wait=False))
        except BlockingIOError as error:
            raise InputError(f"Another process is writing {out}. Wait for it, or choose another --out.") from error
        yield


@contextmanager
def _next_version(out: Path, workspace: Path) -> Iterator[h5py.File]:
    """A copy of the file to write to, which takes its place once it is complete and on the disk."""
    workspace.mkdir(exist_ok=True)
    draft = workspace / "draft.hdf5"
    draft.unlink(missing_ok=True)
    if out.exists():
        shutil.copyfile(out, draft)
    with h5py.File(draft, "a") as file:
        yield file
    with draft.open("r+b") as written:
        os.fsync(written.fileno())
    draft.replace(out)
    sync_folder(out.parent)
