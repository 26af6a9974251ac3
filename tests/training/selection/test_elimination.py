from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from scipy.special import expit
from sklearn.metrics import roc_auc_score

from riskpilot.data.errors import InputError
from riskpilot.data.scorecard_spec import ScorecardSpec
from riskpilot.data.selection_spec import SelectionSpec
from riskpilot.features.catalogue import Feature
from riskpilot.learners import TrainingRows, fit
from riskpilot.training.folds import assign_folds
from riskpilot.training.selection.elimination import select_features


def simulated(count, columns, weights, folds=2):
    rng = np.random.default_rng(0)
    values = rng.normal(size=(columns, count))
    bad = rng.random(count) < expit(np.array(weights) @ values[: len(weights)] - 1)
    frame = pl.DataFrame({f"x{place}": own for place, own in enumerate(values)})
    features = tuple(Feature(name=name, kind="number", description="", source="") for name in frame.columns)
    return TrainingRows(frame, features, bad, assign_folds(bad, None, count=folds, seed=0), None)


def select(rows, inputs=None, **keys):
    inputs = {name: frozenset([name]) for name in rows.frame.columns} | (inputs or {})
    return select_features(rows, SelectionSpec(**keys), inputs, seed=0, advance=lambda _: None)


@pytest.mark.parametrize("importance", ["gain", "permutation", "shapley"])
def test_each_measure_finds_the_features_that_matter(importance):
    usable, found = select(simulated(2000, 8, [1.5, 1, 0.7]), max_features=3, importance=importance)
    assert set(usable) == {frozenset({"x0", "x1", "x2"})}
    worths = [getattr(each, importance) for each in found.ranking]
    assert found.kept == ("x0", "x1", "x2")
    assert worths[0] > worths[1] > worths[2] > 2 * max(worths[3:])


def test_the_elbow_is_where_the_useful_features_end():
    _, found = select(simulated(4000, 8, [1.5, 1, 0.7]), keep="elbow")
    assert found.size == found.elbow == 3
    changes = {each.features: each.less_all for each in found.curve}
    assert changes[2].surely_below(0) and not changes[3].surely_below(0)


def test_shuffled_labels_stay_at_chance_where_choosing_once_would_not():
    rows = simulated(400, 300, [1.5], folds=3)
    rows = replace(rows, outcomes=np.random.default_rng(1).permutation(rows.outcomes))
    usable, found = select(rows, max_features=12)

    def auc(usable):
        fitted = fit("logistic", replace(rows, usable=usable), seed=0, advance=lambda _: None)
        return roc_auc_score(rows.outcomes, fitted.out_of_fold)

    assert auc(usable) < 0.56
    assert max(each.auc.value for each in found.curve) < 0.58
    assert auc(usable[-1:] * 4) > 0.62


def test_a_weak_feature_survives_among_much_noise_wherever_its_column_is():
    rows = simulated(800, 150, [0.5])
    usable, _ = select(replace(rows, features=rows.features[::-1]), max_features=10)
    assert all("x0" in own for own in usable)


def test_a_folds_own_outcomes_have_no_say_in_its_features():
    rows = simulated(600, 10, [0.5, 0.3])
    flipped = replace(rows, outcomes=np.where(rows.folds == 0, rows.frame["x9"] > 0, rows.outcomes))
    (before, _), (after, _) = (select(each, keep="best") for each in (rows, flipped))
    assert before[0] == after[0]
    assert before[1:] != after[1:]


def test_the_limit_holds_for_the_columns_behind_the_features():
    usable, _ = select(simulated(1500, 5, [1.5, 1, 0.7]), {"x0": frozenset("ab")}, max_features=3)
    assert set(usable) == {frozenset({"x0", "x1"})}


def test_a_forced_feature_stays_and_an_impossible_limit_is_refused():
    rows = simulated(600, 4, [1.5, 1])
    forced = replace(rows, scorecard=ScorecardSpec(features={"x2": {"force": True}, "x3": {"force": True}}))
    assert set(select(forced, max_features=3)[0]) == {frozenset({"x0", "x2", "x3"})}
    with pytest.raises(InputError, match='max_features is 1, but the scorecard forces in "x2", "x3"'):
        select(forced, max_features=1)
    with pytest.raises(InputError, match="every feature is made from more columns"):
        select(rows, dict.fromkeys(rows.frame.columns, frozenset("ab")), max_features=1)
