import math
from dataclasses import replace
from time import monotonic

import numpy as np
import polars as pl
import pytest

from benchmarks.learned_books import autoencoder as simulated
from riskpilot.data.learned.autoencoder import AutoencoderSpec
from riskpilot.scoring.learned.autoencoder import inputs_and_targets
from riskpilot.training.budget import Budget
from riskpilot.training.learned import autoencoder
from tests.training.learned import harness

jax = pytest.importorskip("jax", reason="needs the extra networks")


def fit(ground, seconds=math.inf):
    budget = Budget(monotonic(), seconds)
    return autoencoder.fit("unusual", AutoencoderSpec(), ground, budget, lambda share: None)


@pytest.fixture(autouse=True)
def few_steps(monkeypatch):
    monkeypatch.setattr("riskpilot.training.learned.networks.descent.MOST_STEPS", 200)


@pytest.fixture(scope="module")
def ground():
    book = simulated.book(1000)
    return harness.ground_of(book.spec, book.tables)


def test_recovers_most_of_the_gap():
    harness.check_recovers(simulated.book(3000))


def test_is_dropped_without_its_signal():
    harness.check_dropped(simulated.book(2000, signal=False))


def test_is_not_fooled():
    harness.check_not_fooled(simulated.book(500))


def test_keeps_the_promises(tmp_path):
    harness.check_promises(harness.Run(simulated.book(1000), tmp_path))


def test_the_saved_networks_equal_jax(ground, monkeypatch):
    from riskpilot.training.learned.networks.architectures import Bottleneck

    trained, arrays = [], Bottleneck.arrays
    monkeypatch.setattr(Bottleneck, "arrays", lambda network: trained.append(network) or arrays(network))
    candidate, frame = fit(ground), ground.rows.frame
    saved = candidate.saved
    inputs, targets = inputs_and_targets(saved.layout.encoding, frame)
    run = jax.jit(lambda network: jax.vmap(network)(inputs))
    errors = np.array([np.abs(np.asarray(run(each)) - targets) for each in trained])
    errors /= saved.to_data()[1]["usual_errors"][:, None]

    expected = np.sqrt(np.nanmean(errors**2, axis=2)), np.nanmax(errors, axis=2)
    for (name, shipped), by_fold in zip(saved.compute(frame, None).items(), expected, strict=True):
        np.testing.assert_allclose(shipped, by_fold.mean(axis=0), rtol=0, atol=1e-5)
        own = by_fold[ground.rows.folds, np.arange(frame.height)]
        np.testing.assert_allclose(candidate.out_of_fold[name], own, rtol=0, atol=1e-5)


def test_a_folds_outcomes_move_none_of_its_own_values(ground):
    own = ground.rows.folds == 1
    flipped = replace(ground, rows=replace(ground.rows, outcomes=ground.rows.outcomes ^ own))
    before, after = (fit(each).out_of_fold["unusual"] for each in (ground, flipped))
    assert before.filter(own).equals(after.filter(own))
    assert not before.filter(~own).equals(after.filter(~own))


def test_learns_from_good_loans_alone(ground):
    """Bad loans hold one figure the other way round. A network that saw them would expect it."""
    rows = ground.rows
    turned = pl.when(pl.Series(rows.outcomes)).then(1e6 / pl.col("figure_1")).otherwise("figure_1")
    frame = rows.frame.with_columns(figure_1=turned)
    found = fit(replace(ground, rows=replace(rows, frame=frame)))
    errors = found.out_of_fold["unusual_most"].to_numpy()
    assert np.median(errors[rows.outcomes]) > 2 * np.median(errors[~rows.outcomes])
    assert f"of {(~rows.outcomes).sum()} good loans" in found.summary


def test_a_spent_budget_ends_each_network_after_one_step(ground):
    assert "took 1 to 1 steps. The time budget cut 3 short." in fit(ground, seconds=0).summary


def test_reads_no_sensitive_feature_and_takes_no_name_in_use(ground):
    found = fit(replace(ground, sensitive=frozenset({"trade"}), taken=frozenset({"unusual_most"})), 0)
    assert "trade" not in found.saved.needs.columns
    assert found.saved.outputs == ("unusual", "unusual_most_")


def test_is_proposed_where_there_are_enough_numbers_and_good_loans(ground):
    assert autoencoder.propose(ground) == {"unusual": AutoencoderSpec()}
    narrow = replace(ground, sensitive=frozenset(f"figure_{place}" for place in range(4, 17)))
    assert autoencoder.propose(narrow).reason == "An autoencoder needs 4 numbers to rebuild, and has 3."
    mostly_bad = replace(ground.rows, outcomes=np.arange(len(ground.rows.outcomes)) >= 50)
    reason = autoencoder.propose(replace(ground, rows=mostly_bad)).reason
    assert reason == "An autoencoder needs 100 good training loans, and there are 50."
