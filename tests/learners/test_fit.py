"""What every learner promises."""

import json
from functools import cache

import numpy as np
import polars as pl
import pytest
from scipy.special import expit
from sklearn.metrics import roc_auc_score

from riskpilot import learners
from riskpilot.data.errors import InputError
from riskpilot.features.catalogue import Feature
from riskpilot.learners.design import Design
from riskpilot.scoring.terms import term_from_data, term_to_data
from riskpilot.stats import kernels
from riskpilot.training.folds import assign_folds

every_learner = pytest.mark.parametrize("name", learners.ALL_LEARNERS)
INCOME = '^in"come, {net}\n.*$'


def rows_of(columns, outcomes, customers=None):
    frame = pl.DataFrame(columns, nan_to_null=True)
    features = tuple(
        Feature(
            name=name,
            kind="category" if dtype == pl.String else "number",
            description=name,
            source="applications",
            special=(96, 98) if name == "late" else (),
        )
        for name, dtype in frame.schema.items()
    )
    folds = assign_folds(outcomes, customers, count=5, seed=0)
    return learners.TrainingRows(frame, features, outcomes, folds, customers)


def fit(name, rows):
    return learners.fit(name, rows, seed=0, advance=lambda share: None)


def briefly(name, rows, advance=lambda share: None):
    """The slower boosters stop early, where convergence is not what is tested."""
    settings = None if name in learners.LEARNER_NAMES else {"most_rounds": 60}
    return learners.fit(name, rows, seed=0, advance=advance, settings=settings)


def simulated(count=4000, seed=0):
    random = np.random.default_rng(seed)
    wealth = random.normal(size=count)
    late = random.choice([0, 1, 2, 96, 98, np.nan], count)
    job = random.choice(["clerk", "miner", "*", None], count)
    log_odds = -2 - wealth + 1.0 * (job == "miner")
    log_odds += np.select([late == 96, late == 98, np.isnan(late)], [2, -2, 1], late / 4)
    job[:9] = "astronaut"
    columns = {
        INCOME: np.exp(3 * wealth),
        "late": late,
        "job": job.tolist(),
        "reference": [f"applicant {seed} {row}" for row in range(count)],
        "*": random.choice([-1.7e308, -1e300, 0, 5e-324, 1e-310, 1e300, 1.7e308], count),
        "constant": np.ones(count),
        "empty": np.full(count, np.nan),
    }
    return rows_of(columns, random.logistic(size=count) < log_odds), log_odds


@cache
def fitted(name):
    return fit(name, simulated()[0])


@every_learner
def test_comes_close_to_the_true_pds(name):
    (rows, truth), (fresh, fresh_truth), found = simulated(), simulated(seed=1), fitted(name)
    assert found.converged
    assert np.abs(expit(found.out_of_fold) - expit(truth)).mean() < 0.05
    assert np.abs(expit(found.term.log_odds(fresh.frame)) - expit(fresh_truth)).mean() < 0.05
    assert expit(found.out_of_fold).mean() == pytest.approx(rows.outcomes.mean(), rel=0.01)
    assert set(found.importance) == set(found.term.inputs) <= {INCOME, "late", "job", "*"}
    assert sum(found.importance.values()) == pytest.approx(1)
    assert set(list(found.importance)[:2]) == {INCOME, "late"}


@every_learner
def test_each_special_code_has_its_own_effect(name):
    frame = simulated()[0].frame
    code_98, ordinary, null, code_96 = (
        fitted(name).term.log_odds(frame.with_columns(late=pl.lit(value, pl.Float64))).mean()
        for value in (98, 1, None, 96)
    )
    assert min(np.diff([code_98, ordinary, null, code_96])) > 0.4


@every_learner
def test_a_saved_term_names_no_rare_level_and_scores_alike_row_by_row(name):
    term, frame = fitted(name).term, simulated()[0].frame
    document, arrays = term_to_data(term)
    text = json.dumps(document, allow_nan=False)
    assert "miner" in text
    assert "astronaut" not in text
    assert "applicant" not in text
    loaded = term_from_data(json.loads(text), arrays)
    assert [loaded.log_odds(frame[row])[0] for row in range(200)] == term.log_odds(frame)[:200].tolist()


