"""Companies whose modules matter by segment: trees must find each weight again in every segment."""

import numpy as np
import polars as pl
import yaml
from scipy.special import expit

from benchmarks.learned_books import SimulatedBook
from tests.examples.published import EXAMPLES

APPLICATIONS = 12_000
REAL = {
    "berka": {
        "modules": {"loan": "applications", "account": "transactions"},
        "segments": [{"column": "duration", "bands": 2}],
    },
    "home_credit": {
        "modules": {"application": "applications", "bureau": "bureau", "previous": "previous"},
        "segments": ["NAME_CONTRACT_TYPE", "NAME_INCOME_TYPE"],
    },
    "taiwan": {
        "modules": {
            "profile": ["X1", "X3", "X5"],
            "status": ["X[6-9]", "X1[01]"],
            "amounts": ["X1[2-9]", "X2[0-3]", "*utilisation"],
        },
        "segments": ["X1"],
    },
    "polish": yaml.safe_load((EXAMPLES / "polish" / "riskpilot.yaml").read_text())["stack"],
}
"""What to put under `stack`."""
_MODULES = ("bureau", "behaviour", "financials")
_SITES, _INDUSTRIES = ("north", "south", "west"), ("building", "farming", "retail", "transport")


def book(applications, *, signal=True, seed=0):
    """With the signal, one module leads in each segment. Without, risk lies in pairs across the modules."""
    random = np.random.default_rng(seed)
    site, industry = (random.integers(len(each), size=applications) for each in (_SITES, _INDUSTRIES))
    age = np.round(random.exponential(7, applications), 1)
    values = random.normal(size=(len(_MODULES), 3, applications)).round(3)
    scores = values.sum(axis=1) / np.sqrt(3)
    has_bureau = random.random(applications) > 0.1
    scores[0, ~has_bureau], values[0][:, ~has_bureau] = 0.3, np.nan
    leader = (site + industry + (age >= 5)) % len(_MODULES)
    weights = np.where(np.arange(len(_MODULES))[:, None] == leader, 2.0, 0.2)
    together = 2.5 * (values[1, 0] > 0) * (values[2, 0] > 0) + 2.5 * (values[1, 1] > 0.5) * (values[2, 1] < 0)
    pds = expit(-2 + ((weights * scores).sum(axis=0) if signal else together - 1))
    table = {
        "id": np.arange(applications),
        "bad": (random.random(applications) < pds).astype(int),
        "site": np.array(_SITES)[site],
        "industry": np.array(_INDUSTRIES)[industry],
        "company_years": age,
    } | {
        f"{module}_{place}": pl.Series(each, nan_to_null=True)
        for module, own in zip(_MODULES, values, strict=True)
        for place, each in enumerate(own, 1)
    }
    stack = {
        "modules": {module: f"{module}_*" for module in _MODULES},
        "segments": ["site", "industry", {"column": "company_years", "cuts": [5]}],
    }
    spec = {"applications": {"id": "id", "target": "bad"}, "stack": stack}
    return SimulatedBook(spec, {"applications": pl.DataFrame(table)}, pds)
