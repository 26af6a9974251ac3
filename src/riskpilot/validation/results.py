"""What comparing PDs with outcomes found."""

from riskpilot.data.record import Record

CONSTANT = "constant"
"""The name, in a `Difference`, of the model that gives every loan the same PD."""


class Estimate(Record):
    """A figure with its 95% interval."""

    value: float | None = None
    low: float | None = None
    high: float | None = None
    why: str | None = None
    """Why the value, or only its interval, cannot be computed."""

    def surely_above(self, level: float) -> bool:
        return self.low is not None and self.low > level

    def surely_below(self, level: float) -> bool:
        return self.high is not None and self.high < level

    def negated(self) -> "Estimate":
        value, low, high = (None if end is None else -end for end in (self.value, self.high, self.low))
        return Estimate(value=value, low=low, high=high, why=self.why)


class Curve(Record):
    """Points for a chart, thinned to a few hundred."""

    x: tuple[float, ...]
    y: tuple[float, ...]


class ReliabilityBin(Record):
    loans: int
    defaults: int
    mean_pd: float
    bad_rate: float
    low: float
    high: float


class PdDistribution(Record):
    """The share of each class between neighbouring edges. The first bin also holds anything lower."""

    edges: tuple[float, ...]
    goods: tuple[float, ...]
    bads: tuple[float, ...]


class ModelEvaluation(Record):
    metrics: dict[str, Estimate]
    """auc, gini, ks, pr_auc, log_loss, brier, brier_skill, calibration_error, calibration_slope,
    calibration_intercept and mean_pd."""
    roc: Curve | None = None
    """Share of goods (x) and of bads (y) at or above each PD. None without both classes."""
    precision_recall: Curve | None = None
    """Recall (x) and precision (y). None without both classes."""
    reliability: tuple[ReliabilityBin, ...] = ()
    """Lowest PDs first."""
    distribution: PdDistribution | None = None
    """None where the PDs do not vary."""


class Difference(Record):
    """`first` less `second`, on the same rows and the same resamples."""

    first: str
    second: str
    metrics: dict[str, Estimate]
    """auc, gini, ks, pr_auc, log_loss, brier and brier_skill."""


class Evaluation(Record):
    loans: int
    defaults: int
    models: dict[str, ModelEvaluation]
    constant: ModelEvaluation
    differences: tuple[Difference, ...]
    """Each pair of models once, in the order given; then each model less the constant."""
