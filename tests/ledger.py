"""Simulated loans run month by month, with none of the product's formulas."""

import numpy as np
import polars as pl
from scipy.optimize import brentq

from riskpilot.data.money_spec import MoneySpec
from riskpilot.data.options import FileLayout
from riskpilot.data.table import TablePlan
from riskpilot.features.plan import FeaturePlan
from riskpilot.training.portfolio import Cohort, Inventory, Portfolio

FLOWS = {"principal": "principal", "interest": "interest", "recoveries": "recovered"}


def balances(amount, rate, term, instalment):
    """At the start of each month, and after the last."""
    owed = [amount]
    for _ in range(term):
        owed.append(owed[-1] * (1 + rate / 12) - instalment)
    return np.array(owed)


def instalment_of(amount, rate, term):
    return brentq(lambda paid: balances(amount, rate, term, paid)[-1], 0, 2 * amount, xtol=1e-14, rtol=1e-15)


def simulated_loans(count, seed=0):
    """Longer loans recover less. `years` is the balance, summed over the months, over 12."""
    random, loans = np.random.default_rng(seed), []
    units = {}
    for _ in range(count):
        term, rate = int(random.choice([24, 48])), float(random.choice([0.09, 0.12, 0.18]))
        amount, risk = float(random.integers(10, 200) * 100), float(random.uniform(0.02, 0.4))
        if (rate, term) not in units:
            units[rate, term] = balances(1, rate, term, instalment_of(1, rate, term))
        owed = amount * units[rate, term]
        bad = bool(random.random() < risk)
        months = int(random.integers(1, term)) if bad or random.random() < 0.4 else term
        lost = owed[months] if bad else 0
        loans.append(
            {"amount": amount, "rate": rate, "term": float(term), "risk": risk, "bad": bad}
            | {"scheduled": owed[:-1].sum() * rate / 12, "years": owed[:months].sum() / 12}
            | {"interest": owed[:months].sum() * rate / 12, "principal": amount - lost}
            | {"recovered": lost * (0.4 if term == 24 else 0.1)}
        )
    return pl.DataFrame(loans)


def portfolio_of(loans, held=0, undecidable=None):
    """The last `held` loans are the holdout, and `risk` is the PD."""

    def cohort(rows):
        return Cohort(rows, loans["bad"].to_numpy()[rows], loans["risk"].to_numpy()[rows], None)

    table = TablePlan(layout=FileLayout(), columns={}, keys={}, derive={}, filter=None)
    plan = FeaturePlan(applications=table, id=None, time=None, lookups={}, histories={}, features=())
    inventory = Inventory(
        plan=plan, saved_lookups={}, catalogue=(), protected=(), undecidable=undecidable or {}, unavailable={}
    )
    training, holdout = np.split(np.arange(loans.height), [loans.height - held])
    return Portfolio(cohort(training), cohort(holdout), training % 5, 0, pl.DataFrame(), loans, inventory)


def money_spec(**keys):
    return MoneySpec(**{"amount": "amount", "rate": "rate", "term": "term", "cash_flows": FLOWS} | keys)
