"""A stack's modules and weights, and how it did against plain LightGBM."""

from riskpilot.data.record import Record
from riskpilot.training.learned.results import Gain


class ModuleResults(Record):
    name: str
    features: tuple[str, ...]
    """Those that it was offered."""
    uses: int
    auc: float
    """Of its own model alone, out of fold."""
    missing: int
    missing_in_holdout: int
    fallback_pd: float


class WeightResults(Record):
    segment: str | None
    """None for the pooled model, whose loans are those that have no segment's weights."""
    loans: int
    defaults: int
    holdout_loans: int
    intercept: float
    weights: tuple[float, ...]


class StackResults(Record):
    modules: tuple[ModuleResults, ...]
    segment_columns: tuple[str, ...]
    weights: tuple[WeightResults, ...]
    """Each segment's, and last the pooled ones."""
    level_spread: float
    weight_spread: float
    unused: tuple[str, ...]
    """Features that are in no module and set no segment."""
    gain: Gain
    """Over LightGBM with its default settings on all the features, out of fold."""
    nested: bool = False
    """Whether each fold's whole stack was fitted without any sight of that fold."""
    seconds: float
    finding: str
    notes: tuple[str, ...]
    warnings: tuple[str, ...]
