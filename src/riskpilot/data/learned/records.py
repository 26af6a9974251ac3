"""What a spec can say about a record-level model."""

from typing import Literal

from pydantic import Field

from riskpilot.data.learned_spec import LearnedSpec
from riskpilot.data.section import OneOrMore


class RecordsSpec(LearnedSpec):
    method: Literal["records"] = "records"
    history: str
    columns: OneOrMore[str] | None = Field(None, min_length=1)
    """By default, all that a model may read, but for identifiers."""
    details: dict[str, str] | None = None
    """Histories whose rows belong to single records, each with its key. By default, those found."""
    most_rows: int = Field(500, ge=1, le=100_000)
    """Of each application, the newest records that are read."""

    @property
    def history_columns(self) -> dict[str, tuple[str, ...] | None]:
        return dict.fromkeys(self.details or ()) | {self.history: None if self.details else self.columns}
