"""A network that is not being trained can keep its matrices in the form that the processor multiplies fastest."""

import copy
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from homing.navigation.duet import layers
from homing.navigation.duet.layers import Intermediate, Projections
from homing.navigation.duet.network import DuetNetwork

_USUAL_ROWS = 64
_LEAST_PACKED_WEIGHTS = 2**15
"""A smaller product takes less time than oneDNN needs to find its kernel."""


def frozen(network: DuetNetwork, *, pack: bool = True) -> DuetNetwork:
    """The network for inference in float32, until its weights next change.

    On an AMD processor with AVX-512, oneDNN multiplies packed matrices more than twice as fast as PyTorch's default,
    MKL. But it builds a kernel for each shape of input, so `pack` pays only where shapes recur.
    """
    on_x86 = network.device.type == "cpu" and torch.cpu.get_capabilities().get("avx2")
    if not (on_x86 and torch.backends.mkldnn.is_available()):
        return network.eval()

    def freeze(module: nn.Module) -> Any:
        if isinstance(module, Intermediate):
            return _Product([module.dense], pack, gelu=True)
        if isinstance(module, Projections):
            return _StackedProjections(module, pack)
        if isinstance(module, nn.Linear) and module.bias is not None:
            return _Product([module], pack)
        twin, parts = copy.copy(module), {name: freeze(part) for name, part in module.named_children()}
        # As plain attributes, the parts are found without nn.Module's slow look-up.
        vars(twin).update({**parts, **twin._parameters}, _modules=parts, training=False)
        return twin

    return freeze(network)


class _Product:
    """Linear layers that share their input, as one."""

    def __init__(self, linears: list[nn.Linear], pack: bool, *, gelu: bool = False) -> None:
        self.weight, self._gelu = linears[0].weight, gelu
        self.bias = torch.cat([linear.bias.detach() for linear in linears])
        weight = torch.cat([linear.weight.detach() for linear in linears])
        self._is_packed = pack and weight.numel() >= _LEAST_PACKED_WEIGHTS
        if self._is_packed:
            self._matrix = torch.ops.mkldnn._reorder_linear_weight(weight, _USUAL_ROWS)
        else:
            self._matrix = weight.T.contiguous().T

    def __call__(self, inputs: Tensor) -> Tensor:
        if self._is_packed:
            activation: tuple[str, list[float], str] = ("gelu", [], "none") if self._gelu else ("none", [], "")
            return torch.ops.mkldnn._linear_pointwise.default(inputs, self._matrix, self.bias, *activation)
        outputs = functional.linear(inputs, self._matrix, self.bias)
        return layers.gelu(outputs) if self._gelu else outputs


class _StackedProjections:
    def __init__(self, projections: Projections, pack: bool) -> None:
        self._stacked = _Product([projections.query, projections.key, projections.value], pack)

    def __call__(self, states: Tensor, asking: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        queries, keys, values = self._stacked(states).chunk(3, -1)
        return queries[:, : asking.shape[1]], keys, values
