"""Refusing rates, terms and PDs that are not what the formulas take them for."""

import numpy as np

from riskpilot.data.errors import InputError, quoted
from riskpilot.data.money_spec import MoneySpec
from riskpilot.data.windows import LIFE, UNITS, Duration
from riskpilot.stats.arrays import Floats

Range = tuple[float, float]

_PLAUSIBLE_RATES: Range = (0, 1)
_PLAUSIBLE_TERMS: Range = (1, 600)
_LOWEST_YEARLY_RATE = 0.005
_MOST_YEARS = 10
# Wide enough for new prices and products, and well short of the 12 or 100 that another unit brings.
_MARGIN = 4


def rate_range(spec: MoneySpec, rates: Floats) -> Range:
    """The yearly rates that get figures: those stated, or those near the training loans'."""
    place = f"money.rate, {quoted(spec.rate)}"
    usable = _mostly_within(
        rates,
        spec.rate_range or _PLAUSIBLE_RATES,
        place,
        "A rate is a yearly fraction, so divide 13.5 by 100. If these rates are right, state  rate_range",
    )
    if spec.rate_range:
        return spec.rate_range
    if 0 < usable.max() < _LOWEST_YEARLY_RATE:
        raise InputError(
            f"{place}: the highest rate is {usable.max():.3%} a year. A rate is a yearly fraction, and "
            '"13.5%" in a file is already read as 0.135. If these rates are right, state  rate_range'
        )
    return _around(usable, _PLAUSIBLE_RATES)


def term_range(spec: MoneySpec, terms: Floats, horizon: str | None) -> Range:
    """The terms that get figures. None of them outlasts the PD's horizon."""
    place = f"money.term, {quoted(spec.term)}"
    advice = "A term is in months, so multiply years by 12. If these terms are right, state  term_range"
    usable = _mostly_within(terms, spec.term_range or _PLAUSIBLE_TERMS, place, advice)
    if spec.term_range is None and usable.max() <= _MOST_YEARS:
        raise InputError(f"{place}: the longest term is {usable.max():g}, which looks like years. {advice}")
    shortest, longest = spec.term_range or _around(usable, _PLAUSIBLE_TERMS)
    return shortest, min(longest, _months_covered(horizon, float(usable.max())))


def _months_covered(horizon: str | None, longest_term: float) -> float:
    if horizon == LIFE:
        return np.inf
    needed = "money: profit is earned over a loan's life, so it needs a lifetime PD"
    otherwise = "For expected loss alone, leave out rate and term."
    if horizon is None:
        raise InputError(
            f"{needed}, and this model's horizon is not stated. If the outcome covers each loan's whole "
            f"life, train with  outcome_window: life  under applications. {otherwise}"
        )
    window = Duration.parse(horizon)
    months = round(window.microseconds / UNITS["months"], 1)
    if months < longest_term:
        raise InputError(
            f"{needed}. This model's PD covers {window}, and terms run to {longest_term:g} months. Train on "
            f"outcomes over the whole term, with an outcome_window to match. {otherwise}"
        )
    return months


def _mostly_within(values: Floats, ends: Range, place: str, advice: str) -> Floats:
    known = values[~np.isnan(values)]
    if not len(known):
        raise InputError(f"{place}: it is null for every training loan. Name a column that has values.")
    inside = (known >= ends[0]) & (known <= ends[1])
    if inside.mean() <= 0.5:
        raise InputError(
            f"{place}: {np.sum(~inside):,} of {len(known):,} training loans are outside {ends[0]:g} to "
            f"{ends[1]:g}, typically at {np.median(known[~inside]):.3g}. {advice}"
        )
    return np.asarray(known[inside])


def _around(values: Floats, plausible: Range) -> Range:
    low, high = (float(f"{end:.2g}") for end in (values.min() / _MARGIN, values.max() * _MARGIN))
    return max(low, plausible[0]), min(high, plausible[1])
