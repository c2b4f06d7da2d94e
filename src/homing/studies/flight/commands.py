"""How often commands are read rightly, and the paper's matrix of similarities between commands and tasks.

Each line of `wordings/commands.jsonl` has a command's `text`, its `kind`, and what to `expect` from (0, 0, 1) facing
north: "refuse", or the `end`, `heading_deg` and `corners` of the flight, with a `note`. With `may_refuse`, a refusal
is acceptable too.
"""

import json
import math
from collections import Counter
from collections.abc import Sequence
from importlib.resources import files
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from scipy import stats

from homing.flight.commands import CommandRefusedError, parse_command
from homing.flight.commands.routing import task_similarities
from homing.flight.plan import TASKS, Hold, Land, Path, Plan, Point
from homing.progress import Progress, silent
from homing.studies.flight.charts import new_figure
from homing.studies.report import Report, Table

KINDS = ("plain", "tricky")
OUTCOMES = ("right", "refused acceptably", "refused wrongly", "flown wrongly")
TOLERANCE_M = 0.02
_ROWS_PER_TASK = 3
_LONGEST_LABEL = 44


def load_commands() -> list[dict[str, Any]]:
    """The labelled commands that ship with the study."""
    text = files("homing.studies.flight").joinpath("wordings", "commands.jsonl").read_text(encoding="utf-8")
    return [json.loads(line) for line in text.splitlines()]


def judge(command: dict[str, Any]) -> dict[str, Any]:
    """The command with its `outcome`, the parser's `answer`, and the `tasks` of its plan."""
    expected = command["expect"]
    try:
        plan = parse_command(command["text"])
    except CommandRefusedError as refusal:
        missed = "refused acceptably" if command["may_refuse"] else "refused wrongly"
        return command | {"outcome": "right" if expected == "refuse" else missed, "answer": refusal.reason, "tasks": []}
    outcome = "right" if expected != "refuse" and _flies_as(plan, expected) else "flown wrongly"
    return command | {"outcome": outcome, "answer": "; ".join(plan.describe()), "tasks": [s.task for s in plan.steps]}


def _flies_as(plan: Plan, expected: dict[str, Any]) -> bool:
    turned_deg = sum(step.turn_deg for step in plan.steps if isinstance(step, Hold))
    if expected["heading_deg"] is not None and abs(math.remainder(turned_deg - expected["heading_deg"], 360)) > 1:
        return False
    wanted = _corners([plan.start, *expected["corners"], expected["end"]])
    # A label may leave out the corners of a figure, and its note may allow moves to be merged into one.
    for flown in (_corners(_route(plan, with_figures=True)), _corners(_route(plan, with_figures=False))):
        unmatched = iter(wanted)
        is_within = all(any(math.dist(point, other) <= TOLERANCE_M for other in unmatched) for point in flown)
        is_whole = len(flown) == len(wanted) or "merged" in expected["note"]
        if is_within and is_whole and math.dist(flown[-1], wanted[-1]) <= TOLERANCE_M:
            return True
    return False


def _route(plan: Plan, *, with_figures: bool) -> list[Point]:
    route = [plan.start]
    for step in plan.steps:
        if isinstance(step, Path) and with_figures:
            route += step.waypoints
        if isinstance(step, Land):
            route.append((*step.target[:2], route[-1][2]))
        route.append(step.target)
    return route


def _corners(route: list[Point]) -> list[Point]:
    """The route without the points at which it does not bend."""
    corners = route[:1]
    for point in route[1:]:
        if math.dist(corners[-1], point) > TOLERANCE_M:
            if len(corners) > 1:
                before, bend = corners[-2:]
                if math.dist(before, bend) + math.dist(bend, point) - math.dist(before, point) < 1e-4:
                    corners.pop()
            corners.append(point)
    return corners


def study_commands(progress: Progress = silent) -> Report:
    """Judge every command, and route those of one step by similarity alone."""
    commands, rows = load_commands(), []
    for command in commands:
        rows.append(judge(command))
        progress("Reading the commands", len(rows), len(commands))
    results = {kind: _shares([row for row in rows if row["kind"] == kind]) for kind in KINDS}
    single = [row for row in rows if row["kind"] == "plain" and row["outcome"] == "right" and len(row["tasks"]) == 1]
    scores = task_similarities([row["text"] for row in single])
    routed = sum([max(score, key=score.__getitem__)] == row["tasks"] for row, score in zip(single, scores, strict=True))
    misses = [(row["text"], row["outcome"], row["answer"]) for row in rows if row["outcome"].endswith("wrongly")]
    tables = [
        Table("Model-labelled commands, with 95% intervals", ("Kind", "Commands", *OUTCOMES), _summary(results)),
        Table("Similarity alone, on plain commands of one step", ("Commands", "Right task"), [(len(single), routed)]),
        Table("Misses", ("Command", "Outcome", "Answer"), misses),
    ]
    routing = {"commands": len(single), "right": routed}
    figures = {"command-similarity": _draw(single, scores)}
    return Report({**results, "similarity_alone": routing, "rows": rows}, tables, figures)


def _shares(rows: Sequence[dict[str, Any]]) -> dict[str, Any]:
    counts = Counter(row["outcome"] for row in rows)
    shares = {}
    for outcome in OUTCOMES:
        interval = stats.binomtest(counts[outcome], len(rows)).proportion_ci(method="wilson")
        shares[outcome] = {"count": counts[outcome], "low": float(interval.low), "high": float(interval.high)}
    return {"commands": len(rows), "outcomes": shares}


def _summary(results: dict[str, dict[str, Any]]) -> list[list[object]]:
    return [
        [name, result["commands"]]
        + [
            f"{share['count']}, {share['count'] / result['commands']:.1%} ({share['low']:.1%} to {share['high']:.1%})"
            for share in result["outcomes"].values()
        ]
        for name, result in results.items()
    ]


def _draw(single: Sequence[dict[str, Any]], scores: Sequence[dict[str, float]]) -> Figure:
    """The first commands of each task that fit the margin, whether or not they are routed rightly."""
    short = [pair for pair in zip(single, scores, strict=True) if len(pair[0]["text"]) <= _LONGEST_LABEL]
    rows = [pair for task in TASKS for pair in [one for one in short if one[0]["tasks"] == [task]][:_ROWS_PER_TASK]]
    matrix = np.array([[score[task] for task in TASKS] for _, score in rows])
    figure, panel = new_figure(1, 1, (9, 6))
    panel.grid(False)
    figure.colorbar(panel.imshow(matrix, cmap="Blues", vmin=0, vmax=1, aspect="auto"), label="Cosine similarity")
    for (row, column), value in np.ndenumerate(matrix):
        weight = "bold" if value == matrix[row].max() else "normal"
        colour = "white" if value > 0.55 else "black"
        panel.text(column, row, f"{value:.2f}", ha="center", va="center", weight=weight, color=colour)
    panel.set_xticks(range(len(TASKS)), TASKS)
    panel.set_yticks(range(len(rows)), [f"{one['text']}  [{one['tasks'][0]}]" for one, _ in rows])
    panel.set_title("Similarity to each task's nearest example (highest in bold)")
    return figure
