"""How long searches may take. A budget hands out shares, and what one leaves unused passes to the next."""

import math
from dataclasses import dataclass, replace
from time import monotonic

from riskpilot.data.tuning_spec import TuningSpec

_SECONDS, _MOST_SECONDS = 90, 3600
_ORDINARY_WORK = 10_000_000
_ROW_COST = 30
"""What a row costs a booster apart from its columns, in columns."""


def work_of(rows: int, features: int) -> int:
    """A booster's time grows in proportion to this."""
    return rows * (features + _ROW_COST)


@dataclass(frozen=True)
class Budget:
    started: float
    """By `time.monotonic`."""
    seconds: float
    """Infinite under a budget of trials."""
    trials: int | None = None

    @property
    def used(self) -> float:
        return monotonic() - self.started

    @property
    def remaining(self) -> float:
        return max(self.seconds - self.used, 0.0)

    def is_spent(self) -> bool:
        return not self.remaining

    def share(self, fraction: float) -> "Budget":
        """This much of what remains, starting now."""
        return replace(self, started=monotonic(), seconds=fraction * self.remaining)

    def less(self, seconds: float) -> "Budget":
        """Ending that much sooner."""
        return replace(self, seconds=self.seconds - seconds)


def budget_for(spec: TuningSpec, *, rows: int, features: int, started: float) -> Budget:
    """`started` is when the command began.

    >>> [budget_for(TuningSpec(), rows=rows, features=120, started=0).seconds for rows in (20_000, 250_000)]
    [90, 227]
    """
    if spec.trials is not None:
        return Budget(started, math.inf, spec.trials)
    work = max(work_of(rows, features) / _ORDINARY_WORK, 1)
    return Budget(started, spec.seconds or min(round(_SECONDS * work**0.7), _MOST_SECONDS))