@every_learner
def test_the_number_of_cores_changes_nothing(name, monkeypatch, capfd):
    monkeypatch.setattr("riskpilot.learners.ridge._TASK_CELLS", 1)
    rows, fits, shares = simulated(9000)[0], [], []
    for count in (1, 3):
        monkeypatch.setattr(kernels, "cores", lambda count=count: count)
        shares.clear()
        fits.append(briefly(name, rows, shares.append))
    np.testing.assert_equal(term_to_data(fits[0].term), term_to_data(fits[1].term))
    assert np.array_equal(fits[0].out_of_fold, fits[1].out_of_fold)
    assert shares == sorted(shares)
    assert 0 <= shares[0] < shares[-1] == 1
    assert capfd.readouterr() == ("", "")


@every_learner
def test_noise_stays_at_chance_out_of_fold(name):
    random = np.random.default_rng(0)
    columns = {f"number {place}": random.normal(size=3000) for place in range(20)}
    columns["postcode"] = random.integers(200, size=3000).astype(str)
    rows = rows_of(columns, random.random(3000) < 0.2)
    assert roc_auc_score(rows.outcomes, fit(name, rows).out_of_fold) == pytest.approx(0.5, abs=0.04)


@every_learner
@pytest.mark.parametrize(
    "columns", [{}, {"same": np.ones(100), "empty": np.full(100, np.nan)}, {"job": ["clerk"] * 100}]
)
def test_with_nothing_to_learn_the_model_is_the_default_rate(name, columns):
    found = fit(name, rows_of(columns, np.arange(100) < 20))
    assert (found.term.inputs, found.importance) == ((), {})
    assert "the model is a constant" in found.convergence
    tolerance = 2e-4 if found.scorecard else 1e-6  # Points have two decimals.
    np.testing.assert_allclose(expit(found.term.log_odds(pl.DataFrame({"id": [1]}))), 0.2, rtol=tolerance)
    np.testing.assert_allclose(expit(found.out_of_fold), 0.2, rtol=tolerance)


@every_learner
@pytest.mark.parametrize("case", ["separable", "categories only", "two defaults", "one bad customer"])
def test_awkward_samples_give_finite_log_odds(name, case):
    places = np.arange(200)
    outcomes = places < (2 if case == "two defaults" else 40)
    columns = {"job": np.where(places < 50, "a", "b")} if case == "categories only" else {"x": places + 0.0}
    rows = rows_of(columns, outcomes, np.maximum(places, 39) if case == "one bad customer" else None)
    found = briefly(name, rows)
    assert np.isfinite([found.out_of_fold, found.term.log_odds(rows.frame)]).all()
    if case in ("separable", "categories only"):
        assert roc_auc_score(outcomes, found.out_of_fold) > 0.95


@every_learner
def test_a_small_wide_sample(name):
    random = np.random.default_rng(0)
    factors = random.normal(size=(5, 500))
    columns = {f"x{place}": np.exp(factors[place % 5] + random.normal(size=500) / 2) for place in range(200)}
    truth = 2 * factors[0] - 3
    rows = rows_of(columns, random.logistic(size=500) < truth)
    found = fit(name, rows)
    allowed = 0.03 if name in ("logistic", "lightgbm") else 0.04
    assert roc_auc_score(rows.outcomes, found.out_of_fold) > roc_auc_score(rows.outcomes, truth) - allowed


def test_the_shipped_forest_carries_the_level_shift(monkeypatch):
    found, rows = fitted("lightgbm"), simulated()[0]
    monkeypatch.setattr("riskpilot.learners.boosting.fitting.level_shift", lambda *_: 0.0)
    plain = fit("lightgbm", rows)
    shift = found.out_of_fold[0] - plain.out_of_fold[0]
    assert 0 != round(shift, 4) == found.settings["log_odds_shift"]
    np.testing.assert_allclose(found.term.log_odds(rows.frame) - plain.term.log_odds(rows.frame), shift)


def test_the_points_table_is_the_linear_model():
    rows = simulated()[0]
    twin = rows.frame["late"] * 2 + 1000  # Missing in the same rows, so the two share an indicator.
    rare = np.where(np.arange(4000) < 5, 1e9, 0)
    rows = rows_of(rows.frame.to_dict() | {"twin": twin, "rare": rare}, rows.outcomes)
    design = Design(rows)
    coefficients = np.random.default_rng(0).normal(size=len(design.matrix))
    table, _ = design.points_table(coefficients)
    assert "rare" in table.inputs
    np.testing.assert_allclose(table.log_odds(rows.frame), coefficients @ design.matrix, atol=1e-5)


def test_an_unknown_learner_is_refused():
    with pytest.raises(InputError, match=r'no model called "lightgmb"\. Did you mean "lightgbm"'):
        fit("lightgmb", simulated(100)[0])
