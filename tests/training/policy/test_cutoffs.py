import re

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from riskpilot import InputError
from riskpilot.data.policy_spec import PolicySpec
from riskpilot.scoring.policy import APPROVE, DECLINE, REVIEW, Cutoff, Policy, Rule, Segment
from riskpilot.scoring.rating import Grades
from riskpilot.training.policy.cutoffs import fit_cutoffs
from riskpilot.training.policy.ladder import Ladder

RULES = (
    Rule(condition="flag = 2", action="decline", reason="Out", if_null="review"),
    Rule(condition="flag = 1", action="review", reason="Look", if_null="review"),
)


def book(seed=0, loans=600, digits=9, flags=(0.92, 0.03, 0.05)):
    random = np.random.default_rng(seed)
    pds = random.beta(1.2, 7, loans).round(digits).clip(0.001)
    return pl.DataFrame(
        {
            "pd": pds,
            "bad": random.random(loans) < pds,
            "flag": random.choice(3, loans, p=flags).astype(float),
            "kind": random.choice([0, 1, np.nan], loans, p=(0.5, 0.49, 0.01)),
            "expected_profit": random.normal(300, 150, loans) - 1000 * pds,
        }
    ).fill_nan(None)


def fit(loans, **document):
    """The policy, the codes of its decisions, and its notes."""
    spec = PolicySpec.model_validate(document)
    segments = [*((each.name, each.when) for each in spec.segments), ("rest", None)]
    draft = Policy(
        rules=RULES,
        segments=[
            Segment(name=name, condition=when, approve=Cutoff(), review=None) for name, when in segments
        ],
        columns=("flag", "kind", "expected_profit"),
    )
    screening = draft.screen(loans.to_dict(), {"pd": loans["pd"]})
    grades = Grades(highest_pd={"A": 0.05, "B": 0.2, "C": 1})
    policy, notes = fit_cutoffs(spec, draft, screening, loans["bad"].to_numpy(), grades, np.array([]))
    return policy, policy.conclude(screening).codes, notes


def every_book(loans):
    """Who is approved, and how many are referred, at each distinct PD."""
    for cutoff in loans["pd"].unique().sort():
        within = loans.filter(pl.col("pd") <= cutoff)
        yield within.filter(flag=0), within.filter(flag=1).height


@settings(max_examples=30)
@given(
    seed=st.integers(0, 99),
    digits=st.sampled_from([1, 2, 9]),
    rate=st.sampled_from([None, 0.3, 0.7, 0.95]),
    bad_rate=st.sampled_from([0.02, 0.08, 0.12, 0.5]),
    capacity=st.sampled_from([0.01, 0.05, 0.2]),
    costs=st.booleans(),
)
def test_the_fit_is_the_best_of_every_cutoff_that_meets_the_constraints(
    seed, digits, rate, bad_rate, capacity, costs
):
    loans = book(seed, 200, digits)
    allowed = [
        approved
        for approved, referred in every_book(loans)
        if approved.height >= round(200 * (rate or 0.005))
        and max(approved["bad"].sum(), 3) / approved.height <= bad_rate
        and referred / 200 <= capacity
    ]
    approve = {"approval_rate": rate, "bad_rate": bad_rate}
    approve |= {"costs": {"approved_bad": 6, "declined_good": 1}} if costs else {}
    if not allowed:
        with pytest.raises(InputError, match="cannot be met"):
            fit(loans, approve=approve, review={"capacity": capacity})
        return
    policy, codes, _ = fit(loans, approve=approve, review={"capacity": capacity})
    best = allowed[0 if rate else -1]
    if costs:
        best = min(allowed, key=lambda each: 7 * each["bad"].sum() - each.height)
    assert loans.filter(codes == APPROVE).equals(best)

    reviewed = np.count_nonzero(codes == REVIEW)
    assert reviewed <= capacity * 200
    next_in_line = loans.filter(codes == DECLINE).filter(pl.col("flag") < 2)
    if next_in_line.height:
        assert reviewed + (next_in_line["pd"] == next_in_line["pd"].min()).sum() > capacity * 200
    for cutoff in (policy.segments[0].approve, policy.segments[0].review):
        if cutoff and cutoff.pd is not None:
            assert (loans["pd"] - cutoff.pd).abs().min() > 2e-9


def test_values_that_differ_only_by_rounding_are_tied_and_shipped_pds_are_avoided():
    ladder = Ladder(np.array([0.1, 0.1 + 1e-15, 0.3]))
    assert ladder.counts(np.ones(3, dtype=bool)).tolist() == [2, 3]
    assert ladder.limit(0) == 0.2
    assert 0.01 < abs(ladder.limit(0, avoid=np.array([0.2])) - 0.2) < 0.09


