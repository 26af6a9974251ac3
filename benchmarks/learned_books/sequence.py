"""Risk that lies in the order of records, which no count, mean or trend can see."""

import numpy as np
import polars as pl
from scipy.special import expit

from benchmarks.learned_books import SimulatedBook

APPLICATIONS = 10_000
REAL = {
    "berka": {"rhythm": {"method": "sequence", "history": "transactions"}},
    "home_credit": {
        f"{history}_sequence": {"method": "sequence", "history": history}
        for history in ("bureau", "previous", "loan_months", "card_months")
    },
    "taiwan": {"rhythm": {"method": "sequence", "history": "months"}},
}
_MOST_ROWS, _SOON = 12, 45


def book(applications, *, signal=True, seed=0):
    """Paying late straight after drawing cash is a bad sign. Paying late at other times is a mild good one.

    Some applicants have no history, and some amounts are missing.
    """
    random = np.random.default_rng(seed)
    lengths = random.integers(6, _MOST_ROWS + 1, applications) * (random.random(applications) > 0.05)
    shape = applications, _MOST_ROWS
    present = np.arange(_MOST_ROWS) < lengths[:, None]
    days = random.integers(10, 60, shape).cumsum(axis=1)
    kinds = random.choice(["cash", "purchase", "transfer"], shape, p=[0.5, 0.35, 0.15])
    late = random.random(shape) < 0.4

    # Columns run from the newest row back.
    after_cash = (kinds[:, 1:] == "cash") & (np.diff(days, axis=1) <= _SOON)
    signs = (late[:, :-1] * (after_cash - after_cash.mean()) * present[:, 1:]).sum(axis=1)
    income = random.normal(size=applications)
    pds = expit(-1.8 - 0.6 * income + 0.2 * ((late - 0.4) * present).sum(axis=1) + signal * 1.8 * signs)

    rows = int(present.sum())
    amounts = np.where(random.random(rows) < 0.1, np.nan, np.round(random.lognormal(5, 1, rows), 2))
    payments = {
        "id": np.nonzero(present)[0],
        "day": -days[present],
        "kind": kinds[present],
        "late": late[present].astype(int),
        "amount": amounts,
    }
    table = {
        "id": np.arange(applications),
        "bad": (random.random(applications) < pds).astype(int),
        "income": np.round(30_000 * np.exp(0.4 * income), 2),
    }
    spec = {
        "applications": {"id": "id", "target": "bad"},
        "histories": {"payments": {"key": "id", "time": {"column": "day", "unit": "days"}}},
        "learned": {"rhythm": {"method": "sequence", "history": "payments"}},
    }
    tables = {"applications": pl.DataFrame(table), "payments": pl.DataFrame(payments, nan_to_null=True)}
    return SimulatedBook(spec, tables, pds)
