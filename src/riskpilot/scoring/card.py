"""What a model says of itself, and the names of the columns that it writes."""

from collections.abc import Iterable, Sequence

from riskpilot.data.errors import InputError, quoted
from riskpilot.data.record import Record
from riskpilot.features.plan import FeaturePlan
from riskpilot.scoring.policy import RATING_COLUMNS, REASON_COLUMNS
from riskpilot.scoring.rating import Rating
from riskpilot.scoring.saved_lookups import SavedLookup

_OUTPUT_COLUMNS = (*RATING_COLUMNS, "decision", *REASON_COLUMNS)


class ModelCard(Record):
    """Everything about a model but its terms."""

    name: str
    definition_of_default: str
    horizon: str | None
    rating: Rating
    plan: FeaturePlan
    saved_lookups: dict[str, SavedLookup]
    never_null: tuple[str, ...]
    """Features with a value in every training row: the model has learned nothing about their absence."""
    unused_tables: tuple[str, ...]
    """In the spec, but no feature of theirs made it into the model."""

    @property
    def tables(self) -> tuple[str, ...]:
        """The tables that must come with the applications."""
        return tuple(name for name in self.plan.linked if name not in self.saved_lookups)


def require_free_names(columns: Iterable[str | None], also: Sequence[str] = ()) -> None:
    """Refuse input columns that `score` would have to copy beside its own of the same name."""
    if taken := [column for column in columns if column in (*_OUTPUT_COLUMNS, *also)]:
        raise InputError(f"The scores have a column {quoted(taken[0])} of their own. Rename the input's.")
