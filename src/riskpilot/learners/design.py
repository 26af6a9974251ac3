"""Features as the columns of a linear model, and its coefficients back as a points table.

Nothing here looks at an outcome, so one design serves every fold.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr, ndtri

from riskpilot.features.catalogue import Feature
from riskpilot.learners.categories import Levels, common_levels
from riskpilot.learners.contract import TrainingRows
from riskpilot.scoring.columns import CategoryTable, Quantity
from riskpilot.scoring.points import NumberTable, PointsTable
from riskpilot.stats.arrays import Flags, Floats
from riskpilot.stats.kernels import in_parallel

_KNOT_SHARES = ndtr(np.linspace(-2.5, 2.5, 11))
_MOST_LEVELS = 100
_INDICATOR = 2.0
"""An indicator's height. An even split then spreads as widely as a number, and a rare one is shrunk more."""
# Between these, neither a bin's width nor its slope can overflow.
_LARGEST, _NARROWEST = 1e300, 1e-290


@dataclass(frozen=True, eq=False)
class _Number:
    feature: Feature
    knots: Floats
    scores: Floats
    """The normal score at each knot, scaled so that the column has mean 0 and variance 1."""
    flags: dict[float | None, bytes]
    """The packed rows of each special code, and of None for missing, if they hold some rows but not all."""


class Design:
    """`matrix` is columns by applications: a column of ones, then centred columns."""

    def __init__(self, rows: TrainingRows) -> None:
        self._rows = rows
        self._counted = slice(None) if rows.weights is None else rows.weights > 0
        numbers = [feature for feature in rows.used_features() if feature.kind == "number"]
        self._numbers = in_parallel(self._describe, numbers)
        categories = [
            common_levels(rows, feature.name, most=_MOST_LEVELS)
            for feature in rows.used_features()
            if feature.kind == "category"
        ]
        self._categories = [levels for levels in categories if np.ptp(levels.numbers[self._counted])]
        # Features of one history are missing together. They share one indicator, and its effect.
        flags = dict.fromkeys(flag for number in self._numbers for flag in number.flags.values())
        self._shipped = [number for number in self._numbers if rows.may_use(-1, number.feature.name)]
        self._sharing = Counter(flag for number in self._shipped for flag in number.flags.values())

        curves = [number for number in self._numbers if len(number.knots)]
        indicators = [
            (levels, level)
            for levels in self._categories
            for level in np.unique(levels.numbers[self._counted])
        ]
        keys = ["ones", *curves, *flags, *indicators]
        self._place = {key: place for place, key in enumerate(keys)}
        self.matrix: NDArray[np.float32] = np.ones((len(keys), len(rows.outcomes)), dtype=np.float32)
        self._means = np.zeros(len(keys))
        in_parallel(self._fill_curve, curves)
        for flag in flags:
            marked = np.unpackbits(np.frombuffer(flag, dtype=np.uint8), count=len(rows.outcomes))
            self._fill_indicator(self._place[flag], marked == 1)
        for levels, level in indicators:
            self._fill_indicator(self._place[levels, level], levels.numbers == level)

    def usable(self, fits: range) -> Flags:
        """Fits by columns: which of them a fit may give a coefficient."""
        usable = np.zeros((len(fits), len(self.matrix)), np.bool_)
        usable[:, 0] = True
        owned: list[tuple[str, list[Any]]] = [
            *((each.feature.name, [each, *each.flags.values()]) for each in self._numbers),
            *((each.feature, [(each, level) for level in range(each.count)]) for each in self._categories),
        ]
        for name, keys in owned:
            places = [self._place[key] for key in keys if key in self._place]
            usable[:, places] |= np.array([self._rows.may_use(fit, name) for fit in fits])[:, None]
        return usable

    def signs(self, directions: Sequence[Mapping[str, int]]) -> Floats:
        """Fits by columns: the sign that a coefficient must have, or 0 for any."""
        signs = np.zeros((len(directions), len(self.matrix)))
        for number in self._numbers:
            if number in self._place:
                signs[:, self._place[number]] = [each.get(number.feature.name, 0) for each in directions]
        return signs

    def points_table(self, coefficients: Floats) -> tuple[PointsTable, list[tuple[str, float]]]:
        """The table, and the standard deviation of each feature's log-odds over the training rows."""
        tables: list[NumberTable | CategoryTable] = []
        spreads = []
        intercept = coefficients[0]
        for number in self._shipped:
            shares = {self._place[flag]: 1 / self._sharing[flag] for flag in number.flags.values()}
            if number in self._place:
                shares[self._place[number]] = 1.0
            places = list(shares)
            own = coefficients[places] * list(shares.values())
            if own.any():
                intercept -= own @ self._means[places]
                tables.append(self._number_table(number, coefficients))
                spreads.append((number.feature.name, _spread(own @ self.matrix[places], self._rows.weights)))
        for levels in self._categories:
            values = self._level_values(levels, coefficients)
            if values.any():
                tables.append(levels.table(values))
                spreads.append((levels.feature, _spread(values[levels.numbers], self._rows.weights)))
        return PointsTable(float(intercept), tuple(tables)), spreads

    def _quantities(self, feature: Feature) -> Floats:
        column = self._rows.frame.get_column(feature.name)
        return Quantity(feature=feature.name, special=feature.special).read(column)

    def _describe(self, feature: Feature) -> _Number:
        raw = self._rows.frame.get_column(feature.name).to_numpy()
        marked: dict[float | None, Flags] = {
            None: np.isnan(raw),
            **{code: raw == code for code in feature.special},
        }
        flags = {
            key: np.packbits(rows).tobytes()
            for key, rows in marked.items()
            if 0 < rows[self._counted].mean() < 1
        }
        quantities = self._quantities(feature)
        known, weights = ~np.isnan(quantities), self._rows.weights
        if weights is not None:
            known &= weights > 0
            weights = weights[known]
        return _Number(feature, *_normal_scores(quantities[known], weights), flags)

    def _fill_curve(self, number: _Number) -> None:
        quantities = self._quantities(number.feature)
        scores = np.interp(quantities, number.knots, number.scores)
        self.matrix[self._place[number]] = np.where(np.isnan(quantities), 0.0, scores)

    def _fill_indicator(self, place: int, marked: Flags) -> None:
        self._means[place] = _INDICATOR * np.average(marked, weights=self._rows.weights)
        self.matrix[place] = _INDICATOR * marked - self._means[place]

    def _number_table(self, number: _Number, coefficients: Floats) -> NumberTable:
        values, slopes = [0.0], [0.0]
        if number in self._place:
            at_knots = coefficients[self._place[number]] * number.scores
            values = [at_knots[0], *at_knots]
            slopes = [0.0, *(np.diff(at_knots) / np.diff(number.knots)), 0.0]
        effects: dict[float | None, float] = {
            key: _INDICATOR * coefficients[self._place[flag]] / self._sharing[flag]
            for key, flag in number.flags.items()
        }
        special = tuple(dict.fromkeys(number.feature.special))
        return NumberTable(
            feature=number.feature.name,
            cuts=tuple(number.knots),
            values=tuple(values),
            slopes=tuple(slopes),
            missing=effects.get(None, 0.0),
            special=special,
            special_values=tuple(effects.get(code, 0.0) for code in special),
        )

    def _level_values(self, levels: Levels, coefficients: Floats) -> Floats:
        """Centred, so that "other" or "missing" counts as average if training had no such row."""
        seen = [level for level in range(levels.count) if (levels, level) in self._place]
        places = [self._place[levels, level] for level in seen]
        values = np.zeros(levels.count)
        values[seen] = _INDICATOR * coefficients[places] - coefficients[places] @ self._means[places]
        return values


