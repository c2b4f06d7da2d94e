"""Episodes and predictions, in the formats of Room-to-Room, RxR and SOON."""

import gzip
import json
import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, AliasChoices, BaseModel, BeforeValidator, Field, FiniteFloat, TypeAdapter

from homing.documents import Id, is_json_lines, read_document, read_json_lines
from homing.errors import InputError
from homing.files import write_atomically
from homing.navigation.trips import MAX_INSTRUCTION_CHARACTERS, Request
from homing.world.building import Building
from homing.world.formats.image_features import attach_features
from homing.world.formats.matterport import read_scan
from homing.world.geometry import heading_between_deg


@dataclass(frozen=True)
class Episode:
    id: str
    scan: str
    text: str
    path: tuple[str, ...]
    heading_deg: float | None
    token_ids: tuple[int, ...] | None = field(default=None, repr=False)
    other_id: str | None = field(default=None, repr=False, compare=False)
    """HAMT's code calls an episode of RxR `<path_id>_<instruction_id>`."""

    def request(self) -> Request:
        try:
            return Request(self.text, self.start, self.heading_deg, token_ids=self.token_ids)
        except InputError as error:
            raise InputError(f"Episode {self.id}: {error}") from error

    @property
    def start(self) -> str:
        return self.path[0]

    @property
    def goal(self) -> str:
        return self.path[-1]


def _check_radians(heading: float) -> float:
    if abs(heading) > 2 * math.tau:
        raise ValueError(f"a heading is in radians, and {heading:g} looks like degrees")
    return heading


class _Route(BaseModel):
    scan: Id
    path: list[Id] = Field(min_length=1)
    heading: Annotated[FiniteFloat, AfterValidator(_check_radians)]

    def episode(self, episode_id: str, text: str, token_ids: tuple[int, ...] | None = None) -> Episode:
        return Episode(episode_id, self.scan, text, tuple(self.path), math.degrees(self.heading) % 360, token_ids)


class _RxrRecord(_Route):
    instruction_id: Id
    path_id: Id | None = None
    instruction: str
    language: str = ""


class _Record(_Route):
    id: Id | None = None
    path_id: Id | None = None
    instructions: list[str]
    instr_encodings: list[Annotated[tuple[int, ...], Field(min_length=1)]] | None = None


def _places_of(trajectory: Any) -> Any:
    """R2R's step is a place and two angles. In DUET's output, a step lists all the places that one move passes."""
    if isinstance(trajectory, dict) and "path" in trajectory:  # SOON's, which also says where the object is
        trajectory = trajectory["path"]
    if not isinstance(trajectory, list):
        return trajectory
    places = []
    for step in trajectory:
        if not isinstance(step, list):
            places.append(step)
        else:
            places += step if all(isinstance(item, str) for item in step) else step[:1]
    return places


class _Prediction(BaseModel):
    instr_id: Id = Field(validation_alias=AliasChoices("instr_id", "instruction_id"))
    trajectory: Annotated[list[str], BeforeValidator(_places_of)] = Field(
        min_length=1, validation_alias=AliasChoices("trajectory", "path")
    )


_RECORDS: TypeAdapter[list[_Record]] = TypeAdapter(Annotated[list[_Record], Field(fail_fast=True)])
_PREDICTIONS: TypeAdapter[list[_Prediction]] = TypeAdapter(Annotated[list[_Prediction], Field(fail_fast=True)])


def read_episodes(path: Path, language: str | None = None) -> list[Episode]:
    """One episode for each instruction, in file order. `language`, such as "en" or "hi-IN", keeps some of RxR's."""
    if language and not is_json_lines(path):
        raise InputError(f"Only RxR's episodes have a language to choose, and {path} is not a .jsonl file.")
    episodes: dict[str, Episode] = {}
    for episode in _rxr_episodes(path, language) if is_json_lines(path) else _r2r_episodes(path):
        if episodes.setdefault(episode.id, episode) is not episode:
            raise InputError(f"{path}: two episodes have the id {episode.id}.")
    if not episodes:
        raise InputError(f"{path} holds no episodes" + (f" in the language {language}." if language else "."))
    return list(episodes.values())


