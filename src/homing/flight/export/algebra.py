"""Single numbers, each a weighted sum of atoms. An atom is an input, or a step that is not linear."""

import math
from collections.abc import Iterable
from typing import NamedTuple

STEEPNESS = 1e20  # A ramp this steep is a step, in float32.


class Atom:
    """`kind` is an ONNX operator, Silu or Input. `depth` counts the steps that lead here."""

    def __init__(self, kind: str, operands: tuple["Sum", ...] = ()) -> None:
        self.kind, self.operands = kind, operands
        self.needs = atoms_in(operands)
        self.depth: int = max((atom.depth + 1 for atom in self.needs), default=0)


class Sum(NamedTuple):
    constant: float
    terms: tuple[tuple[Atom, float], ...] = ()

    @property
    def depth(self) -> int:
        return max((atom.depth for atom, _ in self.terms), default=-1)

    def times(self, factor: float) -> "Sum":
        terms = tuple((atom, weight * factor) for atom, weight in self.terms) if factor else ()
        return Sum(self.constant * factor, terms)


ZERO, ONE = Sum(0.0), Sum(1.0)


def of(atom: Atom) -> Sum:
    return Sum(0.0, ((atom, 1.0),))


def atoms_in(sums: Iterable[Sum]) -> list[Atom]:
    return list(dict.fromkeys(atom for value in sums for atom, _ in value.terms))


def add(*parts: Sum) -> Sum:
    constant, weights = 0.0, dict[Atom, float]()
    for part in parts:
        constant += part.constant
        for atom, weight in part.terms:
            weights[atom] = weights.get(atom, 0.0) + weight
    return Sum(constant, tuple((atom, weight) for atom, weight in weights.items() if weight))


def subtract(left: Sum, right: Sum) -> Sum:
    return add(left, right.times(-1))


class Algebra:
    """Builds all functions from few kinds of atom, so that many can run together, and builds no atom twice."""

    def __init__(self) -> None:
        self._atoms: dict[tuple[str, frozenset[Sum] | tuple[Sum, ...]], Atom] = {}

    def apply(self, kind: str, *operands: Sum) -> Sum:
        key = kind, frozenset(operands) if kind == "Mul" else operands
        if key not in self._atoms:
            self._atoms[key] = Atom(kind, operands)
        return of(self._atoms[key])

    def multiply(self, left: Sum, right: Sum) -> Sum:
        newer, older = sorted((left, right), key=lambda operand: -operand.depth)
        if not older.terms:
            return newer.times(older.constant)
        (newer, factor), (older, other_factor) = _factored(newer), _factored(older)
        return self.apply("Mul", newer, older).times(factor * other_factor)

    def power(self, base: Sum, exponent: float) -> Sum:
        if not base.terms:
            return Sum(base.constant**exponent)
        (inner, factor), (atom, _) = _factored(base), base.terms[0]
        if inner == of(atom) and atom.kind == "Pow" and factor > 0 and not atom.operands[1].constant.is_integer():
            return self.power(atom.operands[0], atom.operands[1].constant * exponent).times(factor**exponent)
        return self.apply("Pow", base, Sum(float(exponent)))

    def divide(self, left: Sum, right: Sum) -> Sum:
        return self.multiply(left, self.power(right, -1))

    def lerp(self, start: Sum, end: Sum, share: Sum) -> Sum:
        return add(start, self.multiply(share, subtract(end, start)))

    def relu(self, value: Sum) -> Sum:
        return self.apply("Relu", value) if value.terms else Sum(max(value.constant, 0.0))

    def absolute(self, value: Sum) -> Sum:
        return add(self.relu(value), self.relu(value.times(-1)))

    def at_least(self, value: Sum, bound: Sum) -> Sum:
        """Measured from the bound, so that a value far beyond it costs no precision."""
        return add(bound, self.relu(subtract(value, bound)))

    def at_most(self, value: Sum, bound: Sum) -> Sum:
        return subtract(bound, self.relu(subtract(bound, value)))

    def clamp(self, value: Sum, lowest: Sum, highest: Sum) -> Sum:
        """Both bounds in one step, at the price of a rounding error above the upper one."""
        return subtract(self.at_least(value, lowest), self.relu(subtract(value, highest)))

    def less(self, left: Sum, right: Sum) -> Sum:
        return self.at_most(self.relu(subtract(right, left).times(STEEPNESS)), ONE)

    def sigmoid(self, value: Sum) -> Sum:
        return add(ONE, self.apply("Tanh", value.times(0.5))).times(0.5)

    def remainder(self, value: Sum, period: Sum) -> Sum:
        return subtract(value, self.multiply(period, self.apply("Floor", self.divide(value, period))))

    def atan2(self, north: Sum, east: Sum) -> Sum:
        slope = self.divide(east, add(self.absolute(north), Sum(1 / STEEPNESS)))
        sign = add(ONE, self.less(north, ZERO).times(-2))
        return self.multiply(sign, subtract(Sum(math.pi / 2), self.apply("Atan", slope)))


def _factored(value: Sum) -> tuple[Sum, float]:
    """A multiple of one atom, as the atom and the factor."""
    if len(value.terms) == 1 and not value.constant:
        return of(value.terms[0][0]), value.terms[0][1]
    return value, 1.0
