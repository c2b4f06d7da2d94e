"""Running one of the paper's studies, or all of them."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from homing.errors import InputError
from homing.learning.backbones import AnyModel, load_model
from homing.learning.corpus import Corpus
from homing.learning.replay import Replay
from homing.studies.paper.amounts import study_amounts
from homing.studies.paper.baselines import study_baselines
from homing.studies.paper.examples import study_examples
from homing.studies.paper.lab import Lab
from homing.studies.paper.main_results import study_main_results
from homing.studies.paper.users import study_continual, study_hybrid
from homing.studies.paper.warm_start import study_warm_start
from homing.studies.report import Report


class Inputs(NamedTuple):
    wordings: dict[str, Corpus]
    model: AnyModel
    source: Corpus


def read_inputs(
    data: Path, files: Sequence[Path], model_path: Path | None, features: Path | None, source: Path | None
) -> Inputs:
    model = load_model(model_path)
    if not (source or model.replay):
        raise InputError(
            f"{model_path} carries no episodes to replay. Give some with --source, such as R2R_train.json."
        )
    if len({file.stem for file in files}) < len(files):
        raise InputError("Two episode files have the same name.")
    wordings = {file.stem: Corpus.read(data, file, features) for file in files}
    replayed = Corpus.read(data, source, features) if source else Replay.from_bytes(model.replay).rehearsal
    return Inputs(wordings, model, replayed)


def study_paper(which: str, predictions: Sequence[Path], **settings: Any) -> Report:
    """The settings are those of `Lab`. The studies share its trips and models, so all take little longer than some."""
    lab = Lab(**settings)
    if not math.isfinite(lab.passes):
        raise InputError(f"The passes must be a number, not {lab.passes}.")
    studies: dict[str, Callable[[Lab], Report]] = {
        "main": partial(study_main_results, predictions=predictions),
        "amounts": study_amounts,
        "examples": study_examples,
        "continual": study_continual,
        "hybrid": study_hybrid,
        "warm-start": study_warm_start,
        "baselines": study_baselines,
    }
    reports = {name: study(lab) for name, study in studies.items() if which in ("paper", f"paper-{name}")}
    record = lab.settings | {"seeds": lab.seeds, "user_feedback": lab.user_feedback}
    return Report(
        {"settings": record} | {name: report.results for name, report in reports.items()},
        [table for report in reports.values() for table in report.tables],
        {name: figure for report in reports.values() for name, figure in report.figures.items()},
    )
