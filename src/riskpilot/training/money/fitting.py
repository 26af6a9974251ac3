"""From a money spec to its formulas, with the unstated shares fitted to the training loans' cash flows."""

import math

import polars as pl

from riskpilot.data.errors import InputError, counted, quoted
from riskpilot.data.expressions import parse_expression
from riskpilot.data.money_spec import Behaviour, CashFlows, MoneySpec
from riskpilot.scoring.money import Money, Segment
from riskpilot.training.money.loans import Loans
from riskpilot.training.money.units import rate_range, term_range
from riskpilot.training.portfolio import Portfolio

FEWEST_IN_SEGMENT = 30
"""Defaults, and for profit as many good loans, that a segment needs for shares of its own."""
_FEWEST_IN_BOOK = 10
_MOST_SEGMENTS = 50
_MOST_UNKNOWN = 0.05
_OWN_NAMES = ("pd", "score", "grade", "instalment", "expected_loss", "expected_profit", "largest_amount")

_BAD = pl.col("bad")
_OWED = pl.col("amount") - pl.col("principal")


def _ratio(part: pl.Expr, whole: pl.Expr, among: pl.Expr) -> pl.Expr:
    """Of sums, so that the fitted shares give back the loans' totals."""
    return part.filter(among).sum() / whole.filter(among).sum()


_SHARES: dict[Behaviour, pl.Expr] = {
    "exposure": _ratio(_OWED, pl.col("amount"), _BAD),
    "lgd": 1 - _ratio(pl.col("recoveries"), _OWED, _BAD),
    "interest_lost_to_prepayment": 1 - _ratio(pl.col("interest"), pl.col("scheduled"), ~_BAD),
    "interest_before_default": _ratio(pl.col("interest"), pl.col("scheduled"), _BAD),
}
# Late payers pay more than the schedule, and collecting can cost more than it brings.
_CREDIBLE: dict[Behaviour, tuple[float, float]] = {
    "exposure": (0.01, 1),
    "lgd": (0, 1.5),
    "interest_lost_to_prepayment": (-0.1, 0.9),
    "interest_before_default": (0, 1.5),
}


def fit_money(spec: MoneySpec, portfolio: Portfolio, horizon: str | None) -> Money:
    """`horizon` is the PD's. Only the training rows are read."""
    loans = Loans(portfolio, portfolio.training)
    numbers = {}
    for key, text in spec.per_applicant.items():
        _require_usable_columns(text, f"money.{key}", portfolio)
        if key != "by":
            numbers[key] = loans.numbers(text, key)
    money = Money(
        spec=spec,
        horizon=horizon,
        rate_range=rate_range(spec, numbers["rate"]) if spec.rate else None,
        term_range=term_range(spec, numbers["term"], horizon) if spec.term else None,
        # Zeros until they are fitted, so that the chain can say which loans have usable terms.
        whole_book=Segment(value=None, loans=0, defaults=0, shares=dict.fromkeys(spec.fitted, 0))
        if spec.fitted
        else None,
    )
    steps = loans.steps(money)
    figure = steps["expected_profit" if money.has_profit else "expected_loss"]
    if 2 * figure.null_count() >= len(figure):
        raise InputError(" ".join([*money.problems(steps), "That is most of the training loans."]))
    if spec.cash_flows is None:
        return money
    history = _history(loans, spec.cash_flows, steps)
    whole_book = _whole_book(history, spec)
    if not spec.fitted:
        return money
    return money.model_copy(update={"whole_book": whole_book, "segments": _segments(history, spec)})


def _require_usable_columns(text: str, place: str, portfolio: Portfolio) -> None:
    columns = parse_expression(text, place).columns
    if taken := [name for name in columns if name in _OWN_NAMES or name.startswith("money_")]:
        raise InputError(
            f"{place}: {quoted(taken[0])} is the name of a result, so it cannot be an input. If the "
            "applications have such a column, derive it under another name in the spec."
        )
    portfolio.require_decidable(columns, place)


