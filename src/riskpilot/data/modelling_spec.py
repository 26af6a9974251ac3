"""What a spec can say about how hard to try: the preset, automatic ratios and the blend."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from riskpilot.data.section import Section

Preset = Literal["fast", "standard", "best"]


class ModellingSpec(Section):
    preset: Preset = "standard"
    ratios: bool | None = None
    """Whether boosters get automatic ratios and differences. By default, in every preset but `fast`."""
    learn: bool | None = None
    """Whether learned features are proposed, beyond those under `learned`. By default, only in `best`."""
    blend: bool | None = None
    """Whether a blend is tried. By default, in every preset but `fast`, unless the models are named."""
    weights: dict[str, Annotated[float, Field(gt=0, le=1e9)]] | None = Field(None, min_length=2)
    """The members of a blend that is champion whatever its loss. Only their proportions count."""

    @model_validator(mode="after")
    def _weights_need_a_blend(self) -> Self:
        if self.weights and self.blend is False:
            raise ValueError("weights are those of a blend, and blend is false. Remove one of them.")
        return self
