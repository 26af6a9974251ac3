"""From the tables that are given for scoring to a model's finished columns."""

import logging
from collections.abc import Callable, Mapping, Sequence

import polars as pl

from riskpilot.data.errors import InputError, listed, quoted, suggestion
from riskpilot.data.readers import Source
from riskpilot.data.spec import APPLICATIONS
from riskpilot.data.table import Table, read_as_planned
from riskpilot.features.building import Built, build
from riskpilot.features.links import LARGE_BATCH, Linker
from riskpilot.features.tables import require_ids
from riskpilot.scoring.card import ModelCard
from riskpilot.scoring.learned_levels import Levels, history_as_trained

_log = logging.getLogger("riskpilot")


def read_and_build(
    card: ModelCard,
    applications: Source,
    given: Mapping[str, Source] | None,
    *,
    keep: Sequence[str],
    encoding: str | None,
    learn: Callable[[str, pl.DataFrame, Linker | None], dict[str, pl.Series]],
    learned_levels: Levels,
) -> tuple[Table, Built]:
    plan, sources = card.plan, _checked_tables(card, given)
    links_by_id = any(
        each.link.via is None and each.link.parent_key == plan.id for each in plan.linked.values()
    )
    table = read_as_planned(
        APPLICATIONS,
        applications,
        plan.applications,
        copied=keep,
        optional=None if links_by_id else plan.id,
        encoding=encoding,
    )
    for column in id_in(card, table):
        require_ids(table, column)
    tables = {APPLICATIONS: table} | {
        name: read_as_planned(name, sources[name], each.table, encoding=encoding)
        if name in sources
        else card.saved_lookups[name].table(name, each.table)
        for name, each in plan.linked.items()
    }
    tables |= {name: history_as_trained(tables[name], plan, learned_levels) for name in plan.histories}
    built = build(plan, tables, must_match=table.height >= LARGE_BATCH, learn=learn)
    unused = [
        f"The model does not use the table {quoted(name)}." for name in sources if name not in plan.linked
    ]
    no_id = (
        [f"{table.place} has no id column {quoted(plan.id)}."] if plan.id and not id_in(card, table) else []
    )
    for note in (
        *unused,
        *no_id,
        *(note for each in tables.values() for note in each.notes),
        *built.notes,
    ):
        _log.warning(note)
    return table, built


def id_in(card: ModelCard, table: Table) -> list[str]:
    column = card.plan.id
    return [column] if column and (column in table.keys or column in table.columns) else []


def _checked_tables(card: ModelCard, given: Mapping[str, Source] | None) -> Mapping[str, Source]:
    sources = {} if given is None else given
    if not isinstance(sources, Mapping):
        raise InputError('Give the tables by name, as in  tables={"payments": frame}')
    known = [*card.plan.linked, *card.unused_tables]
    for name in sources:
        if name not in known:
            raise InputError(f"The model has no table called {quoted(name)}. {suggestion(name, known)}")
    if absent := [name for name in card.tables if name not in sources]:
        raise InputError(
            f"The model also needs {listed(absent)}. Give each as  --table {absent[0]}=FILE  or, in "
            "Python, in "
            "`tables`. A table with its columns and no rows means no history."
        )
    return sources
