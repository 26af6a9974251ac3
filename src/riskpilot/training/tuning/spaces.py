"""For each booster: the tree shapes that may be tried, and those known to be good, which come first."""

from optuna.distributions import BaseDistribution, FloatDistribution, IntDistribution

from riskpilot.data.learners_spec import BOOSTER_SETTINGS, BoosterSettings
from riskpilot.learners import TrainingRows
from riskpilot.learners.boosting.settings import default_settings
from riskpilot.learners.contract import Settings
from riskpilot.training.tuning.results import Shape

_SPACE: dict[str, IntDistribution | FloatDistribution] = {
    "num_leaves": IntDistribution(3, 64, log=True),
    "max_depth": IntDistribution(2, 8),
    "min_data_in_leaf": IntDistribution(1, 500, log=True),
    "lambda_l2": FloatDistribution(0.01, 500, log=True),
    "feature_fraction": FloatDistribution(0.05, 1, log=True),
    "feature_fraction_bynode": FloatDistribution(0.2, 1),
    "bagging_fraction": FloatDistribution(0.4, 1),
    "extra_trees": IntDistribution(0, 1),
}
_NARROWER: dict[str, dict[str, IntDistribution | FloatDistribution]] = {
    # Every level doubles a symmetric tree, and with it the cost of scoring.
    "catboost": {"max_depth": IntDistribution(2, 7), "lambda_l2": FloatDistribution(0.1, 100, log=True)},
    "additive": {"num_leaves": IntDistribution(2, 4), "max_depth": IntDistribution(1, 3)},
}
# In the order of the space. They suit, in turn: weak signals, nearly certain outcomes, and what lies between.
_STARTS = (
    (5, 3, 40, 50, 0.25, 1.0, 0.7, 0),
    (48, 8, 1, 0.1, 1.0, 0.3, 1.0, 0),
    (16, 6, 20, 30, 0.3, 1.0, 0.8, 0),
)


def space_of(learner: str, rows: TrainingRows) -> dict[str, BaseDistribution]:
    """What the spec sets is not searched."""
    fixed = rows.learners.settings.get(learner, BoosterSettings()).given(learner)
    whole = _SPACE | _NARROWER.get(learner, {})
    return {key: each for key, each in whole.items() if key in BOOSTER_SETTINGS[learner] - fixed.keys()}


def starts_of(learner: str, rows: TrainingRows) -> list[Shape]:
    """The learner's own default is the first."""
    bounds = _SPACE | _NARROWER.get(learner, {})
    known: list[Settings] = [{**dict.fromkeys(_SPACE, 1.0), **default_settings(learner, rows)}]
    known += [dict(zip(_SPACE, each, strict=True)) for each in _STARTS]
    if "feature_fraction_bynode" not in BOOSTER_SETTINGS[learner]:
        for each in known:
            each["feature_fraction"] = float(each["feature_fraction"]) * float(
                each["feature_fraction_bynode"]
            )
    starts: list[Shape] = []
    for given in known:
        start = {
            key: type(bounds[key].low)(min(max(float(given[key]), bounds[key].low), bounds[key].high))
            for key in space_of(learner, rows)
        }
        if start not in starts:
            starts.append(start)
    return starts
