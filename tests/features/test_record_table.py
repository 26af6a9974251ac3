from datetime import date, timedelta
from statistics import fmean

import numpy as np
import polars as pl
import pytest

from riskpilot.data.spec import Spec
from riskpilot.features import record_table
from riskpilot.features.aggregates import Aggregate
from riskpilot.features.links import Linker
from riskpilot.features.record_table import Details, RecordPlan, RecordTable
from riskpilot.features.tables import learn_tables

AGGREGATES = {
    "count": Aggregate(statistic="count"),
    "since": Aggregate(statistic="days_since_last"),
    "mean": Aggregate(statistic="mean", column="paid"),
    "last": Aggregate(statistic="last", column="paid"),
    "cash": Aggregate(statistic="share", column="way", category="cash"),
    "card": Aggregate(statistic="share", column="way", category="card"),
}
PLAN = RecordPlan(
    history="loans",
    most=100,
    columns={"amount": "amount"},
    details=(Details(history="payments", key="loan", record_key="loan", aggregates=AGGREGATES),),
)


def days(numbers):
    return [date(2020, 1, 1) + timedelta(int(number)) for number in numbers]


def summary_of(payments, decided):
    if not payments:
        return (None,) * len(AGGREGATES)
    paid = sorted((on, paid) for on, booked, paid, _ in payments if booked < decided and paid != 99)
    ways = [way for *_, way in payments if way]
    return (
        len(payments),
        (decided - max(on for on, *_ in payments)).days,
        fmean(value for _, value in paid) if paid else None,
        paid[-1][1] if paid else None,
        *(ways.count(way) / len(ways) if ways else None for way in ("cash", "card")),
    )


@pytest.mark.parametrize("link", [{"key": "who"}, {"key": "loan", "via": "loans"}])
def test_a_record_has_only_the_details_that_its_application_can_see(link, monkeypatch):
    monkeypatch.setattr(record_table, "_ROWS_PER_PIECE", 100)
    rng = np.random.default_rng(0)
    applications = {"id": range(50), "who": rng.integers(0, 25, 50), "on": days(rng.integers(0, 30, 50))}
    owners, loan, on = rng.integers(0, 20, 70), rng.integers(0, 70, 500), rng.integers(0, 30, 500)
    loans = {"who": owners, "loan": range(70), "on": days(rng.integers(0, 20, 70)), "amount": range(100, 170)}
    payments = {
        "who": owners[loan],
        "loan": loan,
        "on": days(on),
        "booked": days(on + rng.integers(0, 5, 500)),
        "paid": rng.choice([2, 3, 7, 99], 500),
        "way": [("cash", "card", "post", None)[each] for each in rng.integers(0, 4, 500)],
    }
    given = {"applications": applications, "loans": loans, "payments": payments}
    given = {name: pl.DataFrame(columns) for name, columns in given.items()}
    rules = {"time": "on", "known_at": {"column": "booked", "columns": "paid"}, "special": {"paid": [99]}}
    histories = {"loans": {"key": "who", "time": "on"}, "payments": link | rules}
    spec = Spec.model_validate({"applications": {"id": "id", "time": "on"}, "histories": histories})
    tables = learn_tables(spec, given)
    table = RecordTable(
        PLAN, Linker(tables["applications"], "on", tables, {}, spec.histories, must_match=True)
    )

    found = {}
    pieces = list(table.pieces(np.arange(50)))
    for piece in pieces:
        places = piece.records.applications[piece.records.owners]
        for place, (age, amount, *rest) in zip(places, table.inputs(piece).rows(), strict=True):
            found[place, amount] = (age, *rest)
    expected = {
        (place, amount): (
            (decided - made).days,
            *summary_of(
                [p[2:] for p in given["payments"].rows() if p[1] == loan and p[2] < decided], decided
            ),
        )
        for place, who, decided in given["applications"].rows()
        for owner, loan, made, amount in given["loans"].rows()
        if owner == who and made < decided
    }
    assert len(pieces) > 2
    assert found == {key: pytest.approx(values) for key, values in expected.items()}
