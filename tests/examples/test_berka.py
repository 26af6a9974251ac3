from datetime import date

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import riskpilot
from tests.examples.published import write_berka_transactions

EXAMPLE = "berka"


@pytest.fixture(scope="module")
def with_later_transactions(spec, real_data):
    """The copy stops at each loan. Here the bad loans' accounts go deep into the red from that day on."""
    earlier = pl.read_parquet(real_data / "berka" / "trans_preloan.parquet")
    loans = pl.read_csv(spec.parent / "data" / "loan.asc", separator=";")
    later = pl.concat([loans, loans.with_columns(date=pl.lit(981231, pl.Int64))]).select(
        "account_id",
        "date",
        trans_id=pl.int_range(pl.len()) + 5_000_000,
        type=pl.lit("VYDAJ"),
        amount="payments",
        balance=pl.when(pl.col("status").is_in(["B", "D"])).then(-40_000.0).otherwise(40_000.0),
        k_symbol=pl.lit("UVER"),
    )
    path = spec.parent / "whole_trans.asc"
    write_berka_transactions(pl.concat([earlier, later], how="diagonal"), path)
    return path


def test_the_model_beats_the_published_study_out_of_fold(results):
    assert results.models[results.champion].out_of_fold.metrics["auc"].value > 0.864
    assert results.split.training.defaults + results.split.holdout.defaults == 76
    assert results.verdict.basis == "out_of_fold"


def test_age_is_an_input_but_nothing_else_from_the_birth_number(results):
    names = {feature.name for feature in results.features}
    assert {name for name in names if not name.startswith(("transactions_", "cards_", "district_"))} == {
        "amount", "duration", "payments", "age", "account_frequency", "account_date_days_before",
    }  # fmt: skip


def test_the_look_ups_reach_the_owner_and_the_district(features):
    # Account 1787 was opened on 22 March 1993 in Sokolov, by a woman born on 22 July 1947.
    loan = features.row(by_predicate=pl.col("loan_id").cast(int) == 5314, named=True)
    assert loan["age"] == pytest.approx((date(1993, 7, 5) - date(1947, 7, 22)).days / 365.25)
    assert loan["account_date_days_before"] == 105
    assert loan["district_A11"] == 9650


def test_only_cards_issued_before_the_loan_count(features):
    assert features["cards_count_all"].sum() == 170 - 134


def test_later_transactions_change_no_feature(spec, features, with_later_transactions):
    again = riskpilot.build_features(spec, tables={"transactions": with_later_transactions})
    assert_frame_equal(again, features, check_exact=True)


def test_scoring_needs_no_district_table_and_ignores_later_transactions(
    spec, results, model, with_later_transactions
):
    data = spec.parent / "data"
    files = {
        "account": "account",
        "owner": "disp",
        "client": "client",
        "cards": "card",
        "transactions": "trans",
    }
    tables = {name: data / f"{file}.asc" for name, file in files.items()}
    scores = model.score(data / "loan.asc", tables=tables)
    assert scores.height == 682
    held_out = pl.read_csv(data / "loan.asc", separator=";")["date"] >= 980129
    evaluated = results.models[results.champion].metrics["mean_pd"].value
    assert scores["pd"].filter(held_out).mean() == pytest.approx(evaluated)
    again = model.score(data / "loan.asc", tables=tables | {"transactions": with_later_transactions})
    assert_frame_equal(again, scores, check_exact=True)
