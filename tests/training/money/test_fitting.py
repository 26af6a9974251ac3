import numpy as np
import polars as pl
import pytest

from riskpilot.data.errors import InputError
from riskpilot.training.money.fitting import fit_money
from riskpilot.training.money.profits import profits
from tests.ledger import FLOWS, money_spec, portfolio_of, simulated_loans

LOANS = simulated_loans(3000)
STATED = {"cash_flows": None, "lgd": 0.7}
FIRST = pl.int_range(pl.len())


def fit(loans=LOANS, horizon="life", **keys):
    return fit_money(money_spec(**keys), portfolio_of(loans), horizon)


def test_shares_are_those_of_each_terms_cash_flows():
    segments = fit().segments
    assert [each.value for each in segments] == [24, 48]
    for segment, lgd in zip(segments, (0.6, 0.9), strict=True):
        bad, good = (LOANS.filter(term=segment.value, bad=flag).sum().row(0, named=True) for flag in (1, 0))
        assert segment.shares == pytest.approx(
            {
                "exposure": 1 - bad["principal"] / bad["amount"],
                "lgd": lgd,
                "interest_lost_to_prepayment": 1 - good["interest"] / good["scheduled"],
                "interest_before_default": bad["interest"] / bad["scheduled"],
            },
            abs=1e-6,
        )


def test_small_and_unseen_segments_take_the_whole_books_shares():
    loans = LOANS.with_columns(kind=pl.when(FIRST < 60).then(pl.lit("rare")).otherwise(pl.lit("usual")))
    money = fit(loans, by="kind")
    assert [each.value for each in money.segments] == ["usual"]
    new = LOANS.head(3).with_columns(kind=pl.Series(["usual", "rare", "new"]))
    usual, whole = money.segments[0].shares["lgd"], money.whole_book.shares["lgd"]
    assert usual != whole
    assert money.evaluate(new.to_dict(), np.full(3, 0.1), {})["money_lgd"].to_list() == [usual, whole, whole]


def test_an_unseen_term_has_an_expected_loss_and_an_unusable_one_has_none():
    money, new = fit(), LOANS.head(2).with_columns(amount=100, term=pl.Series([36, 3]))
    shares = money.whole_book.shares
    losses = money.figures(new.to_dict(), np.full(2, 0.5), {})["expected_loss"]
    assert losses.to_list() == [pytest.approx(50 * shares["exposure"] * shares["lgd"]), None]


def test_the_holdout_and_the_order_of_rows_leave_no_mark():
    spoiled = LOANS.head(500).with_columns(bad=~pl.col("bad"), rate=pl.lit(13.5), interest=pl.lit(1e6))
    portfolio = portfolio_of(pl.concat([LOANS.reverse(), spoiled]), held=500)
    assert fit_money(money_spec(), portfolio, "life") == fit()


def test_realised_profit_is_the_ledgers_cash_less_its_costs():
    money = fit(funding_cost=0.05, servicing_cost=0.01, cost_per_loan=20, fee=0.01)
    portfolio = portfolio_of(LOANS)
    cash = LOANS["principal"] + LOANS["interest"] + LOANS["recovered"] - 0.99 * LOANS["amount"]
    found = profits(money, portfolio, portfolio.training)
    np.testing.assert_allclose(found.realised, cash - 0.06 * LOANS["years"] - 20, atol=1e-6)
    implied = np.where(LOANS["bad"], found.if_bad, found.if_good)
    assert implied.sum() == pytest.approx(found.realised.sum(), abs=2e-4 * LOANS["amount"].sum())


def test_a_loan_without_interest_still_costs_its_funding():
    free = {key: pl.when(FIRST < 200).then(0.0).otherwise(key) for key in ("rate", "interest")}
    portfolio = portfolio_of(LOANS.with_columns(**free))
    found = profits(
        fit_money(money_spec(funding_cost=0.05), portfolio, "life"), portfolio, portfolio.training
    )
    good = ~portfolio.training.bad[:200]
    assert (found.realised[:200] < 0).all()
    np.testing.assert_allclose(found.realised[:200][good], found.if_good[:200][good])


