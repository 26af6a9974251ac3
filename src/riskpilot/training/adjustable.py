"""Checking a policy's adjustable inputs against the applications' columns."""

from collections.abc import Mapping
from math import isfinite, prod

import polars as pl

from riskpilot.data.derivations import Derivations
from riskpilot.data.errors import InputError, quoted, suggestion
from riskpilot.data.expressions import parse_expression
from riskpilot.data.reasons_spec import AdjustableSpec
from riskpilot.data.spec import APPLICATIONS
from riskpilot.training.portfolio import Portfolio

MOST_COMBINATIONS = 100_000

_KINDS = ("number", "text")


def require_adjustable(adjustable: Mapping[str, AdjustableSpec], portfolio: Portfolio) -> list[str]:
    """Refuse what no applicant could change. Returns the columns that scoring must read to try changes."""
    columns, plan = list(adjustable), portfolio.inventory.plan.applications
    for name, spec in adjustable.items():
        place = f"adjustable.{name}"
        _require_input(name, portfolio, "adjustable")
        _require_values(name, spec, portfolio, place)
        for follower, text in spec.updates.items():
            if follower in adjustable:
                raise InputError(
                    f"{place}.updates: {quoted(follower)} is adjustable itself. Keep it in one place."
                )
            expression = parse_expression(text, f"{place}.updates.{follower}")
            for column in (follower, *expression.columns):
                _require_input(column, portfolio, f"{place}.updates")
            if plan.columns[follower].kind not in _KINDS:
                raise InputError(f"{place}.updates: {quoted(follower)} is neither a number nor a category.")
            own = portfolio.columns([follower, *expression.columns], place)
            result, _ = expression.evaluate({key: values.clear() for key, values in own.items()}, 0, {})
            if result.dtype != own[follower].dtype:
                raise InputError(
                    f"{expression.place}: this gives another kind of value than the column holds."
                )
            columns += own
    if (count := prod(len(spec.allowed) for spec in adjustable.values())) > MOST_COMBINATIONS:
        raise InputError(
            f"adjustable: {count:,} combinations are more than the {MOST_COMBINATIONS:,} that can be tried. "
            "Take larger steps."
        )
    return list(dict.fromkeys(columns))


def _require_input(name: str, portfolio: Portfolio, place: str) -> None:
    portfolio.require_decidable([name], place)
    plan = portfolio.inventory.plan
    own = plan.applications
    if name not in own.columns and (name in own.derive or name not in own.keys):
        raise InputError(
            f"{place}: {quoted(name)} is not a column of the applications' file. "
            "Name the one that it is made from."
        )
    if name in Derivations(APPLICATIONS, own.derive).ancestry([*own.keys, *filter(None, [plan.time])]):
        raise InputError(
            f"{place}: {quoted(name)} identifies, links or times the application, so it is fixed."
        )


def _require_values(name: str, spec: AdjustableSpec, portfolio: Portfolio, place: str) -> None:
    column = portfolio.inventory.plan.applications.columns[name]
    if column.kind not in _KINDS:
        raise InputError(
            f"{place}: only a number or a category can be adjusted, and this is a {column.kind}."
        )
    if column.kind == "number":
        numbers = pl.Series(spec.allowed).cast(pl.Float64, strict=False)
        for value, number in zip(spec.allowed, numbers, strict=True):
            if number is None or not isfinite(number) or number in column.special:
                raise InputError(
                    f"{place}: {quoted(value)} is not a quantity, and the column holds quantities."
                )
        return
    levels = (
        portfolio.columns([name], place)[name].gather(portfolio.training.rows).drop_nulls().unique().sort()
    )
    for value in spec.allowed:
        if not isinstance(value, str) or value not in levels:
            shown = value if isinstance(value, str) else f"{value:g}"
            raise InputError(
                f"{place}: the column holds categories, and no training row has the text {quoted(shown)}. "
                f"{suggestion(shown, levels)}"
            )
