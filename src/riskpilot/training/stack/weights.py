"""A logistic model of the modules' log-odds for each segment, shrunk toward the pooled one.

Each segment's level and weights have a normal prior around the pooled ones. The two spreads are those that
make the outcomes likeliest (empirical Bayes), so where segments do not differ they all get the pooled model.
"""

from dataclasses import dataclass
from itertools import product

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logit

from riskpilot.stats.arrays import Flags, Floats, Integers
from riskpilot.stats.calibration import log_losses

_SPREADS = (0.01, 0.05, 0.1, 0.2, 0.35, 0.6, 1.0)
_POOLED_WEIGHT, _POOLED_SPREADS = 0.5, (10.0, 1.0)
"""The pooled prior. A weight lies between that of a module that repeats others and of one that is new."""


@dataclass(frozen=True, eq=False)
class Weights:
    coefficients: Floats
    """For each segment and then pooled: the intercept, then each module's weight."""
    level_spread: float
    weight_spread: float
    converged: bool

    def log_odds(self, modules: Floats, segments: Integers) -> Floats:
        own = self.coefficients[segments]
        found: Floats = own[:, 0] + (own[:, 1:] * modules.T).sum(axis=1)
        return found


def fit_weights(modules: Floats, outcomes: Flags, segments: Integers, count: int) -> Weights:
    """`modules` is log-odds, modules by rows. `segments` are places below `count`, or -1 for none.

    No weight is negative, which would turn a module's reasons round and break a monotone direction.
    """
    means = modules.mean(axis=1)
    columns = np.vstack([np.ones(len(outcomes)), modules - means[:, None]])
    level = logit((outcomes.sum() + 0.5) / (len(outcomes) + 1))
    start = np.r_[level, np.full(len(modules), _POOLED_WEIGHT)]
    pooled, converged = _pulled(columns, outcomes, start, _pull(_POOLED_SPREADS, len(modules)))

    order = np.argsort(segments, kind="stable")
    members = np.split(order, np.searchsorted(segments[order], np.arange(count)))[1:]
    spreads = _likeliest_spreads(columns, outcomes, pooled, members)
    pull = _pull(spreads, len(modules))
    own = [_pulled(columns[:, rows], outcomes[rows], pooled, pull) for rows in members]
    coefficients = np.array([*(each for each, _ in own), pooled])
    coefficients[:, 0] -= coefficients[:, 1:] @ means
    return Weights(coefficients, *spreads, converged and all(ended for _, ended in own))


def _pull(spreads: tuple[float, float], modules: int) -> Floats:
    return np.repeat(spreads, [1, modules]) ** -2.0


def _information(columns: Floats, coefficients: Floats) -> Floats:
    pds = expit(coefficients @ columns)
    found: Floats = (columns * (pds * (1 - pds))) @ columns.T
    return found


def _likeliest_spreads(
    columns: Floats, outcomes: Flags, pooled: Floats, members: list[Integers]
) -> tuple[float, float]:
    """By the marginal likelihood, with each segment's log loss taken as quadratic around the pooled model."""
    residuals, size = outcomes - expit(pooled @ columns), len(pooled)
    scores = np.array([columns[:, rows] @ residuals[rows] for rows in members]).reshape(-1, size, 1)
    information = np.array([_information(columns[:, rows], pooled) for rows in members]).reshape(
        -1, size, size
    )

    def evidence(spreads: tuple[float, float]) -> float:
        pull = _pull(spreads, size - 1)
        posterior = information + np.diag(pull)
        cost = np.linalg.slogdet(posterior)[1] - np.log(pull).sum()
        return float((scores * np.linalg.solve(posterior, scores)).sum() - cost.sum())

    return max(product(_SPREADS, _SPREADS), key=evidence)


def _pulled(columns: Floats, outcomes: Flags, prior: Floats, pull: Floats) -> tuple[Floats, bool]:
    """The most probable coefficients. Steps are in standard errors, which keeps the problem well scaled."""
    scale = (np.diag(_information(columns, prior)) + pull) ** -0.5

    def objective(step: Floats) -> tuple[float, Floats]:
        move = step * scale
        log_odds = (prior + move) @ columns
        loss = log_losses(outcomes, log_odds).sum() + pull @ np.square(move) / 2
        return float(loss), (columns @ (expit(log_odds) - outcomes) + pull * move) * scale

    bounds = [(None, None), *((low, None) for low in -prior[1:] / scale[1:])]
    options = {"gtol": 1e-3, "ftol": 0.0}
    found = minimize(
        objective, np.zeros(len(prior)), jac=True, method="L-BFGS-B", bounds=bounds, options=options
    )
    coefficients = prior + found.x * scale
    return np.r_[coefficients[0], np.where(coefficients[1:] < 1e-12, 0.0, coefficients[1:])], bool(
        found.success
    )
