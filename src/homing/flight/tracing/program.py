"""Arithmetic on single numbers, as a list of steps. A value is known by the index of the step that makes it."""

from typing import Any, NamedTuple

ZERO, ONE = 0, 1


class Step(NamedTuple):
    """`detail` is a constant's value, a layer's weight and bias, or which of a layer's outputs a "unit" is."""

    operation: str
    operands: tuple[int, ...] = ()
    detail: Any = None


class Program:
    """Makes no step twice, and none that adds zero or multiplies by zero or one."""

    def __init__(self) -> None:
        self.steps: list[Step] = []
        self.inputs: list[list[int]] = []
        self.outputs: list[list[int]] = []
        self._indices: dict[Step, int] = {}
        self.constant(0.0)
        self.constant(1.0)

    def add_input(self, size: int) -> list[int]:
        self.inputs.append([self.record(Step("input", detail=len(self.steps))) for _ in range(size)])
        return self.inputs[-1]

    def constant(self, value: float) -> int:
        return self.record(Step("constant", detail=float(value)))

    def apply(self, operation: str, *operands: int) -> int:
        if operation == "mul" and ZERO in operands:
            return ZERO
        if operation in ("add", "mul"):
            neutral = ZERO if operation == "add" else ONE
            operands = tuple(sorted(operand for operand in operands if operand != neutral))
            if len(operands) < 2:
                return operands[0] if operands else neutral
        if operation == "sub" and operands[1] == ZERO:
            return operands[0]
        return self.record(Step(operation, operands))

    def record(self, step: Step) -> int:
        index = self._indices.setdefault(step, len(self.steps))
        if index == len(self.steps):
            self.steps.append(step)
        return index

    def needed_steps(self) -> dict[int, Step]:
        """Those that lead to an output, in order."""
        needed = {index for output in self.outputs for index in output}
        for index in reversed(range(len(self.steps))):
            if index in needed:
                needed.update(self.steps[index].operands)
        return {index: self.steps[index] for index in sorted(needed)}
