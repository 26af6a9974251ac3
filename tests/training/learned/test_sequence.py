import math
from copy import copy
from dataclasses import replace
from time import monotonic

import numpy as np
import polars as pl
import pytest

from benchmarks.learned_books import sequence as simulated
from riskpilot.data.learned.sequence import SequenceSpec
from riskpilot.training.budget import Budget
from riskpilot.training.learned import sequence
from tests.training.learned import harness

jax = pytest.importorskip("jax", reason="needs the extra networks")
SPEC = SequenceSpec(history="payments")


def ground_with(book, payments=None, **history):
    spec = book.spec | {"histories": {"payments": book.spec["histories"]["payments"] | history}}
    return harness.ground_of(spec, book.tables | ({} if payments is None else {"payments": payments}))


def fit(ground, spec=SPEC, seconds=math.inf):
    return sequence.fit("rhythm", spec, ground, Budget(monotonic(), seconds), lambda share: None)


@pytest.fixture(scope="module")
def book():
    return simulated.book(600)


@pytest.fixture(scope="module")
def ground(book):
    return ground_with(book)


@pytest.fixture(scope="module")
def fitted(ground):
    return fit(ground)


def test_recovers_most_of_the_gap():
    harness.check_recovers(simulated.book(8000))


def test_is_dropped_without_its_signal():
    harness.check_dropped(simulated.book(2000, signal=False))


def test_is_not_fooled():
    harness.check_not_fooled(simulated.book(500))


def test_keeps_the_promises(tmp_path):
    harness.check_promises(harness.Run(simulated.book(1500), tmp_path))


def test_the_saved_networks_equal_jax(ground, monkeypatch):
    from riskpilot.training.learned.networks.architectures import Recurrent

    trained, arrays = [], Recurrent.arrays
    monkeypatch.setattr(Recurrent, "arrays", lambda *given: trained.append(given) or arrays(*given))
    candidate = fit(ground)
    layout = candidate.saved.layout
    records = layout.records(ground.linker)
    having = np.flatnonzero(np.diff(records.offsets))
    batch = sequence.padded_steps(layout, records, having)(np.arange(len(having)))
    run = jax.jit(lambda network: jax.vmap(network)(*batch))
    expected = np.array([np.asarray(run(network)) + base for network, base in trained])

    shipped = candidate.saved.compute(ground.rows.frame, ground.linker)["rhythm"]
    np.testing.assert_allclose(shipped.drop_nulls(), expected.mean(axis=0), rtol=0, atol=1e-5)
    own = expected[ground.rows.folds[having], np.arange(len(having))]
    np.testing.assert_allclose(candidate.out_of_fold["rhythm"].drop_nulls(), own, rtol=0, atol=1e-5)
    assert 0 < len(having) < len(shipped)


def test_a_folds_outcomes_move_none_of_its_own_values(ground, fitted):
    own = ground.rows.folds == 1
    other = fit(replace(ground, rows=replace(ground.rows, outcomes=ground.rows.outcomes ^ own)))
    before, after = fitted.out_of_fold["rhythm"], other.out_of_fold["rhythm"]
    assert before.filter(own).equals(after.filter(own))
    assert not before.filter(~own).equals(after.filter(~own))


def test_compiles_once_for_all_folds_and_sizes(fitted):
    from riskpilot.training.learned.networks import descent

    compiled = descent._step._cache_size()
    fit(ground_with(simulated.book(400, seed=1)))
    assert descent._step._cache_size() == compiled


def test_a_spent_budget_ends_each_network_after_one_step(ground, fitted):
    assert "took 1 to 1 steps. The time budget cut 3 short." in fit(ground, seconds=0).summary
    assert "budget" not in fitted.summary


def test_reads_only_the_newest_rows_of_a_very_long_history(book, ground, fitted):
    payments = book.tables["payments"]
    full = payments.filter(pl.len().over("id") == 12)
    old = full.sample(20_000, with_replacement=True, seed=0).with_columns(pl.col("day") - 1000)
    longer = ground_with(book, pl.concat([old, payments]))
    before, after = (fitted.saved.compute(each.rows.frame, each.linker) for each in (ground, longer))
    assert before["rhythm"].equals(after["rhythm"])


def test_is_proposed_for_a_history_with_a_time_and_several_rows(book, ground):
    assert sequence.propose(ground) == {"payments_sequence": SPEC}
    assert sequence.seconds(SPEC, ground) > sequence.seconds(SPEC.model_copy(update={"rows": 2}), ground)
    short = ground_with(book, book.tables["payments"].group_by("id", maintain_order=True).head(2))
    assert sequence.propose(short).reason.startswith("No history has a time and, on average, 4 visible rows")


@pytest.mark.parametrize(
    ("history", "columns", "reason"),
    [
        ({"time": None, "undated": True}, None, '"payments" has no time, so its rows have no order.'),
        ({"protected": ["kind"]}, ["kind"], 'It cannot read "kind" of payments. It is protected'),
        ({}, ["amonut"], 'It cannot read "amonut" of payments. Did you mean "amount"?'),
    ],
)
def test_says_why_it_cannot_work(book, history, columns, reason):
    spec = SequenceSpec(history="payments", columns=columns)
    assert sequence.objection(spec, ground_with(book, **history)).reason.startswith(reason)


def test_refuses_a_history_that_few_applications_have(book):
    found = fit(ground_with(book, book.tables["payments"].filter(pl.col("id") < 30)))
    assert "A network needs 20 of each" in found.reason


def test_refuses_a_history_with_no_row_for_a_training_loan(ground):
    linker = copy(ground.linker)
    linker.tables = {**linker.tables, "payments": linker.tables["payments"].take(np.arange(0))}
    assert "visible rows for 0 bad and 0 good" in fit(replace(ground, linker=linker)).reason


def test_learns_from_the_times_alone_if_no_column_can_be_read(book):
    ground = ground_with(book, book.tables["payments"].select("id", "day"))
    found = fit(ground, seconds=0)
    assert found.saved.needs.histories["payments"].columns == ()
    shipped = found.saved.compute(ground.rows.frame, ground.linker)["rhythm"]
    assert shipped.is_null().equals(found.out_of_fold["rhythm"].is_null())
    assert shipped.n_unique() > 100
