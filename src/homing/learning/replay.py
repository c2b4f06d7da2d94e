"""The episodes that a model carries along, so that adapting it needs no data set."""

import gzip
import io
import json
from dataclasses import asdict, dataclass
from functools import lru_cache

from pydantic import BaseModel, TypeAdapter

from homing.documents import MAX_FILE_BYTES, parse_document
from homing.errors import ModelError
from homing.learning.corpus import Corpus
from homing.navigation.episodes import Episode
from homing.world.formats.homing_json import BuildingDocument, building_as_json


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
    @lru_cache(maxsize=1)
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
