"""What selection found, and how each variant compares with the main model."""

from riskpilot.data.record import Record
from riskpilot.data.selection_spec import SelectionSpec
from riskpilot.validation.results import Estimate


class Size(Record):
    """The quick model with at most this many features, which each fold chose without its own rows."""

    features: int
    auc: Estimate
    less_all: Estimate


class RankedFeature(Record):
    feature: str
    gain: float
    """Its share of the quick model's gain, with every feature in."""
    permutation: float
    """How far the log loss rises when it is shuffled."""
    shapley: float
    """Its mean absolute contribution to the log-odds."""
    kept: bool
    folds: int
    """How many folds kept it."""


class Selection(Record):
    asked: SelectionSpec
    candidates: int
    kept: tuple[str, ...]
    size: int
    """The limit that the fit on all training rows stopped at."""
    sizes_in_folds: tuple[int, ...]
    elbow: int
    curve: tuple[Size, ...]
    ranking: tuple[RankedFeature, ...]
    """The last to be eliminated first."""


class Needs(Record):
    """What a model reads, and what scoring asks for on its behalf and its policy's."""

    features: tuple[str, ...]
    columns: tuple[str, ...]
    """Of the applications, besides the id."""
    tables: tuple[str, ...]


class Contender(Record):
    champion: str
    needs: Needs
    holdout: dict[str, Estimate]
    out_of_fold: dict[str, Estimate]


class Variant(Contender):
    folder: str
    """Within the run."""
    asked: SelectionSpec
    less_main: dict[str, Estimate]
    """On the holdout: the same rows, and the same resamples."""
    less_main_out_of_fold: dict[str, Estimate]
    finding: str


class VariantComparison(Record):
    main: Contender
    variants: dict[str, Variant]
