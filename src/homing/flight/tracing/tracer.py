"""Records PyTorch code as a `Program`, by running it on tensors that hold the indices of steps in place of values."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import accumulate
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.overrides import TorchFunctionMode

from homing.errors import ModelError
from homing.flight.tracing.program import Program, Step

VectorFunction = Callable[..., Sequence[Tensor]]
_Indices = NDArray[np.int64]
_Axes = int | Sequence[int]

# PyTorch itself moves the indices about. It pads with 0, which is the index of zero.
_REARRANGING = {
    *("cat", "chunk", "clone", "contiguous", "detach", "dim", "expand", "expand_as", "flatten", "get", "len", "numel"),
    *("pad", "permute", "repeat", "reshape", "size", "split", "squeeze", "stack", "transpose", "unbind", "unsqueeze"),
    "view",
}
_PICKING = {"gather", "getitem"}
_RANDOM = ("bernoulli", "multinomial", "normal", "rand", "uniform")
_SHAPED_LIKE = {"full_like", "new_zeros", "ones_like", "zeros_like"}
_ELEMENTWISE = {
    *("abs", "add", "atan2", "div", "exp", "le", "log1p", "lt", "minimum", "mul", "remainder", "rsqrt", "sigmoid"),
    *("sqrt", "sub", "tanh", "where"),
}


class UntraceableError(ModelError):
    """The code branches on a value, draws random numbers, or uses an operation that the tracer lacks."""


class _Traced(Tensor):
    """Holds indices. Any other tensor is a constant."""


def trace(function: VectorFunction, sizes: Sequence[int]) -> Program:
    """`function` takes vectors of these sizes. What it returns is flattened."""
    tracer = _Tracer()
    inputs = [_traced(tracer.program.add_input(size)) for size in sizes]
    with tracer:
        outputs = function(*inputs)
    tracer.program.outputs = [tracer.indices(output).ravel().tolist() for output in outputs]
    return tracer.program


def _traced(indices: Any) -> Tensor:
    return torch.as_tensor(indices, dtype=torch.long).as_subclass(_Traced)


def _constant(tensor: Tensor) -> Tensor:
    if isinstance(tensor, _Traced):
        raise TypeError("This must not depend on the inputs.")
    return tensor


def _map_nested(function: Callable[[Tensor], Any], value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _map_nested(function, item) for key, item in value.items()}
    if type(value) in (list, tuple):
        return type(value)(_map_nested(function, item) for item in value)
    return function(value) if isinstance(value, Tensor) else value


class _Tracer(TorchFunctionMode):
    def __init__(self) -> None:
        super().__init__()
        self.program = Program()
        each = self._each
        # Each takes the arguments of PyTorch's operation of that name. Truth values are 0 and 1.
        self._operations: dict[str, Callable[..., Tensor]] = {
            **{name: partial(each, name) for name in _ELEMENTWISE},
            "addcmul": lambda start, left, right: each("add", start, each("mul", left, right)),
            "amax": partial(self._reduce, "amax"),
            "amin": partial(self._reduce, "amin"),
            "and": partial(each, "mul"),
            "clamp": self._clamp,
            "cumsum": self._cumsum,
            "diff": lambda values, dim: each("sub", *_neighbours(values, dim)),
            "eq": lambda left, right: each("mul", each("le", left, right), each("le", right, left)),
            "ge": lambda left, right: each("le", right, left),
            "gt": lambda left, right: each("lt", right, left),
            "invert": partial(each, "sub", 1),
            "lerp": lambda start, end, share: each("add", start, each("mul", share, each("sub", end, start))),
            "linear": self._linear,
            "matmul": lambda left, right: self._reduce("add", each("mul", left[:, :, None], right), 1),
            "neg": partial(each, "mul", -1),
            "or": partial(each, "maximum"),
            "rdiv": lambda right, left: each("div", left, right),
            "relu": lambda values, inplace=False: each("maximum", values, 0),
            "rsub": lambda right, left: each("sub", left, right),
            "silu": lambda values, inplace=False: each("silu", values),
            "square": lambda values: each("mul", values, values),
            "sum": partial(self._reduce, "add"),
        }

    def __torch_function__(self, func: Any, types: Any, args: tuple[Any, ...] = (), kwargs: Any = None) -> Any:
        name, kwargs = func.__name__.strip("_"), kwargs or {}
        if _Traced not in types and not name.startswith(_RANDOM):
            return func(*args, **kwargs)
        try:
            return self._follow(name, func, args, kwargs)
        except (KeyError, TypeError) as error:
            raise UntraceableError(f"This pilot uses `{name}` in a way that {__name__} cannot follow.") from error

    def _follow(self, name: str, func: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        if name == "to" and isinstance(args[-1], Tensor):
            return args[0]
        if name == "get" and func.__self__ is Tensor.dtype:
            return torch.float32
        if name in _SHAPED_LIKE:
            return func(torch.zeros(args[0].shape), *args[1:], **kwargs)
        if name in _PICKING:
            return func(args[0], *_map_nested(_constant, args[1:]), **_map_nested(_constant, kwargs))
        if name in _REARRANGING and not kwargs.get("value"):
            args, kwargs = _map_nested(lambda tensor: _traced(self.indices(tensor)), (args, kwargs))
            return func(*args, **kwargs)
        result = self._operations[name](*args, **kwargs)
        if func.__name__ != f"{name}_" and not kwargs.get("inplace"):
            return result
        if not isinstance(args[0], _Traced):
            raise TypeError("A constant cannot be changed in place.")
        return args[0].copy_(result)

    def indices(self, value: Any) -> _Indices:
        if isinstance(value, _Traced):
            return value.as_subclass(Tensor).numpy()
        numbers = np.asarray(value.detach() if isinstance(value, Tensor) else value, dtype=float)
        return np.array([self.program.constant(number) for number in numbers.flat], np.int64).reshape(numbers.shape)

    def _each(self, operation: str, *operands: Any) -> Tensor:
        arrays = np.broadcast_arrays(*map(self.indices, operands))
        results = map(partial(self.program.apply, operation), *(array.ravel().tolist() for array in arrays))
        return _traced(list(results)).view(arrays[0].shape)

    def _reduce(self, operation: str, values: Tensor, dim: _Axes, keepdim: bool = False) -> Tensor:
        axes = (dim,) if isinstance(dim, int) else tuple(dim)
        moved = np.moveaxis(self.indices(values), axes, range(-len(axes), 0))
        shape = moved.shape[: -len(axes)]
        groups = (moved[position].ravel().tolist() for position in np.ndindex(shape))
        reduced = np.reshape([self.program.apply(operation, *group) for group in groups], shape)
        return _traced(np.expand_dims(reduced, axes) if keepdim else reduced)

    def _clamp(self, values: Tensor, min: Any = None, max: Any = None) -> Tensor:
        if min is None:
            return self._each("minimum", values, max)
        return self._each("maximum", values, min) if max is None else self._each("clamp", values, min, max)

    def _cumsum(self, values: Tensor, dim: int) -> Tensor:
        return torch.stack(list(accumulate(values.unbind(dim), partial(self._each, "add"))), dim)

    def _linear(self, values: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
        """A layer stays one step, for a matrix product to compute."""
        record, bias = self.program.record, torch.zeros(len(weight)) if bias is None else bias
        rows = self.indices(values).reshape(-1, weight.shape[1]).tolist()
        layers = [record(Step("layer", tuple(row), (_constant(weight), _constant(bias)))) for row in rows]
        units = [record(Step("unit", (layer,), unit)) for layer in layers for unit in range(len(weight))]
        return _traced(units).view(*values.shape[:-1], -1)


def _neighbours(values: Tensor, dim: int) -> tuple[Tensor, Tensor]:
    """All but the first along a dimension, and all but the last."""
    count = values.shape[dim] - 1
    return values.narrow(dim, 1, count), values.narrow(dim, 0, count)
