import copy

import pytest
import torch

from homing.learning.muon import Muon


@pytest.mark.parametrize("shape", [(8, 24), (24, 8), (16, 16)])
def test_it_takes_the_steps_of_pytorchs_own(shape):
    generator = torch.Generator().manual_seed(0)
    first = torch.nn.Parameter(torch.randn(shape, generator=generator))
    ours, theirs = copy.deepcopy(first), copy.deepcopy(first)
    optimisers = {
        ours: Muon([ours], weight_decay=0.1, momentum=0.9),
        theirs: torch.optim.Muon([theirs], weight_decay=0.1, momentum=0.9, adjust_lr_fn="match_rms_adamw"),
    }
    for _ in range(5):
        gradient = torch.randn(shape, generator=generator)
        for weight, optimiser in optimisers.items():
            weight.grad, optimiser.param_groups[0]["lr"] = gradient.clone(), 0.02
            optimiser.step()
    assert (ours - theirs).norm() < 0.05 * (theirs - first).norm()
