"""Each booster's settings: those that follow the sample, then the caller's, then the spec's."""

import math
from collections.abc import Mapping

import numpy as np

from riskpilot.data.learners_spec import BOOSTER_SETTINGS, BoosterSettings
from riskpilot.learners.contract import Settings, TrainingRows

STOPPING = ("most_rounds", "patience")
_MOST_ROUNDS = 2000


def default_settings(name: str, rows: TrainingRows) -> Settings:
    loans = rows.loans(np.ones_like(rows.outcomes))
    rarer = min(rows.loans(rows.outcomes), rows.loans(~rows.outcomes))
    columns = max(len(rows.features) if rows.usable is None else len(rows.usable[-1]), 1)
    evidence = rarer / columns
    leaves = int(np.clip(max(4 * evidence**0.2, rarer / 1000), 4, 31))
    common: Settings = {
        "learning_rate": 0.06 if rarer < 500 else 0.1,
        "num_leaves": leaves,
        "max_depth": 6,
        "min_data_in_leaf": int(np.clip(loans**0.5 / 2, 5, 200)),
        "lambda_l2": 5,
        "feature_fraction": round(float(np.clip(3 / columns**0.5, 0.1, 0.5)), 2),
        "max_bin": 255 if evidence >= 50 else 63,
        # With few defaults for each column, the best threshold is mostly luck and a random one does better.
        "extra_trees": evidence < 5,
    }
    own: dict[str, Settings] = {
        "lightgbm_goss": {"learning_rate": 0.05},
        "lightgbm_dart": {"learning_rate": 0.15},
        "lightgbm_extra_trees": {"num_leaves": 3 * leaves, "max_depth": 8, "feature_fraction": 0.6},
        "xgboost": {"learning_rate": 0.05, "bagging_fraction": 0.8},
        "catboost": {"learning_rate": 0.06, "max_depth": 4 if rarer < 500 else 6, "bagging_fraction": 0.8},
        "additive": {
            "learning_rate": 0.1,
            "num_leaves": 3,
            "max_bin": 24,
            "feature_fraction": round(float(np.clip(1 / columns**0.5, 0.05, 0.5)), 2),
        },
    }
    return {
        key: value for key, value in (common | own.get(name, {})).items() if key in BOOSTER_SETTINGS[name]
    }


def settle(name: str, rows: TrainingRows, given: Mapping[str, object] | None) -> Settings:
    """Everything that a fit needs. What the spec sets is never overridden."""
    asked = BoosterSettings.model_validate(given or {}).given(name)
    fixed = rows.learners.settings.get(name, BoosterSettings()).given(name)
    if fixed.keys() & STOPPING:
        asked.pop("rounds", None)
    settings: Settings = {**default_settings(name, rows), "good_share": 1.0, "ship": "all_rows"}
    settings |= asked | fixed
    to_see_all = math.ceil(1 / float(settings["good_share"]) - 1e-9)
    if "good_share" in fixed and "bags" not in fixed:  # A preset's bags were not chosen for downsampling.
        settings["bags"] = max(int(settings.get("bags", 1)), to_see_all)
    settings.setdefault("bags", to_see_all)
    if "rounds" in settings:
        return {key: value for key, value in settings.items() if key not in STOPPING}
    patience = max(round(2 / float(settings["learning_rate"])), 30)
    # Dropping trees sets DART's loss back for a while.
    return {
        "most_rounds": _MOST_ROUNDS,
        "patience": patience * (3 if name == "lightgbm_dart" else 1),
    } | settings
