"""A policy as ordered chains of row-wise expressions, for the exports to translate.

Each expression may use those before it. A test holds them to the decisions and reasons of `Policy`, which
works on arrays so that `score` needs no parser.
"""

from riskpilot.data.expressions import identifier
from riskpilot.scoring.policy import (
    APPROVE,
    DECISIONS,
    DECLINE,
    NEAR_CUTOFF,
    NO_PROFIT,
    NO_SEGMENT,
    REASON_COLUMNS,
    REVIEW,
    UNPROFITABLE,
    Cutoff,
    Policy,
    Segment,
    missing_text,
)

SCORE_REASON_COLUMNS = tuple(f"score_{name}" for name in REASON_COLUMNS)
_PER_STEP = 16  # Keeps each expression far below the parser's limits.


def input_expressions(policy: Policy) -> dict[str, str]:
    """Ends in `policy_missing`. It comes before the model's pd, score and grade hide inputs so named."""
    cases = [(f"{identifier(name)} IS NULL", _text(missing_text(name))) for name in policy.never_null]
    return _first_of("policy_missing", cases, "CAST(NULL AS TEXT)")


def decision_expressions(policy: Policy) -> dict[str, str]:
    """Over the inputs, `policy_missing`, `pd`, `score` and `grade`. Ends in `decision`."""
    chain = dict(policy.derive)
    chain |= {f"policy_rule_{n}": rule.condition for n, rule in enumerate(policy.rules)}
    places = []
    for n, segment in enumerate(policy.segments):
        chain[f"policy_band_{n}"] = _band(segment)
        if segment.condition is not None:
            chain[f"policy_in_{n}"] = segment.condition
            places += [(f"policy_in_{n} IS NULL", "-1"), (f"policy_in_{n}", str(n))]
    chain["policy_segment"] = _case(places, str(len(policy.segments) - 1))
    bands = [f"policy_band_{n}" for n in range(len(policy.segments))]
    own = [(f"policy_segment = {n}", band) for n, band in enumerate(bands)]
    chain["policy_band"] = _case(own, f"LEAST({', '.join(bands)})") if len(bands) > 1 else bands[0]

    causes = {
        "decline": [f"policy_band = {DECLINE}"],
        "review": [f"policy_band = {REVIEW}", "policy_segment < 0", "policy_missing IS NOT NULL"],
    }
    for condition, action, _ in _rule_outcomes(policy):
        causes[action].append(condition)
    cases = [(condition, _text(action)) for action, conditions in causes.items() for condition in conditions]
    return chain | _first_of("decision", cases, _text(DECISIONS[APPROVE]))


def reason_expressions(policy: Policy) -> dict[str, str]:
    """Over the decision's chain and `SCORE_REASON_COLUMNS`. Yields `reason_1` to `reason_4`."""
    reviewed = "decision = 'review'"
    told = [
        (f"{condition} AND decision = {_text(action)}", _text(reason))
        for condition, action, reason in _rule_outcomes(policy)
    ]
    told.append((f"policy_missing IS NOT NULL AND {reviewed}", "policy_missing"))
    if len(policy.segments) > 1:
        told.append((f"policy_segment < 0 AND {reviewed}", _text(NO_SEGMENT)))
    fell_short = f"policy_band <> {APPROVE}"
    floors = {n: each.approve.expected_profit for n, each in enumerate(policy.segments)}
    if floors := {n: least for n, least in floors.items() if least is not None}:
        priced = f"policy_segment IN (-1, {', '.join(map(str, floors))})"
        unpriced = f"({priced} AND expected_profit IS NULL AND policy_band = {REVIEW})"
        short = [f"(policy_segment IN (-1, {n}) AND expected_profit < {x!r})" for n, x in floors.items()]
        told.append((f"{unpriced} AND {reviewed}", _text(NO_PROFIT)))
        told.append((f"({' OR '.join(short)}) AND policy_band = {DECLINE}", _text(UNPROFITABLE)))
        fell_short += f" AND NOT {unpriced}"
    told.append((f"{fell_short} AND {reviewed}", _text(NEAR_CUTOFF)))
    told += [(fell_short, name) for name in SCORE_REASON_COLUMNS]

    # Each reason is the first candidate that stands after the one before it.
    chain = {f"policy_told_{n}": _case([case], "NULL") for n, case in enumerate(told)}
    for slot, name in enumerate(REASON_COLUMNS):
        after = f" AND policy_place_{slot - 1} < {{}}" if slot else ""
        places = [(f"policy_told_{n} IS NOT NULL{after.format(n)}", str(n)) for n in range(len(told))]
        chain |= _first_of(f"policy_place_{slot}", places, str(len(told)))
        texts = [(f"policy_place_{slot} = {n}", f"policy_told_{n}") for n in range(len(told))]
        chain |= _first_of(name, texts, "NULL")
    return chain


def _rule_outcomes(policy: Policy) -> list[tuple[str, str, str]]:
    """The condition, action and reason of each way in which a rule can act."""
    outcomes: list[tuple[str, str, str]] = []
    for n, rule in enumerate(policy.rules):
        outcomes.append((f"policy_rule_{n}", rule.action, rule.reason))
        if rule.if_null != "pass":
            outcomes.append((f"policy_rule_{n} IS NULL", rule.if_null, rule.null_reason))
    return outcomes


def _band(segment: Segment) -> str:
    beyond = [f"NOT ({_within(cutoff)})" for cutoff in (segment.approve, segment.review) if cutoff]
    return _case(
        [(_within(segment.approve), str(APPROVE)), (" AND ".join(beyond), str(DECLINE))], str(REVIEW)
    )


def _within(cutoff: Cutoff) -> str:
    limits = {"pd <=": cutoff.pd, "score >=": cutoff.score, "expected_profit >=": cutoff.expected_profit}
    return " AND ".join(f"{test} {x!r}" for test, x in limits.items() if x is not None) or "pd <= 1"


def _first_of(name: str, cases: list[tuple[str, str]], otherwise: str) -> dict[str, str]:
    """One long CASE as several short ones, from its end."""
    chain = {}
    for start in reversed(range(_PER_STEP, len(cases), _PER_STEP)):
        step = f"policy_{name.removeprefix('policy_')}_from_{start}"
        chain[step], otherwise = _case(cases[start : start + _PER_STEP], otherwise), step
    return chain | {name: _case(cases[:_PER_STEP], otherwise)}


def _case(cases: list[tuple[str, str]], otherwise: str) -> str:
    branches = " ".join(f"WHEN {condition} THEN {result}" for condition, result in cases)
    return f"CASE {branches} ELSE {otherwise} END" if cases else otherwise


def _text(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"
