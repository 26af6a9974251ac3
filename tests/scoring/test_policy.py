import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from riskpilot.scoring.policy import (
    NEAR_CUTOFF,
    NO_PROFIT,
    NO_SEGMENT,
    TOO_RISKY,
    UNPROFITABLE,
    Cutoff,
    Policy,
    Rule,
    Segment,
)
from riskpilot.scoring.reasons import Factor, Group, Reasons

WORDS = Reasons(
    against="cutoff",
    groups=[
        Group(
            name=name,
            factors=[
                Factor(
                    feature=name, kind="number", name=name, missing=f"No {name}", phrases=(), otherwise=text
                )
            ],
        )
        for name, text in (("income", "Low income"), ("debt", "High debt"))
    ],
)
EVERYONE = Segment(name="all", condition=None, approve=Cutoff(pd=0.1), review=Cutoff(pd=0.2))
BANKRUPT = Rule(condition="a > 0", action="decline", reason="Bankrupt", if_null="review")
LARGE = Rule(condition="b > 0", action="review", reason="Large", if_null="review")


def decide(policy, rows, of_the_score=("Low income", "High debt")):
    """Each row's decision, followed by its reasons."""
    defaults = {"a": 0, "b": 0, "c": 0, "income": 1, "expected_profit": 1}
    frame = pl.DataFrame(
        [defaults | row for row in rows], schema=dict.fromkeys([*defaults, "pd"], pl.Float64)
    )
    policy = policy.model_copy(update={"columns": tuple(defaults), "reasons": WORDS})
    ruling = policy.rule_on(frame.to_dict(), {"pd": frame["pd"]})
    given = [pl.Series([text] * int(ruling.fell_short.sum()), dtype=pl.String) for text in of_the_score]
    found = pl.DataFrame([ruling.decisions, *policy.reasons_for(ruling, given)])
    return [[word for word in row if word] for row in found.rows()]


@pytest.mark.parametrize(
    ("row", "expected"),
    [
        ({"pd": 0.1}, ["approve"]),
        ({"pd": 0.2}, ["review", NEAR_CUTOFF, "Low income", "High debt"]),
        ({"pd": 0.3}, ["decline", "Low income", "High debt"]),
        ({"pd": 0.0, "a": 1}, ["decline", "Bankrupt"]),
        ({"pd": 0.3, "a": 1}, ["decline", "Bankrupt", "Low income", "High debt"]),
        ({"pd": 0.0, "b": 1}, ["review", "Large"]),
        ({"pd": 0.0, "b": 1, "a": 1}, ["decline", "Bankrupt"]),
        ({"pd": 0.3, "b": 1}, ["decline", "Low income", "High debt"]),
        ({"pd": 0.0, "a": None}, ["review", "Information is missing to check: Bankrupt"]),
        ({"pd": 0.3, "a": None}, ["decline", "Low income", "High debt"]),
        ({"pd": 0.0, "income": None}, ["review", "No income"]),
        ({"pd": 0.3, "income": None}, ["decline", "Low income", "High debt"]),
    ],
)
def test_the_most_severe_ruling_stands_and_says_why(row, expected):
    policy = Policy(rules=(LARGE, BANKRUPT), segments=(EVERYONE,), never_null=("income",))
    assert decide(policy, [row]) == [expected]


def test_the_lender_may_say_what_a_null_means():
    found = [
        decide(
            Policy(rules=(BANKRUPT.model_copy(update={"if_null": choice}),), segments=(EVERYONE,)),
            [{"pd": 0, "a": None}],
        )[0]
        for choice in ("pass", "decline")
    ]
    assert found == [["approve"], ["decline", "Information is missing to check: Bankrupt"]]


def test_no_reason_is_given_twice_and_there_are_four_at_most():
    rules = [BANKRUPT.model_copy(update={"reason": text}) for text in ("One", "One", "High debt", "Two")]
    assert decide(
        Policy(rules=rules, segments=(EVERYONE,)),
        [{"pd": 0.9, "a": 1}],
        ["High debt", "Low income", "No debt"],
    ) == [["decline", "One", "High debt", "Two", "Low income"]]


def test_a_decline_always_has_a_reason():
    assert decide(Policy(segments=(EVERYONE,)), [{"pd": 0.9}], [None]) == [["decline", TOO_RISKY]]


def test_an_unknown_segment_is_reviewed_unless_every_segment_declines():
    lenient = Segment(name="secured", condition="c > 0", approve=Cutoff(pd=0.5), review=None)
    rows = [{"pd": 0.4, "c": 1}, {"pd": 0.4}, {"pd": 0.0, "c": None}, {"pd": 0.6, "c": None}]
    assert decide(Policy(segments=(lenient, EVERYONE)), rows, ["High debt"]) == [
        ["approve"],
        ["decline", "High debt"],
        ["review", NO_SEGMENT],
        ["decline", "High debt"],
    ]


def test_an_unknown_profit_is_reviewed_unless_the_pd_declines():
    paying = Segment(name="all", condition=None, approve=Cutoff(pd=0.5, expected_profit=0), review=None)
    rows = [
        {"pd": pd, "expected_profit": profit}
        for pd, profit in ((0.1, 0), (0.1, -1), (0.1, None), (0.6, None))
    ]
    assert decide(Policy(segments=(paying,)), rows, ["High debt"]) == [
        ["approve"],
        ["decline", UNPROFITABLE, "High debt"],
        ["review", NO_PROFIT],
        ["decline", "High debt"],
    ]


FLAG = st.sampled_from([0, 0, 1, None])
RULES = st.builds(
    Rule,
    condition=st.sampled_from(["a > 0", "b > 0", "c > 0"]),
    action=st.sampled_from(["decline", "review"]),
    reason=st.sampled_from("PQRST"),
    if_null=st.sampled_from(["review", "decline", "pass"]),
)
ROWS = st.fixed_dictionaries({"a": FLAG, "b": FLAG, "c": FLAG, "pd": st.sampled_from([0.05, 0.15, 0.25])})


@settings(max_examples=100)
@given(st.lists(RULES, max_size=6), st.lists(ROWS, min_size=1, max_size=8))
def test_decisions_equal_those_of_a_clerk_with_the_rule_book(rules, rows):
    def clerk(row):
        met = [
            (rule.if_null, rule.null_reason)
            if value is None
            else (rule.action if value else "pass", rule.reason)
            for rule in rules
            for value in [row[rule.condition[0]]]
        ]
        actions = [action for action, _ in met]
        if "decline" in actions or row["pd"] > 0.2:
            decision = "decline"
        else:
            decision = "review" if "review" in actions or row["pd"] > 0.1 else "approve"
        said = [text for action, text in met if action == decision]
        if row["pd"] > 0.1:
            said += [NEAR_CUTOFF] * (decision == "review") + ["Low income", "High debt"]
        return [decision, *list(dict.fromkeys(said))[:4]]

    assert decide(Policy(rules=rules, segments=(EVERYONE,)), rows) == [clerk(row) for row in rows]
