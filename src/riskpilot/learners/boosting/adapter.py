"""What a library's adapter is given, and what it must do."""

from dataclasses import dataclass
from typing import ClassVar, Protocol

from riskpilot.learners.boosting.codes import FitColumns
from riskpilot.learners.boosting.nodes import Nodes
from riskpilot.learners.contract import Settings, TrainingRows
from riskpilot.stats.arrays import Floats, Integers


@dataclass(frozen=True, eq=False)
class Lesson:
    """One booster's work. The rows that it learns from have both outcomes, and a column that varies."""

    name: str
    rows: TrainingRows
    columns: FitColumns
    learned: Integers
    held: Integers
    start: float
    """The log-odds that the first tree adds to."""
    settings: Settings
    """Of the trees alone."""
    seed: int

    @property
    def weights(self) -> Floats | None:
        return None if self.rows.weights is None else self.rows.weights[self.learned]


class Booster(Protocol):
    """Works on one thread, since OpenMP's spin while they wait, which is ruinous beside a busy process."""

    rounds_per_turn: ClassVar[int]

    def __init__(self, lesson: Lesson) -> None: ...

    def grow(self, rounds: int) -> Floats:
        """Add trees, and return the held rows' log-odds, which include the start."""

    def keep(self) -> None:
        """Remember the model as it is now."""

    def nodes(self) -> Nodes:
        """The trees that were last kept, over the codes and without the start."""
