"""A simulated lender whose true PDs are known, for the demo, the tests and the benchmarks.

Each customer has two traits that no table states: a habit of paying late, which shows in the payments, and
financial strain, which shows in the balances. Rows that become known after a decision follow that loan's
outcome, so a model that sees them beats the true PDs.
"""

from dataclasses import dataclass
from datetime import date
from pathlib import Path

import numpy as np
import polars as pl
from numpy.random import Generator
from numpy.typing import NDArray

from riskpilot.data.errors import InputError

OBSERVED_UNTIL = date(2025, 12, 31)
NO_ANSWER = 99

SPEC = f"""\
# A simulated lender. No row describes a real person.
purpose: To rank applicants for personal loans at a simulated lender.

applications:
  file: applications.csv
  id: application_id
  time: applied_on
  customer: customer_id
  bad: "status = 'defaulted'"
  outcome_window: 12m
  observed_until: {OBSERVED_UNTIL}        # younger loans have no outcome yet
  protected: [sex]
  set_by_lender: [interest_rate]
  special: {{enquiries: [{NO_ANSWER}]}}        # the bureau did not answer
  derive:
    instalment_to_income: "amount / term_months / monthly_income"
    debt_to_income: "balances_balance_last_3m_per_bureau_id_sum / monthly_income"
  descriptions:
    amount: amount applied for
    term_months: term in months
    monthly_income: stated monthly income
    months_employed: months with the present employer
    enquiries: credit enquiries in the last six months
    instalment_to_income: monthly repayment of principal relative to income
    debt_to_income: debt with other lenders relative to monthly income

histories:
  payments:                         # instalments on loans with this lender
    file: payments.parquet
    key: customer_id
    time: paid_on
    known_at: loaded_on             # some rows reach the warehouse weeks late
    derive:
      days_late: "GREATEST(paid_on - due_on, 0)"
      late: "paid_on - due_on > 5"
      shortfall: "due - paid"
    columns: [days_late, late, shortfall]
    aggregates: [count, mean]
    windows: [6m, all]
    features:
      - {{where: late, aggregates: [count, days_since_last]}}
      - {{columns: days_late, aggregates: max, per: loan_id, then: mean}}
      - {{columns: paid, monthly: true, aggregates: std, windows: 12m}}
      - {{columns: channel, aggregates: share}}
    descriptions:
      days_late: days past the due date
      late: paid over five days late
      shortfall: amount left unpaid
      paid: amount paid

  bureau:                           # accounts with other lenders; features are chosen automatically
    file: bureau.parquet
    key: customer_id
    time: opened_on
    known_at: reported_on
    descriptions: {{kind: kind of account, credit_limit: credit limit}}

  balances:                         # each bureau account, month by month
    file: balances.parquet
    via: bureau
    key: bureau_id
    time: month_end
    derive: {{utilisation: "balance / credit_limit"}}
    features:
      - {{columns: [utilisation, in_arrears], aggregates: mean, windows: [3m, exponential 6m]}}
      - {{columns: utilisation, aggregates: [max, trend], windows: 12m}}
      - {{columns: balance, aggregates: last, windows: 3m, per: bureau_id, then: sum}}
    descriptions: {{utilisation: balance relative to credit limit, in_arrears: in arrears}}
"""

# Days are counted from 1970, as Polars counts them.
_FIRST_DECISION, _LAST_DECISION, _EXTRACT = (
    (day - date(1970, 1, 1)).days for day in (date(2021, 1, 1), date(2025, 3, 31), OBSERVED_UNTIL)
)
_MONTH = 30
_PURPOSES = ("car", "home improvement", "debt consolidation", "holiday", "small business")
_PURPOSE_SHARES = (0.28, 0.22, 0.32, 0.11, 0.07)
_PURPOSE_LOG_ODDS = np.array([-0.2, -0.1, 0.15, 0.0, 0.6])
_HOUSING = ("owner", "mortgage", "tenant", "with parents")
_HOUSING_SHARES = (0.15, 0.35, 0.4, 0.1)
_HOUSING_LOG_ODDS = np.array([-0.3, -0.15, 0.15, 0.1])
_CHANNELS = ("direct debit", "transfer", "cash")
_ACCOUNT_KINDS = ("credit card", "overdraft", "store card", "collection")


@dataclass(frozen=True)
class SimulatedLender:
    applications: pl.DataFrame
    payments: pl.DataFrame
    bureau: pl.DataFrame
    balances: pl.DataFrame
    true_pd: NDArray[np.float64]
    """The probability that each application's outcome was drawn with."""

    def write(self, folder: Path) -> Path:
        """Write the tables and their spec, and return the spec's path."""
        folder.mkdir(parents=True, exist_ok=True)
        self.applications.write_csv(folder / "applications.csv")
        self.payments.write_parquet(folder / "payments.parquet")
        self.bureau.write_parquet(folder / "bureau.parquet")
        self.balances.write_parquet(folder / "balances.parquet")
        spec = folder / "riskpilot.yaml"
        spec.write_text(SPEC, encoding="utf-8")
        return spec


