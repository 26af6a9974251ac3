"""Points tables and forests as steps."""

from collections.abc import Mapping

from riskpilot.scoring.columns import CategoryTable, Column, Quantity
from riskpilot.scoring.export.steps import Step, as_step, case, lookup, number, total
from riskpilot.scoring.points import Characteristic, NumberTable, PointsTable
from riskpilot.scoring.terms import Forest, Term

_NEAR_ZERO = 1e-250


def term_step(term: Term, features: Mapping[str, Step]) -> Step:
    """A term stays one step, so that a format with an element of its own for it can use that."""
    if isinstance(term, Forest):
        return number(
            "forest", *(_column(each, features[each.feature]) for each in term.columns), detail=term.trees
        )
    return number("points", _points(term, features), detail=term)


def learned_step(term: Term, features: Mapping[str, Step]) -> Step:
    """As a plain sum where it can be, since other steps build on it."""
    return term_step(term, features) if isinstance(term, Forest) else _points(term, features)


def _points(term: PointsTable, features: Mapping[str, Step]) -> Step:
    return total(
        [term.intercept, *(points_step(each, features[each.feature]) for each in term.characteristics)]
    )


def points_step(table: Characteristic, value: Step) -> Step:
    if isinstance(table, CategoryTable):
        return _column(table, value)
    *branches, (_, top) = number_bins(table, value)
    return case(branches, top)


def number_bins(table: NumberTable, value: Step) -> list[tuple[Step, Step]]:
    """Each bin's condition and log-odds. The first that holds counts."""
    bins = [(value.is_null(), as_step(table.missing))]
    bins += [
        (value.equals(code), as_step(each))
        for code, each in zip(table.special, table.special_values, strict=True)
    ]
    for low, high, start, slope in zip(
        (0.0, *table.cuts), table.cuts, table.values, table.slopes, strict=False
    ):
        if slope and abs(low) < _NEAR_ZERO:
            # The slope would add nothing here, and PostgreSQL stops at the underflow.
            bins.append((value < min(_NEAR_ZERO, high), as_step(start)))
        bins.append((value < high, number("line", start, slope, value, low) if slope else as_step(start)))
    return [*bins, (as_step(True), as_step(table.values[-1]))]


def _column(column: Column, value: Step) -> Step:
    if isinstance(column, Quantity):
        return value.without(column.special)
    if isinstance(column, CategoryTable):
        by_level = dict(zip(column.levels, column.values, strict=True))
        return lookup(value, by_level, case([(value.is_null(), column.missing)], column.other))
    return case([(value.equals(column.code), 1)], 0)
