import numpy as np
import polars as pl
from scipy.stats import norm, rankdata

from riskpilot.training.learned.networks.inputs import choose_inputs

ROWS = 2000


def choose(columns, special=None, owners=None, widest=64):
    owners = np.arange(ROWS) if owners is None else owners
    return choose_inputs(pl.DataFrame(columns, nan_to_null=True), special or {}, owners, widest=widest)


def encoded(chosen, columns):
    return chosen.encoding.scale(chosen.encoding.read(pl.DataFrame(columns)))


def test_a_skewed_number_becomes_its_normal_score_and_no_extreme_is_kept():
    amounts = np.random.default_rng(0).lognormal(8, 1, ROWS)
    chosen = choose({"amount": amounts})
    expected = norm.ppf((rankdata(amounts) - 0.5) / ROWS)
    inner = np.abs(expected) < 2
    np.testing.assert_allclose(encoded(chosen, {"amount": amounts})[inner, 0], expected[inner], atol=0.08)
    assert (amounts > chosen.encoding.inputs[0].knots[-1]).sum() == 5


def test_nulls_and_special_codes_are_flags_and_no_quantities():
    chosen = choose({"late": np.resize([0, 1, 2, 98, np.nan], ROWS)}, {"late": (98.0, 96.0)})
    found = encoded(chosen, {"late": [1.0, 98.0, None]})
    assert found.tolist() == [[0, 0, 0], [0, 1, 1], [0, 0, 1]]


def test_a_level_is_kept_only_if_several_people_have_it():
    payees = ["J. Smith"] * 1000 + ["rent", "shop", None, "rent"] * 250
    chosen = choose({"payee": payees}, owners=np.maximum(np.arange(ROWS), 999))
    assert "Smith" not in chosen.encoding.model_dump_json()
    found = encoded(chosen, {"payee": ["rent", None, "shop", "unseen"]})
    assert found.tolist() == [[1, 0, 0], [0, 1, 0], [0, 0, 1], [0, 0, 0]]


def test_names_what_it_leaves_out():
    rising = np.arange(ROWS, dtype=float)
    chosen = choose({"flat": np.ones(ROWS), "empty": rising * np.nan, "a": rising, "b": rising}, widest=1)
    assert chosen.encoding.features == ("a",)
    assert chosen.left_out == (
        ' Left out as they hardly vary or have no common value: "flat", "empty".'
        ' Left out for lack of room (choose with  columns): "b".'
    )
