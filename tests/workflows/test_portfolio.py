import numpy as np
import polars as pl
import pytest

import riskpilot
from riskpilot import InputError
from riskpilot.workflows.evidence import read_portfolio

LOANS = 800
SPEC = {
    "applications": {
        "id": "loan",
        "customer": "person",
        "target": "bad",
        "filter": "amount > 0",
        "derive": {"yearly_interest": "amount * rate", "is_wed": "status = 'married'", "large": "amount > 5"},
        "set_by_lender": ["rate"],
        "known_later": ["repaid"],
        "ignore": ["bankrupt", "passport"],
    },
    "lookups": {
        "people": {"key": "person", "protected": ["sex"]},
        "areas": {"key": "area", "personal": False, "special": {"salary": [-1]}},
    },
}


@pytest.fixture(scope="module")
def tables():
    random = np.random.default_rng(0)
    amount = random.normal(4, 2, LOANS)
    bad = random.random(LOANS) < 1 / (1 + np.exp(5 - amount))
    applications = {
        "loan": np.arange(LOANS),
        "person": random.integers(0, 600, LOANS),
        "area": random.integers(0, 3, LOANS),
        "amount": amount,
        "rate": random.choice(["5%", "7.5%"], LOANS),
        "repaid": random.random(LOANS),
        "recovered": bad * random.uniform(1, 2, LOANS),
        "bankrupt": random.random(LOANS) < 0.1,
        "passport": [f"X{number}" for number in random.permutation(LOANS)],
        "status": random.choice(["married", "single"], LOANS),
        "bad": bad,
    }
    return {
        "applications": pl.DataFrame(applications),
        "people": pl.DataFrame({"person": np.arange(600), "sex": ["F", "M"] * 300}),
        "areas": pl.DataFrame({"area": [0, 1, 2], "salary": [900, 700, -1], "size": [3, 4, 5]}),
    }


@pytest.fixture(scope="module")
def portfolio(tables, tmp_path_factory):
    run = tmp_path_factory.mktemp("portfolio") / "run"
    riskpilot.train(SPEC, tables=tables, models=["logistic"], out=run)
    return read_portfolio(run)


@pytest.fixture(scope="module")
def kept(tables):
    return tables["applications"].filter(pl.col("amount") > 0)


def test_the_cohorts_point_at_their_own_rows(portfolio, kept):
    for cohort in (portfolio.training, portfolio.holdout):
        assert cohort.bad.tolist() == kept["bad"].gather(cohort.rows).to_list()
        assert len(cohort.pds) == len(cohort.customers) == len(cohort.rows) > 0
    assert len(portfolio.folds) == len(portfolio.training.rows)


def test_columns_that_no_model_reads_are_there(portfolio, kept):
    columns = portfolio.columns(
        ["repaid", "recovered", "bankrupt", "large", "yearly_interest", "rate"], "rule"
    )
    for name in ("repaid", "recovered", "bankrupt"):
        assert columns[name].to_list() == kept[name].to_list()
    assert columns["large"].to_list() == (kept["amount"] > 5).to_list()
    assert np.allclose(columns["yearly_interest"], kept["amount"] * columns["rate"])
    assert portfolio.special(["areas_salary", "amount"]) == {"areas_salary": (-1,)}


def test_a_protected_column_is_looked_up(portfolio, kept):
    assert portfolio.protected["people_sex"].to_list() == ["FM"[person % 2] for person in kept["person"]]


def test_identifiers_are_not_kept(portfolio):
    assert {"passport", "person"}.isdisjoint(portfolio.others.columns)
    with pytest.raises(
        InputError, match=r'rule: the run did not keep the column "passport"\. It is an ident'
    ):
        portfolio.columns(["passport"], "rule")


@pytest.mark.parametrize(
    ("column", "cause"),
    [
        ("people_sex", "is protected"),
        ("is_wed", "is protected"),
        ("bad", "defines the outcome"),
        ("repaid", "known only after the decision"),
        ("recovered", "leaks the outcome"),
        ("loan", "is the id"),
        ("amonut", 'no column or feature is called "amonut".*"amount"'),
    ],
)
def test_what_no_decision_may_depend_on_is_refused(portfolio, column, cause):
    portfolio.require_decidable(["rate", "bankrupt", "yearly_interest", "areas_size"], "rule")
    with pytest.raises(InputError, match=cause):
        portfolio.require_decidable([column], "rule")


def test_a_plan_asks_only_for_what_is_named(portfolio):
    plan, saved = portfolio.plan_for(["areas_size"], ["yearly_interest"])
    assert [feature.name for feature in plan.features] == ["areas_size"]
    assert set(plan.applications.columns) == {"amount", "rate"}
    assert list(plan.lookups) == ["areas"]
    assert list(saved["areas"].columns) == ["size"]
