"""The promises, tested through the public interface on a simulated lender."""

import json
import shutil
import subprocess
import sys

import numpy as np
import polars as pl
import pytest
import yaml
from sklearn.metrics import brier_score_loss, log_loss, roc_auc_score

import riskpilot
from riskpilot import InputError
from riskpilot.data.simulation import SPEC, simulate_lender

MODELS = ["logistic", "scorecard", "lightgbm"]


@pytest.fixture(scope="module")
def lender():
    return simulate_lender(4000, seed=3)


@pytest.fixture(scope="module")
def histories(lender):
    return {"payments": lender.payments, "bureau": lender.bureau, "balances": lender.balances}


@pytest.fixture(scope="module")
def train(lender, histories, tmp_path_factory):
    def train_run(applications=lender.applications, tables=histories, **options):
        run = tmp_path_factory.mktemp("train") / "run"
        riskpilot.train(
            yaml.safe_load(SPEC), tables={"applications": applications, **tables}, out=run, **options
        )
        return run

    return train_run


@pytest.fixture(scope="module", params=MODELS)
def run(train, request):
    return train(models=[request.param])


def results_of(run):
    return json.loads((run / "results.json").read_text())


def model_bytes(run):
    return {path.name: path.read_bytes() for path in (run / "model").iterdir()}


def evidence(run, name):
    return pl.read_parquet(run / "evidence" / f"{name}.parquet")


def test_the_holdouts_labels_do_not_reach_the_model(train, run, lender):
    flipped = pl.col("status").replace({"defaulted": "performing", "performing": "defaulted"})
    in_holdout = pl.int_range(pl.len()).is_in(evidence(run, "holdout")["row"].implode())
    relabelled = lender.applications.with_columns(
        status=pl.when(in_holdout).then(flipped).otherwise("status")
    )
    name = results_of(run)["champion"]
    again = train(relabelled, models=[name])
    assert model_bytes(again) == model_bytes(run)
    auc_before, auc_after = (
        results_of(each)["models"][name]["metrics"]["auc"]["value"] for each in (run, again)
    )
    assert auc_after == pytest.approx(1 - auc_before)


def test_the_order_of_history_rows_does_not_reach_the_model(train, run, histories):
    shuffled = {name: table.sample(fraction=1, shuffle=True, seed=1) for name, table in histories.items()}
    assert model_bytes(train(tables=shuffled, models=[results_of(run)["champion"]])) == model_bytes(run)


def test_the_model_that_ships_is_the_one_that_was_evaluated(run, lender, histories, tmp_path):
    shutil.copytree(run / "model", tmp_path / "model")
    results, holdout = results_of(run), evidence(run, "holdout")
    pds = riskpilot.load(tmp_path).score(lender.applications.drop("status", "sex"), histories)["pd"][
        holdout["row"]
    ]
    assert pds.to_list() == holdout[f"pd_{results['champion']}"].to_list()
    metrics = results["models"][results["champion"]]["metrics"]
    for name, measure in {"auc": roc_auc_score, "log_loss": log_loss, "brier": brier_score_loss}.items():
        assert metrics[name]["value"] == pytest.approx(measure(holdout["bad"], pds), abs=1e-12)


def test_one_applicant_scores_as_in_a_batch_from_any_format(run, lender, histories, tmp_path):
    model = riskpilot.load(run)
    batch = model.score(lender.applications, histories)
    for row in range(0, 4000, 333):
        application = lender.applications[row]
        bureau = lender.bureau.join(
            application, on=[c for c in ("customer_id", "application_id") if c in lender.bureau], how="semi"
        )
        own = {
            "payments": lender.payments.join(application, on="customer_id", how="semi"),
            "bureau": bureau,
            "balances": lender.balances.join(bureau, on="bureau_id", how="semi"),
        }
        for name, table in (own | {"applications": application}).items():
            table.write_csv(tmp_path / f"{name}.csv")
        from_csv = model.score(
            tmp_path / "applications.csv", {name: tmp_path / f"{name}.csv" for name in own}
        )
        from_pandas = model.score(application.to_pandas(), own)
        assert from_csv["pd"][0] == from_pandas["pd"][0] == batch["pd"][row]


def test_a_pd_is_a_probability(run, lender):
    name = results_of(run)["champion"]
    rows = evidence(run, "out_of_fold")
    assert rows[f"pd_{name}"].mean() == pytest.approx(rows["bad"].mean(), rel=0.03)
    holdout = evidence(run, "holdout")
    pds, truth = holdout[f"pd_{name}"].to_numpy(), lender.true_pd[holdout["row"].to_numpy()]
    assert 0 < pds.min() < pds.max() < 1
    assert pds.mean() == pytest.approx(truth.mean(), rel=0.2)
    assert np.corrcoef(pds, truth)[0, 1] > 0.6


