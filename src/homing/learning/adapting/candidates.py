"""A site's next model, by any preset and for either navigator."""

from collections.abc import Sequence

from homing.grounding.feedback import Feedback
from homing.hardware import pick_device
from homing.language.text import name_key
from homing.learning.adapting.checks import Candidate
from homing.learning.adapting.default import adapt_by_default
from homing.learning.adapting.paper import adapt_by_the_paper
from homing.learning.backbones import AnyModel
from homing.navigation.memory import Memory
from homing.navigation.planner.model import Model
from homing.progress import Progress


def make_candidate(
    first: AnyModel,
    in_use: AnyModel,
    memory: Memory,
    standing: Sequence[Feedback],
    preset: str,
    device: str,
    progress: Progress,
    pooled: Model | None = None,
) -> Candidate:
    """Train a model on the feedback that stands, and check it. The default preset may go on from a pooled model."""
    usable, processor = learnable(standing, memory, preset), pick_device(device)
    if preset == "default":
        candidate = adapt_by_default(first, in_use, memory, usable, processor, progress, pooled)
    else:
        waiting = [item for item in standing if item.waiting and _may_be_learned(item, preset)]
        candidate = adapt_by_the_paper(first, memory, usable + waiting, preset, processor, progress)
    if candidate.model:
        candidate.model.network.cpu()
        candidate.model.replay, candidate.model.training["preset"] = None, preset  # versions come from the first
    return candidate


def learnable(feedback: Sequence[Feedback], memory: Memory, preset: str) -> list[Feedback]:
    """In the order given, the feedback that is for the network, has its route, and is not contradicted by newer."""
    newest_goal: dict[object, str] = {}
    called_wrong: set[tuple[object, str]] = set()
    kept = []
    for item in reversed(feedback):
        if not _may_be_learned(item, preset):
            continue
        meaning = name_key(item.request.text), item.request.start, item.request.heading_deg
        if item.goal is None:
            called_wrong.add((meaning, item.stop))
            if newest_goal.get(meaning) != item.stop and item.request.start in memory.visited:
                kept.append(item)
        elif (meaning, item.goal) not in called_wrong:
            is_newest_goal = newest_goal.setdefault(meaning, item.goal) == item.goal
            if is_newest_goal and item.route and memory.can_walk(item.route):
                kept.append(item)
    return kept[::-1]


def _may_be_learned(feedback: Feedback, preset: str) -> bool:
    """A model serves everyone, and reads a request as one stop.

    By default it learns no names either, so that forgetting one leaves nothing behind. The paper learns every goal.
    """
    asked = feedback.asked
    if asked is None or asked.is_personal or not feedback.is_shared or feedback.stop_index:
        return False
    return asked.kind != "name" or preset != "default"
