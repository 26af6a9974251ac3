"""One decision with all its workings."""

from typing import Literal

from riskpilot.data.errors import InputError, quoted
from riskpilot.data.record import Record
from riskpilot.scoring.counterfactual import Counterfactual, Value
from riskpilot.scoring.model import Model
from riskpilot.scoring.policy import REASON_COLUMNS, Columns, Cutoff, Policy, Ruling
from riskpilot.scoring.reasons import Reasons


class Contribution(Record):
    feature: str
    name: str
    group: str
    value: Value
    log_odds: float
    """Above 0 it raises the PD."""


class RuleOutcome(Record):
    condition: str
    action: Literal["decline", "review"]
    reason: str
    outcome: Literal["fired", "passed", "unknown"]


class Explanation(Record):
    """`baseline` and the contributions add up to `log_odds`, which calibration turns into `pd`."""

    id: str | None = None
    row: int | None = None
    """From 1."""
    pd: float
    score: float
    grade: str
    decision: str
    reasons: tuple[str, ...]
    segment: str | None
    """None where it cannot be told, as are the cut-offs."""
    approve: Cutoff | None
    review: Cutoff | None
    rules: tuple[RuleOutcome, ...]
    against: str
    baseline: float
    baseline_pd: float
    contributions: tuple[Contribution, ...]
    """From the one that raises the PD most to the one that lowers it most."""
    log_odds: float
    money: dict[str, float | None] | None = None
    counterfactual: Counterfactual | None = None
    """None for an approval, and where the policy declares nothing adjustable."""

    def largest(self, count: int) -> tuple[list[Contribution], float]:
        """The largest contributions of either sign, in their order, and the sum of the others."""
        by_size = sorted(self.contributions, key=lambda each: -abs(each.log_odds))
        kept = sorted(by_size[:count], key=lambda each: -each.log_odds)
        return kept, sum(each.log_odds for each in by_size[count:])


def policy_and_reasons(model: Model) -> tuple[Policy, Reasons]:
    if model.policy is None or model.policy.reasons is None or model.reference is None:
        raise InputError(
            f"{quoted(model.card.name)} has no policy and no reference population, so there is no decision "
            "to explain. Use a run that  riskpilot train  made."
        )
    return model.policy, model.policy.reasons


def reference_words(model: Model, segment: tuple[str, int] | None = None) -> str:
    """`segment` is the name and the size of a segment's own reference."""
    policy, reasons = policy_and_reasons(model)
    if reasons.against != "cutoff":
        who = "applicants, approved or not"
    elif any(each.approve.expected_profit is not None for each in policy.segments):
        who = "applicants chosen by PD to stand for the cut-off on profit"
    else:
        who = "applicants who just pass the cut-off"
    if segment:
        return f"{segment[1]:,} {who}, in the segment {quoted(segment[0])}"
    return f"{model.reference.rows:,} {who}" if model.reference else who


def explain_decision(model: Model, application: Columns) -> Explanation:
    """`application` is one row of finished columns."""
    policy, reasons = policy_and_reasons(model)
    decided, features = model.decide(application, height=1), model.features_in(application, 1)
    ruling = model.rule_on(application, decided.select("pd", "score", "grade").to_dict())
    place = int(ruling.screening.segment[0])
    segment = policy.segments[place] if place >= 0 else None
    explainer, scores, values = model.explainer, decided.row(0, named=True), features.row(0, named=True)
    shares = dict(zip(explainer.inputs, explainer.contributions(features)[0].tolist(), strict=True))
    baseline = explainer.baselines(features)
    contributions = [
        Contribution(
            feature=factor.feature,
            name=factor.name,
            group=group.name,
            value=values[factor.feature],
            log_odds=shares[factor.feature],
        )
        for group in reasons.groups
        for factor in group.factors
    ]
    return Explanation(
        **{name: scores[name] for name in ("pd", "score", "grade", "decision")},
        reasons=tuple(scores[name] for name in REASON_COLUMNS if scores[name] is not None),
        segment=segment.name if segment else None,
        approve=segment.approve if segment else None,
        review=segment.review if segment else None,
        rules=_rule_outcomes(policy, ruling),
        against=reference_words(model, explainer.own_reference(features)),
        baseline=baseline[0],
        baseline_pd=model.card.rating.pds(baseline)[0],
        contributions=tuple(sorted(contributions, key=lambda each: -each.log_odds)),
        log_odds=model.log_odds(features)[0],
    )


def _rule_outcomes(policy: Policy, ruling: Ruling) -> tuple[RuleOutcome, ...]:
    found = ruling.screening
    return tuple(
        RuleOutcome(
            condition=rule.condition,
            action=rule.action,
            reason=rule.reason,
            outcome="fired" if fired[0] else "unknown" if unknown[0] else "passed",
        )
        for rule, fired, unknown in zip(policy.rules, found.fired, found.unknown, strict=True)
    )
