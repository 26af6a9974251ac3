import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from polars.testing import assert_frame_equal
from pydantic import ValidationError

from riskpilot.scoring.money import Money, Segment
from tests.ledger import balances, instalment_of, money_spec

COSTS = {"funding_cost": 0.04, "servicing_cost": 0.01, "cost_per_loan": 30, "fee": 0.02}
amounts = st.floats(100, 1e6)
rates = st.sampled_from([0, 1e-12, 1e-7, 0.99e-4, 1.01e-4]) | st.floats(0.001, 0.4)
terms = st.integers(2, 360)
pds = st.floats(1e-4, 0.9)


def money(highest_rate=1, **keys):
    spec = money_spec(**{"cash_flows": None, "lgd": 0.8} | keys)
    return Money(spec=spec, horizon="life", rate_range=(0, highest_rate), term_range=(2, 480))


def one(function, pd, **columns):
    series = {name: pl.Series([value], dtype=pl.Float64) for name, value in columns.items()}
    return {name: values[0] for name, values in function(series, np.array([pd]), {}).items()}


@given(amounts, rates, terms, pds, st.floats(0, 0.99), st.floats(0.3, 1))
def test_profit_is_that_of_a_month_by_month_ledger(amount, rate, term, pd, defaults_at, repays_at):
    instalment = instalment_of(amount, rate, term)
    owed = balances(amount, rate, term, instalment)

    def cash(months, recovered):
        paid = months * instalment + recovered * owed[months]
        return paid - amount + 0.02 * amount - 30 - 0.05 / 12 * owed[:months].sum()

    bad_months, good_months = int(defaults_at * term), int(np.ceil(repays_at * term))
    stated = money(
        **COSTS,
        exposure=owed[bad_months] / amount,
        interest_before_default=owed[:bad_months].sum() / owed[:term].sum(),
        interest_lost_to_prepayment=1 - owed[:good_months].sum() / owed[:term].sum(),
    )
    found = one(stated.evaluate, pd, amount=amount, rate=rate, term=term)
    assert found["instalment"] == pytest.approx(instalment, rel=1e-9)
    assert found["expected_loss"] == pytest.approx(pd * 0.8 * owed[bad_months])
    expected = (1 - pd) * cash(good_months, 1) + pd * cash(bad_months, 0.2)
    assert found["expected_profit"] == pytest.approx(expected, abs=1e-6 * amount)


def test_unstated_interest_before_default_is_near_the_ledgers():
    owed = balances(1, 0.12, 36, instalment_of(1, 0.12, 36))
    found = one(money(exposure=owed[14]).evaluate, 0.1, amount=1, rate=0.12, term=36)
    assert found["money_interest_before_default"] == pytest.approx(owed[:14].sum() / owed.sum(), abs=0.04)


@given(amounts, terms, pds, st.floats(0.2, 1))
def test_the_break_even_rate_makes_no_profit(amount, term, pd, exposure):
    stated = money(1000, **COSTS | {"fee": 0}, exposure=exposure)
    rate = one(stated.figures, pd, amount=amount, rate=None, term=term)["break_even_rate"]
    found = one(stated.figures, pd, amount=amount, rate=rate, term=term)
    assert found["expected_profit"] == pytest.approx(0, abs=1e-8 * amount)
    assert found["break_even_rate"] == rate


def test_a_loan_that_its_fee_pays_for_breaks_even_at_zero():
    found = one(money(fee=0.1).figures, 0.01, amount=1000, rate=0, term=12)
    assert (found["break_even_rate"], found["expected_profit"]) == (0, pytest.approx(92))


@given(rates, terms, st.floats(1, 1e4))
def test_the_largest_amount_is_affordable_and_a_cent_more_is_not(rate, term, room):
    stated = money(affordable_instalment="room")
    most = one(stated.figures, 0.1, amount=1, rate=rate, term=term, room=room)["largest_amount"]
    assert instalment_of(most, rate, term) <= room * (1 + 1e-9)
    assert instalment_of(most + 0.01, rate, term) > room * (1 - 1e-9)


@pytest.mark.parametrize(("room", "most"), [(-50, 0), (None, None)])
def test_without_room_for_an_instalment_nothing_is_affordable(room, most):
    found = one(money(affordable_instalment="room").figures, 0.1, amount=1, rate=0.1, term=12, room=room)
    assert found["largest_amount"] == most


@pytest.mark.parametrize(
    ("wrong", "warning"),
    [
        ({"rate": 13.5}, 'money.rate, "rate": null or not from 0 to 1 a year (rate_range) in 1 row'),
        ({"rate": -0.1}, "money.rate"),
        ({"rate": None}, "money.rate"),
        ({"term": 1}, "not from 2 to 480 months"),
        ({"amount": -1000}, "not above 0"),
        ({"amount": 0}, "not above 0"),
        ({"loss": 45}, 'money.lgd, "loss": null or not from 0 to 1'),
    ],
)
def test_an_unusable_input_gives_no_profit_and_says_so(wrong, warning, caplog):
    loan = {"amount": 1000, "rate": 0.135, "term": 36, "loss": 0.45} | wrong
    assert one(money(lgd="loss").figures, 0.1, **loan)["expected_profit"] is None
    assert warning in caplog.text


def test_one_row_has_the_figures_that_it_has_in_a_batch():
    random = np.random.default_rng(0)
    loans = pl.DataFrame(
        {"amount": random.uniform(1e3, 1e5, 20), "rate": random.uniform(0, 0.3, 20), "term": range(12, 32)}
    )
    risks, stated = random.uniform(0, 0.5, 20), money(**COSTS, affordable_instalment="amount / 7")
    alone = [pl.DataFrame(stated.figures(loans[i].to_dict(), risks[i : i + 1], {})) for i in range(20)]
    batch = pl.DataFrame(stated.figures(loans.to_dict(), risks, {}))
    assert_frame_equal(pl.concat(alone), batch, check_exact=True)


@pytest.mark.parametrize(("seen", "unseen"), [("it's \\ --", "car"), (True, False), (-1e-07, 2.0)])
def test_a_segment_of_any_kind_is_found_again_after_saving(seen, unseen):
    def segment(value, lgd):
        return Segment(value=value, loans=50, defaults=50, shares={"lgd": lgd})

    spec = money_spec(rate=None, term=None, exposure=1, cash_flows={"principal": "p"}, by="kind")
    fitted = Money(spec=spec, horizon=None, segments=(segment(seen, 0.2),), whole_book=segment(None, 0.6))
    loaded = Money.model_validate_json(fitted.model_dump_json())
    columns = {"amount": pl.Series([100] * 3), "kind": pl.Series([seen, unseen, None])}
    assert pl.DataFrame(loaded.figures(columns, np.full(3, 0.5), {})).to_dict(as_series=False) == {
        "expected_loss": [10, 30, 30]
    }


def test_money_without_its_fitted_shares_does_not_load():
    with pytest.raises(ValidationError, match="not those that the spec leaves to be fitted"):
        money(cash_flows={"principal": "p", "interest": "i"})
