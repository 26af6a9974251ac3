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


def fit_weights(
    modules: Floats, outcomes: Flags, segments: Integers, count: int, customers: Integers | None = None
) -> Weights:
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
    repeats = _design_effect(outcomes - expit(pooled @ columns), customers)
    spreads = _likeliest_spreads(columns, outcomes, pooled, members, repeats)
    pull = repeats * _pull(spreads, len(modules))
    own = [_pulled(columns[:, rows], outcomes[rows], pooled, pull) for rows in members]
    coefficients = np.array([*(each for each, _ in own), pooled])
    coefficients[:, 0] -= coefficients[:, 1:] @ means
    return Weights(coefficients, *spreads, converged and all(ended for _, ended in own))


def _design_effect(residuals: Floats, customers: Integers | None) -> float:
    """How many loans it takes to tell as much as one independent loan, as a customer's end alike."""
    if customers is None:
        return 1.0
    return max(float(np.square(np.bincount(customers, residuals)).sum() / np.square(residuals).sum()), 1.0)


def _pull(spreads: tuple[float, float], modules: int) -> Floats:
    pull: Floats = np.repeat(spreads, [1, modules]) ** -2.0
    return pull


def _information(columns: Floats, coefficients: Floats) -> Floats:
    pds = expit(coefficients @ columns)
    found: Floats = (columns * (pds * (1 - pds))) @ columns.T
    return found


def _likeliest_spreads(
    columns: Floats, outcomes: Flags, pooled: Floats, members: list[Integers], repeats: float
) -> tuple[float, float]:
    """By the marginal likelihood, with each segment's log loss taken as quadratic around its loosest fit."""
    size, loosest = len(pooled), repeats * _pull((_SPREADS[-1], _SPREADS[-1]), len(pooled) - 1)
    scores, information = np.empty((len(members), size, 1)), np.empty((len(members), size, size))
    for place, rows in enumerate(members):
        own, _ = _pulled(columns[:, rows], outcomes[rows], pooled, loosest)
        information[place] = _information(columns[:, rows], own)
        residuals = outcomes[rows] - expit(own @ columns[:, rows])
        scores[place, :, 0] = columns[:, rows] @ residuals + information[place] @ (own - pooled)

    def evidence(spreads: tuple[float, float]) -> float:
        pull = repeats * _pull(spreads, size - 1)
        posterior = information + np.diag(pull)
        cost = np.linalg.slogdet(posterior)[1] - np.log(pull).sum()
        return float((scores * np.linalg.solve(posterior, scores)).sum() / repeats - cost.sum())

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
