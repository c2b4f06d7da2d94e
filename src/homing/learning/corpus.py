"""Buildings with episodes in them: what a planner trains on, and what it carries along to replay."""

import gzip
import hashlib
import io
import json
import random
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import torch
from pydantic import BaseModel, TypeAdapter

from homing.documents import MAX_FILE_BYTES, parse_document
from homing.errors import InputError, ModelError
from homing.language.encoder import EncodedText, SentenceEncoder
from homing.learning.lessons import Journey, Lesson
from homing.navigation.episodes import Episode, read_buildings, read_episodes
from homing.navigation.memory import Memory
from homing.navigation.planner.chart import Chart
from homing.navigation.planner.sights import Sights
from homing.progress import Progress, silent
from homing.world.building import Building
from homing.world.formats.homing_json import BuildingDocument, building_as_json
from homing.world.generator.generate import generate

_TEXTS_PER_REPORT = 2048
_SIDE = re.compile(r"\b(?:left|right)", re.IGNORECASE)
_OTHER_SIDE = {"left": "right", "right": "left"}


@dataclass(frozen=True)
class Corpus:
    buildings: dict[str, Building]
    episodes: list[Episode]

    @classmethod
    def read(cls, folder: Path, episodes_file: Path, features: Path | None = None) -> "Corpus":
        episodes = read_episodes(episodes_file)
        return cls(read_buildings(folder, episodes, features=features), episodes)

    @classmethod
    def generated(cls, seeds: Iterable[int], errands_each: int = 100, **manner: Any) -> "Corpus":
        buildings, episodes = {}, []
        for seed in seeds:
            building, errands = generate(seed, errands_each, **manner)
            buildings[building.name] = building
            episodes += [Episode(f"{seed}_{n}", building.name, *errand) for n, errand in enumerate(errands)]
        return cls(buildings, episodes)

    def __add__(self, other: "Corpus") -> "Corpus":
        return Corpus(self.buildings | other.buildings, self.episodes + other.episodes)

    def where(self, wanted: Callable[[Episode], bool]) -> "Corpus":
        episodes = list(filter(wanted, self.episodes))
        return Corpus({episode.scan: self.buildings[episode.scan] for episode in episodes}, episodes)

    def split(self, held_out_share: float) -> tuple["Corpus", "Corpus"]:
        """Hold out whole buildings or, when there are few, whole routes. Every seed holds out the same."""
        by_building = len(self.buildings) * held_out_share >= 1

        def group(episode: Episode) -> tuple[str, ...]:
            return (episode.scan,) if by_building else (episode.scan, *episode.path)

        groups = sorted({group(episode) for episode in self.episodes})
        if len(groups) < 2:
            raise InputError("Training needs at least two routes: one to learn from, and one to hold out.")
        random.Random(0).shuffle(groups)
        held_out = set(groups[: max(1, round(len(groups) * held_out_share))])
        return self.where(lambda e: group(e) not in held_out), self.where(lambda e: group(e) in held_out)

    def sample(self, most_buildings: int, most_episodes: int) -> "Corpus":
        rng = random.Random(0)
        scans = set(rng.sample(sorted(self.buildings), min(most_buildings, len(self.buildings))))
        ids = [episode.id for episode in self.episodes if episode.scan in scans]
        kept = set(rng.sample(ids, min(most_episodes, len(ids))))
        return self.where(lambda episode: episode.id in kept and episode.scan in scans)

    def mirrored(self) -> "Corpus":
        """Every building seen in a mirror, with left and right swapped in every instruction."""
        episodes = [
            replace(
                episode,
                scan=f"{episode.scan} mirrored",
                text=_SIDE.sub(lambda side: _OTHER_SIDE[side[0].lower()], episode.text),
                heading_deg=None if episode.heading_deg is None else -episode.heading_deg % 360,
            )
            for episode in self.episodes
        ]
        return Corpus({f"{scan} mirrored": building.mirrored() for scan, building in self.buildings.items()}, episodes)

    def place_count(self) -> int:
        return sum(len(building.places) for building in self.buildings.values())

    def feature_width(self) -> int:
        """The columns of the places' image features, or 0 where they are described in words."""
        place = next(iter(next(iter(self.buildings.values())).places.values()))
        return 0 if place.features is None else place.features.shape[1]

    def fingerprint(self) -> str:
        return hashlib.sha256(repr((self.episodes, self.place_count())).encode()).hexdigest()[:16]

    def lessons(self, encoder: SentenceEncoder, sights: Sights, progress: Progress = silent) -> list[Lesson]:
        charts = {scan: Chart(Memory.of(building), sights) for scan, building in self.buildings.items()}
        journeys: dict[tuple[str, str, float | None, str], Journey] = {}
        for episode in self.episodes:
            journey = Journey(charts[episode.scan], episode.start, episode.heading_deg, episode.goal)
            if not journeys.setdefault((episode.scan, episode.start, episode.heading_deg, episode.goal), journey).route:
                raise InputError(f"Episode {episode.id}: no links lead from its start to its goal.")
        texts = encode_in_bulk(encoder, [episode.text for episode in self.episodes], progress)
        return [
            Lesson(text, journeys[episode.scan, episode.start, episode.heading_deg, episode.goal])
            for text, episode in zip(texts, self.episodes, strict=True)
        ]


def encode_in_bulk(encoder: SentenceEncoder, texts: Sequence[str], progress: Progress = silent) -> list[EncodedText]:
    """Token states to train on, in half the memory."""
    encoded: list[EncodedText] = []
    for first in range(0, len(texts), _TEXTS_PER_REPORT):
        encoded += encoder.encode(texts[first : first + _TEXTS_PER_REPORT], torch.bfloat16)
        progress("Reading instructions", len(encoded), len(texts))
    return encoded


class _StoredCorpus(BaseModel):
    buildings: dict[str, BuildingDocument]
    episodes: list[Episode]


@dataclass(frozen=True)
class Replay:
    rehearsal: Corpus
    """Some of what the model trained on, to mix into adaptation."""
    check: Corpus
    """Episodes that it never trained on, to tell whether adaptation made it forget."""

    def to_bytes(self) -> bytes:
        document = [
            {
                "buildings": {scan: building_as_json(building) for scan, building in corpus.buildings.items()},
                "episodes": [asdict(episode) for episode in corpus.episodes],
            }
            for corpus in (self.rehearsal, self.check)
        ]
        return gzip.compress(json.dumps(document).encode(), mtime=0)

    @classmethod
    def from_bytes(cls, content: bytes | None) -> "Replay":
        if not content:
            raise ModelError("This model carries nothing to replay, so it cannot be adapted.")
        with gzip.open(io.BytesIO(content)) as file:
            schema = TypeAdapter(tuple[_StoredCorpus, _StoredCorpus])
            stored = parse_document(file.read(MAX_FILE_BYTES), schema, "The model's replay")
        rehearsal, check = (
            Corpus({scan: document.build(scan) for scan, document in corpus.buildings.items()}, corpus.episodes)
            for corpus in stored
        )
        return cls(rehearsal, check)
