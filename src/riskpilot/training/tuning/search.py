"""Both stages within a budget."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from time import monotonic

from riskpilot.data.extras import import_extra
from riskpilot.learners import Fit, TrainingRows
from riskpilot.training.budget import Budget
from riskpilot.training.tuning.journal import Journal
from riskpilot.training.tuning.results import Search, TuningResults, best_of
from riskpilot.training.tuning.sample import tuning_sample

TUNED_LEARNERS = ("lightgbm", "lightgbm_extra_trees", "catboost")
_SHARE_FOR_SHAPES = 0.45


@dataclass(frozen=True, eq=False)
class TunedModel:
    name: str
    learner: str
    settings: dict[str, float | int]
    """With these, `learners.fit` gives the same model."""
    fit: Fit
    seconds: float


def require_tuning(learners: Sequence[str] = TUNED_LEARNERS) -> None:
    """Refuse before any work is done, rather than search among fewer learners."""
    for module in ("optuna", *(name for name in learners if name in ("xgboost", "catboost"))):
        import_extra(module, "tune", 'The preset "best"')


def tune(
    rows: TrainingRows,
    budget: Budget,
    *,
    seed: int,
    advance: Callable[[float], None],
    learners: Sequence[str] = TUNED_LEARNERS,
    journal_path: Path | None = None,
    reserve: float = 0.0,
    repeats: float = 0.0,
) -> tuple[list[TunedModel], TuningResults]:
    """Each booster's best model so far, `reserve` seconds before the budget ends. One may have none.

    Time is also left to fit each of those models `repeats` times more.
    """
    require_tuning(learners)
    from riskpilot.training.tuning.rates import RATES, Descent
    from riskpilot.training.tuning.shapes import judged_folds, search_shapes

    began, own = monotonic(), budget.less(reserve)
    sample = tuning_sample(rows, seed)
    journal = Journal(journal_path, sample, seed)
    resumed = [each for name in learners for each in journal.of(name)[: budget.trials]]
    for_shapes = own.share(_SHARE_FOR_SHAPES / (1 + repeats) ** 0.5).less(
        sum(each.seconds for each in resumed)
    )
    # Another seed than the final fits', so that a trial's luck with its random draws is not carried over.
    search_shapes(
        learners, sample, journal, for_shapes, seed=seed + 1, advance=lambda share: advance(share / 2)
    )

    trials = {name: journal.of(name)[: budget.trials] for name in learners}
    scale = len(rows.outcomes) / len(sample.outcomes) * len(rows.held_out()) / judged_folds(sample)
    shapes = sorted(filter(None, map(best_of, trials.values())), key=lambda each: each.log_loss or 0)
    descents = {each.learner: Descent(each, rows, scale) for each in shapes}
    steps = [(rate, descent) for rate in RATES for descent in descents.values()]
    for done, (rate, descent) in enumerate(steps):
        advance(0.5 + done / len(steps) / 2)
        owed = repeats * sum(each.best_seconds for each in descents.values() if each is not descent)
        for_fit = own.less(owed).share(1 / (1 + repeats))
        # A fit that is cut short is still a model, which is worth having only where there is none,
        # and only if it will not be repeated in full.
        affordable = descent.expected_seconds(rate) <= for_fit.remaining * (
            1 if descent.tried or repeats else 2
        )
        if affordable and descent.is_promising(rate) and (descent.tried or rate == RATES[0]):
            descent.attempt(rate, for_fit, seed)

    searches = {
        name: Search(
            learner=name,
            model=f"{name}_tuned",
            trials=tuple(trials[name]),
            rates=tuple(descents[name].tried if name in descents else ()),
        )
        for name in learners
    }
    models = [
        TunedModel(
            searches[name].model, name, each.settings, each.best, sum(one.seconds for one in each.tried)
        )
        for name, each in descents.items()
        if each.best is not None
    ]
    return models, TuningResults(
        budget="seconds" if budget.trials is None else "trials",
        allowed=budget.trials or budget.seconds,
        seconds=monotonic() - began,
        rows=len(sample.outcomes),
        training_rows=len(rows.outcomes),
        folds=judged_folds(sample),
        resumed=len(resumed),
        searches=tuple(searches.values()),
    )
