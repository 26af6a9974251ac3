"""XGBoost's adapter."""

import json
from typing import Any

import numpy as np
import xgboost

from riskpilot.learners.boosting.adapter import Lesson
from riskpilot.learners.boosting.codes import code_matrix
from riskpilot.learners.boosting.nodes import Nodes, joined
from riskpilot.scoring.trees import LEAF
from riskpilot.stats.arrays import Floats

_FIXED = {
    "objective": "binary:logistic",
    "base_score": 0.5,
    "tree_method": "hist",
    "grow_policy": "lossguide",
    "max_bin": 256,
    "nthread": 1,
    "verbosity": 0,
    # Otherwise draws come from the thread's generator, and depend on which booster ran there last.
    "seed_per_iteration": True,
}
_NAMES = {
    "learning_rate": "eta",
    "num_leaves": "max_leaves",
    "max_depth": "max_depth",
    "min_sum_hessian_in_leaf": "min_child_weight",
    "lambda_l1": "alpha",
    "lambda_l2": "lambda",
    "feature_fraction": "colsample_bytree",
    "feature_fraction_bynode": "colsample_bynode",
    "bagging_fraction": "subsample",
}


class Booster:
    rounds_per_turn = 10

    def __init__(self, lesson: Lesson) -> None:
        settings, coded = dict(lesson.settings), lesson.columns.coded
        # XGBoost measures a leaf by its hessian alone, so rows become that of so many average rows.
        hessian = float(settings.pop("min_data_in_leaf")) / (2 + 2 * np.cosh(lesson.start))
        settings["min_sum_hessian_in_leaf"] = max(float(settings.get("min_sum_hessian_in_leaf", 0)), hessian)
        parameters: dict[str, Any] = _FIXED | {_NAMES[key]: value for key, value in settings.items()}
        parameters["seed"] = lesson.seed
        if any(lesson.columns.signs):
            parameters["monotone_constraints"] = lesson.columns.signs
        self._learned = xgboost.QuantileDMatrix(
            code_matrix(coded, lesson.learned, np.nan),
            lesson.rows.outcomes[lesson.learned],
            weight=lesson.weights,
            base_margin=np.full(len(lesson.learned), lesson.start),
            max_bin=256,
            nthread=1,
        )
        self._held = [
            xgboost.DMatrix(
                code_matrix(coded, rows, np.nan), base_margin=np.full(len(rows), lesson.start), nthread=1
            )
            for rows in [lesson.held]
            if len(rows)
        ]
        # It keeps running predictions for the matrices that it is given here.
        self.model = xgboost.Booster(parameters, [self._learned, *self._held])
        self._grown = self._kept = 0

    def grow(self, rounds: int) -> Floats:
        for _ in range(rounds):
            self.model.update(self._learned, self._grown)
            self._grown += 1
        return np.concatenate(
            [np.empty(0), *(self.model.predict(each, output_margin=True) for each in self._held)]
        )

    def keep(self) -> None:
        self._kept = self._grown

    def nodes(self) -> Nodes:
        trees = json.loads(self.model.save_raw("json"))["learner"]["gradient_booster"]["model"]["trees"]
        return joined([_nodes(tree) for tree in trees[: self._kept]])


def _nodes(tree: dict[str, Any]) -> Nodes:
    left = np.array(tree["left_children"])
    # A leaf's value stands in place of a condition. The text is the shortest that gives back the float32.
    conditions = np.array(tree["split_conditions"], np.float32).astype(np.float64)
    return Nodes(
        roots=np.array([0]),
        left=left,
        right=np.array(tree["right_children"]),
        column=np.where(left < 0, LEAF, tree["split_indices"]),
        threshold=np.ceil(conditions) - 1,  # XGBoost sends a code left if it is strictly below.
        missing_left=np.array(tree["default_left"], np.bool_),
        value=np.where(left < 0, conditions, 0.0),
        gain=np.array(tree["loss_changes"], np.float64),
    )
