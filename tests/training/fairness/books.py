"""Simulated applicants whose trade stands in for their sex."""

import numpy as np
import polars as pl
from scipy.special import expit

import riskpilot
from riskpilot.training.fairness.study import study_fairness
from riskpilot.workflows.evidence import read_portfolio


def simulated_applicants(count):
    rng = np.random.default_rng(0)
    female = rng.random(count) < 0.4
    debt, arrears, trade, noise = rng.normal(size=(4, count))
    trade += 1.5 * female
    columns = {"debt": debt, "arrears": arrears, "trade": trade, "noise": noise}
    return pl.DataFrame(columns).with_columns(
        sex=np.where(female, "f", "m"),
        number=rng.integers(10**8, 10**9, count),
        bad=rng.random(count) < expit(debt + 0.7 * arrears + 0.6 * trade - 2.2),
    )


def train_on(frame, folder, **keys):
    spec = {"applications": {"target": "bad", **keys}, "split": {"folds": 2}}
    run = folder / "run"
    riskpilot.train(spec, tables={"applications": frame}, models=["logistic"], out=run)
    return riskpilot.load(run), read_portfolio(run)


def studied(model, portfolio):
    training, holdout = portfolio.training, portfolio.holdout
    profits = np.where(training.bad, -100.0, 20.0)
    return study_fairness(model, portfolio, training.pds < 0.25, holdout.pds < 0.25, profits, realised=True)