@dataclass(frozen=True)
class _Borrowers:
    """Who is behind each application, and when they applied."""

    customer: NDArray[np.int64]
    day: NDArray[np.int64]
    is_new: NDArray[np.bool_]
    thin_file: NDArray[np.bool_]
    lateness: NDArray[np.float64]
    strain: NDArray[np.float64]


def simulate_lender(applications: int, *, seed: int) -> SimulatedLender:
    """A book of loans with about 45 history rows for each. About a tenth default within a year.

    >>> simulate_lender(500, seed=0).applications.height
    500
    """
    if applications < 1:
        raise InputError(f"Cannot simulate {applications} applications. Ask for at least one.")
    rng = np.random.default_rng(seed)
    borrowers = _borrowers(rng, applications)
    forms, true_pd = _forms(rng, borrowers)
    bad = rng.random(applications) < true_pd
    defaulted = bad & (borrowers.day + rng.integers(120, 365, applications) <= _EXTRACT)
    instalment = (forms["amount"] / forms["term_months"] * (1 + forms["interest_rate"] / 100)).to_numpy()
    payments = _payments(rng, borrowers, instalment, bad)
    bureau, balances = _bureau(rng, borrowers, bad)
    status = _named(("performing", "defaulted"), defaulted.astype(np.int8))
    return SimulatedLender(forms.with_columns(status=status), payments, bureau, balances, true_pd)


def _borrowers(rng: Generator, count: int) -> _Borrowers:
    day = np.sort(rng.integers(_FIRST_DECISION, _LAST_DECISION + 1, count))
    half_a_year_older = np.searchsorted(day, day - 180)
    is_new = (rng.random(count) > 0.12) | (half_a_year_older == 0)
    seen = np.cumsum(is_new)
    customer = np.where(is_new, seen - 1, rng.integers(0, seen[half_a_year_older - 1]))
    lateness, own_strain = rng.standard_normal((2, count))[:, customer]
    thin_file = is_new & (rng.random(count) < 0.08)
    return _Borrowers(customer, day, is_new, thin_file, lateness, 0.3 * lateness + 0.95 * own_strain)


def _forms(rng: Generator, who: _Borrowers) -> tuple[pl.DataFrame, NDArray[np.float64]]:
    """The applications without their outcome, and their true PDs."""
    count = len(who.day)
    age = (19 + 55 * rng.beta(2, 3.5, count)[who.customer] + (who.day - _FIRST_DECISION) / 365).astype(
        np.int64
    )
    income = np.round(2800 * rng.lognormal(0, 0.4, count)[who.customer] * rng.lognormal(0, 0.08, count), -1)
    term = rng.choice([12, 24, 36, 48, 60], count, p=[0.1, 0.25, 0.35, 0.15, 0.15])
    amount = np.maximum(np.round(income * term * rng.lognormal(-2.3, 0.5, count), -2), 500)
    purpose = rng.choice(len(_PURPOSES), count, p=_PURPOSE_SHARES)
    housing = rng.choice(len(_HOUSING), count, p=_HOUSING_SHARES)
    months_employed = np.minimum(rng.exponential(60, count), (age - 17) * 12).astype(np.int64)
    no_employer = rng.random(count) < 0.09
    enquiries = rng.poisson(np.exp(0.35 * who.strain))
    no_answer = rng.random(count) < 0.03
    burden = np.minimum(amount / term / income, 0.5)
    log_odds = (
        -3.65
        + 0.58 * who.lateness
        + 0.4 * who.strain
        + 0.45 * np.maximum(who.strain - 0.5, 0)
        + 7 * np.maximum(burden - 0.08, 0) * np.where(who.strain > 0, 1.3, 0.6)
        + 0.9 * np.exp(-(age - 19) / 10)
        + np.where(no_employer, 0.6, 0.7 * np.exp(-months_employed / 18))
        + np.where(no_answer, 0.7, 0.14 * np.minimum(enquiries, 5))
        - 0.4 * np.log(income / 2800)
        + 0.5 * who.thin_file
        + _PURPOSE_LOG_ODDS[purpose]
        + _HOUSING_LOG_ODDS[housing]
    )
    forms = pl.DataFrame(
        {
            "application_id": np.arange(1, count + 1),
            "customer_id": who.customer + 1,
            "applied_on": _dates(who.day),
            "amount": amount,
            "term_months": term,
            "purpose": _named(_PURPOSES, purpose),
            "age": age,
            "sex": _named(("female", "male"), rng.integers(0, 2, count)[who.customer]),
            "housing": _named(_HOUSING, housing),
            "monthly_income": _with_nulls(income, rng.random(count) < 0.04),
            "months_employed": _with_nulls(months_employed, no_employer),
            "enquiries": np.where(no_answer, NO_ANSWER, enquiries),
            "interest_rate": np.clip(17 + 2.2 * (log_odds + rng.normal(0, 0.8, count)), 4, 29).round(1),
        }
    )
    return forms, _logistic(log_odds)


