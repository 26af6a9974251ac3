"""Accounts that do not add up: each figure is ordinary alone, and only their agreement is broken."""

import numpy as np
import polars as pl
from scipy.special import expit

from benchmarks.learned_books import SimulatedBook

APPLICATIONS = 10_000
REAL = {name: {"unusual": {"method": "autoencoder"}} for name in ("berka", "home_credit", "taiwan", "polish")}
_FIGURES, _FACTORS = 16, 3


def book(applications, *, signal=True, seed=0):
    """A firm's figures follow from three facts about it. A fifth of firms borrow a few from other firms."""
    random = np.random.default_rng(seed)
    loadings = random.normal(size=(_FACTORS, _FIGURES))
    facts = random.normal(size=(applications, _FACTORS))
    figures = facts @ (loadings / np.linalg.norm(loadings, axis=0))
    figures += 0.2 * random.normal(size=figures.shape)
    misreports = random.random(applications) < 0.2
    borrowed = misreports[:, None] & (random.random(figures.shape).argsort(axis=1) < 3)
    figures = np.where(borrowed, random.permuted(figures, axis=0), figures)
    pds = expit(-2.6 - 0.6 * facts[:, 0] + (2.8 * misreports if signal else 0.8))

    amounts = np.round(1000 * np.exp(0.7 * figures), 2)
    amounts[random.random(amounts.shape) < 0.03] = np.nan
    table = {
        "id": np.arange(applications),
        "bad": (random.random(applications) < pds).astype(int),
        "trade": random.choice(["retail", "building", "services"], applications),
    } | {f"figure_{place}": each for place, each in enumerate(amounts.T, 1)}
    spec = {
        "applications": {"id": "id", "target": "bad"},
        "learned": {"unusual": {"method": "autoencoder"}},
    }
    return SimulatedBook(spec, {"applications": pl.DataFrame(table, nan_to_null=True)}, pds)
