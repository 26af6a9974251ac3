"""A row of weight 3 is three rows, except in what could identify someone."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from scipy.special import expit

from riskpilot import learners
from riskpilot.features.catalogue import Feature
from riskpilot.learners.categories import common_levels, encode
from riskpilot.training.folds import assign_folds

both = pytest.mark.parametrize("name", ["logistic", "lightgbm"])


def fit(name, rows):
    return learners.fit(name, rows, seed=0, advance=lambda share: None)


@pytest.fixture(scope="module")
def weighted():
    random = np.random.default_rng(0)
    size = 3000
    income, late = random.normal(size=size), random.choice([0, 1, 2, 96, np.nan], size)
    job = random.choice(["clerk", "miner", "nurse"], size, p=[0.6, 0.3, 0.1])
    outcomes = random.logistic(size=size) < -2 - income + (job == "miner") + (late == 96)
    frame = pl.DataFrame({"income": np.exp(income), "late": late, "job": job}, nan_to_null=True)
    features = tuple(
        Feature(name=name, kind=kind, description="", source="", special=special)
        for name, kind, special in (
            ("income", "number", ()),
            ("late", "number", (96,)),
            ("job", "category", ()),
        )
    )
    weights = random.integers(0, 3, size) + 3.0 * (outcomes & (job == "clerk")) + (income > 1)
    folds = assign_folds(outcomes, None, count=5, seed=0)
    return learners.TrainingRows(frame, features, outcomes, folds, np.arange(size), weights)


def repeated(rows):
    each = np.repeat(np.arange(len(rows.outcomes)), rows.weights.astype(int))
    return learners.TrainingRows(rows.frame[each], rows.features, rows.outcomes[each], rows.folds[each], each)


def test_logistic_weights_are_repeated_rows(weighted):
    copies = repeated(weighted)
    ours, theirs = fit("logistic", weighted), fit("logistic", copies)
    assert ours.settings == theirs.settings
    assert ours.importance == pytest.approx(theirs.importance, abs=1e-3)
    np.testing.assert_allclose(
        ours.term.log_odds(copies.frame), theirs.term.log_odds(copies.frame), atol=3e-3
    )
    np.testing.assert_allclose(ours.out_of_fold[copies.customers], theirs.out_of_fold, atol=3e-3)


def test_lightgbm_weights_are_repeated_rows_where_bins_and_leaf_sizes_do_not_bind(weighted):
    """LightGBM draws its bins, and fills its leaves, by rows. So here every value is a common one."""
    coarse = weighted.frame.with_columns(
        income=(pl.col("income") > 1).cast(pl.Float64), late=pl.col("late").clip(1)
    )
    rows = replace(weighted, frame=coarse, features=weighted.features[:2])
    copies = repeated(rows)
    ours, theirs = fit("lightgbm", rows), fit("lightgbm", copies)
    assert ours.settings == theirs.settings
    np.testing.assert_allclose(ours.term.log_odds(coarse), theirs.term.log_odds(coarse), atol=1e-4)
    np.testing.assert_allclose(ours.out_of_fold[copies.customers], theirs.out_of_fold, atol=1e-4)
    assert expit(ours.out_of_fold[copies.customers]).mean() == pytest.approx(copies.outcomes.mean())


def test_category_numbers_count_weights(weighted):
    def encoded(rows):
        levels = common_levels(rows, "job")
        return encode(levels, rows.outcomes, rows.customers % 5, rows.folds == 0, rows.weights)

    copies = repeated(weighted)
    (our_table, ours), (their_table, theirs) = encoded(weighted), encoded(copies)
    assert our_table == their_table
    np.testing.assert_array_equal(ours[copies.customers], theirs)


def test_a_heavy_row_does_not_make_its_level_common(weighted):
    job = weighted.frame["job"].clone().scatter(np.arange(12), "astronaut")
    weights = np.where(np.arange(len(job)) < 3, 0.0, 50.0)
    rows = replace(weighted, frame=weighted.frame.with_columns(job), weights=weights)
    assert common_levels(rows, "job").kept == ("clerk", "miner", "nurse")


@both
def test_weights_of_one_change_nothing(name, weighted):
    plain, ones = (fit(name, replace(weighted, weights=each)) for each in (None, np.ones(3000)))
    np.testing.assert_allclose(ones.out_of_fold, plain.out_of_fold, atol=1e-9)


@both
def test_a_refit_on_the_same_rows_is_the_same_model(name, weighted):
    first = fit(name, weighted)
    again = learners.refit(name, weighted, first, seed=0)
    assert again.settings == first.settings
    np.testing.assert_allclose(
        again.term.log_odds(weighted.frame), first.term.log_odds(weighted.frame), atol=0.01
    )