def _payments(
    rng: Generator, who: _Borrowers, instalment: NDArray[np.float64], bad: NDArray[np.bool_]
) -> pl.DataFrame:
    """The first year of each loan, and for most new customers an earlier loan from a shop."""
    count = len(who.day)
    had_shop_loan = who.is_new & ~who.thin_file & (rng.random(count) < 0.92)
    earlier = had_shop_loan * rng.integers(10, 25, count)
    owner, position = _rows(earlier + 12)
    month = position - earlier[owner]
    booked = month >= 0
    rows = len(owner)
    failing = booked & bad[owner] & (month >= rng.integers(0, 6, count)[owner])
    late = failing | (rng.random(rows) < _logistic(-1.5 + 2 * who.lateness[owner]))
    delay = rng.exponential(np.where(failing, 40, 8 * np.exp(0.4 * who.lateness[owner])))
    due_on = who.day[owner] + _MONTH * (month + booked)
    paid_on = due_on + np.where(late, 1 + delay.astype(np.int64), -rng.integers(0, 4, rows))
    loaded_on = paid_on + np.where(rng.random(rows) < 0.05, rng.integers(10, 60, rows), 1)
    due = np.where(booked, instalment[owner], rng.uniform(30, 150, count)[owner]).round(2)
    short = failing | (late & (rng.random(rows) < 0.25))
    return pl.DataFrame(
        {
            "customer_id": who.customer[owner] + 1,
            "loan_id": np.where(booked, owner, count + owner) + 1,
            "due_on": _dates(due_on),
            "paid_on": _dates(paid_on),
            "loaded_on": _dates(loaded_on),
            "due": due,
            "paid": np.where(short, due * rng.random(rows), due).round(2),
            "channel": _named(_CHANNELS, np.digitize(rng.random(rows) + 0.3 * late, [0.7, 0.95])),
        }
    ).filter(loaded_on <= _EXTRACT)


def _bureau(rng: Generator, who: _Borrowers, bad: NDArray[np.bool_]) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Accounts with other lenders, and their balances from nine months before the decision to three after."""
    usual = ~who.thin_file * (who.is_new + rng.poisson(np.exp(0.2 * who.strain)))
    owner, position = _rows(usual + (bad & (rng.random(len(bad)) < 0.6)))
    accounts = len(owner)
    # A collection dates from before the decision, but is reported only once the loan has gone bad.
    collection = position == usual[owner]
    opened_on = who.day[owner] - 1 - rng.exponential(np.where(collection, 40, 1100)).astype(np.int64)
    reported_on = np.where(collection, who.day[owner] + 90, opened_on) + rng.integers(5, 45, accounts)
    credit_limit = np.round(200 + rng.lognormal(7.6, 0.7, accounts), -2)
    bureau = pl.DataFrame(
        {
            "bureau_id": np.arange(1, accounts + 1),
            "customer_id": who.customer[owner] + 1,
            "opened_on": _dates(opened_on),
            "reported_on": _dates(reported_on),
            "kind": _named(_ACCOUNT_KINDS, np.where(collection, 3, rng.integers(0, 3, accounts))),
            "credit_limit": credit_limit,
        }
    )

    account, month = _rows(np.full(accounts, 12))
    applicant = owner[account]
    decision_month = who.day.astype("datetime64[D]").astype("datetime64[M]")
    month_end = (decision_month[applicant] + (month - 8)).astype("datetime64[D]").astype(np.int64) - 1
    failing = collection[account] | (bad[applicant] & (month_end >= who.day[applicant]))
    strain = who.strain[applicant] * (0.7 + 0.04 * month) + 2 * failing
    habit = rng.normal(-0.4, 0.25, accounts)[account]
    utilisation = 1.1 * _logistic(habit + strain + rng.normal(0, 0.4, len(account)))
    arrears_chance = _logistic(-3.2 + 1.3 * who.lateness[applicant] + 4 * failing)
    balances = pl.DataFrame(
        {
            "bureau_id": account + 1,
            "month_end": _dates(month_end),
            "balance": (credit_limit[account] * utilisation).round(2),
            "credit_limit": credit_limit[account],
            "in_arrears": rng.random(len(account)) < arrears_chance,
        }
    )
    return bureau, balances.filter(month_end >= opened_on[account])


def _rows(counts: NDArray[np.int64]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """For `counts[i]` rows of each owner i: every row's owner, and its position among that owner's rows."""
    owner = np.repeat(np.arange(len(counts)), counts)
    return owner, np.arange(len(owner)) - (np.cumsum(counts) - counts)[owner]


def _logistic(log_odds: NDArray[np.float64]) -> NDArray[np.float64]:
    chance: NDArray[np.float64] = 1 / (1 + np.exp(-log_odds))
    return chance


def _dates(days: NDArray[np.int64]) -> pl.Series:
    return pl.Series(days.astype(np.int32)).cast(pl.Date)


def _named(names: tuple[str, ...], codes: NDArray[np.int64]) -> pl.Series:
    return pl.Series(names).gather(codes)


def _with_nulls(values: NDArray[np.float64] | NDArray[np.int64], missing: NDArray[np.bool_]) -> pl.Series:
    return pl.Series(values).set(pl.Series(missing), None)
