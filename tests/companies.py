"""A simulated corporate book for stacks, with all that makes a segment or a module awkward."""

from dataclasses import replace

import numpy as np
import polars as pl

from benchmarks.learned_books import stack as simulated


def companies(applications=3000):
    """The bureau is a history. One site is rare, mining hardly ever passes, and an age may be a code."""
    book, number = simulated.book(applications), pl.col("id")
    table = book.tables["applications"]
    bureau = table.select("id", "bureau_1", "bureau_2", day=pl.lit(-5)).drop_nulls()
    table = table.drop("industry", "^bureau_.*$").with_columns(
        site=pl.when(number % 300 == 1)
        .then(pl.lit("isle"))
        .when(number % 25 == 2)
        .then(pl.lit("mine"))
        .otherwise("site"),
        bad=pl.when(number % 25 == 2).then((number % 200 != 2).cast(pl.Int64)).otherwise("bad"),
        company_years=pl.when(number % 25 == 3).then(-1).when(number % 25 != 4).then("company_years"),
        owner_age=pl.Series(np.random.default_rng(1).integers(20, 70, applications)),
    )
    history = {"key": "id", "time": {"column": "day", "unit": "days"}, "windows": ["all"]}
    spec = {
        "applications": book.spec["applications"] | {"special": {"company_years": [-1]}},
        "histories": {"bureau": history | {"columns": ["bureau_1", "bureau_2"], "aggregates": ["mean"]}},
        "stack": {
            "modules": {"bureau": "bureau", "behaviour": "behaviour_*", "financials": "financials_*"},
            "segments": ["site", {"column": "company_years", "cuts": [5]}],
        },
    }
    return replace(book, spec=spec, tables={"applications": table, "bureau": bureau})


def awkward(applications):
    """Applicants on the cut and beside it, in unseen and respelled segments, and without a module."""
    few = applications.head(12)
    changes = [
        *({"company_years": pl.lit(years, pl.Float64)} for years in (5, np.nextafter(5, 0), -1, None)),
        *({"site": pl.lit(site, pl.String)} for site in ("moon", "isle", "NORTH", "mine", None)),
        dict.fromkeys(("behaviour_1", "behaviour_2", "behaviour_3"), pl.lit(None, pl.Float64)),
    ]
    rows = pl.concat([applications.head(60), *(few.with_columns(**each) for each in changes)])
    return rows.with_columns(id=pl.int_range(rows.height))
