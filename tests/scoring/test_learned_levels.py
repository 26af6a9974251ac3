from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from benchmarks.learned_books import autoencoder, records
from tests.training.learned.harness import Run


@pytest.fixture(autouse=True)
def few_steps(monkeypatch):
    monkeypatch.setattr("riskpilot.training.learned.networks.descent.MOST_STEPS", 40)


def with_telling_kinds(method, aggregates):
    book = records.book(900)
    bureau = book.tables["bureau"].join(book.tables["applications"].select("id", "bad"), on="id")
    telling = pl.Series(np.random.default_rng(0).random(bureau.height) < 0.2) & (pl.col("bad") == 1)
    bureau = bureau.with_columns(kind=pl.when(telling).then(pl.lit("cash")).otherwise("kind")).drop("bad")
    spec = {
        "histories": {"bureau": book.spec["histories"]["bureau"] | aggregates},
        "learned": {"risk": {"method": method, "history": "bureau"}} if method else {},
    }
    return replace(book, spec=book.spec | spec, tables=book.tables | {"bureau": bureau})


@pytest.mark.parametrize("method", ["records", "sequence"])
def test_a_historys_category_is_read_in_trainings_case(method, tmp_path, caplog):
    only_counts = {"features": {"aggregates": "count"}}
    run = Run(with_telling_kinds(method, only_counts), tmp_path)
    bureau = run.tables["bureau"]
    shouted = {"bureau": bureau.with_columns(pl.col("kind").str.to_uppercase())}
    assert run.model.score(run.applications, shouted).equals(run.scores)
    assert 'bureau: "kind": read "CAR", "CARD", "CASH" as "car", "card", "cash"' in caplog.text
    assert "unseen" not in caplog.text

    scores = run.model.score(run.applications, {"bureau": bureau.with_columns(kind=pl.lit("boat"))})
    assert not scores["pd"].equals(run.scores["pd"])
    note = f'bureau: "kind": a rare or unseen category in {bureau.height:,} rows'
    assert note in caplog.text
    checked = [each.check.name for each in run.results.validation.models["lightgbm"].stability]
    assert "income" in checked and not any(name.startswith("risk") for name in checked)


def test_other_letter_case_than_a_shares_is_noted(tmp_path, caplog):
    run = Run(with_telling_kinds(None, {}), tmp_path)
    assert "letter case" not in caplog.text
    shouted = run.tables["bureau"].with_columns(pl.col("kind").replace("cash", "CASH"))
    run.model.score(run.applications, {"bureau": shouted})
    assert 'bureau: "kind": "CASH" did not count as "cash", as letter case matters' in caplog.text


def test_a_category_that_only_an_autoencoder_reads_is_respelled_and_noted(tmp_path, caplog):
    run = Run(autoencoder.book(900), tmp_path, "scorecard")
    assert run.model.learned and "trade" not in [each.name for each in run.model.card.plan.features]
    assert run.model.score(run.applications.with_columns(pl.col("trade").str.to_uppercase())).equals(
        run.scores
    )
    assert '"trade": read "BUILDING", "RETAIL", "SERVICES" as' in caplog.text
    run.model.score(run.applications.head(2).with_columns(trade=pl.lit("mining")))
    assert '"trade": a rare or unseen category in 2 rows' in caplog.text
