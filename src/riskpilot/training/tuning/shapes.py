"""The first stage: Optuna proposes tree shapes, and prunes those that start badly."""

from collections.abc import Callable, Sequence
from time import monotonic

import numpy as np
import optuna
from optuna.trial import TrialState

from riskpilot.learners import TrainingRows
from riskpilot.learners.boosting.growth import grow
from riskpilot.learners.boosting.settings import settle
from riskpilot.training.budget import Budget
from riskpilot.training.tuning.journal import Journal
from riskpilot.training.tuning.results import Shape, Trial
from riskpilot.training.tuning.spaces import space_of, starts_of

HIGH_RATE = 0.12
_QUICK = {"learning_rate": HIGH_RATE, "most_rounds": 500, "patience": 30}
_MOST_FOLDS = 4
_DEFAULTS_PER_TRIAL, _TRIALS = 30, (6, 60)
"""Under a time budget. Beyond one trial for so many defaults, a search mostly finds luck."""


def judged_folds(rows: TrainingRows) -> int:
    return min(len(np.unique(rows.folds)), _MOST_FOLDS)


def search_shapes(
    learners: Sequence[str],
    rows: TrainingRows,
    journal: Journal,
    budget: Budget,
    *,
    seed: int,
    advance: Callable[[float], None],
) -> None:
    """Add trials to the journal. The learner that has had least time goes next."""
    rarer = min(rows.outcomes.sum(), (~rows.outcomes).sum())
    most = budget.trials or int(np.clip(rarer / _DEFAULTS_PER_TRIAL, *_TRIALS))
    allowed = {name: most if space_of(name, rows) else 1 for name in learners}
    while waiting := [name for name in learners if len(journal.of(name)) < allowed[name]]:
        done = sum(min(len(journal.of(name)), allowed[name]) for name in learners) / sum(allowed.values())
        if budget.is_spent():
            return
        advance(max(done, budget.used / budget.seconds))
        name = min(waiting, key=lambda name: sum(each.seconds for each in journal.of(name)))
        if trial := _try_next(name, rows, journal.of(name), budget, seed):
            journal.add(trial)


def _try_next(
    learner: str, rows: TrainingRows, earlier: list[Trial], budget: Budget, seed: int
) -> Trial | None:
    """None if the time ran out. It depends on nothing but its arguments, so a resumed search is the same."""
    began, starts = monotonic(), starts_of(learner, rows)
    is_start = len(earlier) < len(starts)
    study = _study(learner, rows, earlier, seed)
    if is_start:
        study.enqueue_trial(starts[len(earlier)])
    asked = study.ask(space_of(learner, rows))
    shape: Shape = {key: type(value)(float(f"{value:.3g}")) for key, value in asked.params.items()}
    settings, folds = settle(learner, rows, _QUICK | shape), judged_folds(rows)

    growths = []
    for fits in (range(folds // 2), range(folds // 2, folds)):
        growths.append(grow(learner, rows, fits, settings, seed=seed, watch=lambda *_: budget.is_spent()))
        if growths[-1].ending == "interrupted":
            return None
        if len(growths) == 1:
            asked.report(growths[0].log_loss, 0)
            if asked.should_prune():
                break
    loans = [rows.loans(~np.isnan(each.out_of_fold)) for each in growths]
    pooled = float(np.average([each.log_loss for each in growths], weights=loans))
    return Trial(
        learner=learner,
        shape=shape,
        is_start=is_start,
        first_log_loss=growths[0].log_loss,
        log_loss=pooled if len(growths) == 2 else None,
        rounds=max(each.rounds for each in growths),
        seconds=monotonic() - began,
    )


def _study(learner: str, rows: TrainingRows, earlier: list[Trial], seed: int) -> optuna.Study:
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    sampler = optuna.samplers.TPESampler(n_startup_trials=4, multivariate=True, seed=seed + len(earlier))
    study = optuna.create_study(sampler=sampler, pruner=optuna.pruners.MedianPruner(n_startup_trials=2))
    space = space_of(learner, rows)
    study.add_trials(
        optuna.trial.create_trial(
            state=TrialState.PRUNED if each.log_loss is None else TrialState.COMPLETE,
            value=each.log_loss,
            params=each.shape,
            distributions=space,
            intermediate_values={0: each.first_log_loss},
        )
        for each in earlier
    )
    return study
