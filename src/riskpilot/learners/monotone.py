"""Which way risk must run with each number, by the spec or by the binning."""

from collections.abc import Iterable, Mapping

import numpy as np

from riskpilot.data.errors import InputError, quoted, suggestion
from riskpilot.data.learners_spec import LearnersSpec
from riskpilot.data.scorecard_spec import ScorecardSpec
from riskpilot.features.catalogue import Feature
from riskpilot.learners.contract import TrainingRows
from riskpilot.learners.scorecard.bins import make_bins
from riskpilot.learners.scorecard.cells import Sample, count_cells
from riskpilot.stats.kernels import in_parallel

_SIGNS = {"rising": 1, "falling": -1}


def check_monotone(
    spec: LearnersSpec, scorecard: ScorecardSpec, features: Iterable[Feature], excluded: Mapping[str, str]
) -> None:
    """Refuse a direction for a feature that is not there, or that cannot follow it."""
    kinds = {feature.name: feature.kind for feature in features}
    for name, direction in spec.monotone.items():
        place = f"learners.monotone: {quoted(name)}"
        if name in excluded and name not in kinds:
            raise InputError(f"{place} is left out of every model. {excluded[name]}")
        if name not in kinds:
            raise InputError(f"{place} is not a feature. {suggestion(name, kinds)}")
        if kinds[name] == "category":
            raise InputError(f"{place} is a category, whose levels have no order. Remove it.")
        shape = scorecard.features[name].shape if name in scorecard.features else None
        if shape not in (None, "auto", "monotone", direction):
            raise InputError(f"{place} is {direction}, but scorecard.features makes it {shape}. Remove one.")


def directions(rows: TrainingRows) -> list[dict[str, int]]:
    """For each fit, 1 where risk may only rise with a number and -1 where it may only fall."""
    return rows.prepared("directions", lambda: _directions(rows))


def _directions(rows: TrainingRows) -> list[dict[str, int]]:
    given = {name: _SIGNS[direction] for name, direction in rows.learners.monotone.items()}
    distinct, folds = np.unique(rows.folds, return_inverse=True)
    fits = range(len(distinct) + 1)
    if not rows.learners.monotone_from_binning:
        return [given for _ in fits]
    weights = np.ones(len(folds)) if rows.weights is None else rows.weights
    sample = Sample(rows.frame, rows.outcomes, weights, rows.customers, folds)

    def signs(feature: Feature) -> list[int]:
        """Each fit bins for itself, so that no held-out outcome chooses a direction."""
        cells = count_cells(sample, feature, rows.scorecard)
        counts = (cells.counts[np.arange(len(distinct)) != fit].sum(axis=0) for fit in fits)
        binned = (make_bins(cells, each, rows.scorecard) for each in counts)
        return [_SIGNS.get(bins.trend, 0) if bins.ordered > 1 else 0 for bins in binned]

    numbers = [each for each in rows.used_features() if each.kind == "number"]
    found = list(zip(numbers, in_parallel(signs, numbers), strict=True))
    return [{each.name: own[fit] for each, own in found if own[fit]} | given for fit in fits]
