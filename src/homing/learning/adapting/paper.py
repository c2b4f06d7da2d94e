"""The presets of "User-Feedback-Driven Continual Adaptation for Vision-and-Language Navigation"."""

from collections.abc import Sequence
from typing import Any

import torch

from homing.errors import InputError
from homing.grounding.feedback import Feedback
from homing.learning.adapting.checks import Candidate, vet
from homing.learning.adapting.update import SITE_PASSES, Update
from homing.learning.backbones import AnyModel
from homing.learning.corrections import PAPER_ROUTE_PLACES, Correction, correct
from homing.learning.experts import ExpertKind
from homing.learning.replay import Replay
from homing.navigation.memory import Memory
from homing.progress import Progress

_MOST_CORRECTIONS, _MOST_USERS_IN_TURN = 2000, 20
_HYBRID_PER_USER = 100


def adapt_by_the_paper(
    first: AnyModel, memory: Memory, feedback: Sequence[Feedback], preset: str, device: torch.device, progress: Progress
) -> Candidate:
    """The paper holds nothing out, so the model is checked only for forgetting. A bare "wrong" is ignored."""
    corrections, tally = correct((item.request, item.goal, memory) for item in feedback if item.goal)
    checks: dict[str, Any] = {"corrections": tally._asdict()}
    summary = (
        f"Of {sum(tally)} goals, {tally.kept} have routes of {PAPER_ROUTE_PLACES[0]} to {PAPER_ROUTE_PLACES[-1]} "
        f"places. Dropped: {tally.too_short} shorter, {tally.too_long} longer, and {tally.no_route} with no route yet."
    )
    if not corrections:
        return Candidate(None, checks, f"{summary} The default preset takes routes of any length.")
    replay, stages = Replay.from_bytes(first.replay), stages_of(corrections[-_MOST_CORRECTIONS:], preset)
    expert: ExpertKind = "ndtw" if preset == "paper-ndtw" else "spl"
    update = Update(source=replay.rehearsal, expert=expert, passes=SITE_PASSES, device=device)
    model = update.in_turn(first, stages, progress)
    checks["stages"] = [len(stage) for stage in stages]
    summary += f" DAgger trained on {', then '.join(map(str, checks['stages']))}."
    return vet(Candidate(model, checks, summary), first, device)


def stages_of(corrections: Sequence[Correction], preset: str) -> list[Sequence[Correction]]:
    """Continual: requests with no user, then each user in order of first feedback. Hybrid: each one's newest 100."""
    by_user: dict[str | None, list[Correction]] = {None: []}
    for correction in corrections:
        by_user.setdefault(correction.request.user, []).append(correction)
    if preset == "paper-hybrid":
        return [[each for some in by_user.values() for each in some[-_HYBRID_PER_USER:]]]
    if preset != "paper-continual":
        return [corrections]
    if len(by_user) > _MOST_USERS_IN_TURN + 1:
        raise InputError(f"paper-continual takes up to {_MOST_USERS_IN_TURN} users. Use paper-hybrid.")
    return [some for some in by_user.values() if some]
