import numpy as np
import polars as pl
import pytest

from riskpilot.training.money.fitting import fit_money
from riskpilot.training.money.results import StrategyResults
from riskpilot.training.money.strategy import study_strategy
from tests.ledger import money_spec, portfolio_of, simulated_loans

LOANS = simulated_loans(3000).with_columns(
    cash=pl.col("principal")
    + pl.col("interest")
    + pl.col("recovered")
    - pl.col("amount")
    - 0.04 * pl.col("years")
)
HELD = LOANS.tail(1000)


def study(loans=LOANS, held=1000, cutoff=0.2, **keys):
    portfolio = portfolio_of(loans, held)
    money = fit_money(money_spec(**{"funding_cost": 0.04} | keys), portfolio, "life")
    return study_strategy(money, portfolio, portfolio.training.pds < cutoff, portfolio.holdout.pds < cutoff)


def test_each_point_sums_the_loans_below_its_cutoff():
    results = study()
    assert StrategyResults.model_validate_json(results.model_dump_json()) == results
    for cutoff, book in zip(
        (*results.cutoffs, 0.2), (*results.holdout.curve, results.holdout.policy), strict=True
    ):
        approved = HELD.filter(pl.col("risk") < cutoff)
        assert (book.loans, book.approval_rate) == (approved.height, approved.height / 1000)
        assert book.bad_rate == pytest.approx(approved["bad"].mean())
        assert book.realised_profit == pytest.approx(approved["cash"].sum())
    assert results.out_of_fold.curve[30].approval_rate == pytest.approx(0.3, abs=0.002)


def test_cutoffs_are_chosen_without_the_holdout():
    results, alone = study(), study(LOANS.head(2000), held=0)
    assert alone.holdout is None
    assert results.model_copy(update={"holdout": None}) == alone
    assert 0 < results.most_profitable < 100


def test_the_gain_is_what_the_loans_turned_away_lost():
    gain, lost = study().holdout.gain, np.where(HELD["risk"] < 0.2, 0, -HELD["cash"])
    sums = np.random.default_rng(0).choice(lost, (2000, 1000)).sum(axis=1)
    assert gain.value == pytest.approx(lost.sum())
    assert gain.high - gain.low == pytest.approx(np.ptp(np.quantile(sums, [0.025, 0.975])), rel=0.07)


def test_stress_is_the_same_book_scored_with_higher_pds():
    results = study(stress=[8, 2])
    approved, strategy = HELD.filter(pl.col("risk") < 0.2), results.holdout

    def scored(multiple):
        return results.money.figures(
            approved.to_dict(), (multiple * approved["risk"]).clip(0, 1).to_numpy(), {}
        )

    assert [book.multiple for book in strategy.stress] == [1, 2, 8]
    for book in strategy.stress:
        for figure in ("expected_loss", "expected_profit"):
            assert getattr(book, figure) == pytest.approx(scored(book.multiple)[figure].sum())
    assert scored(strategy.break_even_multiple)["expected_profit"].sum() == pytest.approx(0, abs=1)


def test_a_loan_with_unknown_cash_is_in_no_sum_of_money():
    last = pl.int_range(pl.len()) >= 2990
    strategy = study(LOANS.with_columns(interest=pl.when(~last).then("interest"))).holdout
    without = study(LOANS.head(2990), held=990).holdout
    assert strategy.everyone.loans == 1000
    assert strategy.everyone.expected_profit == pytest.approx(without.everyone.expected_profit)
    assert strategy.everyone.realised_profit == pytest.approx(without.everyone.realised_profit)
    assert "The sums of money leave out 10 loans" in strategy.notes[0]


def test_a_holdout_without_cash_flows_has_no_money_figures():
    strategy = study(
        LOANS.with_columns(interest=pl.when(pl.int_range(pl.len()) < 2000).then("interest"))
    ).holdout
    assert strategy.everyone.realised_profit is strategy.gain is strategy.stress[0].expected_profit is None


def test_a_policy_that_approves_nobody_has_no_book_to_stress():
    strategy = study(cutoff=0).holdout
    assert (strategy.stress, strategy.break_even_multiple, strategy.policy.bad_rate) == ((), None, None)


def test_without_money_there_are_bad_rates_and_tied_pds_stay_together():
    portfolio = portfolio_of(
        LOANS.with_columns(risk=pl.when(pl.col("risk") < 0.2).then(0.1).otherwise(0.3)), 1
    )
    results = study_strategy(None, portfolio, np.ones(2999, bool), np.ones(1, bool))
    assert len({book.loans for book in results.out_of_fold.curve}) == 3
    assert results.out_of_fold.everyone.bad_rate == pytest.approx(LOANS.head(2999)["bad"].mean())
    assert results.most_profitable is results.holdout.everyone.lent is results.holdout.gain is None


def test_approved_loans_that_are_worse_than_their_pds_are_reported():
    assert study().out_of_fold.notes == ()
    (note,) = study(LOANS.with_columns(risk=pl.col("risk") / 2)).out_of_fold.notes
    assert "went bad more often than their PDs say" in note
