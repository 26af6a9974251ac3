"""The categories that no term of the model shows: those that networks and record-level models read."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from riskpilot.data.errors import counted, listed, quoted
from riskpilot.data.table import Table
from riskpilot.features.plan import FeaturePlan
from riskpilot.scoring.columns import CategoryTable, Column
from riskpilot.scoring.letter_case import respellings_in, spellings_of

Levels = Mapping[tuple[str, str], set[str]]
"""By table and column."""


def levels_in(table: str, columns: Iterable[Column]) -> Levels:
    return merged(
        {(table, each.feature): {*each.levels}} for each in columns if isinstance(each, CategoryTable)
    )


def merged(parts: Iterable[Levels]) -> Levels:
    found: dict[tuple[str, str], set[str]] = {}
    for part in parts:
        for place, levels in part.items():
            found.setdefault(place, set()).update(levels)
    return found


def history_as_trained(table: Table, plan: FeaturePlan, learned: Levels) -> Table:
    """With what learned features read in training's letter case, and notes of what stays unknown."""
    own = {column: levels for (name, column), levels in learned.items() if name == table.name}
    shares: dict[str, set[str]] = {}
    for each in plan.histories[table.name].aggregates.values():
        if each.column and each.category:
            shares.setdefault(each.column, set()).add(each.category)
    columns, notes = dict(table.columns), list(table.notes)
    for column in dict.fromkeys([*own, *shares]):
        levels, place = {*own.get(column, ()), *shares.get(column, ())}, f"{table.name}: {quoted(column)}"
        new = respellings_in(spellings_of((), None, {column: levels}), columns, [column]).get(column)
        if column not in own:
            # A share names only its own level, so training may well have had the other spelling beside it.
            if new:
                notes.append(
                    f"{place}: {listed(new)} did not count as {listed(new.values())}, as letter case matters "
                    "in a share. Spell them as training did."
                )
            continue
        if new:
            columns[column] = columns[column].replace(new)
            notes.append(f"{place}: read {listed(new)} as {listed(new.values())}, as in training.")
        if rows := int((~columns[column].is_in([*levels])).sum()):
            notes.append(f"{place}: a rare or unseen category in {counted(rows, 'row')}, scored as such.")
    return replace(table, columns=columns, notes=tuple(notes))