def test_a_model_is_data_and_needs_no_training_library(run, lender, tmp_path):
    assert {path.suffix for path in (run / "model").iterdir()} <= {".json", ".npy"}
    text = (run / "model" / "model.json").read_text()
    assert str(run.parent) not in text
    words = set(text.replace(",", " ").replace('"', " ").split())
    for column in ("application_id", "customer_id"):
        assert not words & {value for value in lender.applications[column].cast(pl.String) if len(value) > 3}
    lender.write(tmp_path)
    program = f"""
import sys, riskpilot
tables = {{name: {str(tmp_path)!r} + f"/{{name}}.parquet" for name in ("payments", "bureau", "balances")}}
assert riskpilot.load({str(run)!r}).score({str(tmp_path / "applications.csv")!r}, tables).height == 4000
assert not {{"lightgbm", "sklearn", "riskpilot.learners", "riskpilot.training"}} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", program], check=True)


def test_barred_columns_are_no_inputs_and_evidence_is_private(run):
    results = results_of(run)
    barred = {"application_id", "customer_id", "applied_on", "status", "sex", "interest_rate"}
    assert barred <= results["excluded"].keys()
    assert not barred & {feature["name"] for feature in results["features"]}
    assert all(feature["description"] and feature["source"] for feature in results["features"])
    assert all(not path.stat().st_mode & 0o077 for path in [run / "evidence", *(run / "evidence").iterdir()])


def test_scoring_never_falls_back_on_training_tables(run, lender, histories):
    model = riskpilot.load(run)
    with pytest.raises(InputError, match='also needs "payments"'):
        model.score(
            lender.applications, {name: table for name, table in histories.items() if name != "payments"}
        )
    strangers = histories | {"payments": lender.payments.with_columns(customer_id=pl.lit("nobody"))}
    with pytest.raises(InputError, match='no value of "customer_id"'):
        model.score(lender.applications, strangers)
    none = histories | {"payments": lender.payments.clear()}
    assert model.score(lender.applications.head(5), strangers).equals(
        model.score(lender.applications.head(5), none)
    )


def test_the_features_of_a_run_are_those_of_training(run, lender, histories):
    model = riskpilot.load(run)
    made, trained = model.features(lender.applications, histories), evidence(run, "features")
    aggregates = [name for history in model.card.plan.histories.values() for name in history.aggregates]
    assert made.columns[0] == "application_id"
    assert aggregates
    assert made.select(aggregates).equals(trained.select(aggregates))


def test_the_champion_has_the_lowest_out_of_fold_log_loss(train):
    both = train()
    rows = evidence(both, "out_of_fold")
    assert results_of(both)["champion"] == min(
        results_of(both)["models"], key=lambda name: log_loss(rows["bad"], rows[f"pd_{name}"])
    )


def test_a_later_run_can_use_the_same_rows(tmp_path):
    random = np.random.default_rng(0)
    loans = pl.DataFrame({"id": range(600), "x": random.normal(size=600), "bad": random.random(600) < 0.3})
    options = {"target": "bad", "id": "id", "models": ["logistic"]}
    riskpilot.train(loans, out=tmp_path / "first", **options)
    changed = loans.reverse().with_columns(y=pl.col("x") ** 2)
    riskpilot.train(changed, out=tmp_path / "second", seed=5, split_from=tmp_path / "first", **options)
    assert {*evidence(tmp_path / "first", "holdout")["id"]} == {
        *evidence(tmp_path / "second", "holdout")["id"]
    }
    with pytest.raises(InputError, match="rows cannot be matched"):
        riskpilot.train(
            changed.drop("id"), target="bad", out=tmp_path / "third", split_from=tmp_path / "first"
        )


def test_a_lookup_without_personal_data_is_saved_and_a_personal_one_is_not(tmp_path):
    random = np.random.default_rng(0)
    districts = pl.DataFrame({"district": [f"d{number}" for number in range(10)], "jobless": np.arange(10.0)})
    people = pl.DataFrame({"id": range(1000), "income": random.normal(size=1000)})
    where = random.integers(0, 10, 1000)
    bad = random.random(1000) < 0.05 + 0.05 * where + 0.1 * (people["income"].to_numpy() < 0)
    loans = pl.DataFrame({"id": range(1000), "district": districts["district"].gather(where), "bad": bad})
    spec = {
        "applications": {"id": "id", "target": "bad"},
        "lookups": {"area": {"key": "district", "personal": False}, "person": {"key": "id"}},
    }
    riskpilot.train(
        spec,
        tables={"applications": loans, "area": districts, "person": people},
        out=tmp_path / "run",
        models=["logistic"],
    )
    model, holdout = riskpilot.load(tmp_path / "run"), evidence(tmp_path / "run", "holdout")
    assert model.tables == ("person",)
    assert (
        model.score(loans, {"person": people})["pd"][holdout["row"]].to_list()
        == holdout["pd_logistic"].to_list()
    )


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda folder: (folder / "model.json").write_text("{}"), "model.json does not match its checksum"),
        (lambda folder: (folder / "model.json").unlink(), r"damaged \(model.json: No such file"),
        (lambda folder: (folder / "manifest.json").write_text("[1"), "damaged"),
        (
            lambda folder: (folder / "manifest.json").write_text('{"format_version": 1, "sha256": {}}'),
            "damaged",
        ),
        (lambda folder: (folder / "manifest.json").write_text('{"format_version": 99}'), "format version 99"),
        (shutil.rmtree, "holds no model"),
    ],
)
def test_a_damaged_model_is_refused(run, tmp_path, damage, message):
    shutil.copytree(run / "model", tmp_path / "model")
    damage(tmp_path / "model")
    with pytest.raises(InputError, match=message):
        riskpilot.load(tmp_path)
