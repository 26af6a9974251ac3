import math
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from scipy.special import expit

from benchmarks.learned_books import SimulatedBook, auxiliary
from benchmarks.learned_books.records import book
from benchmarks.learned_books.trials import learn
from riskpilot.data.errors import InputError
from riskpilot.data.learned.records import RecordsSpec
from riskpilot.features.record_table import AGE, RecordTable
from riskpilot.scoring.learned import saved_from_data
from riskpilot.training.budget import Budget
from riskpilot.training.learned import history_forests, records
from tests.training.learned import harness

BUREAU = RecordsSpec(history="bureau")


def fitted(ground, spec=BUREAU):
    return records.fit("risk", spec, ground, Budget(0, math.inf), lambda share: None)


@pytest.fixture(scope="module")
def ground():
    simulated = book(2_500)
    return harness.ground_of(simulated.spec, simulated.tables)


@pytest.fixture(scope="module")
def candidate(ground):
    return fitted(ground)


def with_details(applications):
    """Risk lies in having been late on a large loan. Only a shared key ties instalments to their loans."""
    simulated, rng = auxiliary.book(applications, signal=False), np.random.default_rng(1)
    loans, instalments = simulated.tables["earlier"], simulated.tables["instalments"]
    late = instalments.filter(pl.col("days_late") > 0, pl.col("due") <= 0)["loan_id"].implode()
    telling = loans.filter(pl.col("loan_id").is_in(late), pl.col("amount") > 4_500)["id"]
    pds = expit(-2.5 + 2.5 * np.isin(np.arange(applications), telling))
    own = simulated.tables["applications"].with_columns(bad=(rng.random(applications) < pds).astype(np.int8))
    spec = simulated.spec | {"learned": {"risk": {"method": "records", "history": "earlier"}}}
    return SimulatedBook(spec, simulated.tables | {"applications": own}, pds)


def test_it_recovers_a_signal_inside_single_records():
    (tried,) = harness.check_recovers(book(8_000)).results.tried
    assert tried.features["bureau_risk_max"].startswith("Risk shown by the least favourable record in bureau")
    assert {"amount", "term"} <= {*tried.features["bureau_risk_max"].replace(",", "").split()}


def test_it_is_dropped_without_the_signal_and_is_not_fooled():
    harness.check_dropped(book(3_000, signal=False))
    harness.check_not_fooled(book(600))


def test_it_keeps_the_promises_with_details_that_it_found_itself(tmp_path):
    run = harness.Run(with_details(1_500), tmp_path)
    (tried,) = run.results.learned.tried
    assert not tried.forced
    assert "its own rows of instalments, by loan_id" in tried.summary
    assert "days late in its instalments" in tried.features["risk_max"]
    harness.check_promises(run)


def test_summaries_are_those_of_each_records_score(ground, candidate):
    saved = candidate.saved
    table = RecordTable(saved.plan, ground.linker)
    (piece,) = table.pieces(np.arange(len(table.counts)))
    inputs, weight = table.inputs(piece), 0.5 ** (pl.col(AGE) / saved.summaries.half_life)
    scored = inputs.with_columns(score=saved.term.log_odds(inputs), owner=piece.records.owners)
    expected = scored.group_by("owner", maintain_order=True).agg(
        risk_mean=pl.col("score").mean(),
        risk_max=pl.col("score").max(),
        risk_sum=pl.col("score").sum(),
        risk_recent=(weight * pl.col("score")).sum() / weight.sum(),
    )
    found = pl.DataFrame(saved.compute(pl.DataFrame(), ground.linker))
    np.testing.assert_allclose(found.drop_nulls(), expected.drop("owner"), atol=1e-12)
    assert found["risk_sum"].null_count() == (table.counts == 0).sum() > 0


def test_a_folds_outcomes_shape_none_of_its_own_values(ground, monkeypatch):
    monkeypatch.setattr(history_forests, "_MOST_ROUNDS", 10)  # All folds share the number of trees.
    own = ground.rows.folds == 0
    outcomes = ground.rows.outcomes.copy()
    outcomes[own & (np.arange(len(own)) % 7 == 0)] ^= True
    first, second = (
        fitted(each).out_of_fold["risk_max"]
        for each in (ground, replace(ground, rows=replace(ground.rows, outcomes=outcomes)))
    )
    assert first.filter(own).equals(second.filter(own))
    assert not first.filter(~own).equals(second.filter(~own))


@pytest.mark.parametrize("bound", [200_000, 1_500, 300])
def test_a_long_history_weighs_what_a_short_one_does_within_the_bound(bound, monkeypatch):
    monkeypatch.setattr(records, "MOST_TRAINING_ROWS", bound)
    simulated = book(600)
    bureau = simulated.tables["bureau"]
    tables = simulated.tables | {"bureau": pl.concat([bureau, *[bureau.filter(pl.col("id") < 10)] * 300])}
    ground = harness.ground_of(simulated.spec, tables)
    plan = records._plan(BUREAU, ground)
    table = RecordTable(plan, ground.linker)
    rows = records._training_rows(plan, table, records._takes(table.counts, 0), ground)
    weights = np.bincount(rows.customers, rows.weights)
    assert len(rows.outcomes) <= bound
    np.testing.assert_allclose(weights[weights > 0], np.ones(min(bound, np.count_nonzero(table.counts))))


def test_the_order_of_the_file_changes_nothing():
    simulated = book(2_000)
    bureau = simulated.tables["bureau"].with_columns(pl.col("opened") // 700)
    spec = RecordsSpec(history="bureau", most_rows=4)
    first, second = (
        fitted(harness.ground_of(simulated.spec, simulated.tables | {"bureau": table}), spec)
        for table in (bureau, bureau.reverse())
    )
    assert pl.DataFrame(first.out_of_fold).equals(pl.DataFrame(second.out_of_fold))
    assert "reached the limit of the newest 4." in first.summary


@pytest.mark.parametrize(
    ("entry", "history", "message"),
    [
        ({"columns": ["rate"]}, {"protected": ["rate"]}, 'cannot read "rate" of bureau. It is protected'),
        ({}, {"ignore": ["rate", "term", "kind", "amount"]}, "bureau has no column that varies"),
        ({"details": {"bureau": "kind"}}, {}, "cannot hold the details of its own rows"),
        ({"details": {"other": "knd"}}, {}, '"knd" is no key of single loans in bureau. Did you mean "kind"'),
    ],
)
def test_what_cannot_be_learned_is_named(entry, history, message):
    simulated = book(400)
    link = simulated.spec["histories"]["bureau"]
    spec = simulated.spec | {
        "histories": {"bureau": link | history, "other": link},
        "learned": {"risk": {"method": "records", "history": "bureau"} | entry},
    }
    with pytest.raises(InputError, match=message):
        learn(spec, simulated.tables | {"other": simulated.tables["bureau"]})


def test_too_few_applications_with_records_are_named():
    simulated = book(400)
    tables = simulated.tables | {"bureau": simulated.tables["bureau"].filter(pl.col("id") < 40)}
    assert "It needs 20 good and 20 bad" in learn(simulated.spec, tables).results.tried[0].finding


def test_a_saved_model_that_contradicts_itself_is_refused(candidate):
    document, arrays = candidate.saved.to_data()
    with pytest.raises(ValueError, match="a record has no input"):
        saved_from_data(document | {"plan": document["plan"] | {"columns": {}}}, arrays)
    with pytest.raises(ValueError, match="reads more of 'bureau' than it says"):
        saved_from_data(document | {"needs": {}}, arrays)
