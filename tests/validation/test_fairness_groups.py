from datetime import date

import numpy as np
import polars as pl
import pytest

from riskpilot.validation.fairness_groups import AGE_BANDS, ages_in, learn_groups, named_like_age


def labels_of(grouping):
    return [grouping.labels[code] for code in grouping.codes]


def test_a_band_starts_on_the_62nd_birthday():
    born = pl.Series([date(1958, 3, 1), date(1958, 3, 2), None])
    years = ages_in(born, pl.Series([date(2020, 3, 1)] * 3))
    assert labels_of(AGE_BANDS.of(pl.Series(years))) == ["62 and over", "55 to 61", "(missing)"]


@pytest.mark.parametrize("unit", [1, 12, 365.25, -365.25])
def test_ages_are_read_in_any_unit(unit):
    assert ages_in(pl.Series([20.0, 45.0, 70.0]) * unit) == pytest.approx([20, 45, 70])


def test_what_is_no_adults_age_is_not_read_as_one():
    assert ages_in(pl.Series([0, 3, 9, 25])) is None
    assert not any(map(named_like_age, ["account_age_months", "MARRIAGE", "birth_number", "average"]))


def test_codes_are_levels_and_new_ones_are_pooled():
    groups = learn_groups(pl.Series([1.0, 2.0] * 30 + [3.0]))
    assert labels_of(groups.of(pl.Series([2.0, 3.0, 9.0, None]))) == ["2", "(other)", "(other)", "(missing)"]


def test_personal_values_are_never_listed():
    rng = np.random.default_rng(0)
    numbers = pl.Series("birth_number", rng.integers(350101, 806231, 700))
    assert "identifies people" in learn_groups(numbers)
    assert "identifies people" in learn_groups(numbers.cast(pl.String))
    assert "identifies people" in learn_groups(numbers.gather(np.arange(2100) // 3), np.arange(2100) // 3)
    born = pl.Series(rng.integers(-9000, 9000, 700)).cast(pl.Date)
    labels = set(labels_of(learn_groups(born).of(born)))
    assert len(labels) <= 5
    assert all("under" in label or "over" in label for label in labels)
    assert learn_groups(pl.Series([None, None], dtype=pl.String)) == "It has no values."
