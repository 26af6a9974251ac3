"""What approving more or fewer applicants does to the bad rate and to profit."""

from riskpilot.data.record import Record
from riskpilot.scoring.money import Money
from riskpilot.validation.results import Estimate


class ApprovedBook(Record):
    """The loans that one rule approves. A figure is None without loans, or without the money it needs."""

    loans: int
    approval_rate: float
    bad_rate: float | None
    mean_pd: float | None
    lent: float | None = None
    expected_loss: float | None = None
    realised_loss: float | None = None
    expected_profit: float | None = None
    realised_profit: float | None = None


class StressedBook(Record):
    """The policy's approved loans, with every PD multiplied and capped at 1."""

    multiple: float
    mean_pd: float
    expected_loss: float | None
    expected_profit: float | None


class Strategy(Record):
    """Of one sample."""

    curve: tuple[ApprovedBook, ...]
    """At each of the cut-offs. The last approves everyone."""
    policy: ApprovedBook
    gain: Estimate | None
    """The policy's realised profit, less that of approving everyone."""
    stress: tuple[StressedBook, ...]
    """The first is unstressed. Empty where the policy approves nobody."""
    break_even_multiple: float | None
    """At which the policy's expected profit is gone. None if there is none to lose, or it never goes."""
    notes: tuple[str, ...]

    @property
    def everyone(self) -> ApprovedBook:
        return self.curve[-1]


class StrategyResults(Record):
    money: Money | None
    cutoffs: tuple[float, ...]
    """Percentiles of the out-of-fold PDs. Each approves the PDs below it."""
    most_profitable: int | None
    """The place of the cut-off with the highest expected profit out of fold."""
    out_of_fold: Strategy
    holdout: Strategy | None
    """None where the holdout is empty."""
