"""What a spec can say about using fewer features, in the main model or in variants of it."""

import re
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from riskpilot.data.errors import quoted
from riskpilot.data.policy_spec import PolicySpec
from riskpilot.data.section import OneOrMore, Section

Measure = Literal["gain", "permutation", "shapley"]


class SelectionSpec(Section):
    without: OneOrMore[str] = ()
    """Tables, columns, features or patterns. Whatever is made from them goes too."""
    max_features: int | None = Field(None, ge=1)
    """It also bounds the columns that the features are made from."""
    keep: Literal["elbow", "best", "all"] | None = None
    """Where elimination stops, within `max_features`."""
    importance: Measure = "shapley"

    @property
    def eliminates(self) -> bool:
        return self.max_features is not None or self.keep is not None

    @model_validator(mode="after")
    def _importance_has_a_use(self) -> Self:
        if self.importance != "shapley" and not self.eliminates:
            raise ValueError("importance ranks features for elimination, so give keep or max_features too.")
        return self


class VariantSpec(SelectionSpec):
    policy: PolicySpec | None = None
    """In place of the spec's own."""

    def after(self, main: SelectionSpec) -> SelectionSpec:
        """The main model's selection, with what this variant says instead, and without what either names."""
        own = self.model_dump(exclude_unset=True, exclude={"policy"})
        return SelectionSpec(**main.model_dump() | own | {"without": (*main.without, *self.without)})

    @model_validator(mode="after")
    def _differs_from_the_main_model(self) -> Self:
        if not (self.without or self.eliminates):
            raise ValueError("a variant needs max_features, without or keep.")
        return self


def _named_like_folders(variants: dict[str, VariantSpec]) -> dict[str, VariantSpec]:
    for name in variants:
        if not re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,39}", name):
            raise ValueError(f"{quoted(name)} names a folder, so use up to 40 of a-z, 0-9, _ and -.")
    return variants


Variants = Annotated[dict[str, VariantSpec], AfterValidator(_named_like_folders)]