@pytest.mark.parametrize(
    ("horizon", "message"),
    [
        (None, "horizon is not stated.*outcome_window: life"),
        ("12m", "PD covers 12 months, and terms run to 48 months"),
        ("3y", "PD covers 3 years"),
    ],
)
def test_profit_refuses_a_pd_that_is_not_for_the_loans_life(horizon, message):
    with pytest.raises(InputError, match=message):
        fit(horizon=horizon)


def test_a_window_that_covers_the_terms_serves_for_no_longer_loan():
    new = LOANS.head(2).with_columns(term=pl.Series([48, 60]))
    figures = fit(horizon="4y").figures(new.to_dict(), np.full(2, 0.1), {})
    assert figures["expected_profit"].is_null().to_list() == [False, True]


def test_expected_loss_takes_any_horizon_and_only_the_defaults_cash_flows():
    loans = LOANS.with_columns(principal=pl.when("bad").then("principal"))
    money = fit(loans, "12m", rate=None, term=None, cash_flows={"principal": "principal"})
    bad = LOANS.filter("bad").sum()
    assert money.whole_book.shares == pytest.approx(
        {"exposure": 1 - bad["principal"][0] / bad["amount"][0], "lgd": 1}, abs=1e-6
    )


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        (STATED | {"rate": "100 * rate"}, "3,000 of 3,000 .* typically at 12. .* divide 13.5 by 100"),
        (STATED | {"rate": "rate / 100"}, "the highest rate is 0.180% a year"),
        (STATED | {"term": "term / 12"}, "the longest term is 4, which looks like years"),
        (STATED | {"term": "term * 30"}, "outside 1 to 600"),
        (STATED | {"term": "term || ' months'"}, 'must be a number, and it holds "48 months". Convert it'),
        (STATED | {"rate": "NULLIF(rate, rate)"}, "null for every training loan"),
        (STATED | {"amount": "-amount"}, "not above 0 in 3,000 rows.*most of the training loans"),
        (STATED | {"lgd": "100 * risk"}, "money.lgd.*not from 0 to 1"),
        (STATED | {"rate": "0.05 + pd"}, '"pd" is the name of a result'),
        ({"amount": "amuont"}, 'money.amount: no column .* Did you mean "amount"'),
        ({"rate": "rate / 12"}, "put interest_lost_to_prepayment at .* not credible"),
        ({"rate": "0"}, "cannot be fitted, as it is a share of nothing"),
        ({"cash_flows": FLOWS | {"principal": "principal + interest"}}, r"good loans repaid 1\d\d"),
        ({"cash_flows": FLOWS | {"principal": "principal / 2"}}, "good loans repaid 50.0%"),
        ({"cash_flows": FLOWS | {"recoveries": "NULLIF(recovered, 0)"}}, "good loans.*COALESCE"),
        ({"cash_flows": FLOWS | {"interest": "-interest"}}, "null or negative"),
        ({"by": "MAKE_DATE(2020, 1, 1)"}, "a date is no segment"),
    ],
)
def test_inputs_that_would_give_wrong_numbers_are_refused(keys, message):
    with pytest.raises(InputError, match=message):
        fit(**keys)


def test_stated_ranges_admit_short_and_dear_loans():
    money = fit(**STATED, rate="20 * rate", term="term / 12", rate_range=(1, 4), term_range=(1, 6))
    assert money.figures(LOANS.to_dict(), LOANS["risk"].to_numpy(), {})["expected_profit"].null_count() == 0


@pytest.mark.parametrize("wrong", [{"rate": 13.5}, {"rate": 0.00135}, {"rate": 0.0}, {"term": 4.0}])
def test_another_unit_at_scoring_gives_no_profit(wrong):
    new = LOANS.head(1).with_columns(**wrong)
    assert fit().figures(new.to_dict(), np.array([0.1]), {})["expected_profit"][0] is None


def test_too_few_defaults_fit_nothing():
    with pytest.raises(InputError, match=r"15 training loans with .* too few to fit exposure"):
        fit(LOANS.head(15))


def test_only_cash_flows_may_be_known_later():
    portfolio = portfolio_of(LOANS, undecidable=dict.fromkeys(FLOWS.values(), "It is known later."))
    assert fit_money(money_spec(), portfolio, "life").inputs == ("amount", "rate", "term")
    with pytest.raises(InputError, match='by: no decision may depend on "recovered"'):
        fit_money(money_spec(by="recovered > 0"), portfolio, "life")
