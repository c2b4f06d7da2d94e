"""Turns a `Program` into one Python function of floats, with no loop and no call to PyTorch."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache, partial
from types import CodeType
from typing import Any

import numpy as np
from numpy.typing import NDArray

from homing.flight.tracing.program import Program, Step

FloatFunction = Callable[..., list[list[float]]]

DEEPEST_NESTING = 30  # Python's parser allows 200 brackets.
# As in PyTorch, a NaN passes through each limit.
_TEMPLATES = {
    "clamp": "({1} if {0} < {1} else {2} if {0} > {2} else {0})",
    "div": "({0} / {1})",
    "le": "({0} <= {1})",
    "lt": "({0} < {1})",
    "maximum": "({1} if {0} < {1} else {0})",
    "minimum": "({1} if {0} > {1} else {0})",
    "mul": "({0} * {1})",
    "remainder": "({0} % {1})",
    "rsqrt": "(1.0 / sqrt({0}))",
    "sigmoid": "(0.5 + 0.5 * tanh(0.5 * {0}))",
    "silu": "({0} * (0.5 + 0.5 * tanh(0.5 * {0})))",
    "sub": "({0} - {1})",
    "where": "({1} if {0} else {2})",
}
_NAMES = {
    **{name: getattr(math, name) for name in ("atan2", "exp", "inf", "log1p", "nan", "sqrt", "tanh")},
    "amax": lambda *values: max(values),
    "amin": lambda *values: min(values),
}


def to_python(program: Program) -> FloatFunction:
    """It takes a sequence of floats for each input. Where Python refuses to make an infinity or a NaN, all is NaN."""
    steps = program.needed_steps()
    names: dict[str, Any] = _NAMES | {
        f"layer{index}": partial(_layer, *(tensor.detach().numpy() for tensor in step.detail))
        for index, step in steps.items()
        if step.operation == "layer"
    }
    exec(_compile(_write(program, steps)), names)  # The source holds only the templates above, and numbers.

    def run(*inputs: Sequence[float]) -> list[list[float]]:
        try:
            return names["run"](*inputs)
        except (ArithmeticError, ValueError):
            return [[math.nan] * len(output) for output in program.outputs]

    return run


def _layer(weight: NDArray[np.float32], bias: NDArray[np.float32], *values: float) -> list[float]:
    return (weight.dot(np.array(values, np.float32)) + bias).tolist()


@lru_cache(maxsize=16)
def _compile(source: str) -> CodeType:
    return compile(source, "<traced>", "exec")


def _write(program: Program, steps: dict[int, Step]) -> str:
    """A value that is read once is written in place, which saves a variable."""
    reads = Counter(index for output in program.outputs for index in output)
    for operation, operands, _ in steps.values():
        template = _TEMPLATES.get(operation, "")
        for position, operand in enumerate(operands):
            reads[operand] += template.count(f"{{{position}}}") or 1
    texts = {index: f"v{index}" for indices in program.inputs for index in indices}
    depths = Counter[int]()

    def listed(indices: Iterable[int]) -> str:
        return ", ".join(texts[index] for index in indices)

    lines = [f"[{listed(indices)}] = input{number}" for number, indices in enumerate(program.inputs)]
    for index, step in steps.items():
        if step.operation == "input":
            continue
        text = _expression(index, step, [texts[operand] for operand in step.operands])
        depth = 1 + max((depths[operand] for operand in step.operands), default=0)
        if step.operation == "constant" or (reads[index] == 1 and depth < DEEPEST_NESTING):
            texts[index], depths[index] = text, depth
        else:
            texts[index] = f"v{index}"
            lines.append(f"v{index} = {text}")
    lines.append(f"return [{', '.join(f'[{listed(output)}]' for output in program.outputs)}]")
    parameters = ", ".join(f"input{number}" for number in range(len(program.inputs)))
    return "\n    ".join([f"def run({parameters}):", *lines])


def _expression(index: int, step: Step, operands: list[str]) -> str:
    match step.operation:
        case "constant":
            return repr(step.detail)
        case "add":
            return f"({' + '.join(operands)})"
        case "layer":
            return f"layer{index}({', '.join(operands)})"
        case "unit":
            return f"{operands[0]}[{step.detail}]"
        case name if name in _TEMPLATES:
            return _TEMPLATES[name].format(*operands)
        case name:
            return f"{name}({', '.join(operands)})"
