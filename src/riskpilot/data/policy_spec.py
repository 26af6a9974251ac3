"""A lending policy as people write it: rules in order, then cut-offs."""

from collections import Counter
from collections.abc import Mapping
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from riskpilot.data.errors import quoted
from riskpilot.data.money_spec import MoneySpec
from riskpilot.data.reasons_spec import AdjustableSpec, ReasonsSpec
from riskpilot.data.section import Section

DEFAULT_APPROVAL_RATE = 0.8
DEFAULT_REVIEW_CAPACITY = 0.05
EVERYONE_ELSE = "everyone else"
_MOST_RULES = 100
_LONGEST_TEXT = 200

IfNull = Literal["review", "decline", "pass"]


class RuleSpec(Section):
    reason: str = Field(min_length=1, max_length=_LONGEST_TEXT)
    """What the applicant, or the reviewer, is told."""
    decline_if: str | None = None
    decline_unless: str | None = None
    review_if: str | None = None
    if_null: IfNull = "review"

    @property
    def conditions(self) -> dict[str, str]:
        given = {key: getattr(self, key) for key in ("decline_if", "decline_unless", "review_if")}
        return {key: condition for key, condition in given.items() if condition is not None}

    @model_validator(mode="after")
    def _has_one_condition(self) -> Self:
        if len(self.conditions) != 1:
            raise ValueError(
                f"the rule {quoted(self.reason)} needs exactly one of decline_if, decline_unless "
                "and review_if."
            )
        return self


class Costs(Section):
    """Of the two mistakes, in any one unit."""

    approved_bad: float = Field(gt=0)
    declined_good: float = Field(gt=0)


class FixedCutoff(Section):
    pd: float | None = Field(None, ge=0, le=1)
    score: float | None = None
    grade: str | None = None

    @property
    def fixed(self) -> list[str]:
        return [key for key in ("pd", "score", "grade") if getattr(self, key) is not None]

    @model_validator(mode="after")
    def _says_something_once(self) -> Self:
        if len(self.fixed) > 1:
            raise ValueError(f"give {self.fixed[0]} or {self.fixed[1]}, not both.")
        if all(value is None for _, value in self):
            raise ValueError(f"give at least one of {', '.join(type(self).model_fields)}.")
        return self


class ApproveSpec(FixedCutoff):
    approval_rate: float | None = Field(None, gt=0, le=1)
    """At least this share of all applicants."""
    bad_rate: float | None = Field(None, gt=0, lt=1)
    """At most, among the approved."""
    costs: Costs | None = None
    expected_profit: float | None = None
    """At least, for each loan."""

    @model_validator(mode="after")
    def _has_one_aim(self) -> Self:
        if self.costs and self.fixed:
            raise ValueError(f"costs would choose a cut-off, and {self.fixed[0]} fixes it. Remove one.")
        return self


class ReviewSpec(FixedCutoff):
    capacity: float | None = Field(None, ge=0, le=1)
    """At most this share of all applicants, referrals included."""


class SegmentSpec(Section):
    name: str = Field(min_length=1, max_length=_LONGEST_TEXT)
    when: str
    approve: ApproveSpec | None = None
    review: ReviewSpec | None = None


class PolicySpec(Section):
    derive: dict[str, str] = Field(default_factory=dict)
    rules: tuple[RuleSpec, ...] = Field((), max_length=_MOST_RULES)
    approve: ApproveSpec
    review: ReviewSpec | None = None
    segments: tuple[SegmentSpec, ...] = Field((), max_length=20)
    unexpected_nulls: Literal["review", "score"] = "review"
    """What becomes of an applicant with a null in an input that had none in training."""
    money: MoneySpec | None = None
    reasons: ReasonsSpec = Field(default_factory=ReasonsSpec)
    adjustable: dict[str, AdjustableSpec] = Field(default_factory=dict)

    @property
    def cutoffs(self) -> list[tuple[ApproveSpec, ReviewSpec | None]]:
        """Each segment's, and last those for everyone else."""
        own = [(each.approve or self.approve, each.review or self.review) for each in self.segments]
        return [*own, (self.approve, self.review)]

    @model_validator(mode="before")
    @classmethod
    def _has_default_cutoffs(cls, given: Any) -> Any:
        if isinstance(given, Mapping) and "approve" not in given:
            approve, review = {"approval_rate": DEFAULT_APPROVAL_RATE}, {"capacity": DEFAULT_REVIEW_CAPACITY}
            return {"approve": approve, "review": review, **given}
        return given

    @model_validator(mode="after")
    def _names_each_segment_once(self) -> Self:
        names = Counter([EVERYONE_ELSE, *(segment.name for segment in self.segments)])
        if repeated := [name for name, count in names.items() if count > 1]:
            raise ValueError(f"segments: the name {quoted(repeated[0])} is taken. Give each its own.")
        return self


def default_policy() -> PolicySpec:
    """Approve the safest 80%, review the next 5%, and decline the rest."""
    return PolicySpec.model_validate({})
