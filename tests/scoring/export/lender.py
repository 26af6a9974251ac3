"""A simulated book whose names and levels would break a careless export, and a policy with every part."""

from datetime import date, timedelta

import numpy as np
import polars as pl

HOSTILE = 'it\'s "x"; -- /* \\ <b>&'
LEVELS = [
    "Rent",
    "OWN",
    "own",
    "Straße",
    "ÉCOLE",
    "a\\'); DROP TABLE x; --\n${y} ]]>&",
    "=1+1",
    "any*",
    "1.5",
]
SPEC = {
    "applications": {
        "id": "Loan Id",
        "bad": "bad = 1",
        "outcome_window": "life",
        "special": {"age": [999]},
        "missing": {"income": ["-1"], "home": ["unknown"], "opened": ["1900-01-01"]},
        "categorical": ["branch"],
        "set_by_lender": ["rate", "score"],
        "derive": {"burden": "amount / income", "years": "(MAKE_DATE(2024, 1, 1) - opened) / 365.25"},
    }
}
POLICY = {
    "derive": {"share": "instalment / (income / 12)"},
    "rules": [
        {"reason": "Under age: it's <18> & \\", "decline_if": "age < 18"},
        {"reason": "Unaffordable", "decline_unless": "share <= 0.5", "if_null": "decline"},
        {"reason": "Unaffordable", "decline_if": "amount > 29000 AND grade <> 'A'"},
        {"reason": "Closed branch", "decline_if": "COALESCE(branch, '007') = '999'"},
        {
            "reason": "=New school",
            "review_if": "home = 'ÉCOLE' AND opened >= '2022-06-01'",
            "if_null": "pass",
        },
    ],
    "approve": {"approval_rate": 0.5},
    "review": {"capacity": 0.2},
    "segments": [
        {"name": "owners", "when": "owner", "approve": {"expected_profit": 0}},
        {"name": "north", "when": "branch = '007'", "approve": {"score": 540}, "review": {"score": 520}},
    ],
    "money": {"amount": "amount", "rate": "rate", "term": "36", "lgd": "0.6"},
}


def book(rows=2500):
    random = np.random.default_rng(0)
    home, branch = random.integers(len(LEVELS), size=rows), random.integers(3, size=rows)
    age, owner = random.integers(17, 70, rows), random.random(rows) < 0.3
    income, amount = random.lognormal(10.8, 0.4, rows).round(), random.integers(10, 300, rows) * 100
    days, odd = random.integers(0, 4000, rows), random.normal(size=rows)
    risk = home % 3 / 2 + branch / 2 - age / 30 + 3 * amount / income - owner - days / 3000 + odd - 1.5
    return pl.DataFrame(
        {
            "Loan Id": np.arange(rows),
            "age": np.where(random.random(rows) < 0.08, 999, age),
            "income": np.where(random.random(rows) < 0.05, -1, income),
            "amount": amount,
            "home": np.where(random.random(rows) < 0.05, "unknown", np.array(LEVELS)[home]),
            "branch": np.array(["007", "012", "130"])[branch],
            "owner": owner,
            "opened": [date(2024, 1, 1) - timedelta(int(each)) for each in days],
            HOSTILE: odd,
            "rate": random.uniform(0.05, 0.25, rows).round(3),
            "score": random.integers(9, size=rows),
            "bad": (random.random(rows) < 1 / (1 + np.exp(-risk))).astype(int),
        }
    )
