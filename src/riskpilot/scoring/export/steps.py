"""The graph that a model is reduced to: steps so plain that SQL and PMML agree on what each means.

Null passes through a step as it does in SQL. No step can fail or give infinity, since its operands are
guarded first, so a format may compute any step for every row. Equal steps are one object.
"""

import operator
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias
from weakref import WeakValueDictionary

StepKind = Literal["number", "condition", "text"]
"""A time is a number: microseconds since 1970."""
Operand: TypeAlias = "Step | float | str"
_ORDER = {"lt": operator.lt, "lte": operator.le, "gt": operator.gt, "gte": operator.ge}


class Inexpressible(Exception):
    """The format has no way to say this."""


@dataclass(frozen=True, eq=False, repr=False)
class Step:
    """Its arithmetic operators are unguarded: they are for numbers whose size is known."""

    operation: str
    kind: StepKind
    operands: tuple["Step", ...]
    detail: Any

    @property
    def is_constant(self) -> bool:
        return self.operation == "constant"

    def __add__(self, other: Operand) -> "Step":
        return number("sum", self, other)

    def __sub__(self, other: Operand) -> "Step":
        return number("minus", self, other)

    def __mul__(self, other: Operand) -> "Step":
        return self if as_step(other) is as_step(1) else number("times", self, other)

    def __truediv__(self, other: Operand) -> "Step":
        return number("over", self, other)

    def __lt__(self, other: Operand) -> "Step":
        return condition("lt", self, other)

    def __le__(self, other: Operand) -> "Step":
        return condition("lte", self, other)

    def __gt__(self, other: Operand) -> "Step":
        return condition("gt", self, other)

    def __ge__(self, other: Operand) -> "Step":
        return condition("gte", self, other)

    def __and__(self, other: "Step") -> "Step":
        return condition("and", self, other)

    def __or__(self, other: "Step") -> "Step":
        return condition("or", self, other)

    def __invert__(self) -> "Step":
        return condition("not", self)

    def equals(self, other: Operand) -> "Step":
        return condition("eq", self, other)

    def among(self, values: Iterable[float | str]) -> "Step":
        return condition("in", self, detail=tuple(values))

    def is_null(self) -> "Step":
        return condition("is_null", self)

    def where(self, holds: "Step") -> "Step":
        """Null in the other rows."""
        return case([(holds, self)], null(self.kind))

    def without(self, values: Sequence[float | str]) -> "Step":
        return self.where(~self.among(values)) if values else self


_made: WeakValueDictionary[Hashable, Step] = WeakValueDictionary()


def step(operation: str, kind: StepKind, *operands: Operand, detail: Hashable = None) -> Step:
    parts = tuple(map(as_step, operands))
    return _made.setdefault((operation, kind, parts, detail), Step(operation, kind, parts, detail))


def as_step(value: Operand) -> Step:
    if isinstance(value, Step):
        return value
    if isinstance(value, str):
        return step("constant", "text", detail=str(value))
    if isinstance(value, bool):
        return step("constant", "condition", detail=value)
    return step("constant", "number", detail=float(value) + 0.0)


def null(kind: StepKind) -> Step:
    return step("constant", kind)


def number(operation: str, *operands: Operand, detail: Hashable = None) -> Step:
    return step(operation, "number", *operands, detail=detail)


def condition(operation: str, *operands: Operand, detail: Hashable = None) -> Step:
    made = step(operation, "condition", *operands, detail=detail)
    known = [each.detail for each in made.operands if each.is_constant and each.detail is not None]
    return as_step(_ORDER[operation](*known)) if operation in _ORDER and len(known) == 2 else made


def text(operation: str, *operands: Operand, detail: Hashable = None) -> Step:
    return step(operation, "text", *operands, detail=detail)


def case(branches: Iterable[tuple[Step, Operand]], otherwise: Operand) -> Step:
    """The result beside the first condition that is true."""
    last, parts = as_step(otherwise), list[Operand]()
    for holds, result in branches:
        if not holds.is_constant:
            parts += [holds, result]
        elif holds.detail:
            last = as_step(result)
            break
    return step("case", last.kind, *parts, last) if parts else last


def coalesce(first: Step, second: Operand) -> Step:
    return step("coalesce", first.kind, first, second)


def lookup(key: Step, table: Mapping[str, float] | Mapping[str, str], other: Operand) -> Step:
    """`other` serves a null too."""
    default = as_step(other)
    return step("lookup", default.kind, key, default, detail=tuple(table.items())) if table else default


def total(parts: Sequence[Operand]) -> Step:
    """Added from left to right, in runs short enough for any engine's limit on depth."""
    result = as_step(parts[0])
    for start in range(1, len(parts), 60):
        result = number("sum", result, *parts[start : start + 60])
    return result


def as_number(value: Step) -> Step:
    return case([(value, 1), (~value, 0)], null("number")) if value.kind == "condition" else value


def labelled(results: Iterable[Step], names: Mapping[Step, str]) -> dict[Step, str]:
    """A step with no name of its own is called after a named one that it goes into."""
    labels = dict(names)
    for each in reversed(in_order(results)):
        labels |= {
            operand: labels[each] for operand in each.operands if each in labels and operand not in names
        }
    return labels


def in_order(results: Iterable[Step]) -> list[Step]:
    """All the steps behind these, each after its operands. A graph can be too deep for recursion."""
    done: dict[Step, None] = {}
    waiting = list(results)[::-1]
    while waiting:
        if unfinished := [operand for operand in waiting[-1].operands if operand not in done]:
            waiting += unfinished[::-1]
        else:
            done[waiting.pop()] = None
    return list(done)
