"""The words for one feature, each with the values that it is true of."""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import ROUND_CEILING, ROUND_FLOOR, Context

import numpy as np
import polars as pl

from riskpilot.data.errors import InputError, quoted, suggestion
from riskpilot.data.reasons_spec import WordingSpec
from riskpilot.features.aggregates import Aggregate
from riskpilot.features.catalogue import Feature
from riskpilot.scoring.reasons import Factor, Phrase
from riskpilot.stats.arrays import Floats
from riskpilot.training.glossary import Glossary, capitalised

_NEED_SEVERAL_ROWS = ("std", "std_population", "trend")
_DECILES = np.linspace(0.1, 0.9, 9)
_FEWEST_IN_A_BAND = 10
_DIGITS_OF_A_BOUND = 4


@dataclass(frozen=True, eq=False)
class Observed:
    """One feature, as training saw it."""

    training: pl.Series
    reference: pl.Series
    sample: pl.Series
    contributions: Floats
    """Of the sample."""
    levels: Sequence[str]
    """Those that the model lists. The others are too rare to be named."""


def word_factor(
    feature: Feature, glossary: Glossary, seen: Observed, wording: WordingSpec, code: str | None
) -> Factor:
    name = capitalised(wording.name or glossary.name(feature.name))
    _, aggregate = glossary.aggregates.get(feature.name, (None, None))

    def said(state: str) -> str:
        return wording.text or f"{name}: {state}"

    exact: dict[float | str, str] = {}
    ranges: list[Phrase] = []
    if feature.kind == "category":
        exact |= {level: said(level.replace("_", " ").strip()) for level in seen.levels}
        otherwise = said("an uncommon value")
    else:
        exact |= {each: f"{name}: special code {each:.15g}" for each in feature.special}
        values = _quantities(seen.training, feature.special)
        if aggregate is None and len(values) and ((values == 0) | (values == 1)).all():
            exact = {0.0: said("no"), 1.0: said("yes")} | exact
        low, high = _bounds(seen, feature.special)
        # Days counted back from the application are negative, and -30 days employed is not "high".
        backwards = len(values) and values.min() < 0 and values.max() <= 0
        if low is not None:
            state = "further below zero than usual" if backwards else "low"
            ranges.append(Phrase(test="<", value=low, text=wording.low or said(state)))
        if high is not None and backwards:
            ranges.append(Phrase(test=">", value=0, text=wording.high or said("high")))
        if high is not None:
            state = "closer to zero than usual" if backwards else "high"
            ranges.append(Phrase(test=">", value=high, text=wording.high or said(state)))
        otherwise = said("unfavourable")
    exact |= {_as_value(feature, key, seen): text for key, text in wording.values.items()}
    phrases = [*(Phrase(test="=", value=value, text=text) for value, text in exact.items()), *ranges]
    return Factor(
        feature=feature.name,
        kind=feature.kind,
        name=name,
        missing=coded(code, wording.missing or f"{name}: {_absence(feature, aggregate, glossary)}"),
        phrases=tuple(each.model_copy(update={"text": coded(code, each.text)}) for each in phrases),
        otherwise=coded(code, otherwise),
    )


def coded(code: str | None, text: str) -> str:
    return f"[{code}] {text}" if code else text


def _absence(feature: Feature, aggregate: Aggregate | None, glossary: Glossary) -> str:
    if aggregate is None:
        return "missing or cannot be calculated" if glossary.pair(feature.name) else "missing"
    too_little = aggregate.statistic in _NEED_SEVERAL_ROWS or aggregate.then in _NEED_SEVERAL_ROWS
    return "too little history" if too_little or aggregate.monthly else "no history"


def _as_value(feature: Feature, key: str, seen: Observed) -> float | str:
    place = f"reasons.wording.{feature.name}.values"
    if feature.kind == "category":
        if not (seen.training == key).any():
            raise InputError(f"{place}: no training row has {quoted(key)}. {suggestion(key, seen.levels)}")
        return key
    number = pl.Series([key]).cast(pl.Float64, strict=False)
    if not number.is_finite().any():
        raise InputError(f"{place}: {quoted(key)} is not a number, and the feature holds numbers.")
    return float(number.item())


def _quantities(column: pl.Series, special: Sequence[float]) -> Floats:
    values: Floats = column.drop_nulls().to_numpy()
    return values[~np.isin(values, special)] if special else values


def _bounds(seen: Observed, special: Sequence[float]) -> tuple[float | None, float | None]:
    """Below the first a value is low, and above the second it is high.

    It must be on that side of the reference's median, and of the values that the model likes best. With the
    median alone, someone just under it could be told that they have too few delinquencies.
    """
    reference, values = _quantities(seen.reference, special), seen.sample.to_numpy()
    ordinary = ~np.isnan(values) & ~np.isin(values, special)
    if not len(reference) or not ordinary.any():
        return None, None
    values, median = values[ordinary], float(np.median(reference))
    # A value that many share is a band of its own, so the zeros never hide the few who are above.
    edges, repeats = np.unique(np.quantile(values, _DECILES, method="lower"), return_counts=True)
    bands = np.searchsorted(edges, values) + np.searchsorted(edges[repeats > 1], values, side="right")
    counts = np.bincount(bands)
    means = np.bincount(bands, seen.contributions[ordinary]) / counts.clip(1)
    best = values[bands == np.where(counts >= min(_FEWEST_IN_A_BAND, counts.max()), means, np.inf).argmin()]
    low = _rounded(min(median, best.min()), ROUND_FLOOR) if best.min() > values.min() else None
    high = _rounded(max(median, best.max()), ROUND_CEILING) if best.max() < values.max() else None
    return low, high


def _rounded(bound: float, rounding: str) -> float:
    return float(Context(_DIGITS_OF_A_BOUND, rounding).create_decimal(repr(float(bound))))
