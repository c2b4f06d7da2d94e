"""What the studies can ask for, and which episodes each part of them gets."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from homing.navigation.episodes import Episode
from homing.studies.paper.speakers import PLAIN, USERS

MOST_DEPLOYED, MOST_TESTED = 500, 100
_TESTED_ROUTE_SHARE = 0.3


@dataclass(frozen=True)
class Stage:
    """One update of the weights, for all buildings at once. Amounts are for each building."""

    signal: Literal["spl", "ndtw", "right-or-wrong", "entropy"] = "spl"
    """Goals, with either expert; or only which trips were right; or nothing."""
    speakers: tuple[str, ...] = (PLAIN,)
    """They take turns, so five have a fifth of the feedback each."""
    explored: int = MOST_DEPLOYED
    feedback: int = MOST_DEPLOYED

    @property
    def name(self) -> str:
        return "-".join(map(str, [self.signal, *self.speakers, self.explored, self.feedback]))


BASIC = (Stage(),)
"""The paper's method, on instructions as they were written."""


@dataclass(frozen=True)
class Trial:
    """A model, and how it is tested."""

    stages: tuple[Stage, ...] = ()
    start: Literal["fresh", "cold", "warm"] = "warm"
    """No memory at all; a memory that begins empty; or one that begins as deployment left it."""
    speaker: str = PLAIN
    panel: str | None = None
    """Only this user's fifth of the tests."""
    site: Literal["no", "recall", "default", "paper"] = "no"
    """Let corrections count at once, as a site does; and first run `adapt` in each building, with this preset."""

    @property
    def name(self) -> str:
        tested = [self.start, self.speaker, self.panel or "all", self.site]
        return "_".join([*(stage.name for stage in self.stages), "-".join(tested)])


class Split(NamedTuple):
    """One building's episodes, in the order in which they are walked."""

    deployed: list[Episode]
    tested: list[Episode]

    def tests_of(self, trial: Trial) -> list[Episode]:
        return self.tested if trial.panel is None else self.tested[USERS.index(trial.panel) :: len(USERS)]


def split_by_route(episodes: Sequence[Episode], seed: int) -> dict[str, Split]:
    """No start and goal that is tested is ever deployed, in any wording. A building of one route is left out."""
    splits = {}
    for scan in sorted({episode.scan for episode in episodes}):
        rng, here = random.Random(f"{seed} {scan}"), [episode for episode in episodes if episode.scan == scan]
        routes = sorted({(episode.start, episode.goal) for episode in here})
        held_out = set(rng.sample(routes, round(_TESTED_ROUTE_SHARE * len(routes))))
        rng.shuffle(here)
        if held_out:
            splits[scan] = Split(
                [each for each in here if (each.start, each.goal) not in held_out][:MOST_DEPLOYED],
                [each for each in here if (each.start, each.goal) in held_out][:MOST_TESTED],
            )
    return splits
