"""The default preset: routes of any length, with a fifth of them held out to judge the new model by."""

import zlib
from collections.abc import Iterable, Sequence

import torch

from homing.grounding.feedback import Feedback
from homing.learning.adapting.checks import Candidate, vet
from homing.learning.adapting.exams import Exam
from homing.learning.adapting.update import SITE_PASSES, Update
from homing.learning.backbones import AnyModel
from homing.learning.corrections import Correction
from homing.learning.planner.fine_tuning import fine_tune
from homing.learning.replay import Replay
from homing.learning.resolving.guidance import as_heard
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
) -> Candidate:
    """The planner is fine-tuned. DUET learns by DAgger, which has no use for a bare "wrong"."""
    held_out = [item for item in feedback if _is_held_out(item) and item.goal in memory.visited][-_MOST_HELD_OUT:]
    taught = [item for item in feedback if not _is_held_out(item) and (item.goal or isinstance(first, Model))]
    taught = taught[-(_MOST_FOR_THE_PLANNER if isinstance(first, Model) else _MOST_FOR_DUET) :]
    if min(len(held_out), len(taught)) < _LEAST_HELD_OUT:
        return Candidate(
            None,
            {},
            f"Too little feedback to tell whether a new model would be better: {len(held_out)} held out and "
            f"{len(taught)} to train on, and each must be {_LEAST_HELD_OUT}, which takes about "
            f"{_LEAST_HELD_OUT * _HELD_OUT_ONE_IN} corrections on different routes. "
            "Feedback counts on every trip all the same.",
        )
    model: AnyModel
    if isinstance(first, Model):
        model = fine_tune(first, memory, taught, device, progress)
    else:
        update = Update(source=Replay.from_bytes(first.replay).rehearsal, passes=SITE_PASSES, device=device)
        model = update(first, _corrections(taught, memory), progress)
    trained = Candidate(model, {}, f"Trained on {len(taught)} pieces of feedback.")
    return vet(trained, first, in_use, Exam.on(_corrections(held_out, memory), memory), device)


def _is_held_out(feedback: Feedback) -> bool:
    """Decided by the route alone, so that no version of a site ever trains on what another is tested on."""
    route = f"{feedback.request.start}>{feedback.goal}"
    return feedback.goal is not None and zlib.crc32(route.encode()) % _HELD_OUT_ONE_IN == 0


def _corrections(feedback: Iterable[Feedback], memory: Memory) -> list[Correction]:
    return [Correction(as_heard(item.request), item.route, memory) for item in feedback if item.route]
