"""Forests that learn from rows of a history, one without each of the applications' folds."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.special import logit

from riskpilot.learners import TrainingRows
from riskpilot.learners.boosting.growth import grow
from riskpilot.learners.boosting.nodes import average, forest_of
from riskpilot.learners.boosting.settings import settle
from riskpilot.learners.contract import importance_shares
from riskpilot.scoring.forest import Forest
from riskpilot.scoring.trees import LEAF
from riskpilot.stats.arrays import Flags, Floats, Integers
from riskpilot.training.budget import Budget

MOST_TRAINING_ROWS = 200_000
FEWEST_OF_EACH_OUTCOME = 20
_MOST_ROUNDS = 400
_SECONDS_PER_VALUE = 3e-7
_MAIN_SHARE = 0.1


@dataclass(frozen=True, eq=False)
class Forests:
    """Each gives log-odds above those of the average row that it learned from."""

    by_fold: dict[int, Forest]
    shipped: Forest
    importance: dict[str, float]
    rounds: int
    interrupted: bool

    def out_of_fold(self, frame: pl.DataFrame, folds: Integers) -> Floats:
        """A fold that gave no row to learn from is scored by the forest that ships."""
        scores = np.empty(len(folds))
        for fold in np.unique(folds).tolist():
            own = folds == fold
            scores[own] = self.by_fold.get(fold, self.shipped).log_odds(frame.filter(own))
        return scores

    @property
    def main_inputs(self) -> list[str]:
        strongest = list(self.importance)[:3]
        return strongest[:1] + [name for name in strongest[1:] if self.importance[name] >= _MAIN_SHARE]


def too_few(outcomes: Flags, folds: Integers) -> bool:
    return int(min(outcomes.sum(), (~outcomes).sum())) < FEWEST_OF_EACH_OUTCOME or not np.ptp(folds)


def growing_seconds(rows: int, inputs: int, folds: int) -> float:
    return 0.3 + _SECONDS_PER_VALUE * min(rows, MOST_TRAINING_ROWS) * (inputs + 10) * folds


def grow_forests(rows: TrainingRows, seed: int, budget: Budget, advance: Callable[[float], None]) -> Forests:
    rate = float(np.average(rows.outcomes, weights=rows.weights))
    rarer = min(rows.loans(rows.outcomes), rows.loans(~rows.outcomes))
    asked = {
        "learning_rate": 0.1,
        "num_leaves": int(np.clip(rarer**0.5 / 6, 4, 31)),
        "max_depth": 6,
        "feature_fraction": 0.8,
        "extra_trees": False,
        "max_bin": 31 if rarer < 2_000 else 63,
        "most_rounds": _MOST_ROUNDS,
        # By weight, so that no leaf can be one applicant's many rows.
        "min_sum_hessian_in_leaf": 20 * rate * (1 - rate),
    }

    def watch(rounds: int, _: float) -> bool:
        advance(rounds / (rounds + 100))
        return budget.is_spent()

    held_out = rows.held_out()
    growth = grow(
        "lightgbm", rows, range(len(held_out)), settle("lightgbm", rows, asked), seed=seed, watch=watch
    )
    models = [average([member.model() for member in bag]) for bag in growth.bags]
    forests = []
    for model, held in zip(models, held_out, strict=True):
        bad, good = (rows.loans(~held & (rows.outcomes == each)) or 0.5 for each in (True, False))
        forests.append(forest_of(*model).shifted(-float(logit(bad / (bad + good)))))
    nodes, columns = models[-1]
    splits = nodes.column != LEAF
    gains = zip(nodes.column[splits].tolist(), nodes.gain[splits].clip(1e-12).tolist(), strict=True)
    return Forests(
        by_fold=dict(zip(np.unique(rows.folds).tolist(), forests[:-1], strict=True)),
        shipped=forests[-1],
        importance=importance_shares((columns[place].feature, gain) for place, gain in gains),
        rounds=growth.rounds,
        interrupted=growth.ending == "interrupted",
    )
