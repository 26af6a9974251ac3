"""What a search tried, and what it gained."""

from typing import Literal

from riskpilot.data.record import Record

Shape = dict[str, float | int]


class Trial(Record):
    """One tree shape, at a high learning rate."""

    learner: str
    shape: Shape
    is_start: bool
    """A configuration that is known to be good, as opposed to one that Optuna proposed."""
    first_log_loss: float
    """On the first folds, by which it may be pruned."""
    log_loss: float | None
    """On all the search's folds. None if it was pruned."""
    rounds: int
    seconds: float


class RateTrial(Record):
    """The best shape at one learning rate, on every training row and fold."""

    learning_rate: float
    rounds: int
    log_loss: float
    seconds: float
    converged: bool


class Search(Record):
    """Of one learner."""

    learner: str
    model: str
    """The name of its tuned model."""
    trials: tuple[Trial, ...]
    rates: tuple[RateTrial, ...]

    @property
    def best(self) -> Trial | None:
        return best_of(self.trials)

    @property
    def best_rate(self) -> RateTrial | None:
        return min(self.rates, key=lambda each: each.log_loss, default=None)


class TuningResults(Record):
    budget: Literal["seconds", "trials"]
    allowed: float
    seconds: float
    """Of the search alone."""
    rows: int
    """Those that shapes were tried on."""
    training_rows: int
    folds: int
    """Those that shapes were judged on."""
    resumed: int
    """The trials that were taken over from an interrupted run."""
    searches: tuple[Search, ...]


def best_of(trials: tuple[Trial, ...] | list[Trial]) -> Trial | None:
    finished = [each for each in trials if each.log_loss is not None]
    return min(finished, key=lambda each: each.log_loss or 0, default=None)
