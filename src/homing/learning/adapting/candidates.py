"""A site's next model, by any preset and for either navigator."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from homing.errors import InputError
from homing.hardware import pick_device
from homing.learning.adapting import default as adaptation
from homing.learning.adapting.default import MOST_FORGOTTEN_PERCENT, MOST_HELD_OUT, Candidate
from homing.learning.adapting.update import Update
from homing.learning.backbones import AnyModel, navigator_of
from homing.learning.corpus import Corpus
from homing.learning.corrections import PAPER_ROUTE_PLACES, Correction, correct
from homing.learning.experts import ExpertKind
from homing.learning.feedback import Feedback
from homing.learning.replay import Replay
from homing.learning.resolving.guidance import as_heard
from homing.navigation.episodes import Episode
from homing.navigation.memory import Memory
from homing.navigation.planner.model import Model
from homing.navigation.runs import MapMode, arrived, run_episodes
from homing.navigation.scoring import margin_of_error
from homing.progress import Progress
from homing.world.building import Building, Link

_PASSES = 3
_MOST_CORRECTIONS, _MOST_USERS_IN_TURN = 2000, 20
_HYBRID_PER_USER = 100


def make_candidate(
    first: AnyModel,
    in_use: AnyModel,
    memory: Memory,
    standing: Sequence[Feedback],
    preset: str,
    device: str,
    progress: Progress,
) -> Candidate:
    """The paper holds nothing out, so its presets are checked only for forgetting. They ignore a bare "wrong"."""
    usable, processor = adaptation.learnable(standing, memory), pick_device(device)
    if preset == "default" and isinstance(first, Model) and isinstance(in_use, Model):
        candidate = adaptation.adapt(first, in_use, memory, usable, processor, progress)
    elif preset == "default":
        candidate = _by_default_dagger(first, in_use, memory, usable, processor, progress)
    else:
        waiting = [item for item in standing if item.waiting]
        candidate = _by_the_paper(first, memory, usable + waiting, preset, processor, progress)
    if candidate.model:
        candidate.model.network.cpu()
        candidate.model.replay, candidate.model.training["preset"] = None, preset  # versions come from the first
    return candidate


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


def _by_the_paper(
    first: AnyModel, memory: Memory, feedback: Sequence[Feedback], preset: str, device: torch.device, progress: Progress
) -> Candidate:
    corrections, tally = correct((as_heard(item.request), item.goal, memory) for item in feedback if item.goal)
    checks: dict[str, Any] = {"corrections": tally._asdict()}
    summary = (
        f"Of {sum(tally)} goals, {tally.kept} have routes of {PAPER_ROUTE_PLACES[0]} to {PAPER_ROUTE_PLACES[-1]} "
        f"places. Dropped: {tally.too_short} shorter, {tally.too_long} longer, and {tally.no_route} with no route yet."
    )
    if not corrections:
        return Candidate(None, checks, f"{summary} The default preset takes routes of any length.")
    replay, stages = Replay.from_bytes(first.replay), stages_of(corrections[-_MOST_CORRECTIONS:], preset)
    expert: ExpertKind = "ndtw" if preset == "paper-ndtw" else "spl"
    update = Update(source=replay.rehearsal, expert=expert, passes=_PASSES, device=device)
    model = update.in_turn(first, stages, progress)
    checks["stages"] = [len(stage) for stage in stages]
    summary += f" DAgger trained on {', then '.join(map(str, checks['stages']))}."
    return _unless_it_forgot(first, Candidate(model, checks, summary), replay, device)


def _by_default_dagger(
    first: AnyModel,
    in_use: AnyModel,
    memory: Memory,
    feedback: Sequence[Feedback],
    device: torch.device,
    progress: Progress,
) -> Candidate:
    """Routes of any length, with a fifth of them held out."""

    def corrections(held_out: bool) -> list[Correction]:
        items = (item for item in feedback if adaptation.is_held_out(item) == held_out)
        return correct(((as_heard(item.request), item.goal, memory) for item in items if item.goal), None)[0]

    taught, tests = corrections(False)[-_MOST_CORRECTIONS:], corrections(True)[-MOST_HELD_OUT:]
    if min(len(taught), len(tests)) < adaptation.LEAST_HELD_OUT:
        counts = f"{len(tests)} held out and {len(taught)} to train on, and each must be {adaptation.LEAST_HELD_OUT}"
        return Candidate(None, {}, f"Too little feedback to judge a new model: {counts}. It counts all the same.")
    replay, here = Replay.from_bytes(first.replay), _as_corpus(tests, memory)
    model = Update(source=replay.rehearsal, passes=_PASSES, device=device)(first, taught, progress)
    before, after = (float(_arrivals(each, here, device).mean()) for each in (in_use, model))
    checks = {"feedback": {"count": len(tests), "before": before, "after": after}}
    summary = f"DAgger trained on {len(taught)}. Of {len(tests)} held-out requests here, {_change(before, after)}."
    if after <= before:
        return Candidate(None, checks, f"{summary} The new model is not used: it did no better.")
    return _unless_it_forgot(first, Candidate(model, checks, summary), replay, device)


def _unless_it_forgot(first: AnyModel, candidate: Candidate, replay: Replay, device: torch.device) -> Candidate:
    """A loss counts when it is over 3 points, and more than the noise of the check."""
    assert candidate.model
    before, after = (_arrivals(each, replay.check, device) for each in (first, candidate.model))
    noise = margin_of_error(before - after, [(each.scan, each.path) for each in replay.check.episodes])
    figures = {"count": len(before), "before": float(before.mean()), "after": float(after.mean())}
    checks = candidate.checks | {"replay": figures}
    summary = f"{candidate.summary} Of {len(before)} old requests elsewhere, {_change(before.mean(), after.mean())}."
    if (before - after).mean() > max(MOST_FORGOTTEN_PERCENT, 0.0 if noise is None else float(noise)):
        return Candidate(None, checks, f"{summary} The new model is not used: it forgot too much.")
    return Candidate(candidate.model, checks, summary)


def _change(before: float, after: float) -> str:
    return f"the network alone gets {after:.0f}% right, against {before:.0f}% before"


def _arrivals(model: AnyModel, corpus: Corpus, device: torch.device) -> np.ndarray:
    """100 for each episode that succeeds on a known map, and 0 for the others."""
    trips = run_episodes(navigator_of(model, device), corpus.episodes, corpus.buildings, MapMode.KNOWN)
    return 100.0 * np.array([arrived(corpus.buildings[e.scan], trips[e.id].route[-1], e.goal) for e in corpus.episodes])


def _as_corpus(corrections: Sequence[Correction], memory: Memory) -> Corpus:
    """The visited places, as a building to test in."""
    links = [
        Link(place, move.target, move.kind)
        for place, observation in memory.visited.items()
        for move in observation.moves
        if move.target in memory.visited
    ]
    episodes = [
        Episode(str(number), "here", request.text, tuple(route), request.heading_deg)
        for number, (request, route, _) in enumerate(corrections)
    ]
    return Corpus({"here": Building("here", (each.place for each in memory.visited.values()), links)}, episodes)
