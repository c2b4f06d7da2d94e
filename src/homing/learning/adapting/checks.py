"""A newly trained model, and the checks that it must pass before a site uses it."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

from homing.learning.adapting.exams import exam_of_old_skills
from homing.learning.adapting.judging import Answers
from homing.learning.backbones import AnyModel
from homing.learning.logistic import fit_logistic
from homing.navigation.planner.calibration import log_odds
from homing.navigation.planner.model import Model
from homing.navigation.scoring import margin_of_error

_MOST_FORGOTTEN_PERCENT = 3.0
_LEAST_SHARE_RIGHT = 0.3
"""Below this, corrections do not predict each other: they may as well be random, and a gain on them is luck."""
_WAYS_CALIBRATED = [0, 1, 1]
"""Places never corrected count twice, since that is where a site is too sure, and too sure is the worse fault."""


class Candidate(NamedTuple):
    """The outcome of adapting."""

    model: AnyModel | None
    """None unless it passed its checks."""
    checks: dict[str, Any]
    summary: str


def compare(trained: Candidate, before: Answers, after: Answers) -> Candidate:
    """The new model must answer the site's held-out requests better than the one in use. They also calibrate it."""
    count = after.arrived.shape[1]
    (was, was_new), (now, now_new) = before.arrived.sum(1), after.arrived.sum(1)
    checks = trained.checks | {
        name: _figures(100.0 * before.arrived[way], 100.0 * after.arrived[way]) | {"count": count}
        for name, way in (("feedback", slice(None)), ("as_things_are", 0), ("never_corrected", 1))
    }
    summary = (
        f"{trained.summary} Of {count} other corrected requests, the robot gets {now} right with it, and {was} with "
        f"the present model. Had nobody corrected a trip to those places, it would get {now_new} instead of {was_new}."
    )
    if after.arrived[0].mean() < _LEAST_SHARE_RIGHT:
        return Candidate(None, checks, f"{summary} It is not used: the corrections have too little in common.")
    if (after.arrived.sum(), after.chance.sum()) <= (before.arrived.sum(), before.chance.sum()):
        return Candidate(None, checks, f"{summary} It is not used, as it is no better.")
    return Candidate(_calibrated(trained.model, after), checks, summary)


def vet(trained: Candidate, first: AnyModel, device: torch.device) -> Candidate:
    """It must not have forgotten what the first model knew. A loss counts when it is more than the exam's noise."""
    if trained.model is None:
        return trained
    exam = exam_of_old_skills(first.replay)
    before, after = (exam.mark(model, device) for model in (first, trained.model))
    checks = trained.checks | {"replay": _figures(before, after)}
    noise = margin_of_error(before - after, [(episode.scan, episode.path) for episode in exam.corpus.episodes])
    if (before - after).mean() > max(_MOST_FORGOTTEN_PERCENT, 0.0 if noise is None else float(noise)):
        loss = f"in other buildings it gets {after.mean():.0f}% of requests right, down from {before.mean():.0f}%"
        return Candidate(None, checks, f"{trained.summary} It is not used, as it forgot too much: {loss}.")
    return Candidate(trained.model, checks, f"{trained.summary} It has kept its skill in other buildings.")


def _calibrated(model: AnyModel | None, answers: Answers) -> AnyModel | None:
    if not isinstance(model, Model):
        return model
    odds = [[log_odds(confidence)] for confidence in answers.confidence[_WAYS_CALIBRATED].flat]
    slope, intercept = fit_logistic(odds, answers.arrived[_WAYS_CALIBRATED].ravel(), [1.0, 0.0], prior_weight=20.0)
    return replace(model, calibration=replace(model.calibration, after_recall=(slope, intercept)))


def _figures(before: NDArray[np.floating], after: NDArray[np.floating]) -> dict[str, float]:
    return {"count": len(after), "before": float(before.mean()), "after": float(after.mean())}
