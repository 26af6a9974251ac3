"""What a spec can say about a model of earlier loans' own outcomes."""

from typing import Literal, Self

from pydantic import Field, model_validator

from riskpilot.data.expressions import parse_expression
from riskpilot.data.learned_spec import LearnedSpec


class AuxiliarySpec(LearnedSpec):
    method: Literal["auxiliary"] = "auxiliary"
    history: str
    """One row for each earlier loan, timed by when it was made."""
    columns: dict[str, str] = Field(min_length=1)
    """A feature of the application to the column that says the same of an earlier loan."""
    bad: str
    """A condition on a row of `outcomes`, or else of `history`. A loan is bad if any of its rows meets it."""
    outcomes: str | None = None
    """The history of the loans' instalments or months."""
    key: str | None = None
    """What ties `outcomes` to a loan, unless it is linked via `history`."""
    seasoned_days: float = Field(180, ge=0, le=36_500)
    """A younger loan has had too little time to go bad, and is left out whatever became of it."""

    @property
    def bad_columns(self) -> tuple[str, ...]:
        return parse_expression(self.bad, "bad").columns

    @property
    def history_columns(self) -> dict[str, tuple[str, ...] | None]:
        if self.outcomes is None:
            return {self.history: (*self.columns.values(), *self.bad_columns)}
        # The key may be one that links the tables, which is not to be read as a column too.
        return dict.fromkeys([self.history, self.outcomes])

    @model_validator(mode="after")
    def _outcomes_are_apart(self) -> Self:
        if self.outcomes == self.history or (self.key and not self.outcomes):
            raise ValueError("outcomes and key are for outcomes that lie in another history. Remove them.")
        if self.outcomes is None and {*self.bad_columns} <= {*self.columns.values()}:
            raise ValueError("bad must read a column that is not under columns, or it would predict itself.")
        return self
