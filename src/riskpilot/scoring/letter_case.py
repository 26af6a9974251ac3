"""Reading "Rent" as "RENT", where that is the only level it could be."""

from collections.abc import Iterable, Mapping

import polars as pl

from riskpilot.scoring.columns import CategoryTable
from riskpilot.scoring.policy import Columns, Policy
from riskpilot.scoring.terms import Term

Spellings = dict[str, dict[str, set[str]]]
"""Each category's levels, by their spelling without letter case."""


def spellings_of(terms: Iterable[Term], policy: Policy | None, more: Mapping[str, set[str]]) -> Spellings:
    """`more` has the levels that no term shows."""
    levels: Spellings = {}
    tables = (column for term in terms for column in term.columns if isinstance(column, CategoryTable))
    for name, own in [*((column.feature, column.levels) for column in tables), *more.items()]:
        for level in own:
            levels.setdefault(name, {}).setdefault(level.casefold(), set()).add(level)
    # A knock-out must not turn on whether the champion happens to use its column.
    for name, sought in policy.levels.items() if policy else ():
        alike = {each.casefold(): {x for x in sought if x.casefold() == each.casefold()} for each in sought}
        levels[name] = alike | levels.get(name, {})
    return levels


def respellings_in(spellings: Spellings, columns: Columns, names: Iterable[str]) -> dict[str, dict[str, str]]:
    respellings: dict[str, dict[str, str]] = {}
    for name in names:
        if (levels := spellings.get(name)) and columns[name].dtype == pl.String:
            alike = {old: levels.get(old.casefold(), set()) for old in columns[name].unique().drop_nulls()}
            new = {old: min(one) for old, one in sorted(alike.items()) if len(one) == 1 and old not in one}
            respellings |= {name: new} if new else {}
    return respellings
