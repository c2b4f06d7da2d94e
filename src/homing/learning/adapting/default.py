"""The default preset: routes of any length, with a fifth of them held out to judge the new model by."""

import zlib
from collections.abc import Sequence

import torch

from homing.grounding.feedback import Feedback
from homing.hardware import pick_device
from homing.learning.adapting.checks import Candidate, compare, vet
from homing.learning.adapting.judging import HeldOutRequests
from homing.learning.adapting.update import SITE_PASSES, Update
from homing.learning.backbones import AnyModel
from homing.learning.corrections import Correction
from homing.learning.planner.fine_tuning import Taught, fine_tune
from homing.learning.replay import Replay
from homing.navigation.memory import Memory
from homing.navigation.planner.model import Model
from homing.progress import Progress

_HELD_OUT_ONE_IN = 5
_LEAST_HELD_OUT, _MOST_HELD_OUT = 8, 300
_MOST_FOR_THE_PLANNER, _MOST_FOR_DUET = 6400, 2000


def adapt_by_default(
    first: AnyModel,
    in_use: AnyModel,
    memory: Memory,
    feedback: Sequence[Feedback],
    device: torch.device,
    progress: Progress,
    pooled: Model | None = None,
) -> Candidate:
    """The planner is fine-tuned, from `pooled` if given. DUET learns by DAgger, and has no use for a bare "wrong"."""
    held_out = [item for item in feedback if _is_held_out(item) and item.goal in memory.visited][-_MOST_HELD_OUT:]
    kept = [item for item in feedback if not _is_held_out(item) and (item.goal or isinstance(first, Model))]
    kept = kept[-(_MOST_FOR_THE_PLANNER if isinstance(first, Model) else _MOST_FOR_DUET) :]
    if min(len(held_out), len(kept)) < _LEAST_HELD_OUT:
        return Candidate(
            None,
            {},
            f"Too little feedback to tell whether a new model would be better. That takes about "
            f"{_LEAST_HELD_OUT * _HELD_OUT_ONE_IN} corrections of descriptions or routes, between different places, "
            f"and this site has {len(feedback)}. Names need no new model, and all feedback already counts on trips.",
        )
    taught = Taught.of(memory, kept)
    model: AnyModel
    if isinstance(first, Model):
        model = fine_tune(pooled or first, [taught], device, progress)
    else:
        update = Update(source=Replay.from_bytes(first.replay).rehearsal, passes=SITE_PASSES, device=device)
        model = update(first, [Correction(item.request, item.route, memory) for item in kept if item.route], progress)
    trained = Candidate(model, {}, f"A new model learned from {len(kept)} pieces of feedback.")
    requests = HeldOutRequests(taught, Taught.of(memory, held_out))
    return vet(compare(trained, requests.answers(in_use, device), requests.answers(model, device)), first, device)


def poolable(feedback: Sequence[Feedback]) -> list[Feedback]:
    """Of what a site may learn from, what other sites may too: nothing that has a user's name, or is held out."""
    return [item for item in feedback if item.request.user is None and item.goal and not _is_held_out(item)]


def train_pooled(first: Model, sites: Sequence[tuple[Memory, Sequence[Feedback]]], device: str) -> Model:
    """One planner from several sites' feedback, for each of them to go on from."""
    share = _MOST_FOR_THE_PLANNER // len(sites) + 1
    model = fine_tune(first, [Taught.of(memory, feedback[-share:]) for memory, feedback in sites], pick_device(device))
    model.network.cpu()
    return model


def _is_held_out(feedback: Feedback) -> bool:
    """Decided by the route alone, so that no version of a site ever trains on what another is tested on."""
    route = f"{feedback.request.start}>{feedback.goal}"
    return feedback.goal is not None and zlib.crc32(route.encode()) % _HELD_OUT_ONE_IN == 0