def _spread(values: Floats, weights: Floats | None) -> float:
    return float(
        np.sqrt(np.average(np.square(values - np.average(values, weights=weights)), weights=weights))
    )


def _normal_scores(quantities: Floats, weights: Floats | None) -> tuple[Floats, Floats]:
    """Knots at quantiles, and the scaled normal scores of their ranks. A constant has neither."""
    ordered = np.sort(quantities.clip(-_LARGEST, _LARGEST))
    if not len(ordered):
        return np.empty(0), np.empty(0)
    if weights is None:
        below = np.arange(len(ordered) + 1.0)
    else:
        weights = weights[np.argsort(quantities, kind="stable")]
        below = np.append(0.0, np.cumsum(weights))
    knots = np.unique(ordered[np.searchsorted(below[1:], _KNOT_SHARES * below[-1], "right")])
    if len(knots) == 1:  # Nearly constant: the values next to the common one stand for the rest.
        first, past = np.searchsorted(ordered, knots[0], "left"), np.searchsorted(ordered, knots[0], "right")
        knots = np.unique(ordered[max(first - 1, 0) : past + 1])
    knots = knots[np.diff(knots, prepend=-np.inf) > _NARROWEST]
    if len(knots) == 1:
        return np.empty(0), np.empty(0)
    ranks = (
        below[np.searchsorted(ordered, knots, "left")] + below[np.searchsorted(ordered, knots, "right")]
    ) / 2
    scores = ndtri(ranks / below[-1])
    column = np.interp(ordered, knots, scores)
    return knots, (scores - np.average(column, weights=weights)) / max(_spread(column, weights), 0.5)
