"""Choosing how a network reads each column. No outcome is used."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.special import ndtr, ndtri

from riskpilot.data.errors import listed
from riskpilot.scoring.columns import CategoryTable, Quantity, SpecialFlag
from riskpilot.scoring.learned.network_inputs import Encoding, Input
from riskpilot.stats.arrays import Flags, Integers

_KNOTS, _FURTHEST_SCORE = 17, 3.0
_MOST_LEVELS = 8
_FEWEST_OWNERS, _LEAST_SHARE = 5, 0.005
"""A rarer level teaches a network nothing, and could name a person. So could a more extreme knot."""


@dataclass(frozen=True)
class ChosenInputs:
    encoding: Encoding
    uniform: tuple[str, ...]
    beyond_width: tuple[str, ...]

    @property
    def left_out(self) -> str:
        """Sentences for a summary, each after a space."""
        reasons = {
            "as they hardly vary or have no common value": self.uniform,
            "for lack of room (choose with  columns)": self.beyond_width,
        }
        return "".join(f" Left out {why}: {listed(names)}." for why, names in reasons.items() if names)


def choose_inputs(
    frame: pl.DataFrame, special: Mapping[str, tuple[float, ...]], owners: Integers, *, widest: int
) -> ChosenInputs:
    """Columns are taken in order while they fit. `owners` numbers the person behind each row."""
    enough = max(_FEWEST_OWNERS, _LEAST_SHARE * _distinct(owners))
    inputs: list[Input] = []
    uniform, beyond_width = [], []
    for column in frame.iter_columns():
        if column.dtype == pl.String:
            own = list(_of_category(column, owners, enough))
        else:
            own = list(_of_number(column, special.get(column.name, ()), owners, enough))
        if not own:
            uniform.append(column.name)
        elif Encoding(inputs=(*inputs, *own)).width > widest:
            beyond_width.append(column.name)
        else:
            inputs += own
    return ChosenInputs(Encoding(inputs=tuple(inputs)), tuple(uniform), tuple(beyond_width))


def _distinct(owners: Integers) -> int:
    return int(np.count_nonzero(np.bincount(owners)))


def _divides(chosen: Flags, owners: Integers, enough: float) -> bool:
    return min(_distinct(owners[chosen]), _distinct(owners[~chosen])) >= enough


def _of_category(column: pl.Series, owners: Integers, enough: float) -> Iterator[Input]:
    """A flag for each common level, null among them. Rare and unseen levels raise none."""
    counts = pl.DataFrame({"level": column, "owner": owners}).group_by("level")
    common = counts.agg(rows=pl.len(), owners=pl.col("owner").n_unique()).filter(pl.col("owners") >= enough)
    for level in common.sort("rows", "level", descending=[True, False])["level"].head(_MOST_LEVELS):
        if _divides(column.eq_missing(level).to_numpy(), owners, enough):
            flagged = {} if level is None else {level: 1.0}
            yield Input(column=CategoryTable.of(column.name, flagged, other=0, missing=float(level is None)))


def _of_number(
    column: pl.Series, special: tuple[float, ...], owners: Integers, enough: float
) -> Iterator[Input]:
    """Normal scores, which give amounts, counts and ratios one scale and tame their outliers."""
    quantity = Quantity(feature=column.name, special=special)
    values = quantity.read(column)
    missing = np.isnan(values)
    if (people := _distinct(owners[~missing])) >= 2 * _FEWEST_OWNERS:
        ordered, tail = np.sort(values[~missing]), _FEWEST_OWNERS / people
        shares = np.clip(ndtr(np.linspace(-_FURTHEST_SCORE, _FURTHEST_SCORE, _KNOTS)), tail, 1 - tail)
        knots = np.unique(np.quantile(ordered, shares)) + 0.0  # -0.0 and 0.0 sort either way.
        ranks = np.searchsorted(ordered, knots, "left") + np.searchsorted(ordered, knots, "right")
        scores = ndtri(ranks / (2 * len(ordered)))
        flags_missing = _divides(missing, owners, enough)
        if len(knots) > 1 or flags_missing:
            yield Input(
                column=quantity, knots=knots.tolist(), scores=scores.tolist(), flags_missing=flags_missing
            )
    for code in special:
        if _divides(column.to_numpy() == code, owners, enough):
            yield Input(column=SpecialFlag(feature=column.name, code=code))
