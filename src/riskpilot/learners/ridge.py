"""L2-regularised logistic regression for all folds at once, at one penalty after another.

One pass over the matrix serves every fold, and one eigendecomposition preconditions every penalty.
Rows are summed in fixed blocks, so the number of cores changes no result.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize

from riskpilot.stats.arrays import Flags, Floats
from riskpilot.stats.kernels import in_parallel, slices

_MOST_ITERATIONS = 300
_BLOCK_ROWS = 2048
_TASK_CELLS = 4_000_000


@dataclass(frozen=True, eq=False)
class Solution:
    penalty: float
    coefficients: Floats
    """Fits by columns."""
    iterations: int
    converged: bool


class RidgeProblem:
    """Minimise each fit's summed log loss plus `penalty / 2` times its squared coefficients.

    `matrix` is columns by applications. Its first column is ones, and is not penalised; the rest are centred.
    An application's loss counts `weights` times. A coefficient that is not `free` stays at zero.
    """

    def __init__(
        self, matrix: NDArray[np.float32], outcomes: Flags, held_out: Flags, weights: Floats | None = None
    ) -> None:
        used = ~held_out if weights is None else ~held_out * weights
        self._matrix, self._held_out = matrix, held_out
        self._signs = np.where(outcomes, -1, 1).astype(np.float32)
        self._used = used.astype(np.float32)
        self._tasks = slices(len(outcomes), max(_TASK_CELLS // (len(matrix) + 50), 4 * _BLOCK_ROWS))

        loans = used.sum(axis=1)
        rates = (outcomes * used).sum(axis=1).clip(0.5, loans - 0.5) / loans
        coefficients = np.zeros((len(held_out), len(matrix)))
        coefficients[:, 0] = np.log(rates / (1 - rates))
        self.constant = Solution(np.inf, coefficients, 0, True)
        self.free: Flags = np.ones(coefficients.shape, np.bool_)
        self._information = loans * rates * (1 - rates)

        gram = np.zeros((len(matrix) - 1,) * 2)
        for task in self._tasks:
            block = matrix[1:, task]
            if weights is not None:
                block = block * np.sqrt(weights[task], dtype=np.float32)
            gram += block @ block.T
        variances, self._axes = np.linalg.eigh(gram / (len(outcomes) if weights is None else weights.sum()))
        self._variances = variances.clip(0)

    def solve(self, penalty: float, start: Solution, *, tolerance: float) -> Solution:
        """`tolerance` bounds the remaining gradient, roughly in standard errors of the coefficients."""
        information = self._information[:, None]
        scale = np.hstack([information, information * self._variances + penalty]) ** -0.5

        def coefficients_at(step: Floats) -> Floats:
            move = step.reshape(scale.shape) * scale
            move[:, 1:] = move[:, 1:] @ self._axes.T
            moved: Floats = np.where(self.free, start.coefficients + move, 0.0)
            return moved

        def objective(step: Floats) -> tuple[float, Floats]:
            coefficients = coefficients_at(step)
            rounded = coefficients.astype(np.float32)
            parts = in_parallel(lambda task: self._loss_and_gradient(rounded, task), self._tasks)
            loss = sum(loss for loss, _ in parts) + penalty / 2 * np.square(coefficients[:, 1:]).sum()
            gradient = np.sum([gradient for _, gradient in parts], axis=0)
            gradient[:, 1:] = (self.free * (gradient + penalty * coefficients))[:, 1:] @ self._axes
            return loss, (gradient * scale).ravel()

        options = {"gtol": tolerance, "ftol": 0.0, "maxiter": _MOST_ITERATIONS}
        found = minimize(objective, np.zeros(scale.size), jac=True, method="L-BFGS-B", options=options)
        return Solution(penalty, coefficients_at(found.x), found.nit, np.abs(found.jac).max() <= tolerance)

    def out_of_fold(self, solution: Solution) -> Floats:
        log_odds = solution.coefficients.astype(np.float32) @ self._matrix
        held_out: Floats = (log_odds * self._held_out).sum(axis=0, dtype=np.float64)
        return held_out

    def _loss_and_gradient(self, coefficients: NDArray[np.float32], task: slice) -> tuple[float, Floats]:
        loss, gradient = 0.0, np.zeros(coefficients.shape)
        for start in range(task.start, task.stop, _BLOCK_ROWS):
            rows = slice(start, min(start + _BLOCK_ROWS, task.stop))
            block, signs, used = self._matrix[:, rows], self._signs[rows], self._used[:, rows]
            # The log-odds of the outcome that did not happen.
            wrong = (coefficients @ block) * signs
            losses = np.maximum(wrong, 0) + np.log1p(np.exp(-np.abs(wrong)))
            loss += float((losses * used).sum(dtype=np.float64))
            gradient += (block @ (np.exp(wrong - losses) * signs * used).T).T
        return loss, gradient
