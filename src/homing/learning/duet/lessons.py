"""What DAgger learns from: an instruction and its route, on a map that the expert may plan on."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from homing.errors import InputError
from homing.learning.corpus import Corpus
from homing.learning.corrections import Correction, corrections_in
from homing.learning.experts import distances_between_m
from homing.navigation.duet.batch import Text
from homing.navigation.duet.graph_map import check_map_size
from homing.navigation.duet.panorama import Panorama
from homing.navigation.duet.senses import Senses
from homing.navigation.memory import Memory
from homing.progress import Progress, silent

_TEXTS_PER_REPORT = 2048


class Ground:
    """Where rollouts walk. They and the expert know nothing of a building but this memory of it."""

    def __init__(self, name: str, memory: Memory, senses: Senses) -> None:
        check_map_size(len(memory.positions))
        self.name, self.memory, self._senses = name, memory, senses
        self.numbers = {place: number for number, place in enumerate(memory.positions)}

    def panorama(self, place: str) -> Panorama:
        return self._senses.panorama(self.memory.visited[place])

    @cached_property
    def distances_m(self) -> NDArray[np.float64]:
        return distances_between_m(self.memory, self.numbers)


@dataclass(frozen=True, eq=False)
class Lesson:
    ground: Ground
    text: Text
    heading_deg: float | None
    route: Sequence[str]


def corrected_lessons(corrections: Sequence[Correction], senses: Senses, progress: Progress = silent) -> list[Lesson]:
    memories = dict.fromkeys(memory for _, _, memory in corrections)
    grounds = {memory: Ground(str(number), memory, senses) for number, memory in enumerate(memories)}
    for request, route, memory in corrections:
        if not (route and route[0] == request.start and route[0] in memory.visited and memory.can_walk(route)):
            raise InputError(f"The route for {request.text[:60]!r} does not lead from its start along known links.")
    texts: list[Text] = []
    for first in range(0, len(corrections), _TEXTS_PER_REPORT):
        texts += senses.texts([request for request, _, _ in corrections[first : first + _TEXTS_PER_REPORT]])
        progress("Reading instructions", len(texts), len(corrections))
    return [
        Lesson(grounds[memory], text, request.heading_deg, route)
        for text, (request, route, memory) in zip(texts, corrections, strict=True)
    ]


def source_lessons(corpus: Corpus, senses: Senses, progress: Progress = silent) -> list[Lesson]:
    return corrected_lessons(corrections_in(corpus), senses, progress)
