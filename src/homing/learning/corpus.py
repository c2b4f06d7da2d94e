"""Buildings with episodes in them: what a navigator trains on, or is tested on."""

import hashlib
import random
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from homing.errors import InputError
from homing.navigation.episodes import Episode, read_buildings, read_episodes
from homing.world.building import Building
from homing.world.generator.generate import generate

HELD_OUT_SHARE = 0.07
_SIDE = re.compile(r"\b(?:left|right)", re.IGNORECASE)
_SENTENCE = re.compile(r"\w[^.!?]*[.!?]*")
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

    def last_sentences(self) -> "Corpus":
        """Each instruction cut down to its end, such as "Wait by the door.", which is vague without the start."""
        episodes = [
            replace(each, text=(_SENTENCE.findall(each.text) or [each.text])[-1].strip()) for each in self.episodes
        ]
        return Corpus(self.buildings, episodes)

    def place_count(self) -> int:
        return sum(len(building.places) for building in self.buildings.values())

    def feature_width(self) -> int:
        """The columns of the places' image features, or 0 where they are described in words."""
        place = next(iter(next(iter(self.buildings.values())).places.values()))
        return 0 if place.features is None else place.features.shape[1]

    def fingerprint(self) -> str:
        return hashlib.sha256(repr((self.episodes, self.place_count())).encode()).hexdigest()[:16]
