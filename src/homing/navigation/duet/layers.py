"""The transformer layers of DUET. Every part has the name that it has in published checkpoints."""

from typing import TYPE_CHECKING, Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from homing.navigation.dropout import drop
from homing.navigation.duet.config import DuetConfig


class Parts(nn.Module):
    """A level of the checkpoint's names that computes nothing itself."""

    def __init__(self, **parts: nn.Module) -> None:
        super().__init__()
        for name, part in parts.items():
            self.add_module(name, part)

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any: ...


class Context(NamedTuple):
    """What is attended to: keys and values [batch, head, token, channel], and what to add to the scores."""

    keys: Tensor
    values: Tensor
    bias: Tensor | None

    @classmethod
    def of(cls, keys: Tensor, values: Tensor, bias: Tensor | None, config: DuetConfig) -> "Context":
        return cls(_split_heads(keys, config), _split_heads(values, config), bias)

    def rows(self, numbers: Tensor) -> "Context":
        keys, values = (
            functional.embedding(numbers, each.flatten(1)).view(-1, *each.shape[1:])
            for each in (self.keys, self.values)
        )
        return Context(keys, values, None if self.bias is None else self.bias[numbers])


def layer_norm(width: int) -> nn.LayerNorm:
    return nn.LayerNorm(width, eps=1e-12)


def gelu(values: Tensor) -> Tensor:
    """PyTorch hands contiguous tensors to oneDNN, whose kernel for each shape is worth building only in bfloat16."""
    return functional.gelu(values.mT).mT if values.dtype is torch.float32 else functional.gelu(values)


def padding_bias(is_token: Tensor) -> Tensor:
    return torch.where(is_token, 0.0, -torch.inf)[:, None, None]


def _split_heads(states: Tensor, config: DuetConfig) -> Tensor:
    return states.view(*states.shape[:2], config.num_attention_heads, -1).transpose(1, 2)


def _attend(queries: Tensor, context: Context, config: DuetConfig, training: bool) -> Tensor:
    queries, share = _split_heads(queries, config), config.attention_probs_dropout_prob if training else 0.0
    if queries.is_cuda or not (training or queries.dtype == torch.bfloat16):
        attended = functional.scaled_dot_product_attention(queries, *context, dropout_p=share)
    else:
        # On so few tokens the CPU's fused kernel has a slow gradient, and bfloat16 builds a kernel for each shape.
        with torch.autocast("cpu", enabled=False):
            exact, keys, values = (_contiguous_floats(each) for each in (queries, context.keys, context.values))
            scores = (exact @ keys.mT).mul_(queries.shape[-1] ** -0.5)
            scores = scores if context.bias is None else scores.add_(context.bias)
            attended = drop(scores.softmax(-1), share, training) @ values
        return attended.transpose(1, 2).to(queries.dtype, memory_format=torch.contiguous_format).flatten(2)
    return attended.transpose(1, 2).flatten(2)


def _contiguous_floats(values: Tensor) -> Tensor:
    return values.to(torch.float32, memory_format=torch.contiguous_format)


