"""What a policy can say about the reasons for a decision, and about what an applicant may change."""

from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, StringConstraints, model_validator

from riskpilot.data.errors import quoted
from riskpilot.data.section import OneOrMore, Section

MOST_STEPS = 1_000

Words = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


class WordingSpec(Section):
    """The lender's words. Whatever is left out keeps its default."""

    name: Words | None = None
    """What the default texts call the feature."""
    text: Words | None = None
    """The whole reason, for any ordinary value that has no text of its own below."""
    high: Words | None = None
    low: Words | None = None
    missing: Words | None = None
    values: dict[str, Words] = Field(default_factory=dict)
    """By category, special code or other exact value."""


def _as_wording(given: object) -> object:
    return {"text": given} if isinstance(given, str) else given


class ReasonsSpec(Section):
    """A name is a feature, a column, a history's `table.column` or a history. Codes and wording also
    take a group's name."""

    against: Literal["cutoff", "all"] = "cutoff"
    groups: dict[str, Annotated[OneOrMore[str], Field(min_length=1)]] = Field(default_factory=dict)
    codes: dict[str, Words] = Field(default_factory=dict)
    wording: dict[str, Annotated[WordingSpec, BeforeValidator(_as_wording)]] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _groups_do_not_overlap(self) -> Self:
        homes: dict[str, str] = {}
        for group, members in self.groups.items():
            for member in members:
                if homes.setdefault(member, group) != group:
                    raise ValueError(
                        f"{quoted(member)} is in the groups {quoted(homes[member])} and {quoted(group)}. "
                        "Keep it in one."
                    )
        return self


class AdjustableSpec(Section):
    """The values that an application column may be changed to.

    >>> AdjustableSpec(min=1000, max=2000, step=400).allowed
    (1000.0, 1400.0, 1800.0, 2000.0)
    """

    min: float | None = None
    max: float | None = None
    step: float | None = Field(None, gt=0)
    values: tuple[str, ...] = Field((), max_length=MOST_STEPS)
    """As they were written: only the column's type tells whether 36 is a number or a category."""
    updates: dict[str, str] = Field(default_factory=dict)
    """Input columns that follow from this one, such as an instalment, each with its expression."""

    @model_validator(mode="after")
    def _is_a_range_or_a_list(self) -> Self:
        if self.values and (self.min, self.max, self.step) == (None, None, None):
            return self
        if self.values or self.min is None or self.max is None or self.step is None:
            raise ValueError(
                "give min, max and step, as in  {min: 1000, max: 35000, step: 500}  or else the allowed "
                "values, as in  {values: [36, 60]}"
            )
        if self.min >= self.max:
            raise ValueError(f"min ({self.min:g}) must be below max ({self.max:g}).")
        if (self.max - self.min) / self.step > MOST_STEPS:
            raise ValueError(f"a step of {self.step:g} makes more than {MOST_STEPS:,} steps. Make it larger.")
        return self

    @property
    def allowed(self) -> tuple[float | str, ...]:
        if self.min is None or self.max is None or self.step is None:
            return tuple(dict.fromkeys(self.values))
        steps = range(int((self.max - self.min) / self.step) + 1)
        # Fifteen digits, so that three steps of 0.1 make 0.3.
        grid = [float(f"{self.min + step * self.step:.15g}") for step in steps]
        return (*(value for value in grid if value < self.max), self.max)
