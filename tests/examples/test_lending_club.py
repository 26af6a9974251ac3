import polars as pl
import pytest
from polars.testing import assert_frame_equal

import riskpilot
from tests.examples.published import EXAMPLES

EXAMPLE = "lending_club"
PRICE = {"int_rate", "grade", "sub_grade", "installment", "funded_amnt", "funded_amnt_inv"}
LATER = ("total_pymnt", "total_rec", "recover", "last_pymnt", "last_credit", "settlement", "out_prncp")


def test_every_loan_is_read_with_its_outcome(results):
    training, holdout = results.split.training, results.split.holdout
    assert training.loans + holdout.loans == 42_535
    assert training.defaults + holdout.defaults == 6_431


def test_the_out_of_time_auc_is_an_honest_one(results):
    assert results.split.training.last_date < results.split.holdout.first_date
    assert 0.67 <= results.models[results.champion].metrics["auc"].value <= 0.73


def test_neither_the_price_nor_later_events_are_inputs(results):
    kinds = {feature.name: feature.kind for feature in results.features}
    assert not [name for name in kinds if name in PRICE or any(word in name for word in LATER)]
    assert set(results.excluded) >= PRICE
    assert kinds["revol_util"] == kinds["earliest_cr_line_days_before"] == "number"


def test_loans_score_the_same_before_they_are_priced(spec, model):
    published = spec.parent / "data" / "LoanStats3a.csv"
    scores = model.score(published)
    assert scores.height == 42_535
    assert scores["pd"].mean() == pytest.approx(6_431 / 42_535, abs=0.01)
    cells = pl.read_csv(published, skip_lines=1, n_rows=200, infer_schema=False).head(200)
    unpriced = cells.drop(
        *PRICE, "loan_status", *(c for c in cells.columns if any(word in c for word in LATER))
    )
    assert_frame_equal(model.score(unpriced), scores.head(200), rel_tol=1e-9)


def with_policy(spec, name):
    run = spec.parent / name
    results = riskpilot.apply_policy(spec.parent / "run", EXAMPLES / EXAMPLE / f"{name}.yaml", out=run)
    return results.decisions.strategy.holdout, riskpilot.load(run)


@pytest.fixture(scope="module")
def loans_of_2011(real_data):
    loans = pl.read_parquet(real_data / EXAMPLE / "loans.parquet").filter(issue_year="2011")
    return loans.with_columns(
        cash=pl.col("total_pymnt") - pl.col("collection_recovery_fee") - pl.col("funded_amnt")
    )


def test_the_profit_of_2011_is_foreseen_within_15_per_cent(spec, results, loans_of_2011):
    book = with_policy(spec, "before_costs")[0].everyone
    assert results.split.training.last_date.startswith("2010-12")
    assert book.realised_profit == pytest.approx(loans_of_2011["cash"].sum(), rel=1e-4)
    assert book.expected_profit == pytest.approx(31.8e6, rel=0.15)


def test_with_dear_funding_the_policy_earns_more_than_approving_everyone(spec, results, loans_of_2011):
    strategy, model = with_policy(spec, "policy")
    assert strategy.gain.surely_above(0)
    scores = model.score(loans_of_2011, money=True)
    funding = 0.08 * (pl.col("total_rec_int") + pl.col("total_rec_late_fee")) / pl.col("int_rate")
    earned = loans_of_2011.select(pl.col("cash") - funding).to_series()
    approved = scores["decision"] == "approve"
    assert earned.filter(approved).sum() - earned.sum() == pytest.approx(strategy.gain.value, rel=1e-3)
    assert ((scores["expected_profit"] > 0) == (scores["break_even_rate"] < loans_of_2011["int_rate"])).all()
