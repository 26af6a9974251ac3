"""Steps as one SELECT. What is used often, or nested deeply, becomes a column of an earlier subquery."""

import re
import textwrap
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from riskpilot.data.errors import quoted
from riskpilot.data.spec import APPLICATIONS
from riskpilot.scoring.export.dialects import Dialect
from riskpilot.scoring.export.inputs import column_read
from riskpilot.scoring.export.notes import sql_notes
from riskpilot.scoring.export.program import Program
from riskpilot.scoring.export.sql_steps import step_sql, uses_of
from riskpilot.scoring.export.steps import Inexpressible, Step, in_order, labelled

_DEEPEST_NESTING = 10  # Before 3.46, SQLite's parser has a stack of 100, and a CASE takes 6.
_LONGEST_REPEAT = 150
_MOST_COLUMNS = {"PostgreSQL": 1600, "SQLite": 2000}
_LONGEST_POSTGRESQL_NAME = 63
_TOO_LONG_TO_COMPILE = 100_000
_ID, _PLACE = "application_id", "application_place"


@dataclass(frozen=True)
class _Sql:
    text: str
    nesting: int
    reads: frozenset[str]
    """The columns of earlier subqueries that it names."""


def model_sql(program: Program, dialect: Dialect) -> str:
    id_column = program.model.card.plan.id
    _require_distinct_names([*dict.fromkeys([*program.inputs, *filter(None, [id_column])])], dialect)
    _require_distinct_names([*program.outputs, *filter(None, [id_column])], dialect)
    paragraphs = (
        textwrap.fill(note, 110, initial_indent="-- ", subsequent_indent="--   ")
        for note in sql_notes(program, dialect)
    )
    return "\n".join(paragraphs) + "\n" + select(program.outputs, dialect, id_column, program.names)


def select(
    outputs: Mapping[str, Step], dialect: Dialect, id_column: str | None, names: Mapping[Step, str]
) -> str:
    written, columns = _written(outputs, dialect, names)
    final = {dialect.name(name): written[step] for name, step in outputs.items()}
    if id_column is not None:
        columns = {_ID: _Sql(f"{APPLICATIONS}.{dialect.name(id_column)}", 0, frozenset())} | columns
        final = {dialect.name(id_column): _Sql(_ID, 0, frozenset([_ID]))} | final

    # DuckDB reorders rows. Spark's tables have no order to keep.
    keeps_order = "Spark" not in dialect.engines
    if keeps_order:
        columns = {_PLACE: _Sql("ROW_NUMBER() OVER ()", 0, frozenset())} | columns

    stage: dict[str, int] = {}
    for name, sql in columns.items():
        stage[name] = 1 + max((stage[read] for read in sql.reads), default=0)
    last = max(stage.values(), default=0)
    last_read = dict.fromkeys([_PLACE, *(read for sql in final.values() for read in sql.reads)], last + 1)
    for name, sql in columns.items():
        last_read |= {read: max(stage[name], last_read.get(read, 0)) for read in sql.reads}

    subqueries, source = [], APPLICATIONS
    if (
        "PostgreSQL" in dialect.engines
        and sum(len(sql.text) for sql in columns.values()) > _TOO_LONG_TO_COMPILE
    ):
        source += _understated(outputs, dialect)
    for number in range(1, last + 1):
        carried = [name for name in columns if stage[name] < number < last_read[name]]
        made = [f"{sql.text} AS {name}" for name, sql in columns.items() if stage[name] == number]
        _require_room(len(carried) + len(made), dialect)
        lines = ",\n    ".join([*filter(None, [", ".join(carried)]), *made])
        query = f"  SELECT\n    {lines}\n  FROM {source}{dialect.ending}"
        subqueries.append(f"stage_{number} AS {dialect.materialized}(\n{query}\n)")
        source = f"stage_{number}"
    lines = ",\n  ".join(f"{sql.text} AS {name}" for name, sql in final.items())
    opening = "WITH " + ",\n".join(subqueries) + "\n" if subqueries else ""
    return f"{opening}SELECT\n  {lines}\nFROM {source}\n" + (
        f"ORDER BY {source}.{_PLACE}\n" if keeps_order else ""
    )


def _understated(outputs: Mapping[str, Step], dialect: Dialect) -> str:
    """PostgreSQL compiles a query that it expects to be costly, and a forest compiles slowly."""
    name = next(filter(None, map(column_read, in_order(outputs.values()))))
    column = f"{APPLICATIONS}.{dialect.name(name)}"
    return (
        "\n  -- True of every row. PostgreSQL takes it for 1 in 200, and so skips its slow JIT compilation."
        f"\n  WHERE CASE WHEN {column} IS NULL THEN 0 ELSE 0 END = 0"
    )


def _written(
    outputs: Mapping[str, Step], dialect: Dialect, names: Mapping[Step, str]
) -> tuple[dict[Step, _Sql], dict[str, _Sql]]:
    """Each step's SQL, and the columns that it relies on."""
    steps = in_order(outputs.values())
    uses = Counter([*outputs.values(), *(used for step in steps for used in uses_of(step, dialect))])
    tested = {column for step in steps if step.operation == "forest" for column in step.operands}
    labels = labelled(outputs.values(), names)
    written: dict[Step, _Sql] = {}
    columns: dict[str, _Sql] = {}
    for step in steps:
        operands = [written[operand] for operand in step.operands]
        sql = _Sql(
            step_sql(step, [each.text for each in operands], dialect),
            1 + max((each.nesting for each in operands), default=-1),
            frozenset().union(*(each.reads for each in operands)),
        )
        is_column = (
            column_read(step) is not None
            or step.operation == "forest"
            or step in tested
            or (uses[step] > 1 and step in names)
            or (uses[step] - 1) * len(sql.text) > _LONGEST_REPEAT
            or sql.nesting >= _DEEPEST_NESTING
        )
        # Outside its own bin, a line could overflow.
        if is_column and not step.is_constant and step.operation != "line":
            name = _column_name(labels.get(step, step.operation), len(columns) + 1)
            columns[name], sql = sql, _Sql(name, 0, frozenset([name]))
        written[step] = sql
    return written, columns


def _column_name(wanted: str, number: int) -> str:
    """It needs no quotes, and its number keeps it apart from every other and from SQL's words."""
    letters = re.sub(r"[^a-z0-9]+", "_", wanted.lower()).lstrip("_0123456789")
    return f"{letters[:40].rstrip('_') or 'value'}_{number}"


def _require_room(width: int, dialect: Dialect) -> None:
    for engine in dialect.engines:
        if width > (most := _MOST_COLUMNS.get(engine, width)):
            raise Inexpressible(
                f"it needs {width:,} columns at once, and {engine} allows {most:,}. Use  --dialect duckdb "
                " or spark, or train with fewer features"
            )


def _require_distinct_names(columns: list[str], dialect: Dialect) -> None:
    for engine in dialect.engines:
        as_read: Callable[[str], object] = (
            (lambda name: name.encode()[:_LONGEST_POSTGRESQL_NAME]) if engine == "PostgreSQL" else str.lower
        )
        seen: dict[object, str] = {}
        for column in columns:
            if (other := seen.setdefault(as_read(column), column)) != column:
                raise Inexpressible(
                    f"{engine} takes {quoted(other)} and {quoted(column)} for one column. Rename one and "
                    "train again, or name another  --dialect"
                )
