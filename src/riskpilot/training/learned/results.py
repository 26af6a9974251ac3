"""What each learned feature gained and cost."""

from collections.abc import Collection
from typing import Self

from pydantic import Field

from riskpilot.data.errors import counted
from riskpilot.data.record import Record
from riskpilot.validation.results import Estimate


class Gain(Record):
    """LightGBM with a learned feature against LightGBM without, out of fold. Above 0 is better in both."""

    log_loss: Estimate
    auc: Estimate


class Tried(Record):
    name: str
    method: str
    proposed: bool
    """By the preset, and not in the spec."""
    entry: str
    """As it would stand under `learned` in a spec."""
    features: dict[str, str] = Field(default_factory=dict)
    """Each with its description."""
    expressions: dict[str, str] = Field(default_factory=dict)
    """Of those that are derived columns."""
    summary: str = ""
    gain: Gain | None = None
    """None where the method ran, and gave no feature."""
    seconds: float
    trial_seconds: float = 0
    """For the comparison with plain LightGBM."""
    kept: bool = False
    forced: bool = False
    """Kept only because the spec says so."""
    finding: str
    in_champion: bool = False


class NotTried(Record):
    name: str | None
    """None where the method had nothing to propose."""
    method: str
    reason: str


class LearnedResults(Record):
    plain_auc: float | None
    plain_log_loss: float | None
    """Both out of fold, and None where nothing was tried."""
    allowed_seconds: float | None
    """For what the preset proposes. None where it proposes nothing."""
    seconds: float
    tried: tuple[Tried, ...]
    not_tried: tuple[NotTried, ...]

    @property
    def headline(self) -> str:
        if not self.tried:
            return "No learned feature was tried."
        losing = (each for each in self.tried if each.gain and (each.gain.log_loss.value or 0) < 0)
        groups = {
            "Kept": [each.name for each in self.tried if each.kept],
            "Lost to plain LightGBM": [each.name for each in losing],
        }
        earned = sum(each.kept and not each.forced for each in self.tried)
        headline = f"{earned} of {counted(len(self.tried), 'learned feature')} helped beyond noise."
        return " ".join(
            [headline, *(f"{key}: {', '.join(names)}." for key, names in groups.items() if names)]
        )

    @property
    def warnings(self) -> list[str]:
        """Of what was forced in, and of what the spec asks for in vain."""
        told = (each for each in self.tried if each.forced or not (each.proposed or each.gain))
        return [f"The learned feature {each.name}: {each.finding}" for each in told]

    def given_champion(self, inputs: Collection[str]) -> Self:
        tried = (
            each.model_copy(update={"in_champion": each.kept and any(x in inputs for x in each.features)})
            for each in self.tried
        )
        return self.model_copy(update={"tried": tuple(tried)})
