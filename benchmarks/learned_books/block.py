"""Many flags that each say a little: trees spend a split on each, where a sum takes them all at once."""

import numpy as np
import polars as pl
from scipy.special import expit

from benchmarks.learned_books import SimulatedBook

APPLICATIONS = 16_000
REAL = {
    "home_credit": {
        "documents": {"method": "block", "columns": ["FLAG_DOCUMENT_*"]},
        "housing": {"method": "block", "columns": ["*_AVG", "*_MODE", "*_MEDI"]},
    },
    "taiwan": {"bills_and_payments": {"method": "block", "columns": ["X1[2-9]", "X2[0-3]"]}},
}
_FLAGS = 30


def book(applications, *, signal=True, seed=0):
    """Risk climbs once the documents, taken together, are worse than average."""
    random = np.random.default_rng(seed)
    flags = random.random((_FLAGS, applications)) < 0.5
    weights = random.uniform(0.7, 1.3, _FLAGS) * random.choice([-1, 1], _FLAGS)
    evidence = weights @ (flags - 0.5) / np.sqrt(_FLAGS / 4)
    income = random.normal(size=applications)
    log_odds = -2.8 - 0.5 * income + (3 * np.maximum(evidence, 0) if signal else 1)
    pds = expit(log_odds)
    table = {
        "id": np.arange(applications),
        "bad": (random.random(applications) < pds).astype(int),
        "income": np.round(30_000 * np.exp(0.4 * income), 2),
    } | {f"document_{place}": each.astype(int) for place, each in enumerate(flags, 1)}
    spec = {
        "applications": {"id": "id", "target": "bad"},
        "learned": {"documents": {"method": "block", "columns": ["document_*"]}},
    }
    return SimulatedBook(spec, {"applications": pl.DataFrame(table)}, pds)
