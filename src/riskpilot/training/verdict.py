"""The figures of a training run, in plain sentences. A claim is made only where an interval supports it."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from riskpilot.data.errors import counted, listed, quoted
from riskpilot.features.exclusions import Column, label
from riskpilot.training.results import ModelResults, Sample, SplitSummary, Verdict
from riskpilot.validation.estimates import ENOUGH_OF_EACH_CLASS
from riskpilot.validation.results import CONSTANT, Difference, Estimate
from riskpilot.validation.review_results import ModelReview
from riskpilot.validation.wording import ranking_claim, shown

_IMPLAUSIBLE_AUC = 0.95
_NEAR_CHANCE = 0.6
_LARGE_GAP = 0.05
_ALWAYS_TOLD = ("level", "slope")


class _Remark(NamedTuple):
    text: str
    warns: bool = False


def reach_verdict(
    champion: str,
    models: Mapping[str, ModelResults],
    split: SplitSummary,
    differences: Sequence[Difference],
    differences_out_of_fold: Sequence[Difference],
    tests: ModelReview,
    suspicions: Sequence[str] = (),
    leaks: Sequence[Column] = (),
) -> Verdict:
    """Judge the champion on the holdout, or out of fold where the holdout has too few of either class.

    `tests` are the champion's on the holdout.
    `suspicions` are warnings about the features. They come first, as they could void all the rest.
    `leaks` are the columns that the guard excluded.
    """
    model = models[champion]
    on_holdout = _shortage(split.holdout) is None
    metrics = model.metrics if on_holdout else model.out_of_fold.metrics
    paired = differences if on_holdout else differences_out_of_fold
    rivals = [CONSTANT, *(name for name in models if name != champion)]
    headline = _headline(champion, metrics["auc"], "on the holdout" if on_holdout else "out of fold")
    if not on_holdout and _could_be_luck(champion, metrics["auc"], paired):
        headline = (
            f"The champion, {champion}, may owe its ranking to luck: AUC {shown(metrics['auc'])} out of "
            "fold, on the rows that chose it, and it is not shown to beat a constant PD."
        )
    if leaks and (not metrics["auc"].surely_above(0.5) or (metrics["auc"].value or 0) < _NEAR_CHANCE):
        names = listed(map(label, leaks))
        headline = f"The leakage guard excluded {names}, and what is left is near chance. {headline}"
        suspicions = [*_ways_to_keep(leaks), *suspicions]
    remarks = [
        *(_Remark(text, warns=True) for text in suspicions),
        *_sample_sizes(model, split),
        *_plausibility(metrics["auc"]),
        *(_comparison(champion, rival, paired) for rival in rivals),
        *_long_run_shift(model),
        *_validation(tests, on_holdout),
        *_gap(model, on_holdout),
        *(
            _Remark(f"The fit of {name} did not converge. {fit.convergence}", warns=True)
            for name, fit in models.items()
            if not fit.converged
        ),
    ]
    return Verdict(
        basis="holdout" if on_holdout else "out_of_fold",
        headline=headline,
        findings=tuple(remark.text for remark in remarks if not remark.warns),
        warnings=tuple(remark.text for remark in remarks if remark.warns),
    )


def _could_be_luck(champion: str, auc: Estimate, differences: Sequence[Difference]) -> bool:
    """The best of several models clears chance on about one small book in ten that has no signal."""
    loss = _less(champion, CONSTANT, differences)[0]
    return auc.surely_above(0.5) and loss.low is not None and not loss.surely_below(0)


def _ways_to_keep(leaks: Sequence[Column]) -> Iterator[str]:
    for table in dict.fromkeys(table for table, _ in leaks):
        names = ", ".join(quoted(column) for own, column in leaks if own == table)
        yield f"If the guard was wrong to exclude that, add to the spec's {table}  keep: [{names}]"


def _headline(champion: str, auc: Estimate, where: str) -> str:
    if auc.value is None:
        return f"The champion, {champion}, has no AUC {where}. {auc.why}"
    return f"The champion, {champion}, {ranking_claim(auc)}: AUC {shown(auc)} {where}."


def _shortage(sample: Sample) -> str | None:
    count, noun = min((sample.defaults, "default"), (sample.loans - sample.defaults, "good loan"))
    if count >= ENOUGH_OF_EACH_CLASS:
        return None
    return f"{counted(count, noun)} among {counted(sample.loans, 'loan')}"


def _sample_sizes(model: ModelResults, split: SplitSummary) -> Iterator[_Remark]:
    if not (shortage := _shortage(split.holdout)):
        return
    mean_pd = model.metrics["mean_pd"].value
    expected = (
        "" if mean_pd is None else f" The PDs expect {mean_pd * split.holdout.loans:,.1f} defaults there."
    )
    yield _Remark(
        f"The holdout has {shortage}: too few to judge by, as that takes {ENOUGH_OF_EACH_CLASS}.{expected} "
        "This verdict rests on the out-of-fold figures, which come from the rows that chose the model "
        "and may flatter it.",
        warns=True,
    )
    if shortage := _shortage(split.training):
        yield _Remark(f"The training rows have only {shortage}, so every figure is rough.", warns=True)


def _plausibility(auc: Estimate) -> Iterator[_Remark]:
    if auc.value is not None and auc.value >= _IMPLAUSIBLE_AUC:
        yield _Remark(
            f"An AUC of {auc.value:.3f} is implausibly high for most loan books. Check that the strongest "
            "features were known at the decision time and do not give away the outcome.",
            warns=True,
        )


def _less(champion: str, rival: str, differences: Sequence[Difference]) -> tuple[Estimate, Estimate]:
    """The champion's log loss and AUC, less the rival's."""
    pair = next(pair for pair in differences if {pair.first, pair.second} == {champion, rival})
    loss, auc = pair.metrics["log_loss"], pair.metrics["auc"]
    return (loss, auc) if pair.first == champion else (loss.negated(), auc.negated())


def _comparison(champion: str, rival: str, differences: Sequence[Difference]) -> _Remark:
    loss, auc = _less(champion, rival, differences)
    name = "a constant PD" if rival == CONSTANT else rival
    if loss.low is None:
        return _Remark(f"The champion cannot be compared with {name}. {loss.why}", warns=rival == CONSTANT)
    better, worse = loss.surely_below(0), loss.surely_above(0)
    if better:
        claim = f"beats {name}" + (" on log loss, but ranks worse" if auc.surely_below(0) else "")
    elif worse:
        claim = f"does worse than {name}" + (" on log loss, but ranks better" if auc.surely_above(0) else "")
    elif auc.surely_above(0) or auc.surely_below(0):
        side = "better" if auc.surely_above(0) else "worse"
        claim = f"ranks {side} than {name}, but their log losses cannot be told apart"
    else:
        claim = f"cannot be told apart from {name}"
    return _Remark(
        f"The champion {claim}: {shown(loss, '+.4f')} in log loss and {shown(auc, '+.3f')} in AUC.",
        warns=worse or (rival == CONSTANT and not better),
    )


def _long_run_shift(model: ModelResults) -> Iterator[_Remark]:
    if (rate := model.calibration.long_run_rate) is not None:
        yield _Remark(
            f"As the spec asks, the PDs are shifted to a long-run default rate of {rate:.2%}. Where the "
            "loans' "
            "own bad rate differs, tests of their level fail by design.",
            warns=True,
        )


def _validation(tests: ModelReview, on_holdout: bool) -> Iterator[_Remark]:
    if not on_holdout:
        yield _Remark(
            "The PDs' level and spread were set on the training rows, and this holdout cannot confirm them."
        )
        return
    for key in _ALWAYS_TOLD:
        yield _Remark(tests.checks[key].finding, warns=tests.checks[key].result in ("fault", "unknown"))
    others = [check for key, check in tests.checks.items() if key not in _ALWAYS_TOLD]
    if faults := [check.name for check in others if check.result == "fault"]:
        yield _Remark(f"The validation section finds a fault in {listed(faults)}.", warns=True)
    if shifts := [each.check.name for each in tests.stability if each.check.result == "fault"]:
        yield _Remark(f"The holdout's loans differ from the training rows in {listed(shifts)}.", warns=True)


def _gap(model: ModelResults, on_holdout: bool) -> Iterator[_Remark]:
    fitted = f"The champion's AUC is {model.training_auc:.3f} on the rows that it was fitted to"
    holdout, out_of_fold = model.metrics["auc"], model.out_of_fold.metrics["auc"]
    if not on_holdout:
        yield _Remark(
            f"{fitted} and {shown(out_of_fold)} out of fold; the holdout is too small to show a gap."
        )
        return
    large = model.auc_gap.surely_above(_LARGE_GAP)
    advice = " That is large: expect the holdout's figure on new applicants at best." if large else ""
    yield _Remark(f"{fitted}, a gap to the holdout of {shown(model.auc_gap, '+.3f')}.{advice}", warns=large)
    if out_of_fold.low is not None and holdout.surely_below(out_of_fold.low):
        yield _Remark(
            f"The holdout's AUC is clearly below the out-of-fold AUC of {shown(out_of_fold)}. "
            "The applicants, or what drives their risk, may have changed.",
            warns=True,
        )
