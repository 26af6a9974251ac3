"""How strongly one column goes with a yes-or-no outcome.

Nothing here uses `scipy.stats`, whose import would add a tenth to a small training run.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc, gammaln, ndtr, softmax

from riskpilot.stats.arrays import Flags, Floats, Integers

_FOLDS = 5
_FEWEST_EXPECTED = 5
_HALF_A_LOAN = 0.5
_ROUNDING = 1e-7


class Association(NamedTuple):
    test: str
    effect: float
    p_value: float


def rank_auc(bads: Floats, goods: Floats) -> float:
    """The chance that a value of `bads` exceeds one of `goods`, with ties as half. Both are sorted.

    >>> rank_auc(np.array([2.0, 3.0]), np.array([1.0, 2.0]))
    0.875
    """
    below = np.searchsorted(goods, bads, "left").sum() + np.searchsorted(goods, bads, "right").sum()
    return float(below / (2 * len(bads) * len(goods)))


def auc_error_by_chance(outcomes: Flags) -> float:
    """The standard error of the AUC of a column that has nothing to do with the outcomes."""
    return math.sqrt((len(outcomes) + 1) / (12 * int(outcomes.sum()) * int((~outcomes).sum())))


def mann_whitney(bads: Floats, goods: Floats) -> Association | None:
    """Two-sided, with corrections for ties and continuity. The effect is the AUC. Both are sorted.

    None if either is too small for the normal approximation, or if all values are equal.
    """
    if min(len(bads), len(goods)) < _FEWEST_EXPECTED or min(bads[0], goods[0]) == max(bads[-1], goods[-1]):
        return None
    auc, pairs, size = rank_auc(bads, goods), len(bads) * len(goods), len(bads) + len(goods)
    ties = np.unique_counts(np.concatenate([bads, goods])).counts.astype(np.float64)
    variance = pairs / 12 * (size + 1 - (ties**3 - ties).sum() / (size * (size - 1)))
    z = (abs(auc - 0.5) * pairs - 0.5) / math.sqrt(variance)
    return Association("Mann-Whitney", auc, min(1.0, 2 * float(ndtr(-z))))


def count_table(codes: Integers, outcomes: Flags, groups: int) -> Integers:
    """Groups by (no, yes)."""
    return np.bincount(2 * codes.astype(np.int64) + outcomes, minlength=2 * groups).reshape(groups, 2)


def independence(table: Integers) -> Association | None:
    """Whether a `count_table`'s rate differs between groups. The effect is Cramér's V.

    Chi-square misleads where fewer than five are expected in a cell, so the smallest groups are pooled, and
    two groups that are still too small get Fisher's exact test. None for one group or one outcome.
    """
    table = table[table.any(axis=1)]
    if len(table) < 2 or not table.any(axis=0).all():
        return None
    table = table[np.argsort(table.sum(axis=1), kind="stable")]
    sizes, enough = table.sum(axis=1), _FEWEST_EXPECTED * table.sum() / table.sum(axis=0).min()
    pooled = max(int((sizes < enough).sum()), int(np.searchsorted(sizes.cumsum(), enough)) + 1)
    pooled = min(pooled, len(table) - 1)
    table = np.vstack([table[:pooled].sum(axis=0), table[pooled:]])

    expected = np.outer(table.sum(axis=1) / table.sum(), table.sum(axis=0))
    statistic = float((np.square(table - expected) / expected).sum())
    effect = math.sqrt(statistic / table.sum())
    if len(table) == 2 and expected.min() < _FEWEST_EXPECTED:
        return Association("Fisher's exact", effect, _fisher_exact(table))
    return Association("chi-square", effect, float(chdtrc(len(table) - 1, statistic)))


def _fisher_exact(table: Integers) -> float:
    """Two-sided: the chance of a table with these totals that is no likelier than this one."""
    (first, second), noes = table.sum(axis=1), table[:, 0].sum()
    corners = np.arange(max(noes - second, 0), min(first, noes) + 1)
    cells = np.array([corners, first - corners, noes - corners, second - noes + corners])
    chances = softmax(-gammaln(cells + 1).sum(axis=0))
    observed = chances[table[0, 0] - corners[0]]
    return min(1.0, float(chances[chances <= observed * (1 + _ROUNDING)].sum()))


def false_discovery_rates(p_values: Floats) -> Floats:
    """Benjamini and Hochberg's q-values.

    >>> false_discovery_rates(np.array([0.04, 0.01, 0.03])).round(3).tolist()
    [0.04, 0.03, 0.04]
    """
    falling, rates = np.argsort(-p_values), np.empty(len(p_values))
    rates[falling] = np.minimum.accumulate(p_values[falling] * len(rates) / np.arange(len(rates), 0, -1))
    return rates


def information_value(table: Integers) -> float:
    """Of a `count_table`. A group with no default, or no good loan, counts as having half of one.

    >>> round(information_value(np.array([[60, 10], [40, 30]])), 4)
    0.5264
    """
    counts = np.maximum(table[table.any(axis=1)], _HALF_A_LOAN)
    goods, bads = (counts / counts.sum(axis=0)).T
    return float(((goods - bads) * np.log(goods / bads)).sum())


def cross_validated_auc(codes: Integers, outcomes: Flags) -> float:
    """The AUC of each group's rate, learned from other rows than it is judged on. Needs two of each class."""
    groups = int(codes.max()) + 1
    # Each class is dealt round in turn, so that sorted rows make folds as good as shuffled ones.
    folds = np.where(outcomes, np.cumsum(outcomes), np.cumsum(~outcomes)) % _FOLDS
    tables = count_table(folds * groups + codes, outcomes, _FOLDS * groups).reshape(_FOLDS, groups, 2)
    ordered = pairs = 0.0
    for table in tables:
        others = tables.sum(axis=0) - table
        rates = (others[:, 1] + outcomes.mean()) / (others.sum(axis=1) + 1)
        places = np.unique(rates, return_inverse=True)[1]
        goods, bads = np.bincount(places, table[:, 0]), np.bincount(places, table[:, 1])
        ordered += bads @ (goods.cumsum() - goods / 2)
        pairs += bads.sum() * goods.sum()
    return float(ordered / pairs)
