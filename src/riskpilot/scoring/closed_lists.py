"""What a policy's conditions read, and which texts lie outside a column's closed list of levels."""

from collections.abc import Iterable, Mapping, Sequence

import polars as pl

from riskpilot.data.expressions import parse_expression

_SEEK_A_TEXT = {"eq", "neq", "in", "nullif"}
_HIDE_A_NULL = {"is", "case", "coalesce", "nullif", "least", "greatest"}


def steps_needed(chain: Mapping[str, str], wanted: Iterable[str]) -> tuple[dict[str, str], list[str]]:
    """The steps behind these names, and the columns that they start from. A step may hide a column."""
    needed, steps = dict.fromkeys(wanted), []
    for name, text in reversed(list(chain.items())):
        if name in needed:
            del needed[name]
            needed |= dict.fromkeys(parse_expression(text, f"policy, derive.{name}").columns)
            steps.append((name, text))
    return dict(reversed(steps)), list(needed)


def unlisted(lists: Mapping[str, Sequence[str]], columns: Mapping[str, pl.Series]) -> dict[str, pl.Series]:
    """For each column that has a value outside its list, the rows that do."""
    rows = {name: (~columns[name].is_in(levels)).fill_null(False) for name, levels in lists.items()}
    return {name: each for name, each in rows.items() if each.any()}


def nulls_hidden_by(condition: str, derive: Mapping[str, str]) -> list[str]:
    """The columns that it reads, if it may take a null for something else, as COALESCE does."""
    steps, columns = steps_needed(derive, parse_expression(condition, "policy").columns)
    operations = {
        node.operation
        for text in (condition, *steps.values())
        for node in parse_expression(text, "policy").tree.walk()
    }
    return columns if operations & _HIDE_A_NULL else []


def levels_named(column: str, expressions: Iterable[str]) -> set[str]:
    """The literals in every test of equality that the column takes part in."""
    tests = (
        list(node.walk())
        for text in expressions
        for node in parse_expression(text, "policy").tree.walk()
        if node.operation in _SEEK_A_TEXT
    )
    return {
        node.word
        for test in tests
        if {node.word for node in test if node.operation == "column"} == {column}
        and not any(node.operation == "case" for node in test)
        for node in test
        if node.operation in ("text", "number")
    }
