"""A policy in words, and as the YAML file that a run keeps."""

import yaml

from riskpilot.data.policy_spec import ApproveSpec, FixedCutoff, PolicySpec, ReviewSpec
from riskpilot.scoring.policy import Cutoff

_HEADER = """\
# This run's policy. Edit a copy, and apply it without retraining:
#   riskpilot policy RUN policy.yaml --out RUN2
"""
_EXAMPLE = """
# Rules come before the cut-offs. For example:
# rules:
#   - {decline_if: "bankruptcies > 0", reason: Bankruptcy on record}
#   - {review_if: "amount > 50000", reason: Large loan}
"""


def policy_yaml(spec: PolicySpec) -> str:
    document = spec.model_dump(mode="json", exclude_defaults=True)
    text = yaml.safe_dump(
        document | {"unexpected_nulls": spec.unexpected_nulls}, sort_keys=False, allow_unicode=True, width=110
    )
    return _HEADER + text + ("" if spec.rules else _EXAMPLE)


def aim_of(approve: ApproveSpec, review: ReviewSpec | None) -> str:
    """
    >>> aim_of(ApproveSpec(approval_rate=0.8, bad_rate=0.04), ReviewSpec(capacity=0.05))
    'Approve at least 80%, with a bad rate of at most 4%; review at most 5%; decline the rest.'
    """
    parts = _fixed(approve)
    if approve.approval_rate:
        parts.append(f"at least {100 * approve.approval_rate:g}%")
    if approve.expected_profit is not None:
        parts.append(f"where the expected profit is {approve.expected_profit:,g} or more")
    if costs := approve.costs:
        parts.append(
            f"at the least cost, where approving a bad loan costs {costs.approved_bad:,g} and declining a "
            f"good one {costs.declined_good:,g}"
        )
    if approve.bad_rate:
        parts += [] if parts else ["as many as possible"]
        parts.append(f"with a bad rate of at most {100 * approve.bad_rate:g}%")
    reviewed = []
    if review:
        reviewed = _fixed(review) + (
            [] if review.capacity is None else [f"at most {100 * review.capacity:g}%"]
        )
    reviews = f"review {', '.join(reviewed)}; " if reviewed else ""
    return f"Approve {', '.join(parts)}; {reviews}decline the rest."


def limits_of(cutoff: Cutoff | None) -> str:
    """
    >>> limits_of(Cutoff(pd=0.125, expected_profit=0))
    'PD up to 12.5% and expected profit of 0 or more'
    """
    if cutoff is None:
        return "referrals only"
    limits = [
        *([] if cutoff.pd is None else [f"PD up to {100 * cutoff.pd:.8g}%"]),
        *([] if cutoff.score is None else [f"score of {cutoff.score:.10g} or more"]),
        *([] if (least := cutoff.expected_profit) is None else [f"expected profit of {least:,.10g} or more"]),
    ]
    return " and ".join(limits) or "any PD"


def _fixed(spec: FixedCutoff) -> list[str]:
    if spec.grade is not None:
        return [f"grade {spec.grade} and safer"]
    return [f"a {limits_of(Cutoff(pd=spec.pd, score=spec.score))}"] if spec.fixed else []
