"""Risk that turns on a formula of four widely spread amounts, which trees can only approximate."""

import numpy as np
import polars as pl
from scipy.special import expit

from benchmarks.learned_books import SimulatedBook

APPLICATIONS = 6_000
REAL = {name: {"formula": {"method": "formulas"}} for name in ("berka", "home_credit", "taiwan", "polish")}


def book(applications, *, signal=True, seed=0):
    """Months of cover: (savings + deposit) / (rent + instalment). Without it, risk is in steps of each."""
    random = np.random.default_rng(seed)
    names = ("savings", "deposit", "rent", "instalment", "income", "balance", "limit", "mileage")
    wealth = random.normal(size=applications)
    amounts = {
        name: np.round(1000 * np.exp(wealth + 0.8 * random.normal(size=applications)), 2) for name in names
    }
    cover = (amounts["savings"] + amounts["deposit"]) / (amounts["rent"] + amounts["instalment"])
    steps = 1.2 * (amounts["savings"] < 600) + 0.9 * (amounts["rent"] > 1500) - 0.5
    pds = expit(-2 + (-2 * np.log(cover) if signal else steps))
    table = {"id": np.arange(applications), "bad": (random.random(applications) < pds).astype(int)} | amounts
    spec = {"applications": {"id": "id", "target": "bad"}, "learned": {"found": {"method": "formulas"}}}
    return SimulatedBook(spec, {"applications": pl.DataFrame(table)}, pds)
