"""What each preset fits. Settings follow only the book's size and what cross-validation finds."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from riskpilot.data.learners_spec import BOOSTER_SETTINGS
from riskpilot.data.modelling_spec import Preset
from riskpilot.learners import LEARNER_NAMES, TrainingRows
from riskpilot.learners.contract import Settings
from riskpilot.stats.calibration import log_losses
from riskpilot.training.contest import Contest, Recipe

MOST_LEAVES: dict[Preset, int] = {"fast": 30_000, "standard": 30_000, "best": 120_000}
"""In a blend's forests together, which bounds the time to score and to explain."""

_PLAIN_TREES, _RANDOM_TREES = "lightgbm", "lightgbm_extra_trees"
_SMALL_BOOK = 2500
_COST_OF_A_ROW = 30
"""Beside its histograms, in columns."""
_MOST_WORK = 2_500_000
_CLEAR_SIGNAL = 0.4
"""The share of a constant's log loss that a model explains, beyond which outcomes are hardly chance."""
_CLEAR_SIGNAL_AFFORDS = 4


def fit_preset(
    preset: Preset,
    names: Sequence[str] | None,
    contest: Contest,
    *,
    ratios: frozenset[str],
    seed: int,
    progress: Callable[[str, float], None],
) -> tuple[Contest, list[str]]:
    """The contest with the named models, or else the preset's own; and what the preset left out.

    Only boosters get the `ratios` among the contest's features, so the others stay plain comparators.
    """
    wanted = names or (LEARNER_NAMES if preset == "fast" else (*LEARNER_NAMES, _RANDOM_TREES))
    notes = []
    for name in wanted:
        recipe = Recipe(name, without=frozenset() if name in BOOSTER_SETTINGS else ratios)
        if name == _RANDOM_TREES and not names and not _affords_random_trees(contest):
            notes.append(
                f"{name} was not fitted, as on a book of this size it adds much time and little else."
            )
            continue
        if preset != "fast" and name in _STANDARD:
            recipe = replace(recipe, settings=_STANDARD[name](contest))
        contest = contest.entering(name, recipe, seed=seed, progress=progress)
    return contest, notes


def _plain_trees(contest: Contest) -> Settings:
    if len(contest.rows.outcomes) < _SMALL_BOOK:
        return {"bags": 3, "bagging_fraction": 0.7}
    return {}


def _random_trees(contest: Contest) -> Settings:
    """Where outcomes are hardly chance, small groups of like loans tell something; elsewhere not."""
    if _signal_is_clear(contest):
        own: Settings = {"num_leaves": 32, "min_data_in_leaf": 1, "lambda_l2": 0.1, "max_bin": 255}
        return own | {"max_depth": 6, "feature_fraction": 0.5, "learning_rate": 0.07}
    small = len(contest.rows.outcomes) < _SMALL_BOOK
    own = {"lambda_l2": 10, "learning_rate": 0.03} if small else {"lambda_l2": 30, "learning_rate": 0.1}
    return own | {"num_leaves": 16, "max_depth": 6, "min_data_in_leaf": 5, "feature_fraction": 0.5}


_STANDARD = {_PLAIN_TREES: _plain_trees, _RANDOM_TREES: _random_trees}


def _work(rows: TrainingRows) -> int:
    return len(rows.outcomes) * (len(rows.usable[-1] if rows.usable else rows.features) + _COST_OF_A_ROW)


def _affords_random_trees(contest: Contest) -> bool:
    return _work(contest.rows) <= _MOST_WORK * (_CLEAR_SIGNAL_AFFORDS if _signal_is_clear(contest) else 1)


def _signal_is_clear(contest: Contest) -> bool:
    """By the models so far."""
    outcomes = contest.rows.outcomes
    rate = outcomes.mean()
    constant = -rate * np.log(rate) - (1 - rate) * np.log1p(-rate)
    losses = (log_losses(outcomes, fit.out_of_fold).mean() for fit in contest.fits.values())
    return bool(min(losses, default=constant) < (1 - _CLEAR_SIGNAL) * constant)
