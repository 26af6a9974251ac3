import random
import resource
import subprocess
import sys
from datetime import date, datetime

import duckdb
import numpy as np
import polars as pl
import pytest
from polars.testing import assert_series_equal

from riskpilot import InputError
from riskpilot.data.expressions import parse_expression

TABLE = pl.DataFrame(
    {
        "a": [1.0, -7.0, 2.5, None, 0.0, 300.0],
        "b": [2.0, 2.0, None, None, 4.0, 100.0],
        "s": ["Bad", " good ", None, "b%d", "B", "12"],
        "f": [True, False, None, True, None, False],
        "d": [
            date(2020, 1, 31),
            date(1969, 12, 31),
            None,
            date(2024, 2, 29),
            date(2021, 1, 1),
            date(2020, 3, 2),
        ],
        "e": [date(2020, 1, 1)] * 6,
    }
)
WORDS = """
    a b s f d e 1 0 -1 1e999 1e 'x' '' '2020-01-01' NULL TRUE ( ( ) ) , + - * / % = < <> || :: .
    AND OR NOT IN IS BETWEEN LIKE CASE WHEN THEN ELSE END AS DATE DOUBLE TEXT INTERVAL @ ? ' " * DISTINCT FROM
"""
FUNCTIONS = """
    ABS LOG LOG10 ROUND POWER COALESCE NULLIF LEAST IF SUBSTRING REPLACE YEAR MAKE_DATE LENGTH MOD TRIM FLOOR
    CAST DATE DATE_ADD STRUCT
"""


def evaluate(text, table=TABLE, special=None):
    return parse_expression(text, "test").evaluate(table.to_dict(), table.height, special or {})


@pytest.mark.parametrize(
    "text",
    [
        "a + b * 2 - 1", "a / b", "1 / 2 + a", "a % b", "-a", "ABS(a)", "SIGN(a)", "SQRT(b)", "LN(b)",
        "LOG10(b)", "LOG(2, b)", "EXP(b)", "POWER(b, a / 100)", "FLOOR(a / 100)", "CEIL(a)", "ROUND(a)",
        "ROUND(a / 3, 2)", "LEAST(a, b)", "GREATEST(a, b, 1)", "a = b", "a <> b", "a < b", "a >= -7",
        "a > 0 AND b > 2", "a > 0 OR b > 2", "NOT f", "f AND a > 0", "f OR a > 0", "a IN (1, -7)",
        "a NOT IN (1, NULL)", "s IN ('B', 'Bad')", "a BETWEEN 0 AND b", "a NOT BETWEEN 0 AND 2", "a IS NULL",
        "s IS NOT NULL", "f IS TRUE", "f IS NOT FALSE", "s LIKE 'B%'", "s NOT LIKE '_'", "s ILIKE 'b_d'",
        "s < 'a'", "CASE WHEN a > 1 THEN 'x' WHEN f THEN s END", "CASE s WHEN 'B' THEN 1 ELSE a END",
        "IF(f, a, b)", "COALESCE(a, b, 9)", "COALESCE(s, 'none')", "NULLIF(a, 0)", "NULLIF(s, 'B')",
        "LOWER(s)", "UPPER(TRIM(s))", "LENGTH(s)", "SUBSTRING(s, 2, 2)", "SUBSTRING(s, 2)",
        "REPLACE(s, 'o', '0')", "s || '-' || s", "d - e", "d - e > 30", "d > '2020-02-01'",
        "d <= DATE '2020-01-31'", "d + 3", "YEAR(d)", "MONTH(d)", "DAY(d)", "GREATEST(d, e)",
        "MAKE_DATE(2020, 2, 29) = d", "CAST(f AS DOUBLE)", "2 + 3",
    ],
)  # fmt: skip
def test_equals_duckdb(text):
    ours, _ = evaluate(text)
    theirs = duckdb.from_arrow(TABLE.to_arrow()).project(f"{text} AS x").pl()["x"]
    theirs = theirs.cast(pl.Float64) if theirs.dtype.is_numeric() else theirs
    assert_series_equal(ours, theirs, check_names=False, rel_tol=1e-14)


def test_results_that_are_not_finite_are_counted_nulls():
    values, count = evaluate("a / (b - 2) > 1")
    assert values.to_list() == [None, None, None, None, False, True]
    assert count == 2
    assert evaluate("0 / 0 > 1")[0].to_list() == [None] * 6
    assert evaluate("CASE WHEN b <> 2 THEN a / (b - 2) ELSE 0 END")[1] == 0
    assert evaluate("CAST(s AS DOUBLE)")[1] == 4
    assert evaluate("MAKE_DATE(2021, 2, 29)")[1] == 6


