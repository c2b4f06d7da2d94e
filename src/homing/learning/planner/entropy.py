"""A baseline with no feedback: entropy minimisation (TENT), which makes the planner surer of what it believes."""

import copy
import random
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice

import torch
from torch import nn

from homing.learning.planner.dagger import charts_of, encode_once
from homing.learning.planner.optimising import logits_of
from homing.learning.schedules import shuffled_forever
from homing.navigation.memory import Memory
from homing.navigation.planner.model import Model
from homing.navigation.trips import Request

_BATCH_SIZE = 16
_LEARNING_RATE = 1e-3


def minimise_entropy(
    model: Model, requests: Sequence[tuple[Request, Memory]], *, passes: float, seed: int, device: torch.device
) -> Model:
    """Only the normalisation layers change, and only those of the member that DAgger would train."""
    network = copy.deepcopy(model.network).to(device)
    student, charts = network.first_member().eval(), charts_of(model, (memory for _, memory in requests))
    sights = charts[requests[0][1]].sights
    scales = [each for layer in student.modules() if isinstance(layer, nn.LayerNorm) for each in layer.parameters()]
    adam, stream = torch.optim.Adam(scales, _LEARNING_RATE), shuffled_forever(requests, random.Random(seed))
    for layer in student.modules():
        if isinstance(layer, nn.LSTM):
            layer.train()  # cuDNN has no backward pass otherwise, and these have no dropout
    for _ in range(max(1, round(passes * len(requests) / _BATCH_SIZE))):
        batch = list(islice(stream, _BATCH_SIZE))
        texts = [encode_once(request.text) for request, _ in batch]
        forests = [[charts[memory].tree(request.start, request.heading_deg)] for request, memory in batch]
        log_belief = logits_of(student, sights, texts, forests).mean(0).log_softmax(-1)
        adam.zero_grad()
        (-(log_belief.exp() * log_belief).sum(-1).mean()).backward(inputs=scales)
        adam.step()
    return replace(model, network=network.eval())