def _r2r_episodes(path: Path) -> Iterator[Episode]:
    for index, record in enumerate(read_document(path, _RECORDS)):
        if record.id is None and record.path_id is None:
            raise InputError(f"{path}: [{index}] needs a path_id or an id.")
        if record.instr_encodings is not None and len(record.instr_encodings) < len(record.instructions):
            raise InputError(f"{path}: [{index}] needs one of instr_encodings for each of its instructions.")
        for number, text in enumerate(record.instructions):
            token_ids = record.instr_encodings[number] if record.instr_encodings else None
            yield record.episode(f"{record.path_id if record.id is None else record.id}_{number}", text, token_ids)


def _rxr_episodes(path: Path, language: str | None) -> Iterator[Episode]:
    """An instruction that is longer than a request may be is cut, so that it does not end a whole run."""
    for record in read_json_lines(path, TypeAdapter(_RxrRecord)):
        if not language or f"{record.language}-".casefold().startswith(f"{language}-".casefold()):
            episode = record.episode(record.instruction_id, record.instruction[:MAX_INSTRUCTION_CHARACTERS])
            yield replace(episode, other_id=f"{record.path_id}_{record.instruction_id}")


def read_buildings(
    folder: Path, episodes: Sequence[Episode], *, with_views: bool = True, features: Path | None = None
) -> dict[str, Building]:
    """The buildings that the episodes take place in. Image features take the place of captions."""
    scans = dict.fromkeys(episode.scan for episode in episodes)
    buildings = {scan: read_scan(folder, scan, with_views=with_views and not features) for scan in scans}
    if features:
        buildings = {scan: attach_features(building, features) for scan, building in buildings.items()}
    for episode in episodes:
        for place in episode.path:
            if place not in buildings[episode.scan].places:
                raise InputError(f"Episode {episode.id} names the place {place}, which {episode.scan} does not have.")
    return buildings


def read_predictions(path: Path) -> dict[str, list[str]]:
    routes: dict[str, list[str]] = {}
    lines = read_json_lines(path, TypeAdapter(_Prediction)) if is_json_lines(path) else None
    for prediction in lines or read_document(path, _PREDICTIONS):
        if prediction.instr_id in routes:
            raise InputError(f"{path} has two predictions for the episode {prediction.instr_id}.")
        routes[prediction.instr_id] = prediction.trajectory
    return routes


def write_predictions(
    path: Path, episodes: Iterable[Episode], routes: Mapping[str, Sequence[str]], buildings: Mapping[str, Building]
) -> None:
    """Each step is a place, the heading on arrival in radians, and a level gaze. A .jsonl file has RxR's format."""
    if is_json_lines(path):
        lines = (
            json.dumps(
                {
                    "instruction_id": int(e.id) if re.fullmatch(r"0|[1-9][0-9]{0,17}", e.id) else e.id,
                    "path": list(routes[e.id]),
                }
            )
            + "\n"
            for e in episodes
        )
        content = "".join(lines).encode()
        write_atomically(path, gzip.compress(content) if path.suffix.lower() == ".gz" else content)
        return
    records = []
    for episode in episodes:
        route, places = routes[episode.id], buildings[episode.scan].places
        arrivals_deg = (heading_between_deg(places[a].position, places[b].position) for a, b in pairwise(route))
        headings_deg = [episode.heading_deg or 0.0, *arrivals_deg]
        steps = [[place, math.radians(heading), 0.0] for place, heading in zip(route, headings_deg, strict=True)]
        records.append({"instr_id": episode.id, "trajectory": steps})
    write_atomically(path, json.dumps(records).encode())
