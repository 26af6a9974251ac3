import numpy as np
import polars as pl

from riskpilot.learners import TrainingRows
from riskpilot.learners.categories import common_levels, encode, encoding_parts


def rows_of(levels, customers=None):
    places = np.arange(len(levels))
    return TrainingRows(pl.DataFrame({"job": levels}), (), places % 3 == 0, places % 2, customers)


def test_a_level_needs_ten_customers():
    levels = ["a"] * 10 + ["b"] * 30 + ["c"] * 9 + [None]
    assert common_levels(rows_of(levels), "job").kept == ("b", "a")
    assert common_levels(rows_of(levels), "job", most=1).kept == ("b",)
    grouped = common_levels(rows_of(levels, np.minimum(np.arange(50), 12)), "job")
    assert grouped.kept == ("a",)
    assert grouped.numbers.tolist() == [0] * 10 + [1] * 39 + [2]


def test_no_outcome_reaches_its_own_number_and_no_held_out_outcome_reaches_any():
    customers = np.arange(750) // 2
    rows = rows_of(list("abcdefghijklmnopqrstuvwxy") * 30, customers)
    levels, parts, held_out = common_levels(rows, "job"), encoding_parts(rows, 0), customers < 50
    table, numbers = encode(levels, rows.outcomes, parts, held_out)
    assert numbers[held_out].tolist() == table.read(rows.frame["job"])[held_out].tolist()

    flipped_table, flipped = encode(levels, rows.outcomes ^ held_out, parts, held_out)
    assert flipped_table == table
    assert np.array_equal(flipped, numbers)

    own = customers == 120
    _, flipped = encode(levels, rows.outcomes ^ own, parts, held_out)
    assert np.array_equal(flipped[own], numbers[own])
    assert not np.array_equal(flipped, numbers)


def test_few_levels_have_one_number_each_in_training_as_in_scoring():
    rows = rows_of(list("abcd") * 100)
    table, numbers = encode(
        common_levels(rows, "job"), rows.outcomes, encoding_parts(rows, 0), rows.folds == 0
    )
    assert numbers.tolist() == table.read(rows.frame["job"]).tolist()
