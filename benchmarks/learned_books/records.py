"""Simulated bureau records, where risk lies in single credits that are both large and short.

Amounts and terms are drawn apart, so their aggregates say little of whether one credit has both.
"""

import numpy as np
import polars as pl
from scipy.special import expit

from benchmarks.learned_books import SimulatedBook

APPLICATIONS = 20_000
REAL = {
    "berka": {"transactions_risk": {"method": "records", "history": "transactions"}},
    "taiwan": {"months_risk": {"method": "records", "history": "months"}},
    "home_credit": {
        "bureau_risk": {"method": "records", "history": "bureau"},
        "previous_risk": {
            "method": "records",
            "history": "previous",
            "details": dict.fromkeys(["loan_months", "card_months", "instalments"], "SK_ID_PREV"),
        },
        "loan_months_risk": {"method": "records", "history": "loan_months"},
        "card_months_risk": {"method": "records", "history": "card_months"},
    },
}


def book(applications: int, *, signal: bool = True, seed: int = 0) -> SimulatedBook:
    rng = np.random.default_rng(seed)
    owners = np.repeat(np.arange(applications), rng.poisson(5, applications))
    size, length = rng.normal(size=(2, len(owners)))
    bureau = pl.DataFrame(
        {
            "id": owners,
            "opened": -rng.integers(1, 2000, len(owners)),
            "amount": np.round(np.exp(8 + 0.6 * size), 2),
            "term": np.round(np.exp(3 + 0.4 * length)),
            "rate": np.round(rng.uniform(3, 20, len(owners)), 2),
            "kind": rng.choice(["card", "car", "cash"], len(owners)),
        }
    )
    strained = np.bincount(owners, (size > 0.3) & (length < -0.3), applications) > 0
    income, tenure = rng.normal(size=(2, applications))
    pds = expit(-1.9 - 0.6 * income - 0.3 * tenure + (2.4 * (strained - 0.6) if signal else 0))
    own = {"income": np.round(np.exp(10 + 0.4 * income)), "tenure": np.round(np.exp(3 + 0.5 * tenure))}
    bad = (rng.random(applications) < pds).astype(np.int8)
    spec = {
        "applications": {"id": "id", "target": "bad"},
        "histories": {"bureau": {"key": "id", "time": {"column": "opened", "unit": "days"}}},
        "learned": {"bureau_risk": {"method": "records", "history": "bureau"}},
    }
    tables = {
        "applications": pl.DataFrame({"id": np.arange(applications), **own, "bad": bad}),
        "bureau": bureau,
    }
    return SimulatedBook(spec, tables, pds)
