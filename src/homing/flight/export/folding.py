"""Works through a traced program in `Sum`s, which folds together all that is linear."""

from collections.abc import Callable
from typing import Any

from homing.flight.export.algebra import ONE, Algebra, Atom, Sum, add, of, subtract
from homing.flight.tracing.program import Program


def fold(program: Program) -> tuple[list[list[Atom]], list[list[Sum]]]:
    """An atom for each input, and each output in terms of them."""
    operations = _operations(Algebra())
    atoms = {index: Atom("Input") for indices in program.inputs for index in indices}
    values: dict[int, Any] = {}
    for index, (operation, indices, detail) in program.needed_steps().items():
        operands = [values[operand] for operand in indices]
        match operation:
            case "input":
                values[index] = of(atoms[index])
            case "constant":
                values[index] = Sum(detail)
            case "layer":
                units = zip(*(tensor.tolist() for tensor in detail), strict=True)
                values[index] = [add(Sum(bias), *map(Sum.times, operands, weights)) for weights, bias in units]
            case "unit":
                values[index] = operands[0][detail]
            case _:
                values[index] = operations[operation](*operands)
    inputs = [[atoms[index] for index in indices] for indices in program.inputs]
    return inputs, [[values[index] for index in indices] for indices in program.outputs]


def _operations(algebra: Algebra) -> dict[str, Callable[..., Sum]]:
    return {
        "abs": algebra.absolute,
        "add": add,
        "amax": lambda *values: algebra.apply("ReduceMax", *values),
        "amin": lambda *values: algebra.apply("ReduceMax", *(value.times(-1) for value in values)).times(-1),
        "atan2": algebra.atan2,
        "clamp": algebra.clamp,
        "div": algebra.divide,
        "exp": lambda value: algebra.apply("Exp", value),
        "le": lambda left, right: subtract(ONE, algebra.less(right, left)),
        "log1p": lambda value: algebra.apply("Log", add(ONE, value)),
        "lt": algebra.less,
        "maximum": algebra.at_least,
        "minimum": algebra.at_most,
        "mul": algebra.multiply,
        "remainder": algebra.remainder,
        "rsqrt": lambda value: algebra.power(value, -0.5),
        "sigmoid": algebra.sigmoid,
        "silu": lambda value: algebra.apply("Silu", value),
        "sqrt": lambda value: algebra.power(value, 0.5),
        "sub": subtract,
        "tanh": lambda value: algebra.apply("Tanh", value),
        "where": lambda condition, yes, no: algebra.lerp(no, yes, condition),
    }
