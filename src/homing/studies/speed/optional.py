"""The features that need an extra: photos, and exporting a pilot."""

import json
from pathlib import Path

import numpy as np
from PIL import Image

from homing.errors import HomingError
from homing.extras import require_extra
from homing.studies.speed.timing import Timings, time_command
from homing.vision.checkpoints import is_downloaded
from homing.vision.photos import DEFAULT_MODEL

_PHOTOS, _PHOTO_SIZE_PX = 6, (4000, 3000)


def unavailable() -> dict[str, str]:
    """The features that cannot be timed on this machine, and why."""
    causes = {}
    if not is_downloaded(DEFAULT_MODEL):
        causes["photos"] = f"{DEFAULT_MODEL} is not on this machine. `homing init` downloads it for a map with photos."
    for feature, extra in {"photos": "photos", "export pilot": "onnx"}.items():
        try:
            require_extra(extra)
        except HomingError as error:
            causes[feature] = str(error)
    return causes


def time_photos(folder: Path, scale: int, model: Path | None) -> Timings:
    """`init` on a corridor with a photo at each place: with an empty cache, and again with what that left in it."""
    folder.mkdir(parents=True)
    places = [{"id": n, "position": [3 * n, 0], "photo": f"{n}.jpg"} for n in range(_PHOTOS * scale)]
    for number in range(len(places)):
        colours = np.random.default_rng(number).integers(256, size=(75, 100, 3), dtype=np.uint8)
        Image.fromarray(colours).resize(_PHOTO_SIZE_PX, Image.Resampling.NEAREST).save(folder / f"{number}.jpg")
    links = [[number - 1, number] for number in range(1, len(places))]
    (folder / "map.json").write_text(json.dumps({"places": places, "links": links}))
    options = ["--building", folder / "map.json", *(["--model", model] if model else [])]
    costs = {
        feature: time_command("init", folder / site, *options, HOMING_CACHE=str(folder / "cache"))
        for site, feature in {"first": "init, new photos", "second": "init, cached photos"}.items()
    }
    return Timings(f"{len(places)} photos of 12 megapixels", costs)


def time_pilot_export(folder: Path) -> Timings:
    cost = time_command("export", "pilot", "--out", folder / "pilot.onnx")
    return Timings("the default pilot", {"export pilot": cost})
