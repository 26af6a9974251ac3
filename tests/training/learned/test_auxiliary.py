import math
from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest

from benchmarks.learned_books.auxiliary import book
from benchmarks.learned_books.trials import learn
from riskpilot.data.errors import InputError
from riskpilot.training.budget import Budget
from riskpilot.training.learned import auxiliary, history_forests
from tests.training.learned import harness


def fitted(ground):
    spec = ground.spec.learned["lateness"]
    return auxiliary.fit("lateness", spec, ground, Budget(0, math.inf), lambda share: None)


def flipping(simulated, chosen):
    late = pl.when(chosen).then((pl.col("days_late") == 0) * 5).otherwise("days_late")
    return simulated.tables | {"instalments": simulated.tables["instalments"].with_columns(days_late=late)}


def ids_of(ground):
    return ground.linker.applications.key("id")


def test_it_recovers_what_earlier_loans_teach():
    (tried,) = harness.check_recovers(book(2_000)).results.tried
    assert tried.features["lateness"].startswith("Lateness in general on loans that resemble this one")


def test_it_is_dropped_without_the_signal_and_is_not_fooled():
    harness.check_dropped(book(1_500, signal=False))
    harness.check_not_fooled(book(400))


def test_it_keeps_the_promises(tmp_path):
    harness.check_promises(harness.Run(book(1_200), tmp_path))


def test_best_proposes_the_mapping_and_the_outcome():
    simulated = book(400)
    ground = harness.ground_of(simulated.spec, simulated.tables)
    stated = ground.spec.learned["lateness"].model_copy(update={"bad": '"days_late" > 0'})
    assert auxiliary.propose(ground) == {"earlier_lateness": stated}
    tables = simulated.tables | {"instalments": simulated.tables["instalments"].rename({"days_late": "x"})}
    assert (
        "State the columns"
        in auxiliary.propose(harness.ground_of(simulated.spec | {"learned": {}}, tables)).reason
    )


def test_no_outcome_comes_from_the_holdout_the_future_or_a_rows_own_fold(monkeypatch):
    monkeypatch.setattr(history_forests, "_MOST_ROUNDS", 10)  # All folds share the number of trees.
    simulated = book(600)
    ground = harness.ground_of(simulated.spec, simulated.tables)
    before, own = fitted(ground).out_of_fold["lateness"], ground.rows.folds == 0

    unseen = ~pl.col("id").is_in(ids_of(ground).implode()) | (pl.col("due") > 0)
    assert (
        fitted(harness.ground_of(simulated.spec, flipping(simulated, unseen)))
        .out_of_fold["lateness"]
        .equals(before)
    )
    # Reversing whole loans keeps the count of bad ones, which the size of all folds' trees follows.
    seasoned = simulated.tables["earlier"].filter(
        pl.col("made") < -200, pl.col("id").is_in(ids_of(ground).filter(own).implode())
    )
    instalments = simulated.tables["instalments"]
    places, late = (
        instalments["loan_id"].is_in(seasoned["loan_id"].implode()).arg_true(),
        instalments["days_late"],
    )
    swapped = instalments.with_columns(late.clone().scatter(places, late.gather(places).reverse()))
    after = fitted(
        harness.ground_of(simulated.spec, simulated.tables | {"instalments": swapped})
    ).out_of_fold["lateness"]
    assert after.filter(own).equals(before.filter(own))
    assert not after.filter(~own).equals(before.filter(~own))


def test_a_mapping_in_other_units_or_spellings_is_pointed_out():
    simulated = book(400)
    assert "Check the mapping" not in fitted(harness.ground_of(simulated.spec, simulated.tables)).summary
    other = simulated.tables["earlier"].with_columns(pl.col("amount") / 1000, pl.col("channel") + "s")
    summary = fitted(harness.ground_of(simulated.spec, simulated.tables | {"earlier": other})).summary
    assert '100% in "amount" and 100% in "channel". Check the mapping.' in summary


def dated_book(**applications):
    """Each account applies on days 400 and 600. Its loan of day 0 ends on day 500 or 700."""
    rng, start = np.random.default_rng(0), date(2020, 1, 1)
    accounts = np.repeat(np.arange(300), 2)
    own = {
        "id": range(600),
        "account": accounts,
        "person": np.where(accounts < 40, 1000 + np.arange(600), accounts),
        "on": [start + timedelta(days) for days in [400, 600] * 300],
        "amount": rng.integers(100, 900, 600) / 2,
        "bad": (rng.random(600) < 0.3).astype(int),
        "held": (accounts >= 250).astype(int),
    }
    loans = {
        "account": range(300),
        "made": [start] * 300,
        "ended": [start + timedelta(500 if number < 200 else 700) for number in range(300)],
        "sum": np.arange(300) + 0.5,
        "late": np.arange(300) % 2,
    }
    spec = {
        "applications": {"id": "id", "time": "on", "target": "bad"} | applications,
        "split": {"holdout_column": "held", "folds": 3},
        "histories": {
            "loans": {"key": "account", "time": "made", "known_at": {"column": "ended", "columns": "late"}}
        },
        "learned": {
            "lateness": {
                "method": "auxiliary",
                "history": "loans",
                "columns": {"amount": "sum"},
                "bad": "late = 1",
            }
        },
    }
    return spec, {"applications": pl.DataFrame(own), "loans": pl.DataFrame(loans)}


def test_a_loan_counts_once_as_last_seen_and_never_across_folds():
    ground = harness.ground_of(*dated_book(customer="person"))
    inputs = tuple(each for each in ground.features if each.name == "amount")
    loans, frame, account = auxiliary.earlier_loans(ground.spec.learned["lateness"], inputs, ground)
    folds = ground.rows.folds.reshape(-1, 2)
    kept = [number for number in range(200) if folds[number, 0] == folds[number, 1]]
    assert 160 <= len(kept) < 200
    assert frame["amount"].to_list() == [number + 0.5 for number in kept]
    assert loans["bad"].to_list() == [number % 2 == 1 for number in kept]
    assert f"250 earlier loans, less {200 - len(kept)} shared between customers of different folds" in account
    assert "less 50 without a visible outcome" in account


def test_a_shared_key_needs_a_customer():
    with pytest.raises(InputError, match="Set  customer: account"):
        learn(*dated_book())


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ({"columns": {"amount": "late"}, "bad": "sum > 9"}, '"late" of loans is filled in later'),
        ({"columns": {"amont": "sum"}}, '"amont" is no feature. Did you mean "amount"'),
        ({"columns": {"id": "sum"}}, '"id" is'),
        ({"bad": "sum > 9"}, "or it would predict itself"),
        ({"bad": "late + 1"}, "this must be a condition"),
        ({"key": "account"}, "outcomes and key are for outcomes that lie in another history"),
    ],
)
def test_what_cannot_be_learned_is_named(entry, message):
    spec, tables = dated_book(customer="account")
    with pytest.raises(InputError, match=message):
        learn(spec | {"learned": {"lateness": spec["learned"]["lateness"] | entry}}, tables)


def test_young_loans_are_left_out_and_counted():
    spec, tables = dated_book(customer="account")
    spec["learned"]["lateness"]["seasoned_days"] = 601
    assert "less 250 younger than 601 days" in learn(spec, tables).results.tried[0].finding
