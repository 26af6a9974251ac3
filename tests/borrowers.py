"""A simulated book with each kind of value that a reason must describe truly, and runs trained on it."""

from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

import riskpilot
from riskpilot.data.policy_spec import PolicySpec
from riskpilot.training.policy.fitting import fit_policy
from riskpilot.workflows.evidence import read_portfolio

LEARNERS = ("scorecard", "lightgbm", "logistic")
RARE_PURPOSE = "wedding of Ada Quill"
EXTREME_INCOME = 987_654.0
SPEC = {
    "applications": {
        "file": "applications.csv",
        "id": "loan",
        "target": "bad",
        "special": {"NumLatePayments": [98]},
        "derive": {"load": "AMT_CREDIT / NULLIF(income, 0)"},
        "descriptions": {"income": "yearly income"},
    },
    "histories": {
        "payments": {
            "file": "payments.csv",
            "key": "loan",
            "time": {"column": "day", "unit": "days"},
            "features": [
                {"aggregates": "count"},
                {"columns": "balance", "aggregates": ["mean", "min"], "windows": ["90d", "all"]},
            ],
        }
    },
}


@cache
def book(rows=2_500):
    random = np.random.default_rng(5)
    income = np.exp(random.normal(10.5, 0.5, rows)).round(2)
    income[0] = EXTREME_INCOME
    amount = random.integers(2, 60, rows) * 500.0
    term = random.choice([12.0, 24.0, 36.0], rows)
    late = np.where(random.random(rows) < 0.04, 98, random.poisson(0.5, rows))
    employed = -random.integers(1, 5_000, rows)
    purpose = random.choice(["car", "small_business", "home"], rows).astype(object)
    purpose[1] = RARE_PURPOSE
    no_income, no_history, has_phone = (random.random(rows) < share for share in (0.08, 0.15, 0.7))
    no_income[0] = False
    wealth = random.normal(size=rows)
    log_odds = (
        -2.2
        + np.where(no_income, 1.5, -1.2 * (np.log(income) - 10.5))
        + amount / 15_000
        + (term - 24) / 24
        + np.where(late == 98, 2, 0.6 * late)
        + employed / 3_000
        + 0.9 * (purpose == "small_business")
        - 0.7 * has_phone
        + np.where(no_history, 1.3, -0.7 * wealth)
    )
    applications = pl.DataFrame(
        {
            "loan": np.arange(rows) + 1_000,
            "income": pl.Series(np.where(no_income, np.nan, income)).fill_nan(None),
            "AMT_CREDIT": amount,
            "term": term,
            "instalment": amount / term,
            "NumLatePayments": late,
            "DAYS_EMPLOYED": employed,
            "purpose": purpose.tolist(),
            "has_phone": has_phone,
            "bad": (random.random(rows) < 1 / (1 + np.exp(-log_odds))).astype(int),
        }
    )
    owners = np.repeat(np.flatnonzero(~no_history), 4)
    payments = pl.DataFrame(
        {
            "loan": owners + 1_000,
            "day": -random.integers(1, 200, len(owners)),
            "balance": 1_000 * (wealth[owners] + random.normal(0, 0.5, len(owners))),
        }
    )
    return applications, {"payments": payments}


@cache
def _folder():
    return TemporaryDirectory()


@cache
def trained(learner):
    """The run's folder, its model and its portfolio."""
    applications, tables = book()
    run = Path(_folder().name) / learner
    riskpilot.train(SPEC, tables={"applications": applications, **tables}, models=[learner], out=run)
    return run, riskpilot.load(run), read_portfolio(run)


def under(policy, learner="scorecard"):
    """The trained model under another policy."""
    _, model, portfolio = trained(learner)
    return fit_policy(model, portfolio, PolicySpec.model_validate(policy))[0]