class Projections(nn.Module):
    def __init__(self, config: DuetConfig) -> None:
        super().__init__()
        self.query, self.key, self.value = (nn.Linear(config.hidden_size, config.hidden_size) for _ in range(3))

    def forward(self, states: Tensor, asking: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The queries of the first few states, and the keys and values of all."""
        return self.query(asking), self.key(states), self.value(states)


class Output(nn.Module):
    """Projects a result, adds it to what it was computed from, and normalises the sum."""

    def __init__(self, width: int, config: DuetConfig) -> None:
        super().__init__()
        self._dropout = config.hidden_dropout_prob
        self.dense, self.LayerNorm = nn.Linear(width, config.hidden_size), layer_norm(config.hidden_size)

    def forward(self, result: Tensor, states: Tensor) -> Tensor:
        return self.LayerNorm(states + drop(self.dense(result), self._dropout, self.training))


class Intermediate(nn.Module):
    def __init__(self, config: DuetConfig) -> None:
        super().__init__()
        self.dense = nn.Linear(config.hidden_size, config.intermediate_size)

    def forward(self, states: Tensor) -> Tensor:
        return gelu(self.dense(states))


class SelfAttention(nn.Module):
    def __init__(self, config: DuetConfig) -> None:
        super().__init__()
        self.config, self.self, self.output = config, Projections(config), Output(config.hidden_size, config)

    def forward(self, states: Tensor, bias: Tensor | None, wanted: int | None = None) -> Tensor:
        """Every token is attended to, but only the first `wanted` get an output."""
        asking = states
        if wanted is not None and wanted < states.shape[1]:
            asking, bias = states[:, :wanted].contiguous(), None if bias is None else bias[:, :, :wanted]
        queries, keys, values = self.self(states, asking)
        context = Context.of(keys, values, bias, self.config)
        return self.output(_attend(queries, context, self.config, self.training), asking)


class CrossAttention(nn.Module):
    def __init__(self, config: DuetConfig) -> None:
        super().__init__()
        self.config, width = config, config.hidden_size
        self.att = Parts(query=nn.Linear(width, width), key=nn.Linear(width, width), value=nn.Linear(width, width))
        self.output = Output(width, config)

    def context(self, text: Tensor, bias: Tensor | None) -> Context:
        keys, values, _ = Context.of(self.att.key(text), self.att.value(text), None, self.config)
        return Context(keys.contiguous(), values.contiguous(), bias)

    def forward(self, states: Tensor, text: Context) -> Tensor:
        return self.output(_attend(self.att.query(states), text, self.config, self.training), states)


class TextLayer(nn.Module):
    def __init__(self, config: DuetConfig) -> None:
        super().__init__()
        self.attention = SelfAttention(config)
        self.intermediate, self.output = Intermediate(config), Output(config.intermediate_size, config)

    def forward(self, states: Tensor, bias: Tensor | None) -> Tensor:
        states = self.attention(states, bias)
        return self.output(self.intermediate(states), states)


class CrossModalLayer(nn.Module):
    def __init__(self, config: DuetConfig) -> None:
        super().__init__()
        self.visn_self_att = SelfAttention(config)
        self.visn_inter, self.visn_output = Intermediate(config), Output(config.intermediate_size, config)
        self.visual_attention = CrossAttention(config)

    def forward(self, states: Tensor, text: Context, bias: Tensor | None, wanted: int | None) -> Tensor:
        states = self.visn_self_att(self.visual_attention(states, text), bias, wanted)
        return self.visn_output(self.visn_inter(states), states)


class PanoramaLayer(nn.Module):
    """Unlike the others, it normalises before each part, and with PyTorch's default epsilon."""

    def __init__(self, config: DuetConfig) -> None:
        super().__init__()
        self.config, width = config, config.hidden_size
        self.self_attn = nn.MultiheadAttention(width, config.num_attention_heads)
        self.linear1 = nn.Linear(width, config.intermediate_size)
        self.linear2 = nn.Linear(config.intermediate_size, width)
        self.norm1, self.norm2 = nn.LayerNorm(width), nn.LayerNorm(width)

    def forward(self, states: Tensor, bias: Tensor | None) -> Tensor:
        config, share, weights = self.config, self.config.hidden_dropout_prob, self.self_attn
        stacked = functional.linear(self.norm1(states), weights.in_proj_weight, weights.in_proj_bias)
        queries, keys, values = stacked.chunk(3, -1)
        context = Context.of(keys, values, bias, config)
        states = states + drop(weights.out_proj(_attend(queries, context, config, self.training)), share, self.training)
        inner = drop(gelu(self.linear1(self.norm2(states))), share, self.training)
        return states + drop(self.linear2(inner), share, self.training)


class Head(nn.Module):
    def __init__(self, input_width: int, width: int) -> None:
        super().__init__()
        self.net = nn.Sequential(nn.Linear(input_width, width), nn.ReLU(), layer_norm(width), nn.Linear(width, 1))

    def forward(self, states: Tensor) -> Tensor:
        """One number a token, in float32 even under mixed precision."""
        inner, _, norm, last = self.net
        return (norm(inner(states).relu()).float() * last.weight).sum(-1) + last.bias
