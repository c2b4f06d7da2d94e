"""Fitting the confidence of whole answers, on everyday requests that were written apart from the patterns."""

import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from scipy.optimize import minimize

from homing.grounding.confidence import Calibration
from homing.grounding.grounder import Grounder
from homing.grounding.model import GroundingModel
from homing.grounding.recall.recall import Recall
from homing.grounding.rereading import StayingPut
from homing.grounding.training.sets import Case, read_sets
from homing.navigation.memory import Memory
from homing.navigation.trips import Request

CALIBRATION_FOLDER = Path(__file__).with_name("calibration")
_PULL = 2.0
"""Toward no change, as few of these requests are answered wrongly."""


def calibrated(model: GroundingModel, chatter: Sequence[str]) -> GroundingModel:
    """`chatter` asks for no trip, and is shared out among the buildings."""
    grounder, judged = Grounder(StayingPut(), Recall(), lambda _: None, model), []
    sets = read_sets(CALIBRATION_FOLDER)
    for number, (building, cases) in enumerate(sets):
        memory = Memory.of(building)
        cases += [Case(text, cases[0].start, "chatter", "none") for text in chatter[number :: len(sets)]]
        for case in (each for each in cases if model.is_multilingual or each.language == "en"):
            errand = grounder.begin(Request(case.text, case.start), memory)
            stops = errand.answer(errand(case.start, True).route).stops
            if stops and errand.chances().is_by_name:
                judged.append((errand.chances(), case.is_met_by([stop.place for stop in stops])))

    def loss(values: list[float]) -> float:
        confidences = ((Calibration(*values).confidence(chances), is_right) for chances, is_right in judged)
        surprise = -sum(math.log(1e-3 + (each if is_right else 1 - each)) for each, is_right in confidences)
        return surprise + _PULL * math.dist(values, Calibration()) ** 2

    return replace(model, calibration=Calibration(*minimize(loss, Calibration(), method="Nelder-Mead").x.tolist()))
