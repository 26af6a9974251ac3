"""Which of a model's inputs tell a protected group from everyone else, singly and together."""

from collections.abc import Collection

import numpy as np
from scipy.special import ndtri

from riskpilot.stats.arrays import Floats, Integers
from riskpilot.training.fairness.results import Proxies, Proxy
from riskpilot.training.fairness.sample import BinnedSample
from riskpilot.training.two_samples import FEWEST_ROWS, separate
from riskpilot.validation.fairness import is_named
from riskpilot.validation.groupings import Grouping
from riskpilot.validation.results import Estimate

_WEAKEST_SHOWN, _MOST_SHOWN = 0.55, 8
_MOST_ROWS_A_SIDE, _MOST_BOOSTED = 1_500, 30
_NOTABLE_GAIN = 0.1
_FALSE_ALARMS = 0.01


def find_proxies(
    sample: BinnedSample, grouping: Grouping, focus: str | None, *, itself: Collection[str], seed: int
) -> Proxies | None:
    """`grouping` is of the sample's rows, and `itself` names inputs that are the attribute, as a kept age is.

    The inputs together are tried on the group `focus`. None if there are no inputs, or too few people.
    """
    labels, codes = grouping.labels, grouping.codes
    sizes = np.bincount(codes, minlength=len(labels))
    enough = np.minimum(sizes, len(codes) - sizes) >= FEWEST_ROWS
    groups = [place for place, label in enumerate(labels) if is_named(label) and enough[place]]
    features = np.flatnonzero([name not in itself for name in sample.names])
    if not groups or not len(features):
        return None
    group = next((each for each in groups if labels[each] == focus), groups[0])
    if len(labels) == 2:  # What tells one tells the other.
        groups = [group]

    middle = len(codes) // 2
    first, second = (sample.counts(rows, codes, len(labels)) for rows in (slice(middle), slice(middle, None)))
    aucs = ((_aucs(first, second) + _aucs(second, first)) / 2)[:, groups]
    # Each half teaches the other, which can double the variance; and many features and groups are tried.
    errors = np.sqrt(len(codes) / (6 * sizes[groups] * (len(codes) - sizes[groups])))
    by_luck = 0.5 - ndtri(_FALSE_ALARMS / (len(features) * len(groups))) * errors
    real = np.where(aucs > np.maximum(by_luck, _WEAKEST_SHOWN), aucs, 0)
    singly = [
        Proxy(feature=sample.names[each], group=labels[groups[real[each].argmax()]], auc=real[each].max())
        for each in features
        if real[each].any()
    ]

    # The booster's features are picked on the first half, and it is judged on the second.
    strength = _aucs(first, first)[features, group]
    picked = features[np.argsort(-strength, kind="stable")[:_MOST_BOOSTED]]
    start = middle if len(picked) < len(features) else 0
    member = codes[start:] == group
    if min(member.sum(), (~member).sum()) < FEWEST_ROWS / 3:
        return None
    rows = start + np.concatenate([np.flatnonzero(side)[:_MOST_ROWS_A_SIDE] for side in (member, ~member)])
    found, gains = separate(sample.codes[picked][:, rows].astype(np.float32), codes[rows] == group, seed)
    leaned_on = [each for each in np.argsort(-gains) if found.is_material and gains[each] >= _NOTABLE_GAIN]
    return Proxies(
        customers=len(codes),
        singly=tuple(sorted(singly, key=lambda proxy: -proxy.auc)[:_MOST_SHOWN]),
        group=labels[group],
        together=Estimate(value=found.auc, low=found.low, high=found.high),
        leaned_on=tuple(sample.names[picked[each]] for each in leaned_on),
    )


def _aucs(learned: Integers, judged: Integers) -> Floats:
    """Features by groups: how well bins, ordered by a group's share in one table, rank it in the other."""
    overall = learned.sum(axis=1, keepdims=True) / learned.sum(axis=(1, 2), keepdims=True)
    order = np.argsort((learned + overall) / (learned.sum(axis=2, keepdims=True) + 1), axis=1, kind="stable")
    members = np.take_along_axis(judged, order, axis=1)
    others = np.take_along_axis(judged.sum(axis=2, keepdims=True) - judged, order, axis=1)
    ordered, pairs = (
        (members * (others.cumsum(axis=1) - others / 2)).sum(axis=1),
        members.sum(1) * others.sum(1),
    )
    return np.asarray(np.divide(ordered, pairs, out=np.full(pairs.shape, 0.5), where=pairs > 0))
