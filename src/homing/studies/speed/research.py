"""`train`, `run` and `score`, on generated buildings in the formats of Room-to-Room."""

import json
import math
from pathlib import Path

from homing.learning.corpus import Corpus
from homing.site.exporting import write_scan
from homing.studies.speed.campus import UNSEEN_SEED
from homing.studies.speed.timing import Timings, time_command

_BUILDINGS, _EPISODES_EACH = 2, 100


def time_research(folder: Path, scale: int, model: Path | None) -> Timings:
    corpus = Corpus.generated(range(UNSEEN_SEED, UNSEEN_SEED + _BUILDINGS * scale), _EPISODES_EACH)
    inputs = ["--data", folder, "--episodes", _write_data(corpus, folder)]
    routes, chosen_model = folder / "routes.json", ["--model", model] if model else []
    costs = {
        "train, one epoch": time_command("train", *inputs, "--epochs", 1, "--out", folder / "model"),
        "run, known map": time_command("run", *inputs, "--map", "known", "--out", routes, *chosen_model),
        "score": time_command("score", *inputs, routes),
    }
    return Timings(f"{len(corpus.episodes):,} episodes in {len(corpus.buildings)} buildings", costs)


def _write_data(corpus: Corpus, folder: Path) -> Path:
    """Gives the file of episodes."""
    for building in corpus.buildings.values():
        write_scan(building, folder)
    records = [
        {
            "id": episode.id,
            "scan": episode.scan,
            "path": episode.path,
            "heading": math.radians(episode.heading_deg or 0),
            "instructions": [episode.text],
        }
        for episode in corpus.episodes
    ]
    (folder / "episodes.json").write_text(json.dumps(records))
    return folder / "episodes.json"
