"""A newly trained model, and the checks that it must pass before a site uses it."""

from typing import Any, NamedTuple

import numpy as np
import torch

from homing.learning.adapting.exams import Exam, Marks, exam_of_old_skills
from homing.learning.backbones import AnyModel
from homing.navigation.scoring import margin_of_error

_MOST_FORGOTTEN_PERCENT = 3.0
_TITLES = {"feedback": "held-out requests here", "replay": "old requests elsewhere"}


class Candidate(NamedTuple):
    model: AnyModel | None
    """None unless it passed its checks."""
    checks: dict[str, Any]
    summary: str


def vet(
    trained: Candidate, first: AnyModel, in_use: AnyModel, held_out: Exam | None, device: torch.device
) -> Candidate:
    """It must not have forgotten what the first model knew and, where feedback was held out, must have learned."""
    assert trained.model
    figures, faults = {}, []
    old_skills = exam_of_old_skills(first.replay)
    old_before, old_after = (old_skills.mark(model, device) for model in (first, trained.model))
    if _forgot(old_skills, old_before, old_after):
        faults.append("it forgot too much")
    if held_out:
        at_first, after = (held_out.mark(model, device) for model in (first, trained.model))
        before = at_first if in_use is first else held_out.mark(in_use, device)
        figures["feedback"], gains = _figures(before, after), after.believed - at_first.believed
        if after.arrived.mean() < before.arrived.mean():
            faults.append("it did worse")
        if gains.mean() <= gains.std() / np.sqrt(len(gains)):
            faults.append("it learned nothing that carries over to other requests")
    figures["replay"] = _figures(old_before, old_after)

    changes = (
        f"from {each['before']:.0f}% to {each['after']:.0f}% right on {each['count']} {_TITLES[name]}"
        for name, each in figures.items()
    )
    summary = f"{trained.summary} The network alone went {', and '.join(changes)}."
    if faults:
        return Candidate(None, trained.checks | figures, f"{summary} The new model is not used: {faults[0]}.")
    return Candidate(trained.model, trained.checks | figures, summary)


def _forgot(exam: Exam, before: Marks, after: Marks) -> bool:
    """A loss counts when it is also more than the noise of the exam."""
    losses = before.arrived - after.arrived
    noise = margin_of_error(losses, [(episode.scan, episode.path) for episode in exam.corpus.episodes])
    return bool(losses.mean() > max(_MOST_FORGOTTEN_PERCENT, 0.0 if noise is None else float(noise)))


def _figures(before: Marks, after: Marks) -> dict[str, float]:
    return {"count": len(after.arrived), "before": float(before.arrived.mean()), "after": float(after.arrived.mean())}
