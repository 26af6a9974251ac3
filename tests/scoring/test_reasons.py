import math
import operator

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from riskpilot.scoring.reasons import Factor, Group, NoHistory, Phrase, Reasons

TESTS = {"=": operator.eq, "<": operator.lt, ">": operator.gt}
INPUTS = list("gfedcba")


def number(name, missing=None):
    phrases = [
        Phrase(test="=", value=98, text=f"{name} code"),
        Phrase(test="<", value=1, text=f"{name} low"),
        Phrase(test=">", value=2, text=f"{name} high"),
    ]
    missing = missing or f"{name} missing"
    return Factor(
        feature=name, kind="number", name=name, missing=missing, phrases=phrases, otherwise=f"{name} other"
    )


CATEGORY = Factor(
    feature="g",
    kind="category",
    name="g",
    missing="g missing",
    phrases=[Phrase(test="=", value=level, text=f"g {level}") for level in ("x", "1")],
    otherwise="g rare",
)
REASONS = Reasons(
    against="all",
    groups=[
        Group(name="ab", factors=[number("a"), number("b")]),
        Group(name="c", factors=[number("c", "a gap")]),
        Group(name="de", factors=[number("d", "a gap"), number("e")]),
        Group(name="f", factors=[number("f")]),
        Group(name="g", factors=[CATEGORY]),
    ],
    no_history=[NoHistory(count="count", features=["b", "f"], text="no history")],
)
SCHEMA = dict.fromkeys([*"abcdef", "count"], pl.Float64) | {"g": pl.String}


def ranked(rows, shares):
    contributions = np.array([[each.get(name, 0.0) for name in INPUTS] for each in shares]).reshape(-1, 7)
    columns = REASONS.rank(pl.DataFrame(rows, schema=SCHEMA), INPUTS, contributions)
    return [[text for text in row if text] for row in pl.DataFrame(columns).rows()]


def by_the_rule(row, shares):
    def text(factor):
        value = row[factor.feature]
        if value is None:
            return factor.missing
        return next(
            (each.text for each in factor.phrases if TESTS[each.test](value, each.value)), factor.otherwise
        )

    units = {name: math.floor(share * 1e9 + 0.5) for name, share in shares.items()}
    pooled = sum(units.pop(name) for name in "bf") if row["count"] == 0 else 0
    candidates = []
    for group in REASONS.groups:
        own = [units.get(factor.feature, 0) for factor in group.factors]
        candidates.append((sum(own), text(group.factors[own.index(max(own))])))
    ordered = sorted([*candidates, (pooled, "no history")], key=lambda each: -each[0])
    return list(dict.fromkeys(text for total, text in ordered if total > 0))[:4]


ROW = st.fixed_dictionaries(
    dict.fromkeys("abcdef", st.sampled_from([None, 0.0, 1.0, 2.0, 3.0, 98.0]))
    | {"g": st.sampled_from([None, "x", "1", "new"]), "count": st.sampled_from([None, 0.0, 3.0])}
)
SHARES = st.fixed_dictionaries(
    dict.fromkeys(INPUTS, st.sampled_from([0.0, 0.1, 0.2, 0.3, -0.3]) | st.floats(-2, 2))
)


@given(st.lists(st.tuples(ROW, SHARES), min_size=1, max_size=20))
def test_ranking_follows_the_written_rule_and_names_nothing_that_helped(cases):
    found = ranked(*zip(*cases, strict=True))
    assert found == [by_the_rule(*case) for case in cases]
    for reasons, (_, shares) in zip(found, cases, strict=True):
        assert len(set(reasons)) == len(reasons)
        assert all(shares[text[0]] > 0 for text in reasons if text not in ("a gap", "no history"))


ORDINARY = dict.fromkeys([*"abcdef", "count"], 3.0) | {"g": "x"}


@pytest.mark.parametrize(
    ("changes", "shares", "expected"),
    [
        ({}, {"a": 0.3, "b": -0.4, "c": 0.1}, ["c high"]),
        ({}, {"a": -0.1, "b": 0.4}, ["b high"]),
        ({}, {"c": 0.3, "d": 0.1, "e": 0.2}, ["c high", "e high"]),
        ({}, {"a": 1e-12}, []),
        ({"a": 98.0, "g": "new"}, {"a": 0.2, "g": 0.1}, ["a code", "g rare"]),
        ({"c": None, "d": None}, {"c": 0.3, "d": 0.2, "g": 0.1}, ["a gap", "g x"]),
        ({"count": 0.0}, {"b": 0.2, "f": 0.2, "c": 0.3}, ["no history", "c high"]),
        ({"count": 0.0}, {"b": 0.2, "f": -0.3}, []),
    ],
)
def test_written_out_cases(changes, shares, expected):
    assert ranked([ORDINARY | changes], [shares]) == [expected]


def test_batches_of_any_size_agree_with_single_rows():
    shares = [{"a": 0.1}, {"g": 0.2, "c": 0.1}, {}]
    assert ranked([ORDINARY] * 9_000, shares * 3_000) == [["a high"], ["g x", "c high"], []] * 3_000
    assert ranked([], []) == []


def test_inconsistent_saved_reasons_are_refused():
    assert Reasons.model_validate_json(REASONS.model_dump_json()) == REASONS
    with pytest.raises(ValueError, match="each feature belongs to one group"):
        Reasons(against="all", groups=REASONS.groups * 2)
    with pytest.raises(ValueError, match="a number is compared with numbers"):
        Factor.model_validate(CATEGORY.model_dump() | {"kind": "number"})
