"""A policy applied to a portfolio's own loans."""

import numpy as np
import polars as pl

from riskpilot.scoring.model import Model
from riskpilot.scoring.policy import Policy, Ruling
from riskpilot.scoring.rating import Rating
from riskpilot.stats.arrays import Floats
from riskpilot.training.portfolio import Cohort, Portfolio


def rule_on_cohort(model: Model, portfolio: Portfolio, cohort: Cohort) -> Ruling:
    """By the cohort's own PDs, which for the training rows are out of fold."""
    assert model.policy is not None
    return model.rule_on(inputs_of(model.policy, portfolio, cohort), rating_of(model.card.rating, cohort.pds))


def inputs_of(policy: Policy, portfolio: Portfolio, cohort: Cohort) -> dict[str, pl.Series]:
    columns = portfolio.columns([*policy.columns, *policy.never_null], "policy")
    return pl.DataFrame(columns)[cohort.rows].to_dict() if columns else {}


def rating_of(rating: Rating, pds: Floats) -> dict[str, pl.Series]:
    """With the score and grade that the shipped model gives at each PD."""
    line = rating.calibration
    log_odds = (np.log(pds) - np.log1p(-pds) - line.intercept) / line.slope
    return {"pd": pl.Series(pds), "score": rating.columns(log_odds)["score"], "grade": rating.grades.of(pds)}
