"""What a spec can say about a sequence model."""

from typing import Annotated, Literal

from pydantic import Field

from riskpilot.data.learned_spec import LearnedSpec
from riskpilot.data.section import OneOrMore

MOST_ROWS = 512


class SequenceSpec(LearnedSpec):
    method: Literal["sequence"] = "sequence"
    history: str
    columns: Annotated[OneOrMore[str], Field(min_length=1)] | None = None
    """Without it, all that a model may read, but for identifiers."""
    rows: int = Field(36, ge=2, le=MOST_ROWS)
    """How many of an application's newest rows are read."""

    @property
    def history_columns(self) -> dict[str, tuple[str, ...] | None]:
        return {self.history: self.columns}
