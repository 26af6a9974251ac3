from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from riskpilot.learners import Fit, TrainingRows
from riskpilot.scoring.columns import CategoryTable
from riskpilot.scoring.points import PointsTable
from riskpilot.training import blending
from riskpilot.training.blend_review import with_blend
from riskpilot.training.blending import MOST_MEMBERS, blend
from riskpilot.training.contest import Contest

COUNT = 30_000
PARTS = np.random.default_rng(0).normal(size=(8, COUNT))


def rows_for(log_odds):
    outcomes = np.random.default_rng(1).random(COUNT) < expit(log_odds)
    return TrainingRows(pl.DataFrame(), (), outcomes, np.arange(COUNT) % 4, None)


def fits_of(*log_odds):
    def fit(name, own):
        table = CategoryTable.of(name, {"yes": 1.0}, other=0.0, missing=0.0)
        return Fit(PointsTable(-1.0, (table,)), own, True, "", {}, {name: 1.0})

    return {name: fit(name, own) for name, own in zip("abcdefgh", log_odds, strict=False)}


def reviewed(fits, rows, given=None):
    return with_blend(Contest(rows, fits, dict.fromkeys(fits, 1.0)), given, 1000)


ROWS = rows_for(-2 + 0.8 * PARTS[0] + 0.4 * PARTS[1] - 0.5 * PARTS[2])


def test_weights_match_a_logistic_regression_and_none_is_negative():
    found = blend(fits_of(*PARTS[:4]), ROWS)
    peer = LogisticRegression(C=np.inf, tol=1e-9).fit(PARTS[:2].T, ROWS.outcomes)
    assert found.converged
    assert found.weights == pytest.approx(dict(zip("ab", peer.coef_[0], strict=True)), abs=0.01)
    assert found.intercept == pytest.approx(peer.intercept_[0], abs=0.01)
    assert expit(found.out_of_fold).mean() == pytest.approx(ROWS.outcomes.mean(), rel=0.005)


def test_the_terms_add_up_to_the_weighted_members_and_the_intercept():
    found = blend(fits_of(*PARTS[:2]), ROWS)
    log_odds = found.term.log_odds(pl.DataFrame({"a": ["yes", "no"], "b": ["no", "yes"]}))
    assert log_odds == pytest.approx([found.intercept - found.weights[name] for name in "ba"], abs=1e-12)


@pytest.mark.parametrize("given", [None, {"a": 2, "b": 1}])
def test_a_folds_outcomes_do_not_reach_its_weights(given):
    fits, held = fits_of(*PARTS[:3]), ROWS.folds == 0
    before, after = (
        blend(fits, rows, given).out_of_fold for rows in (ROWS, replace(ROWS, outcomes=ROWS.outcomes ^ held))
    )
    np.testing.assert_array_equal(before[held], after[held])
    assert np.abs(before - after)[~held].mean() > 0.3


def test_the_number_of_members_is_bounded():
    strengths = np.linspace(0.9, 0.3, 8)
    assert list(blend(fits_of(*PARTS), rows_for(strengths @ PARTS)).weights) == list(
        "abcdefgh"[:MOST_MEMBERS]
    )


def test_the_member_with_least_weight_for_its_leaves_goes_first(monkeypatch):
    leaves = {"a": 600, "b": 500, "c": 0}
    monkeypatch.setattr(blending, "leaves_of", lambda fit: leaves[fit.term.inputs[0]])
    fits = fits_of(PARTS[0], PARTS[1], -PARTS[2])
    assert set(blend(fits, ROWS, most_leaves=1100).weights) == {"a", "b", "c"}
    assert set(blend(fits, ROWS, most_leaves=1000).weights) == {"a", "c"}


def test_a_blend_that_wins_is_champion_and_its_members_correlations_are_given():
    first, second = -2 + PARTS[0] + 0.3 * PARTS[1], -2 + 0.3 * PARTS[0] + PARTS[1]
    contest, results = reviewed(fits_of(first, second), ROWS)
    assert results.kept and contest.champion == "blend"
    assert results.log_loss < min(each.log_loss for each in results.candidates.values())
    assert results.candidates["a"].correlations["b"] == pytest.approx(0.6 / 1.09, abs=0.02)


def test_a_blend_that_loses_is_not_kept_unless_its_weights_are_given():
    truth = -2 + PARTS[0]
    fits, rows = fits_of(truth, truth + 0.1 * PARTS[1]), rows_for(truth)
    contest, results = reviewed(fits, rows)
    assert not results.kept and list(contest.fits) == ["a", "b"]
    assert results.finding.startswith("The blend is not kept. It has an out-of-fold log loss of")
    assert reviewed(fits, rows, {"a": 1, "b": 1})[0].champion == "blend"


def test_constants_are_not_blended():
    fits = fits_of(PARTS[0], np.zeros(COUNT))
    fits["b"] = replace(fits["b"], term=PointsTable(0.0, ()))
    assert "takes two models that learned something" in reviewed(fits, ROWS)[1].finding
