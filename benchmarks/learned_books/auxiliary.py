"""Simulated loans whose terms bear on risk in a tangled way, and have done so for many earlier loans.

The applications' own defaults are too few to untangle it. Earlier loans are many, and are often late.
"""

import numpy as np
import polars as pl
from scipy.special import expit

from benchmarks.learned_books import SimulatedBook

APPLICATIONS = 5_000
_ALIKE = ["AMT_CREDIT", "AMT_ANNUITY", "AMT_GOODS_PRICE", "NAME_CONTRACT_TYPE", "NAME_TYPE_SUITE"]
REAL = {
    "home_credit": {
        "lateness": {
            "method": "auxiliary",
            "history": "previous",
            "columns": {name: name for name in _ALIKE},
            "outcomes": "loan_months",
            "key": "SK_ID_PREV",
            "bad": "past_due",
        }
    }
}
_INSTALMENTS = 3


def book(applications: int, *, signal: bool = True, seed: int = 0) -> SimulatedBook:
    """Without the signal, the terms still tell earlier loans' lateness, but not today's defaults."""
    rng = np.random.default_rng(seed)
    owners = np.repeat(np.arange(applications), rng.poisson(8, applications))
    earlier, strain = _loans(rng, len(owners))
    loan_ids, made = rng.permutation(len(owners)), -rng.integers(10, 2000, len(owners))
    late = rng.random(len(owners)) < expit(-0.8 + 1.4 * strain)
    loan = np.repeat(np.arange(len(owners)), _INSTALMENTS)
    number = np.tile(np.arange(_INSTALMENTS), len(owners))
    slips = late[loan] & (number == rng.integers(0, _INSTALMENTS, len(owners))[loan])
    instalments = {
        "id": owners[loan],
        "loan_id": loan_ids[loan],
        "due": made[loan] + 30 * (number + 1),
        "days_late": slips * rng.integers(1, 30, len(loan)),
    }
    own, strain = _loans(rng, applications)
    income = rng.normal(size=applications)
    pds = expit(-2.2 - 0.5 * income + (1.2 * strain if signal else 0))
    own |= {
        "income": np.round(np.exp(10 + 0.4 * income)),
        "bad": (rng.random(applications) < pds).astype(np.int8),
    }
    spec = {
        "applications": {"id": "id", "target": "bad"},
        "histories": {
            "earlier": {"key": "id", "time": {"column": "made", "unit": "days"}},
            "instalments": {"key": "id", "time": {"column": "due", "unit": "days"}},
        },
        "learned": {
            "lateness": {
                "method": "auxiliary",
                "history": "earlier",
                "columns": {name: name for name in earlier},
                "outcomes": "instalments",
                "key": "loan_id",
                "bad": "days_late > 0",
            }
        },
    }
    tables = {
        "applications": pl.DataFrame({"id": np.arange(applications), **own}),
        "earlier": pl.DataFrame({"id": owners, "loan_id": loan_ids, "made": made, **earlier}),
        "instalments": pl.DataFrame(instalments),
    }
    return SimulatedBook(spec, tables, pds)


def _loans(rng: np.random.Generator, count: int) -> tuple[dict[str, np.ndarray], np.ndarray]:
    size, length, down = rng.normal(size=(3, count))
    channel = rng.choice(["branch", "shop", "web"], count)
    strain = np.tanh(2 * size) * np.tanh(2 * length) + np.where(channel == "web", 0.8, -0.4) * np.tanh(
        2 * down
    )
    columns = {
        "amount": np.round(np.exp(8 + 0.6 * size), 2),
        "term": np.round(np.exp(3 + 0.4 * length)),
        "deposit": np.round(expit(down - 1.5), 3),
        "channel": channel,
    }
    return columns, strain
