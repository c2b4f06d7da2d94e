"""How often commands are read rightly, and the paper's matrix of similarities between commands and tasks.

A set of wordings has one line for each command, `text => plan`, under `# headings` that name the voice. `@5 text`
starts at a height of 5 m. The plan is `refuse`, or steps joined by `;`, with `||` between plans that are equally
right. A step is its task, then its target if that is known, then `field=value` for whatever else the words settle.
"""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from importlib.resources import files
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from scipy import stats

from homing.flight.commands import CommandRefusedError, parse_command
from homing.flight.commands.routing import task_similarities
from homing.flight.plan import DEFAULT_START, TASKS, Plan, Point, Step
from homing.progress import Progress, silent
from homing.studies.flight.charts import new_figure
from homing.studies.report import Report, Table

SETS = ("fresh", "regression")
OUTCOMES = ("right", "refused wrongly", "flown wrongly")
TOLERANCE = 0.02
_WORDINGS = files("homing.studies.flight") / "wordings"
_ROWS_PER_TASK = 3
_LONGEST_LABEL = 44


@dataclass(frozen=True)
class Wording:
    voice: str
    text: str
    start: Point
    expected: str

    @property
    def only_task(self) -> str | None:
        """The task, if the command is a single step."""
        task = self.expected.split()[0]
        return task if task in TASKS and ";" not in self.expected else None


def load_wordings(name: str) -> list[Wording]:
    wordings, voice = [], ""
    for line in _WORDINGS.joinpath(f"{name}.txt").read_text(encoding="utf-8").splitlines():
        if line.startswith("#"):
            voice = line.lstrip("# ")
        elif line:
            text, expected = line.split(" => ")
            start = DEFAULT_START
            if text.startswith("@"):
                height_m, text = text[1:].split(" ", 1)
                start = (0.0, 0.0, float(height_m))
            wordings.append(Wording(voice, text, start, expected))
    return wordings


def judge(wording: Wording) -> tuple[str, str]:
    """The outcome, and what the parser answered."""
    try:
        plan = parse_command(wording.text, wording.start)
    except CommandRefusedError as refusal:
        return "right" if wording.expected == "refuse" else "refused wrongly", refusal.reason
    is_right = any(plan_matches(plan, option) for option in wording.expected.split("||"))
    return "right" if is_right else "flown wrongly", "; ".join(plan.describe())


def plan_matches(plan: Plan, expected: str) -> bool:
    steps = expected.split(";")
    return len(steps) == len(plan.steps) and all(map(_step_matches, plan.steps, steps))


def _step_matches(step: Step, expected: str) -> bool:
    task, *parts = expected.split()
    target = [float(part) for part in parts if "=" not in part]
    if task != step.task or (target and math.dist(target, step.target) > TOLERANCE):
        return False
    settled = {"turn_deg": "0"} if task == "hold" else {}
    settled |= dict(part.split("=") for part in parts if "=" in part)
    for name, text in settled.items():
        values, wanted = np.ravel(getattr(step, name)), [float(value) for value in text.split(",")]
        if len(values) != len(wanted) or not np.allclose(values, wanted, rtol=0, atol=TOLERANCE):
            return False
    return True


def study_commands(progress: Progress = silent) -> Report:
    results = {name: _measure(load_wordings(name), name, progress) for name in SETS}
    single = [wording for wording in load_wordings("fresh") if wording.only_task]
    scores = task_similarities([wording.text for wording in single])
    routed = sum(max(score, key=score.__getitem__) == one.only_task for one, score in zip(single, scores, strict=True))
    routing = {"commands": len(single), "right": routed}
    misses = [
        (row["text"], row["outcome"], row["answer"]) for row in results["fresh"]["rows"] if row["outcome"] != "right"
    ]
    tables = [
        Table("Model-labelled commands, with 95% intervals", ("Set", "Commands", *OUTCOMES), _summary(results)),
        Table(
            "Similarity alone, on the fresh commands of one step", ("Commands", "Right task"), [(len(single), routed)]
        ),
        Table("Misses in the fresh set", ("Command", "Outcome", "Answer"), misses),
    ]
    return Report({**results, "similarity_alone": routing}, tables, {"command-similarity": _draw(single, scores)})


def _measure(wordings: Sequence[Wording], name: str, progress: Progress) -> dict[str, Any]:
    rows = []
    for wording in wordings:
        outcome, answer = judge(wording)
        rows.append({**asdict(wording), "outcome": outcome, "answer": answer})
        progress(f"Reading the {name} commands", len(rows), len(wordings))
    counts = Counter(row["outcome"] for row in rows)
    shares = {}
    for outcome in OUTCOMES:
        interval = stats.binomtest(counts[outcome], len(rows)).proportion_ci(method="wilson")
        shares[outcome] = {"count": counts[outcome], "low": float(interval.low), "high": float(interval.high)}
    return {"commands": len(rows), "outcomes": shares, "rows": rows}


def _summary(results: dict[str, dict[str, Any]]) -> list[list[object]]:
    return [
        [name, result["commands"]]
        + [
            f"{share['count']}, {share['count'] / result['commands']:.1%} ({share['low']:.1%} to {share['high']:.1%})"
            for share in result["outcomes"].values()
        ]
        for name, result in results.items()
    ]


def _draw(wordings: Sequence[Wording], scores: Sequence[dict[str, float]]) -> Figure:
    """The first commands of each task that fit the margin, whether or not they are routed rightly."""
    short = [pair for pair in zip(wordings, scores, strict=True) if len(pair[0].text) <= _LONGEST_LABEL]
    rows = [pair for task in TASKS for pair in [one for one in short if one[0].only_task == task][:_ROWS_PER_TASK]]
    matrix = np.array([[score[task] for task in TASKS] for _, score in rows])
    figure, panel = new_figure(1, 1, (9, 6))
    panel.grid(False)
    figure.colorbar(panel.imshow(matrix, cmap="Blues", vmin=0, vmax=1, aspect="auto"), label="Cosine similarity")
    for (row, column), value in np.ndenumerate(matrix):
        weight = "bold" if value == matrix[row].max() else "normal"
        colour = "white" if value > 0.55 else "black"
        panel.text(column, row, f"{value:.2f}", ha="center", va="center", weight=weight, color=colour)
    panel.set_xticks(range(len(TASKS)), TASKS)
    panel.set_yticks(range(len(rows)), [f"{wording.text}  [{wording.only_task}]" for wording, _ in rows])
    panel.set_title("Similarity to each task's nearest example (highest in bold)")
    return figure