@pytest.mark.parametrize("pds", [[0.1] * 100, [0.1] * 79 + [0.3] * 21, [0.1] * 90 + [0.3] * 10])
def test_the_default_policy_is_never_refused_for_ties_and_says_so(pds):
    loans = book(loans=100, flags=(1, 0, 0)).with_columns(pd=pl.Series(pds))
    _, codes, notes = fit(loans)
    assert np.count_nonzero(codes == APPROVE) == (90 if pds[89] < pds[90] else 100)
    assert REVIEW not in codes
    assert "applicants with the same PD get the same decision" in notes[0]


def test_each_nearest_constraint_is_met_and_nothing_nearer_is():
    loans, asked = book(), {"approval_rate": 0.85, "bad_rate": 0.08}
    with pytest.raises(
        InputError, match=r"approval_rate 0.85 and bad_rate 0.08 cannot be met together"
    ) as refusal:
        fit(loans, approve=asked)
    assert re.search(r"Of 600 training rows, the rules decline \d\.\d%", str(refusal.value))
    nearest = re.findall(r"(\w+): (0\.\d+)", str(refusal.value))
    assert [key for key, _ in nearest] == list(asked)
    for (key, value), nearer in zip(nearest, (1e-4, -1e-4), strict=True):
        fit(loans, approve=asked | {key: value})
        with pytest.raises(InputError, match="cannot be met"):
            fit(loans, approve=asked | {key: float(value) + nearer})


@pytest.mark.parametrize(
    ("document", "cause"),
    [
        (
            {"approve": {"pd": 0.05, "approval_rate": 0.8}},
            "approval_rate 0.8 cannot be met.*stated pd leaves out",
        ),
        ({"approve": {"pd": 0.3}, "review": {"pd": 0.5, "capacity": 0.01}}, "capacity 0.01 cannot be met"),
        ({"approve": {"approval_rate": 0.8}, "review": {"capacity": 0}}, r"or else capacity: 0\.0"),
        ({"approve": {"bad_rate": 0.001}}, "bad_rate 0.001 cannot be met. The nearest"),
        ({"approve": {"approval_rate": 1, "bad_rate": 0.001}}, "easing one is not enough"),
        ({"approve": {"pd": 0.2}, "review": {"grade": "A"}}, "review cut-off is stricter"),
        ({"approve": {"grade": "b"}}, 'approve.grade: the model has no grade "b". Did you mean "B"'),
        ({"approve": {"expected_profit": 1e6, "bad_rate": 0.1}}, "nobody would be approved"),
        ({"segments": [{"name": "none", "when": "kind = 9"}]}, 'segment "none": no training row is in it'),
    ],
)
def test_a_policy_that_cannot_be_met_is_refused_with_the_cause(document, cause):
    with pytest.raises(InputError, match=cause):
        fit(book(), **document)


def test_profit_is_judged_loan_by_loan_and_the_nearest_misses_are_reviewed():
    loans = book()
    _, codes, _ = fit(loans, approve={"expected_profit": 0}, review={"capacity": 0.08})
    clear, profit = (loans["flag"] == 0).to_numpy(), loans["expected_profit"].to_numpy()
    assert ((codes == APPROVE) == (clear & (profit >= 0))).all()
    assert np.count_nonzero(codes == REVIEW) == 48
    assert profit[clear & (codes == REVIEW)].min() > profit[clear & (codes == DECLINE)].max()

    _, capped, _ = fit(loans, approve={"expected_profit": 0, "bad_rate": 0.08})
    assert profit[capped == APPROVE].min() >= 0
    assert 0.07 < loans["bad"].filter(capped == APPROVE).mean() <= 0.08


def test_segments_have_their_own_rates_and_share_the_capacity():
    loans = book(loans=2000)
    first = {"name": "first", "when": "kind = 1", "approve": {"approval_rate": 0.4}}
    _, codes, _ = fit(loans, segments=[first], approve={"approval_rate": 0.7}, review={"capacity": 0.1})
    kinds = loans["kind"].to_numpy()
    for kind, rate in ((1, 0.4), (0, 0.7)):
        assert rate <= np.mean(codes[kinds == kind] == APPROVE) < rate + 0.002
    assert APPROVE not in codes[np.isnan(kinds)]
    assert 0.095 < np.mean(codes == REVIEW) <= 0.1


def test_a_capacity_that_sets_the_cutoff_is_noted():
    _, _, notes = fit(book(), approve={"bad_rate": 0.5}, review={"capacity": 0.01})
    assert "The review capacity, not the policy's aim, sets the approval cut-off." in notes


def test_a_bad_rate_that_the_whole_book_meets_approves_nobody_riskier_than_it():
    loans = book(flags=(1, 0, 0))
    policy, codes, notes = fit(loans, approve={"bad_rate": 0.5})
    assert (codes == APPROVE).all()
    assert loans["pd"].max() < policy.segments[0].approve.pd < 1.1 * loans["pd"].max()
    assert "just above the riskiest" in notes[0]
