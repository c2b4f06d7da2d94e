"""The planner as a navigator."""

from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import replace
from itertools import pairwise
from weakref import WeakKeyDictionary

import torch
from torch import Tensor

from homing.hardware import mixed_precision
from homing.language.encoder import EncodedText, load_encoder
from homing.navigation.memory import Memory
from homing.navigation.planner.batch import pack
from homing.navigation.planner.belief import Belief, decide
from homing.navigation.planner.chart import Chart
from homing.navigation.planner.model import Model
from homing.navigation.planner.sights import Sights
from homing.navigation.trips import Alternative, Decision, Policy, Request

_CHARTS_KEPT = 16
_MOST_PLACES_IN_FLOAT32 = 1000  # below this, compiling bfloat16 kernels costs more than they save


class Planner:
    def __init__(self, model: Model, device: torch.device | None = None) -> None:
        self.encoder, self._device = load_encoder(), device or torch.device("cpu")
        self._charts: dict[Memory, Chart] = {}
        self.use(model)

    def use(self, model: Model) -> None:
        """Swap the model. Charts do not depend on it, and are kept."""
        model.check_encoder(self.encoder)
        model.network.to(self._device).eval()
        self.model = model
        self._seen: WeakKeyDictionary[Chart, Tensor] = WeakKeyDictionary()

    def begin(self, request: Request, memory: Memory) -> Policy:
        return self.guide(request, self.encoder.encode([request.text])[0], memory)

    def guide(
        self, request: Request, text: EncodedText, memory: Memory, revise: Callable[[Belief], Belief] | None = None
    ) -> Policy:
        """A policy that acts on the model's belief, after `revise` has weighed in what else is known."""

        walked_m = 0.0

        def policy(here: str, must_stop: bool) -> Decision:
            nonlocal walked_m
            belief = self.believe(request, text, memory)
            if revise:
                belief = revise(belief)
            decision = decide(belief, memory, here, walked_m, must_stop=must_stop)
            walked_m += sum(memory.lengths_m[source][target] for source, target in pairwise(decision.route))
            return self._calibrated(decision, belief, explored=here != request.start) if decision.stop else decision

        return policy

    @torch.inference_mode()
    def believe(self, request: Request, text: EncodedText, memory: Memory) -> Belief:
        chart = self.chart(memory)
        tree = chart.tree(request.start, request.heading_deg)
        batch = pack(self.encoder, self._seen_by_network(chart), [text], [[tree]])
        with mixed_precision(self._device) if len(tree.places) > _MOST_PLACES_IN_FLOAT32 else nullcontext():
            logits = self.model.network(batch.to(self._device), already_seen=True)
        return Belief.from_logits(tree, logits.mean(0)[0])

    def chart(self, memory: Memory) -> Chart:
        chart = self._charts.pop(memory, None)
        if chart is None:
            feature_width = self.model.network.config.feature_width
            chart = Chart(memory, Sights(self.encoder, torch.float32, len(memory.visited) + 16, feature_width))
        self._charts[memory] = chart
        if len(self._charts) > _CHARTS_KEPT:
            del self._charts[next(iter(self._charts))]
        return chart

    def _seen_by_network(self, chart: Chart) -> Tensor:
        """The network sees each row of a chart's sights once."""
        seen = self._seen.get(chart, torch.empty(0))
        if len(seen) < chart.sights.rows_used:
            new_rows = chart.sights.table[len(seen) : chart.sights.rows_used]
            seen = self._seen[chart] = torch.cat([seen, self.model.network.see(new_rows.to(self._device)).cpu()])
        return seen

    def _calibrated(self, stop: Decision, belief: Belief, *, explored: bool) -> Decision:
        """The calibration is the network's, so it does not apply to a place that was named or taught."""
        confidence = stop.confidence
        if stop.route[-1] not in belief.named:
            confidence = self.model.calibration.confidence(confidence, explored=explored, recalled=belief.is_calibrated)
        # Alternatives share what is left in proportion to their belief, and never outrank the answer.
        scale = (1 - confidence) / max(1 - stop.confidence, 1e-6)
        alternatives = tuple(Alternative(place, min(mass * scale, confidence)) for place, mass in stop.alternatives)
        return replace(stop, confidence=confidence, alternatives=alternatives)