def _history(loans: Loans, flows: CashFlows, steps: dict[str, pl.Series]) -> pl.DataFrame:
    """The loans that can be learned from. Loss alone is learned from the defaults."""
    receipts = loans.receipts(flows)
    history = pl.DataFrame(receipts, nan_to_null=True).with_columns(
        bad=pl.Series(loans.cohort.bad), amount=steps["money_amount"]
    )
    if "money_segment" in steps:
        history = history.with_columns(segment=steps["money_segment"])
    if flows.interest:
        scheduled = steps["money_amount"] * steps["money_rate"] * steps["money_years"]
        history = history.with_columns(scheduled=scheduled).drop_nulls("scheduled")
    else:
        history = history.filter(_BAD).drop_nulls("amount")
    for kind, group in (("default", history.filter(_BAD)), ("good loan", history.filter(~_BAD))):
        for key in receipts:
            if (unknown := group[key].null_count()) > _MOST_UNKNOWN * group.height:
                raise InputError(
                    f"money.cash_flows.{key}, {quoted(getattr(flows, key))}: null or negative for "
                    f"{unknown:,} of {counted(group.height, kind)}. If null means that nothing was paid, "
                    "write  COALESCE(column, 0)"
                )
    return history.drop_nulls(list(receipts))


def _whole_book(history: pl.DataFrame, spec: MoneySpec) -> Segment:
    """The cash flows are checked even for shares that are stated, since realised profit rests on them."""
    book = history.select(_summary(spec.behaviours)).row(0, named=True)
    if spec.fitted and _rarest(book, spec) < _FEWEST_IN_BOOK:
        raise InputError(
            f"money.cash_flows: {counted(book['loans'], 'training loan')} with "
            f"{counted(book['defaults'], 'default')} are too few to fit {spec.fitted[0]} to. State it."
        )
    repaid = history.select(_ratio(pl.col("principal"), pl.col("amount"), ~_BAD)).item()
    if abs(repaid - 1) > 0.02:
        raise InputError(
            f"money.cash_flows.principal: the good loans repaid {repaid:.1%} of {quoted(spec.amount)}, not "
            "all of it. Cash flows must cover loans that have ended, with principal apart from interest, "
            "and amount must be what was lent."
        )
    for key in spec.behaviours:
        lowest, highest = _CREDIBLE[key]
        if not math.isfinite(book[key]):
            if key in spec.fitted:
                raise InputError(f"money.{key} cannot be fitted, as it is a share of nothing. State it.")
        elif not lowest <= book[key] <= highest:
            raise InputError(
                f"money.cash_flows: they put {key} at {book[key]:.1%}, which is not credible. Check that "
                "rate is yearly, that term is in months, and that each cash flow is in the amount's unit."
            )
    return _segment(book, spec)


def _segments(history: pl.DataFrame, spec: MoneySpec) -> tuple[Segment, ...]:
    if spec.segment is None:
        return ()
    if history["segment"].dtype.is_temporal():
        raise InputError(f"money.by, {quoted(spec.by)}: a date is no segment. Give a number or a text.")
    groups = history.drop_nulls("segment").group_by("segment").agg(_summary(spec.fitted))
    large = [
        group
        for group in groups.sort("loans", "segment", descending=True).iter_rows(named=True)
        if _rarest(group, spec) >= FEWEST_IN_SEGMENT and all(math.isfinite(group[key]) for key in spec.fitted)
    ]
    return tuple(
        _segment(group, spec) for group in sorted(large[:_MOST_SEGMENTS], key=lambda each: each["segment"])
    )


def _summary(keys: tuple[Behaviour, ...]) -> list[pl.Expr]:
    return [pl.len().alias("loans"), _BAD.sum().alias("defaults"), *(_SHARES[key].alias(key) for key in keys)]


def _rarest(group: dict[str, float], spec: MoneySpec) -> float:
    return min(group["defaults"], group["loans"] - group["defaults"]) if spec.rate else group["defaults"]


def _segment(group: dict[str, float], spec: MoneySpec) -> Segment:
    return Segment(
        value=group.get("segment"),
        loans=int(group["loans"]),
        defaults=int(group["defaults"]),
        # Rounded, so that the order of a parallel sum leaves no mark on the saved model.
        shares={key: round(group[key], 6) for key in spec.fitted},
    )
