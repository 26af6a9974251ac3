"""What a spec can say about the search of the `best` preset."""

from typing import Self

from pydantic import Field, model_validator

from riskpilot.data.section import Section


class TuningSpec(Section):
    seconds: float | None = Field(None, gt=0)
    """For the whole command. By default it follows the size of the data."""
    trials: int | None = Field(None, ge=1, le=1000)
    """Of each learner's tree shape. The clock then has no say, so the result reproduces exactly."""

    @model_validator(mode="after")
    def _one_budget(self) -> Self:
        if self.seconds is not None and self.trials is not None:
            raise ValueError("give seconds, which bounds the time, or trials, which reproduces; not both.")
        return self
