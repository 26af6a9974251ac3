from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest

from riskpilot.data.spec import Spec
from riskpilot.features.links import Linker
from riskpilot.features.records import visible_records
from riskpilot.features.tables import learn_tables

COLUMNS = ["paid", "kind", "due"]
SPEC = Spec.model_validate(
    {
        "applications": {"id": "id", "time": "on"},
        "histories": {
            "payments": {
                "key": "who",
                "time": "on",
                "known_at": {"column": "booked", "columns": ["paid"]},
                "special": {"due": [99]},
            }
        },
    }
)


def days(numbers):
    return [date(2020, 1, 1) + timedelta(int(number)) for number in numbers]


def records_of(applications, payments, most):
    tables = learn_tables(SPEC, {"applications": applications, "payments": payments})
    linker = Linker(tables["applications"], "on", tables, {}, SPEC.histories, must_match=False)
    return visible_records(linker, "payments", COLUMNS, most=most)


@pytest.mark.parametrize("most", [1, 5, 1000])
def test_records_equal_a_plain_loop_in_any_order_of_the_file(most):
    rng = np.random.default_rng(0)
    applications = pl.DataFrame(
        {"id": range(60), "who": rng.integers(0, 35, 60), "on": days(rng.integers(0, 12, 60))}
    )
    on = rng.integers(0, 10, 600)
    payments = pl.DataFrame(
        {
            "who": rng.integers(0, 30, 600),
            "on": days(on),
            "booked": days(on + rng.integers(0, 4, 600)),
            "paid": rng.integers(2, 5, 600),
            "kind": rng.choice(["cash", "card"], 600),
            "due": rng.choice([3, 4, 99], 600),
        }
    )
    expected = []
    for place, (_, who, decided) in enumerate(applications.rows()):
        seen = [
            (on, paid if booked < decided else -1, kind, due)
            for owner, on, booked, paid, kind, due in payments.rows()
            if owner == who and on < decided
        ]
        expected += [(place, (decided - on).days, *rest) for on, *rest in sorted(seen)[-most:]]

    for table in (payments, payments.reverse()):
        found = records_of(applications, table, most)
        rows = zip(found.owners, found.ages, found.frame.fill_null(-1).rows(), strict=True)
        assert [(owner, age, *values) for owner, age, values in rows] == expected
        assert np.isnan(found.quantity("due")).tolist() == [row[-1] == 99 for row in expected]
