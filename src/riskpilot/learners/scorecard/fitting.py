"""One scorecard for each fold and one on all rows, calibrated together and turned into points."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.optimize import minimize
from scipy.special import expit
from threadpoolctl import threadpool_limits

from riskpilot.data.errors import counted, listed
from riskpilot.data.scorecard_spec import ScorecardSpec
from riskpilot.learners.contract import Fit, TrainingRows, importance_shares
from riskpilot.learners.scorecard.bins import Bins, make_bins
from riskpilot.learners.scorecard.cells import Cells, Sample, count_cells, shaped, weight_notes
from riskpilot.learners.scorecard.joint import JointFit
from riskpilot.learners.scorecard.selection import screen, select
from riskpilot.learners.scorecard_table import BinnedFeature, Dropped, Scorecard, points_decimals
from riskpilot.stats.arrays import Flags, Floats, Integers
from riskpilot.stats.kernels import in_parallel

_PERIODS = 4
_SLOPES, _SLOPE_SPREAD = (0.1, 2.0), 0.25


@dataclass(frozen=True, eq=False)
class _Draft:
    """One fit, in log-odds."""

    intercept: float
    effects: list[tuple[Bins, Floats]]
    dropped: list[Dropped]
    converged: bool


def fit(rows: TrainingRows, *, seed: int, advance: Callable[[float], None]) -> Fit:
    """Nothing here is random, so `seed` acts through the folds alone."""
    weights = np.ones(len(rows.outcomes)) if rows.weights is None else rows.weights
    folds, periods = np.unique(rows.folds, return_inverse=True)[1], _periods(rows)
    layout = (int(folds.max()) + 1, int(periods.max()) + 1)
    parts = (folds * layout[1] + periods).astype(np.int16)
    sample = Sample(rows.frame, rows.outcomes, weights, rows.customers, parts)
    spec = shaped(rows.scorecard, rows.learners.monotone)
    cells = in_parallel(lambda feature: count_cells(sample, feature, spec), rows.used_features())
    advance(0.2)
    # BLAS's own threads would spin beside other work, and their number changes the rounding.
    with threadpool_limits(1, user_api="blas"):
        *by_fold, final = in_parallel(
            lambda fold: _draft(rows, weights, cells, layout, fold, folds != fold), range(layout[0] + 1)
        )
        advance(0.9)
        held_out = [np.flatnonzero(folds == fold) for fold in range(layout[0])]
        slope, shift = _calibrate(by_fold, held_out, rows.outcomes, weights)

    out_of_fold = np.empty(len(folds))
    for draft, members in zip(by_fold, held_out, strict=True):
        term = _scorecard(rows, draft, slope, shift, ()).term()
        inputs = pl.DataFrame(
            {name: rows.frame[name][members] for name in term.inputs} or None, height=len(members)
        )
        out_of_fold[members] = term.log_odds(inputs)
    card = _scorecard(rows, final, slope, shift, [note for each in cells for note in each.notes])
    converged = all(draft.converged for draft in (*by_fold, final))
    return Fit(
        term=card.term(),
        out_of_fold=out_of_fold,
        converged=converged,
        convergence=_convergence(card, converged),
        settings={"characteristics": len(card.characteristics), "points_multiplier": round(slope, 3)},
        importance=importance_shares((each.feature, each.spread) for each in card.characteristics),
        scorecard=card,
    )


def _periods(rows: TrainingRows) -> Integers:
    """Periods of about equal numbers of loans, in order. Undated rows are all in one."""
    if rows.times is None:
        return np.zeros(len(rows.outcomes), np.int64)
    starts = np.sort(rows.times)[np.arange(1, _PERIODS) * len(rows.times) // _PERIODS]
    return np.unique(np.searchsorted(starts, rows.times, "right"), return_inverse=True)[1]


def _draft(
    rows: TrainingRows,
    weights: Floats,
    cells: Sequence[Cells],
    layout: tuple[int, int],
    fold: int,
    used: Flags,
) -> _Draft:
    """Fitted without `fold`."""
    spec, dated, others = rows.scorecard, layout[1] > 1, np.arange(layout[0]) != fold
    screened, dropped = [], []
    for each in (each for each in cells if rows.may_use(fold, each.feature.name)):
        counts = np.zeros((math.prod(layout), *each.counts.shape[1:]))
        counts[: len(each.counts)] = each.counts
        by_part = counts.reshape(*layout, -1, 2)[others].sum(axis=0 if dated else 1)
        bins = make_bins(each, by_part.sum(axis=0), spec)
        if why := screen(bins, by_part, spec, dated=dated):
            dropped.append(why)
        else:
            screened.append(bins)
    joint = JointFit(np.flatnonzero(used), rows.outcomes, weights)
    passed_over, converged = select(joint, screened, spec)
    effects = [(effect.bins, _without_guesses(effect.bins, effect.log_odds)) for effect in joint.effects]
    return _Draft(joint.intercept, effects, [*dropped, *passed_over], converged)


def _without_guesses(bins: Bins, log_odds: Floats) -> Floats:
    """An empty bin outside the trend scores as the average loan, and a thin unseen bin no better."""
    kept = np.where(bins.counts.any(axis=1) | (np.arange(len(log_odds)) < bins.ordered), log_odds, 0)
    if bins.thin_unseen:
        kept[bins.ordered] = max(kept[bins.ordered], 0)
    return kept


def _calibrate(
    drafts: Sequence[_Draft], held_out: Sequence[Integers], outcomes: Flags, weights: Floats
) -> tuple[float, float]:
    """The factor for every bin's log-odds, and the shift of the intercept, that fit best out of fold.

    Bins chosen on the rows that they are fitted to exaggerate risk, and the priors understate it.
    """
    intercepts, effects = np.empty(len(outcomes)), np.zeros(len(outcomes))
    for draft, members in zip(drafts, held_out, strict=True):
        intercepts[members] = draft.intercept
        for bins, log_odds in draft.effects:
            effects[members] += bins.of_rows(log_odds, members)
    signs = np.where(outcomes, -1.0, 1.0)

    def objective(line: Floats) -> tuple[float, Floats]:
        log_odds, departure = intercepts + line[0] * effects + line[1], (line[0] - 1) / _SLOPE_SPREAD
        errors = weights * (expit(log_odds) - outcomes)
        loss = weights @ np.logaddexp(0, signs * log_odds) + departure**2 / 2
        gradient = np.array([errors @ effects + departure / _SLOPE_SPREAD, errors.sum()])
        return loss / weights.sum(), gradient / weights.sum()

    options = {"gtol": 1e-8, "ftol": 0.0}
    found = minimize(objective, [1.0, 0.0], jac=True, bounds=[_SLOPES, (None, None)], options=options)
    return float(found.x[0]), float(found.x[1])


def _scorecard(
    rows: TrainingRows, draft: _Draft, slope: float, shift: float, notes: Sequence[str]
) -> Scorecard:
    scale, whole = rows.scale, rows.scorecard.whole_points
    decimals = 0 if whole else points_decimals(scale)
    base = scale.score(draft.intercept + shift)
    characteristics, dropped = [], list(draft.dropped)
    for bins, log_odds in draft.effects:
        exact, loans = -scale.factor * slope * log_odds, bins.counts.sum(axis=1)
        points = exact.round(decimals) + 0.0  # No negative zero.
        base += float(np.average(exact - points, weights=loans))
        if points.any() or bins.cells.wanted.force:
            characteristics.append(bins.table(points))
        else:
            detail = "All its points round to 0."
            dropped.append(Dropped(feature=bins.name, iv=bins.iv, reason="adds little", detail=detail))
    return Scorecard(
        scale=scale,
        whole_points=whole,
        decimals=decimals,
        base_points=round(base, decimals),
        characteristics=tuple(sorted(characteristics, key=lambda each: -each.spread)),
        dropped=tuple(sorted(dropped, key=lambda each: -each.iv)),
        notes=(*notes, *_caveats(rows, characteristics, dropped)),
    )


def _caveats(
    rows: TrainingRows, characteristics: Sequence[BinnedFeature], dropped: Sequence[Dropped]
) -> list[str]:
    caveats = [] if rows.weights is None else weight_notes(rows.weights)
    if unused := [each.feature for each in dropped if each.feature in rows.scorecard.features]:
        caveats.append(
            f"The spec sets bins for {listed(unused)}, but selection left them out. Add  force: true"
        )
    if flat := [each.feature for each in characteristics if _is_forced_flat(each, rows.scorecard)]:
        caveats.append(
            f"The spec forces {listed(flat)} in, but every range or group gets the same points. "
            "Check that the shape does not run against the data, or remove  force"
        )
    if any(each.by_hand for each in characteristics):
        caveats.append(
            "Bins from the spec are the same in every fold. If they were chosen on these loans, the "
            "out-of-fold figures flatter the scorecard: judge it on the holdout."
        )
    return caveats


def _is_forced_flat(characteristic: BinnedFeature, spec: ScorecardSpec) -> bool:
    wanted, bins = spec.features.get(characteristic.feature), characteristic.bins
    if wanted is None or not wanted.force:
        return False
    ranges = {each.points for each in bins if each.kind == "range"}
    return not any(each.points for each in bins) or (wanted.shape is not None and len(ranges) == 1)


def _convergence(card: Scorecard, converged: bool) -> str:
    if not card.characteristics:
        return "No feature passed selection, so the model is a constant."
    return (
        f"{'Converged' if converged else 'Had not converged'} with "
        f"{counted(len(card.characteristics), 'characteristic')}, chosen from "
        f"{counted(len(card.characteristics) + len(card.dropped), 'feature')}."
    )
