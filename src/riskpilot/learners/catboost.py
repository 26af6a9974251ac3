"""CatBoost's adapter. It cannot add one tree at a time, so each turn fits a model on top of the last."""

from typing import Any

import catboost
import numpy as np
from scipy.special import expit

from riskpilot.learners.boosting.adapter import Lesson
from riskpilot.learners.boosting.codes import code_matrix
from riskpilot.learners.boosting.nodes import Nodes, joined
from riskpilot.scoring.trees import LEAF
from riskpilot.stats.arrays import Floats

_FIXED = {
    "loss_function": "Logloss",
    "boosting_type": "Plain",
    "bootstrap_type": "MVS",
    "leaf_estimation_iterations": 1,
    "model_shrink_rate": 0,
    "thread_count": 1,
    "allow_writing_files": False,
    "logging_level": "Silent",
    "metric_period": 1000,
}
_NAMES = {
    "learning_rate": "learning_rate",
    "max_depth": "depth",
    "lambda_l2": "l2_leaf_reg",
    "feature_fraction": "rsm",
    "bagging_fraction": "subsample",
}
_MISSING = -1
"""Below every code, which is where CatBoost would put a null."""


class Booster:
    rounds_per_turn = 50

    def __init__(self, lesson: Lesson) -> None:
        self._parameters: dict[str, Any] = _FIXED | {
            _NAMES[key]: each for key, each in lesson.settings.items()
        }
        if any(lesson.columns.signs):
            self._parameters["monotone_constraints"] = list(lesson.columns.signs)
        coded, outcomes = lesson.columns.coded, lesson.rows.outcomes[lesson.learned].astype(np.int8)
        matrix = code_matrix(coded, lesson.learned, _MISSING)
        self._learned = catboost.Pool(matrix, outcomes, weight=lesson.weights, thread_count=1)
        self._learned.quantize(border_count=255)
        matrix = code_matrix(coded, lesson.held, _MISSING)
        self._held = catboost.Pool(matrix, thread_count=1) if len(matrix) else None
        self._fitted, self._log_odds = (np.full(len(each), lesson.start) for each in (outcomes, matrix))
        self._seed, self._grown, self._kept = lesson.seed, 0, 0
        self.models: list[catboost.CatBoost] = []

    def grow(self, rounds: int) -> Floats:
        # CatBoost fades the noise in its split scores as a model lengthens. Each turn takes up where it was.
        length = self._grown * self._parameters["learning_rate"]
        noise = float(expit(np.log(len(self._fitted)) - length))
        own = {"iterations": rounds, "random_seed": self._seed + self._grown, "random_strength": noise}
        model = catboost.CatBoost(self._parameters | own).fit(self._learned.set_baseline(self._fitted))
        # A pool's baseline would be added to its predictions.
        self._fitted += model.predict(self._learned.set_baseline(0 * self._fitted), thread_count=1)
        if self._held is not None:
            self._log_odds = self._log_odds + model.predict(self._held, thread_count=1)
        self.models.append(model)
        self._grown += rounds
        return self._log_odds

    def keep(self) -> None:
        self._kept = len(self.models)

    def nodes(self) -> Nodes:
        trees = []
        for model in self.models[: self._kept]:
            ends = np.cumsum(model.get_tree_leaf_counts())[:-1]
            values, weights = (
                np.split(model.get_leaf_values(), ends),
                np.split(model.get_leaf_weights(), ends),
            )
            # The public ways to read the splits write a file or draw a graph.
            trees += [
                _nodes(model._get_tree_splits(tree, None), values[tree], weights[tree])
                for tree in range(len(values))
            ]
        return joined(trees)


def _nodes(splits: list[str], values: Floats, weights: Floats) -> Nodes:
    """An oblivious tree in heap order. A split reads "3, bin=36.5"; the first is a leaf's lowest bit."""
    tests = np.array([split.split(", bin=") for split in reversed(splits)], np.float64).reshape(-1, 2)
    column, threshold = np.repeat(tests, 2 ** np.arange(len(tests)), axis=0).T
    places, at_leaves = np.arange(2 * len(values) - 1), np.zeros(len(values))
    gains, sums = [at_leaves], values * weights
    for _ in splits:
        left, right = (sums / weights.clip(1e-300)).reshape(-1, 2).T
        pairs, sums = weights.reshape(-1, 2), sums.reshape(-1, 2).sum(axis=1)
        weights = pairs.sum(axis=1)
        gains.insert(0, pairs.prod(axis=1) / weights.clip(1e-300) * (left - right) ** 2)
    return Nodes(
        roots=np.array([0]),
        left=2 * places + 1,
        right=2 * places + 2,
        column=np.append(column, at_leaves + LEAF).astype(np.int64),
        threshold=np.append(threshold, at_leaves),
        missing_left=np.ones(len(places), np.bool_),
        value=np.append(np.zeros(len(column)), values),
        gain=np.concatenate(gains),
    )
