"""The frozen holdout, the one scoring path and reasons that add up, for every booster that `train` saves."""

import duckdb
import numpy as np
import polars as pl
import pytest
from scipy.special import expit

import riskpilot
from riskpilot.data.learners_spec import BOOSTER_SETTINGS
from riskpilot.scoring.terms import Forest

TRAINING = 900


def simulate(count=1200):
    random = np.random.default_rng(0)
    bureau, job = random.normal(size=count), random.choice(["clerk", "driver", "nurse"], count)
    late = random.choice([0, 1, 2, 96, np.nan], count)
    pds = expit(-2 + bureau + (job == "driver") + np.isnan(late) + (late == 96))
    columns = {"bureau": bureau, "job": job, "late": late, "bad": random.random(count) < pds}
    return pl.DataFrame(columns | {"later": np.arange(count) >= TRAINING}, nan_to_null=True)


def train(book, name, out):
    settings = {
        "most_rounds": 20,
        "learning_rate": 0.2,
        "feature_fraction": 1,
        "good_share": 0.5,
        "ship": "folds",
    }
    spec = {
        "applications": {"bad": "bad", "special": {"late": [96]}},
        "split": {"holdout_column": "later", "folds": 2},
        "learners": {"monotone": {"bureau": "rising"}, "settings": {name: settings}},
    }
    results = riskpilot.train(spec, tables={"applications": book}, out=out, models=[name], preset="fast")
    return results, {path.name: path.read_bytes() for path in (out / "model").iterdir()}


def awkward(book, term):
    """On and beside the cuts of one number, with nulls and an unseen level."""
    if isinstance(term, Forest):
        place = [each.feature for each in term.columns].index("bureau")
        cuts = np.unique(term.trees.threshold[term.trees.column == place])
    else:
        [cuts] = [np.array(each.cuts) for each in term.characteristics if each.feature == "bureau"]
    values = [*cuts, *np.nextafter(cuts, np.inf), *np.nextafter(cuts, -np.inf), None]
    rows = book.select("job", "late").sample(len(values), with_replacement=True, seed=0)
    return rows.with_columns(rows["job"].scatter([0, 1], ["pilot", None]), bureau=pl.Series(values))


@pytest.mark.parametrize("name", BOOSTER_SETTINGS)
def test_a_booster_keeps_the_promises(name, tmp_path):
    book, run = simulate(), tmp_path / "run"
    results, saved = train(book, name, run)
    assert (results.champion, results.models[name].settings["bags"]) == (name, 2)
    assert train(book.with_columns(pl.col("bad") ^ pl.col("later")), name, tmp_path / "flipped")[1] == saved

    model = riskpilot.load(run)
    [(_, term)] = model.terms
    applications = awkward(book, term)
    scored = model.score(applications)
    assert [model.score(applications[row])["pd"][0] for row in range(5)] == scored["pd"][:5].to_list()
    riskpilot.export(run, format="sql", out=tmp_path / "model.sql")
    by_sql = (
        duckdb.connect().register("applications", applications).sql((tmp_path / "model.sql").read_text()).pl()
    )
    np.testing.assert_allclose(by_sql["pd"], scored["pd"], rtol=0, atol=1e-9)
    assert by_sql["decision"].to_list() == scored["decision"].to_list()

    explained = model.explainer.contributions(applications).sum(axis=1) + model.explainer.baseline
    np.testing.assert_allclose(explained, term.log_odds(applications), atol=1e-9)
    assert ('<section id="additive"' in (run / "report.html").read_text()) == (name == "additive")