def test_integers_do_not_wrap_and_timestamps_differ_in_days():
    assert evaluate("9223372036854775807 + 1")[0][0] == 2.0**63
    times = pl.DataFrame({"t": [datetime(2020, 1, 2, 12)], "e": [date(2020, 1, 1)]})
    assert evaluate("t - e", times)[0].to_list() == [1.5]


def test_special_codes_are_no_quantities_but_can_be_tested_for():
    special = {"a": [300.0]}
    assert evaluate("a + 1", special=special)[0][5] is None
    assert evaluate("a > 5", special=special)[0][5] is None
    assert evaluate("a IN (300)", special=special)[0][5] is True


@pytest.mark.parametrize("text", ["x / 49", "POWER(x, 0.5)", "POWER(x, y)", "LN(x) + EXP(y)", "ROUND(x, 2)"])
def test_one_row_equals_its_place_in_a_batch_to_the_last_bit(text):
    generator = np.random.default_rng(0)
    table = pl.DataFrame({"x": generator.lognormal(5, 2, 100), "y": generator.choice([2, 0.5, 1.7], 100)})
    alone = [evaluate(text, table[row])[0][0] for row in range(100)]
    assert alone == evaluate(text, table)[0].to_list()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a IN (SELECT x FROM read_csv('other.csv'))", "one row at a time"),
        ("NOW() > d", "not on the list"),
        ("current_date - d", "not on the list"),
        ("SUM(a) OVER ()", "not on the list"),
        ("AVG(a)", "not on the list"),
        ("RAND()", "not on the list"),
        ("TRIM(LEADING 'x' FROM s)", "not on the list"),
        ("a; b", "exactly one expression"),
        ("a --1", "start a comment"),
        ("LOG(a)", "Write LN or LOG10"),
        ("loan amount", "double quotes"),
        ("a +", "not valid SQL"),
        ("s = 'open", "not valid SQL"),
        ("s + 1", r"\+ does not work here, as it needs a number, not text"),
        ("s = a", "mixes a number with text"),
        ("d > 'soon'", '"soon" is not a date'),
        ("a AND f", "needs a condition, not a number"),
        ("(" * 30 + "a" + ")" * 30, "nest deeper than 20"),
        ("a" + "+a" * 300, "more than 200 operations"),
        ("a" * 10_001, "longer than 10,000 characters"),
    ],
    ids=lambda value: value[:30],
)
def test_refusals_say_why(text, message):
    with pytest.raises(InputError, match=message):
        evaluate(text)


def fuzz():
    words, functions = WORDS.split(), FUNCTIONS.split()
    generator = random.Random(0)

    def made_up(depth):
        if depth == 0 or generator.random() < 0.3:
            return generator.choice(words[:16] if generator.random() < 0.9 else words)
        if generator.random() < 0.5:
            return f"{made_up(depth - 1)} {generator.choice(words[20:])} {made_up(depth - 1)}"
        arguments = [made_up(depth - 1) for _ in range(generator.randrange(4))]
        return f"{generator.choice(functions)}({', '.join(arguments)})"

    computed = 0
    for _ in range(6000):
        try:
            expression = parse_expression(made_up(3), "fuzz")
            if set(expression.columns) <= set(TABLE.columns):
                for rows in (6, 1, 0):
                    assert len(expression.evaluate(TABLE.head(rows).to_dict(), rows, {})[0]) == rows
                computed += 1
        except InputError as error:
            assert str(error).startswith("fuzz")
    assert computed > 1000


def test_random_text_gives_a_value_or_a_message():
    """In a process of its own, with caps on memory and time."""
    run = subprocess.run([sys.executable, __file__], capture_output=True, text=True, timeout=300)
    assert run.returncode == 0, run.stderr


if __name__ == "__main__":
    resource.setrlimit(resource.RLIMIT_DATA, (4 * 2**30, 4 * 2**30))
    fuzz()


def test_a_pasted_text_matches_the_cell_as_it_is_read():
    cells = pl.DataFrame({"s": ["K\u00f6ln Nord", "Bonn"]})
    assert evaluate("s = 'Ko\u0308ln\u00a0Nord'", cells)[0].to_list() == [True, False]
