"""What a spec can say about the learners: their settings, and which way risk must run."""

from typing import Literal, Self

from pydantic import Field, model_validator

from riskpilot.data.errors import quoted, suggestion
from riskpilot.data.section import Section

Direction = Literal["rising", "falling"]
"""How risk runs as a number rises."""

_COMMON = {
    *("learning_rate", "rounds", "most_rounds", "patience", "max_bin", "lambda_l2", "feature_fraction"),
    *("bags", "good_share", "ship"),
}
_LEAFWISE = {*_COMMON, "num_leaves", "max_depth", "min_data_in_leaf", "min_sum_hessian_in_leaf", "lambda_l1"}
_LIGHTGBM = {*_LEAFWISE, "extra_trees", "path_smooth", "feature_fraction_bynode"}
BOOSTER_SETTINGS = {
    "lightgbm": {*_LIGHTGBM, "bagging_fraction"},
    "lightgbm_goss": _LIGHTGBM,
    "lightgbm_dart": {*_LIGHTGBM, "bagging_fraction"},
    "lightgbm_extra_trees": {*_LIGHTGBM, "bagging_fraction"} - {"extra_trees"},
    "xgboost": {*_LEAFWISE, "bagging_fraction", "feature_fraction_bynode"},
    "catboost": {*_COMMON, "max_depth", "bagging_fraction"},
    "additive": {*_LEAFWISE, "bagging_fraction", "extra_trees"},
}
"""Each booster, and the settings that have an effect on it."""


class BoosterSettings(Section):
    """In LightGBM's words, whichever library grows the trees. What is left out follows the sample."""

    learning_rate: float | None = Field(None, ge=0.001, le=1)
    rounds: int | None = Field(None, ge=0, le=20_000)
    """Exactly this many, with no early stopping."""
    most_rounds: int | None = Field(None, ge=1, le=20_000)
    patience: int | None = Field(None, ge=1, le=20_000)
    """The rounds without a gain after which it stops."""
    num_leaves: int | None = Field(None, ge=2, le=256)
    max_depth: int | None = Field(None, ge=1, le=8)
    min_data_in_leaf: int | None = Field(None, ge=1, le=10**9)
    min_sum_hessian_in_leaf: float | None = Field(None, ge=0.001, le=1e9)
    lambda_l1: float | None = Field(None, ge=0, le=1e9)
    lambda_l2: float | None = Field(None, ge=0, le=1e9)
    path_smooth: float | None = Field(None, ge=0, le=1e9)
    feature_fraction: float | None = Field(None, ge=0.001, le=1)
    feature_fraction_bynode: float | None = Field(None, ge=0.001, le=1)
    bagging_fraction: float | None = Field(None, ge=0.1, le=1)
    max_bin: int | None = Field(None, ge=2, le=255)
    extra_trees: bool | None = None
    bags: int | None = Field(None, ge=1, le=100)
    """Boosters averaged in each fit. By default, enough for every good loan to be seen."""
    good_share: float | None = Field(None, ge=0.01, le=1)
    """Of the good loans, what each booster sees. It sees every default."""
    ship: Literal["all_rows", "folds"] | None = None
    """The saved model is fitted on all training rows, or is the average of the folds' models."""

    @model_validator(mode="after")
    def _one_way_to_stop(self) -> Self:
        if self.rounds is not None and (self.most_rounds or self.patience):
            raise ValueError(
                "rounds is exact, so most_rounds and patience would do nothing. Remove them, or it."
            )
        return self

    def given(self, booster: str) -> dict[str, float | int | str]:
        """Those that are set. One that would do nothing for this booster is a ValueError."""
        given = self.model_dump(exclude_none=True)
        if idle := sorted(given.keys() - BOOSTER_SETTINGS[booster]):
            choices = ", ".join(sorted(BOOSTER_SETTINGS[booster]))
            raise ValueError(f"{booster} has no setting {quoted(idle[0])}. It has {choices}.")
        return given


class LearnersSpec(Section):
    monotone: dict[str, Direction] = Field(default_factory=dict)
    monotone_from_binning: bool = False
    """Also constrain each other number whose scorecard bins only rise or only fall."""
    settings: dict[str, BoosterSettings] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _settings_suit_their_boosters(self) -> Self:
        for name, settings in self.settings.items():
            if name not in BOOSTER_SETTINGS:
                raise ValueError(f"{quoted(name)} is not a booster. {suggestion(name, BOOSTER_SETTINGS)}")
            settings.given(name)
            if settings.path_smooth and (self.monotone or self.monotone_from_binning):
                raise ValueError(f"path_smooth lets {name} break a monotone constraint. Remove one of them.")
        return self
