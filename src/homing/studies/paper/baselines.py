"""The paper's method beside weaker kinds of feedback, and beside what a Homing site does by default."""

from matplotlib.figure import Figure

from homing.navigation.planner.model import Model
from homing.studies.paper.charts import draw_gains
from homing.studies.paper.lab import Lab
from homing.studies.paper.protocol import BASIC, Stage, Trial
from homing.studies.report import Report, Table

_NONE, _ENTROPY, _PAPER = "No adaptation", "Entropy minimisation (TENT)", "Paper, SPL expert"
_ROWS = {
    _NONE: Trial(),
    _ENTROPY: Trial((Stage("entropy"),)),
    "Right or wrong only": Trial((Stage("right-or-wrong"),)),
    _PAPER: Trial(BASIC),
    "Paper, nDTW expert": Trial((Stage("ndtw"),)),
    "A site, no training": Trial(site="recall"),
    "A site, paper preset": Trial(site="paper"),
    "A site, default preset": Trial(site="default"),
    "A site, with the paper's model for all buildings": Trial(BASIC, site="recall"),
}


def study_baselines(lab: Lab) -> Report:
    """Every row has a warm start. Entropy minimisation exists only for the planner."""
    trials = {title: trial for title, trial in _ROWS.items() if title != _ENTROPY or isinstance(lab.model, Model)}
    tested = dict(zip(trials, lab.run(trials.values()).values(), strict=True))
    ids = {name: {episode.id for episode in corpus.episodes} for name, corpus in lab.wordings.items()}
    ids = {name: some for name, some in ids.items() if len(ids) > 1 and tested[_NONE].among(some).each}
    gains = {title: trips.gain_over(tested[_NONE]) for title, trips in tested.items() if title != _NONE}
    results, rows = {}, []
    for title, trips in tested.items():
        by_wording = {name: trips.among(some).mean() for name, some in ids.items()}
        against = {other: trips.gain_over(tested[other]) for other in (_NONE, _PAPER) if other != title}
        results[title] = trips.summary() | {
            "sr_by_wording": {name: each[:2] for name, each in by_wording.items()},
            "against": {other: gain._asdict() for other, gain in against.items()},
        }
        compared = (against[other].as_gain() if other in against else "" for other in (_NONE, _PAPER))
        rows.append([title, trips.mean(), trips.mean("spl"), *by_wording.values(), *compared])
    figure = Figure(figsize=(8, 3.2), layout="constrained")
    draw_gains(figure.add_subplot(xlabel="Change in SR, with its 95% interval"), gains, "Against no adaptation")
    header = ["", "SR", "SPL", *(f"SR, {name}" for name in ids), "Against none", "Against the paper's"]
    table = Table(f"Baselines: {len(tested[_NONE].each)} trips", header, rows)
    return Report({"rows": results}, [table], {"paper-baselines": figure})
