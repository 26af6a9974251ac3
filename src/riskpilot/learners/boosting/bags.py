"""One fit: the average of boosters that differ in their seeds, and in which good loans they see."""

from importlib import import_module

import numpy as np

from riskpilot.learners.boosting.adapter import Booster, Lesson
from riskpilot.learners.boosting.codes import FitColumns
from riskpilot.learners.boosting.nodes import Nodes, decoded, joined, single_leaf
from riskpilot.learners.boosting.settings import STOPPING
from riskpilot.learners.contract import Settings, TrainingRows
from riskpilot.scoring.columns import Column
from riskpilot.stats.arrays import Floats, Integers

_NOT_OF_TREES = (*STOPPING, "rounds", "max_bin", "bags", "good_share", "ship")


def adapter(name: str) -> type[Booster]:
    library = name if name in ("xgboost", "catboost") else "lightgbm"
    found: type[Booster] = import_module(f"riskpilot.learners.{library}").Booster
    return found


class Member:
    """One booster, whose log-odds are corrected to those of the rows before downsampling."""

    def __init__(
        self, name: str, rows: TrainingRows, columns: FitColumns, settings: Settings, seed: int, number: int
    ) -> None:
        """`number` tells it from the other members of every fit, and is consecutive within its own."""
        self.held, self._columns = np.flatnonzero(columns.held_out), columns
        bad, good = (np.flatnonzero(~columns.held_out & (rows.outcomes == each)) for each in (True, False))
        seen = share_of(good, float(settings["good_share"]), number, seed)
        defaults, goods, seen_goods = (rows.loans(each) for each in (bad, good, seen))
        self._prior = float(np.log((defaults or 0.5) / (goods or 0.5)))
        start = float(np.log((defaults or 0.5) / (seen_goods or 0.5)))
        self._correction = self._prior - start
        self.log_odds: Floats = np.full(len(self.held), self._prior)
        """Of the held rows."""

        learned = np.sort(np.append(bad, seen))
        self._booster, self._is_kept = None, False
        if defaults and seen_goods and any(np.ptp(each.codes[learned]) for each in columns.coded):
            of_trees = {key: value for key, value in settings.items() if key not in _NOT_OF_TREES}
            own_seed = int(np.random.default_rng([seed, number]).integers(2**30))
            lesson = Lesson(name, rows, columns, learned, self.held, start, of_trees, own_seed)
            self._booster = adapter(name)(lesson)

    def grow(self, rounds: int) -> None:
        if self._booster is not None:
            self.log_odds = self._booster.grow(rounds) + self._correction

    def keep(self) -> None:
        self._is_kept = True
        if self._booster is not None:
            self._booster.keep()

    def model(self) -> tuple[Nodes, list[Column]]:
        """As it was last kept."""
        coded, parts = self._columns.coded, [single_leaf(self._prior)]
        if self._booster is not None and self._is_kept:
            parts.append(decoded(self._booster.nodes(), coded))
        return joined(parts), [each.column for each in coded]


def share_of(rows: Integers, share: float, number: int, seed: int) -> Integers:
    """Consecutive members take consecutive stretches of one shuffled ring, so together they see it all.

    >>> sorted(np.concatenate([share_of(np.arange(6), 1 / 3, number, 0) for number in (4, 5, 6)]).tolist())
    [0, 1, 2, 3, 4, 5]
    """
    if share == 1 or not len(rows):
        return rows
    size = int(np.ceil(share * len(rows)))
    return np.random.default_rng(seed).permutation(rows)[(number * size + np.arange(size)) % len(rows)]
