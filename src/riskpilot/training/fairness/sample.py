"""Some training rows, one to a customer, with the model's inputs in bins."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from riskpilot.features.catalogue import Feature
from riskpilot.stats.arrays import Integers
from riskpilot.stats.kernels import in_parallel
from riskpilot.training.bins import bin_column
from riskpilot.training.portfolio import Portfolio

_MOST_ROWS = 24_000
_BINS = 12


@dataclass(frozen=True, eq=False)
class BinnedSample:
    places: Integers
    """Among the training rows, in random order. The rows are independent, as no customer repeats."""
    names: tuple[str, ...]
    codes: Integers
    """Features by rows."""

    @classmethod
    def of(cls, portfolio: Portfolio, features: list[Feature]) -> Self:
        cohort = portfolio.training
        places = np.random.default_rng(portfolio.seed).permutation(len(cohort.rows))
        if cohort.customers is not None:
            # Customers are shuffled afresh: those with many loans would otherwise come first.
            firsts = np.unique(cohort.customers[places], return_index=True)[1]
            places = np.random.default_rng(portfolio.seed).permutation(places[firsts])
        places = places[:_MOST_ROWS]
        if not features:
            return cls(places, (), np.empty((0, len(places)), np.int16))
        frame = portfolio.features[[feature.name for feature in features]][cohort.rows[places]]
        bins = in_parallel(lambda each: bin_column(frame[each.name], each.special, most=_BINS), features)
        codes = np.array([each.codes for each in bins], np.int16)
        return cls(places, tuple(feature.name for feature in features), codes)

    def counts(self, rows: slice, classes: Integers, count: int) -> Integers:
        """Features by bins by classes. `classes` has one for each row of the sample."""
        width = int(self.codes.max()) + 1
        own = classes[rows] * width
        tables = [np.bincount(own + codes[rows], minlength=count * width) for codes in self.codes]
        return np.array(tables).reshape(-1, count, width).transpose(0, 2, 1)
