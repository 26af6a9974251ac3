import json
import re
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
import sqlglot
from adbc_driver_postgresql import dbapi

import riskpilot
from riskpilot.scoring.columns import Quantity
from riskpilot.scoring.export.steps import Inexpressible
from riskpilot.scoring.terms import Forest
from riskpilot.scoring.trees import LEAF
from tests.scoring.export.engines import Database, DuckDb, PostgreSql, Sqlite, assert_same_scores
from tests.scoring.export.lender import book
from tests.scoring.test_expert import APPLICATIONS, load
from tests.scoring.test_trees import random_trees


def card_of(folder, names):
    bins = {"bins": [{"below": 0, "points": -1}, {"at_least": 0, "points": 1}], "missing": 0}
    scale = {"base_score": 600, "base_odds": 50, "points_to_double": 20}
    document = {"scale": scale, "base_points": 550, "characteristics": dict.fromkeys(names, bins)}
    return load(folder, json.dumps(document))


def test_it_is_one_select(tmp_path):
    (query,) = sqlglot.parse(Database().write(load(tmp_path)), "postgres")
    assert query.named_selects == ["loan", "pd", "score", "grade"] and query.key == "select"


def test_more_trees_than_an_expression_may_be_deep(engine, tmp_path):
    random, names = np.random.default_rng(0), [f"x{place}" for place in range(130)]
    trees = random_trees(random, [2] * 1300)[1]
    column = np.where(trees.column == LEAF, LEAF, np.arange(len(trees.column)) % len(names)).astype(np.int32)
    forest = Forest(tuple(Quantity(feature=name) for name in names), replace(trees, column=column))
    card = card_of(tmp_path, names)
    rating = card.card.rating.model_copy(update={"score": "from the PD"})
    model = replace(
        card, card=card.card.model_copy(update={"rating": rating}), terms=(*card.terms, (0.02, forest))
    )
    rows = pl.DataFrame(random.normal(size=(5, len(names))), names, orient="row")
    assert_same_scores(engine.run(engine.write(model), rows), model.score(rows), model)


def test_spark_is_given_a_forest_as_data(tmp_path):
    """Its planner is slow in the number of expressions, which must not grow with the trees."""
    columns, card = tuple(Quantity(feature=name) for name in "abc"), card_of(tmp_path, "abc")

    def expressions(trees):
        forest = Forest(columns, random_trees(np.random.default_rng(0), [15] * trees)[1])
        sql = Database("spark").write(replace(card, terms=((1.0, forest),)))
        return len(list(sqlglot.parse_one(sql, "spark").walk()))

    assert expressions(2) == expressions(200)


def test_the_header_says_that_a_forest_gives_no_reasons(run_of):
    for kind, says_so in (("lightgbm", True), ("scorecard", False)):
        header = Database().write(riskpilot.load(run_of(kind))).partition("\nWITH ")[0]
        assert ("every reason is null, even a knock-out rule's" in header) == says_so


def test_postgresql_does_not_compile_a_forest(postgresql_url, tmp_path):
    names, engine = ["a", "b", "c"], PostgreSql(postgresql_url)
    random = np.random.default_rng(0)
    forest = Forest(tuple(Quantity(feature=name) for name in names), random_trees(random, [15] * 200)[1])
    sql = engine.write(replace(card_of(tmp_path, names), terms=((1.0, forest),)))
    with dbapi.connect(postgresql_url) as connection, connection.cursor() as cursor:
        cursor.execute(
            "CREATE TEMP TABLE applications AS SELECT a, a b, a c FROM generate_series(1, 100000) a"
        )
        cursor.execute("ANALYZE applications")
        cursor.adbc_statement.set_options(**{"adbc.postgresql.use_copy": "false"})
        for query, compiles in ((sql, False), (re.sub("WHERE CASE.*", "", sql), True)):
            cursor.execute(f"EXPLAIN {query}")
            assert (("JIT:",) in cursor.fetchall()) == compiles


def test_an_absent_column_is_an_error_in_sqlite(tmp_path):
    """Unless it is qualified, SQLite takes an unknown name in double quotes for a text."""
    with pytest.raises(Exception, match=r"no such column: applications\.region"):
        Sqlite().run(Sqlite().write(load(tmp_path)), APPLICATIONS.drop("region"))


def test_duckdb_keeps_the_order_of_a_large_table(run_of):
    model, rows = (
        riskpilot.load(run_of("scorecard")),
        pl.concat([book().drop("Loan Id")] * 4).with_row_index("Loan Id"),
    )
    assert_same_scores(DuckDb().run(DuckDb().write(model), rows), model.score(rows), model)


@pytest.mark.parametrize(
    ("names", "dialect", "message", "other"),
    [
        (["Age", "age"], "sqlite", 'SQLite takes "Age" and "age" for one column', "postgresql"),
        (["x" * 63 + "a", "x" * 63 + "b"], None, "PostgreSQL takes .* for one column", "duckdb"),
        (["${env:HOME}"], "spark", "Spark takes part of the column name", None),
        (
            [f"x{n}" for n in range(1601)],
            None,
            "1,602 columns at once, and PostgreSQL allows 1,600",
            "sqlite",
        ),
    ],
)
def test_what_one_engine_cannot_take(tmp_path, names, dialect, message, other):
    model = card_of(tmp_path, names)
    with pytest.raises(Inexpressible, match=message):
        Database(dialect).write(model)
    assert names[0] in Database(other).write(model)
