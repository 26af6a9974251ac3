"""A formula as a tree: its value, its text in the spec's language, and its meaning in words."""

from collections.abc import Iterator, Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np

from riskpilot.data.expressions.operations import OPERATIONS
from riskpilot.data.expressions.values import Value
from riskpilot.stats.arrays import Floats

# Each is exact in IEEE arithmetic, so a database puts a value on the same side of a split.
_TEXTS = {
    "add": "{} + {}",
    "sub": "{} - {}",
    "mul": "{} * {}",
    "div": "{} / NULLIF({}, 0)",
    "least": "LEAST({}, {})",
    "greatest": "GREATEST({}, {})",
    "gap": "ABS({} - {})",
}
_WORDS = {
    "add": "{} plus {}",
    "sub": "{} less {}",
    "mul": "{} times {}",
    "div": "{} relative to {}",
    "least": "the lower of {} and {}",
    "greatest": "the higher of {} and {}",
    "gap": "the gap between {} and {}",
}
_FUNCTIONS = ("least", "greatest", "gap")
_CHAINS = {operation: pair for pair in (("add", "sub"), ("mul", "div")) for operation in pair}


class Formula(NamedTuple):
    operation: str
    parts: tuple["Formula", ...] = ()
    number: int = 0
    """A column's place, or a constant."""

    @property
    def size(self) -> int:
        """Its columns and constants."""
        return sum(part.size for part in self.parts) or 1

    @property
    def columns(self) -> list[int]:
        return [each.number for each in self.subtrees() if each.operation == "column"]

    def subtrees(self) -> Iterator["Formula"]:
        yield self
        for part in self.parts:
            yield from part.subtrees()

    def replacing(self, place: int, new: "Formula") -> "Formula":
        """`place` is one among `subtrees`."""
        if not place:
            return new
        left, right = self.parts
        on_the_left = 2 * left.size - 1
        if place <= on_the_left:
            return joined(self.operation, left.replacing(place - 1, new), right)
        return joined(self.operation, left, right.replacing(place - 1 - on_the_left, new))

    def text(self, columns: Sequence[str]) -> str:
        """
        >>> debt, fee, income = map(column, range(3))
        >>> burden = joined("div", joined("add", fee, debt), joined("sub", income, fee))
        >>> burden.text(["debt", "fee", "income"])
        '(debt + fee) / NULLIF(income - fee, 0)'
        """
        if not self.parts:
            return columns[self.number] if self.operation == "column" else str(self.number)
        left, right = (part.text(columns) for part in self.parts)
        if self.operation in _CHAINS and self._is_bracketed():
            left = f"({left})"
        if self.operation in ("add", "sub", "mul", "gap") and self.parts[1].operation in _CHAINS:
            right = f"({right})"
        return _TEXTS[self.operation].format(left, right)

    def words(self, columns: Sequence[str]) -> str:
        if not self.parts:
            return self.text(columns)
        left, right = (part.words(columns) for part in self.parts)
        left = f"({left})" if self._is_bracketed() or self.parts[0].operation in _FUNCTIONS else left
        return _WORDS[self.operation].format(left, f"({right})" if self.parts[1].parts else right)

    def _is_bracketed(self) -> bool:
        """Whether its first part is. A run of one operation reads from the left."""
        return self.parts[0].operation in _CHAINS and self.parts[0].operation != self.operation

    def values(self, columns: Floats) -> Floats:
        """What its text evaluates to, with NaN for null. `columns` is columns by applications."""
        with np.errstate(all="ignore"):
            return np.broadcast_to(self._value(columns).data, columns.shape[1])

    def _value(self, columns: Floats) -> Value:
        if not self.parts:
            is_column = self.operation == "column"
            return Value("number", columns[self.number] if is_column else np.array([float(self.number)]))
        left, right = (part._value(columns) for part in self.parts)
        if self.operation == "gap":
            found = OPERATIONS["abs"](OPERATIONS["sub"](left, right)).data
        else:
            found = OPERATIONS[self.operation](left, right).data
        return Value("number", np.where(np.isinf(found), np.nan, found))


def column(place: int) -> Formula:
    return Formula("column", number=place)


def joined(operation: str, left: Formula, right: Formula) -> Formula:
    """In one standard form, so that equal formulas are one: a product over a product, a sum less a sum."""
    if operation not in _CHAINS:
        return Formula(operation, (min(left, right), max(left, right)))
    forward, inverse = _CHAINS[operation]

    def sides(formula: Formula) -> tuple[list[Formula], list[Formula]]:
        if formula.operation not in (forward, inverse):
            return [formula], []
        first, second = map(sides, formula.parts)
        second = second[::-1] if formula.operation == inverse else second
        return first[0] + second[0], first[1] + second[1]

    def chain(links: list[Formula]) -> Formula:
        return reduce(lambda first, second: Formula(forward, (first, second)), sorted(links))

    above, below = sides(Formula(operation, (left, right)))
    return Formula(inverse, (chain(above), chain(below))) if below else chain(above)
