"""How the bad rate varies with each feature, and whether chance could explain that."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
import polars as pl

from riskpilot.features.catalogue import Feature
from riskpilot.stats.arrays import Flags, Integers
from riskpilot.stats.association import (
    Association,
    count_table,
    false_discovery_rates,
    independence,
    information_value,
    mann_whitney,
)
from riskpilot.stats.intervals import wilson_interval
from riskpilot.stats.kernels import in_parallel
from riskpilot.training.audit_results import BinRate, FeatureRisk, HypothesisTest, Risk
from riskpilot.training.bins import bin_column, is_shared

_MOST_BINS = {"number": 10, "category": 20}
_Tests = dict[Literal["values", "missingness"], Association | None]


def study_risk(
    frame: pl.DataFrame,
    features: Sequence[Feature],
    rows: Integers,
    bad: Flags,
    definition: str,
    customers: Integers | None = None,
) -> Risk:
    """`frame` and `bad` have a row for each application, of which only `rows` are read.

    `customers` are those of `rows`.
    """
    bad = bad[rows]
    studied = in_parallel(lambda each: _study(each, frame[each.name].gather(rows), bad, customers), features)
    p_values = [test.p_value for _, tests in studied for test in tests.values() if test]
    q_values = iter(false_discovery_rates(np.array(p_values)).tolist())
    found = [
        risk.model_copy(
            update={"tests": tuple(_reported(of, test, next(q_values)) for of, test in tests.items() if test)}
        )
        for risk, tests in studied
    ]
    found.sort(key=lambda risk: -risk.information_value)
    return Risk(definition=definition, loans=len(bad), defaults=int(bad.sum()), features=tuple(found))


def _study(
    feature: Feature, values: pl.Series, bad: Flags, customers: Integers | None
) -> tuple[FeatureRisk, _Tests]:
    bins = bin_column(values, feature.special, most=_MOST_BINS[feature.kind], customers=customers)
    table = count_table(bins.codes, bad, len(bins.labels))
    tests: _Tests = {"missingness": independence(np.array([table[:-1].sum(axis=0), table[-1]]))}
    if feature.kind == "category":
        tests = {"values": independence(table[:-1]), **tests}
    else:
        numbers = values.to_numpy()
        known = ~(np.isnan(numbers) | np.isin(numbers, feature.special))
        tests = {
            "values": mann_whitney(np.sort(numbers[known & bad]), np.sort(numbers[known & ~bad])),
            **tests,
        }
    rates = []
    for place, (label, (goods, bads)) in enumerate(zip(bins.labels, table.tolist(), strict=True)):
        # A smaller bin would show the outcomes of a few applicants whom its label could single out.
        if is_shared(bins.codes == place, customers):
            low, high = wilson_interval(bads / (goods + bads), goods + bads)
            rates.append(BinRate(label=label, loans=goods + bads, defaults=bads, low=low, high=high))
    if feature.kind == "category":
        rates.sort(key=lambda rate: rate.bad_rate)
    risk = FeatureRisk(
        name=feature.name, information_value=information_value(table), bins=tuple(rates), tests=()
    )
    return risk, tests


def _reported(of: Literal["values", "missingness"], test: Association, q_value: float) -> HypothesisTest:
    effect_name: Literal["AUC", "Cramér's V"] = "AUC" if test.test == "Mann-Whitney" else "Cramér's V"
    return HypothesisTest(of=of, effect_name=effect_name, q_value=q_value, **test._asdict())
