"""Making a candidate model from a site's feedback, and deciding whether it may be used."""

import zlib
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

from homing.language.encoder import load_encoder
from homing.language.wording import personalise, read_wording
from homing.learning.backbones import AnyModel
from homing.learning.feedback import Feedback
from homing.learning.planner.fine_tuning import FineTuningConfig, Objection, fine_tune
from homing.learning.planner.lessons import Journey, Lesson, encode_in_bulk, lessons_of
from homing.learning.planner.optimising import logits_of
from homing.learning.replay import Replay
from homing.navigation.memory import Memory
from homing.navigation.planner.belief import Belief, decide
from homing.navigation.planner.chart import Chart
from homing.navigation.planner.model import Model
from homing.navigation.planner.network import RouteNetwork
from homing.navigation.planner.sights import Sights
from homing.navigation.trips import SUCCESS_RADIUS_M
from homing.progress import Progress

LEAST_HELD_OUT = 8
_HELD_OUT_ONE_IN = 5
MOST_HELD_OUT = 300
MOST_FORGOTTEN_PERCENT = 3.0
"""About the noise of the replay check, which has 200 episodes."""
_PLACES_PER_BATCH = 2000


class Candidate(NamedTuple):
    model: AnyModel | None
    """None unless it passed its checks."""
    checks: dict[str, Any]
    summary: str


def learnable(feedback: Sequence[Feedback], memory: Memory) -> list[Feedback]:
    """Of feedback in the order given, all that has its route and that nothing newer contradicts."""
    newest_goal: dict[object, str] = {}
    called_wrong: set[tuple[object, str]] = set()
    kept = []
    for item in reversed(feedback):
        wording = read_wording(item.request.text, item.request.user)
        meaning = item.request if wording.is_relative else wording.key
        if item.goal is None:
            called_wrong.add((meaning, item.stop))
            stands = newest_goal.get(meaning) != item.stop
        else:
            stands = (meaning, item.goal) not in called_wrong and newest_goal.setdefault(
                meaning, item.goal
            ) == item.goal
        if stands and (
            memory.can_walk(item.route) if item.route else not item.goal and item.request.start in memory.visited
        ):
            kept.append(item)
    return kept[::-1]


def adapt(
    first: Model, in_use: Model, memory: Memory, feedback: Sequence[Feedback], device: torch.device, progress: Progress
) -> Candidate:
    config = FineTuningConfig()
    held_out = [item for item in feedback if is_held_out(item)][-MOST_HELD_OUT:]
    taught = [item for item in feedback if not is_held_out(item)][-config.most_steps * config.feedback_per_batch :]
    if min(len(held_out), len(taught)) < LEAST_HELD_OUT:
        return Candidate(
            None,
            {},
            f"Too little feedback to tell whether a new model would be better: {len(held_out)} held out and "
            f"{len(taught)} to train on, and each must be {LEAST_HELD_OUT}, which takes about "
            f"{LEAST_HELD_OUT * _HELD_OUT_ONE_IN} corrections on different routes. "
            "Feedback counts on every trip all the same.",
        )

    encoder = load_encoder()
    first.check_encoder(encoder)
    replay_sights, rehearsal, old_tests = _read_replay(first.replay)
    sights = replay_sights.copy(len(memory.visited))
    chart = Chart(memory, sights)
    texts = encode_in_bulk(encoder, [personalise(item.request.text, item.request.user) for item in taught + held_out])
    journeys = [
        Journey(chart, item.request.start, item.request.heading_deg, item.goal or item.stop)
        for item in taught + held_out
    ]
    lessons = list(map(Lesson, texts, journeys))
    training = [
        lesson if item.goal else Objection(lesson.text, lesson.journey)
        for item, lesson in zip(taught, lessons, strict=False)
    ]
    with torch.random.fork_rng():
        torch.manual_seed(0)  # the same feedback gives the same weights
        network = fine_tune(first.network.to(device), chart, training, rehearsal, config, progress)

    tests = lessons[len(taught) :]
    at_first, after = (_examine(each, sights, tests) for each in (first.network, network))
    before = at_first if in_use is first else _examine(in_use.network.to(device), sights, tests)
    old_before, old_after = (_examine(each, sights, old_tests) for each in (first.network, network))
    checks = {"feedback": _figures(before, after), "replay": _figures(old_before, old_after)}
    gains = after.mass - at_first.mass
    if checks["replay"]["after"] < checks["replay"]["before"] - MOST_FORGOTTEN_PERCENT:
        fault = "it forgot too much"
    elif checks["feedback"]["after"] < checks["feedback"]["before"]:
        fault = "it did worse"
    elif gains.mean() <= gains.std() / np.sqrt(len(gains)):
        fault = "it learned nothing that carries over to other requests"
    else:
        fault = ""
    summary = "; ".join(
        f"on {checks[name]['count']} {title}, from {checks[name]['before']:.0f}% to {checks[name]['after']:.0f}% right"
        for name, title in (("feedback", "held-out requests here"), ("replay", "old ones elsewhere"))
    )
    summary = f"Trained on {len(taught)} pieces of feedback, the network alone went, {summary}."
    if fault:
        return Candidate(None, checks, f"{summary} The new model is not used: {fault}.")
    return Candidate(
        replace(first, network=network, replay=None, training={"adapted_on": len(taught)}), checks, summary
    )


@lru_cache(maxsize=1)
def _read_replay(content: bytes | None) -> tuple[Sights, list[Lesson], list[Lesson]]:
    encoder, replay = load_encoder(), Replay.from_bytes(content)
    sights = Sights(encoder, torch.bfloat16, (replay.rehearsal + replay.check).place_count())
    rehearsal, tests = (lessons_of(corpus, encoder, sights) for corpus in (replay.rehearsal, replay.check))
    return sights, rehearsal, tests


def is_held_out(feedback: Feedback) -> bool:
    """Decided by the route alone, so that no version of a site ever trains on what another is tested on."""
    route = f"{feedback.request.start}>{feedback.goal}"
    return feedback.goal is not None and zlib.crc32(route.encode()) % _HELD_OUT_ONE_IN == 0


class _Marks(NamedTuple):
    arrived: NDArray[np.float64]
    mass: NDArray[np.float64]
    """The belief within the success radius of the goal, which is a steadier measure than arrival."""


@torch.no_grad()
def _examine(network: RouteNetwork, sights: Sights, lessons: Sequence[Lesson]) -> _Marks:
    marks = []
    lessons = sorted(lessons, key=lambda lesson: len(lesson.text.token_ids))
    size = max(1, _PLACES_PER_BATCH // max(len(lesson.journey.chart.memory.positions) for lesson in lessons))
    for first in range(0, len(lessons), size):
        batch = lessons[first : first + size]
        trees = [lesson.journey.tree for lesson in batch]
        logits = logits_of(network, sights, [lesson.text for lesson in batch], [[tree] for tree in trees])
        for lesson, tree, row in zip(batch, trees, logits.mean(0), strict=True):
            journey, memory = lesson.journey, lesson.journey.chart.memory
            belief = Belief.from_logits(tree, row)
            near = memory.around(journey.goal, SUCCESS_RADIUS_M)
            stop = decide(belief, memory, journey.start).route[-1]
            marks.append((stop in near, belief.probability[[place in near for place in belief.places]].sum()))
    return _Marks(*np.array(marks).T)


def _figures(before: _Marks, after: _Marks) -> dict[str, float]:
    return {
        "count": len(after.arrived),
        "before": 100 * float(before.arrived.mean()),
        "after": 100 * float(after.arrived.mean()),
    }
