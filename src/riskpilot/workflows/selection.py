"""The spec's `selection` as steps of `train`: leaving out what it names, and eliminating features."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from functools import partial

from riskpilot.data.errors import InputError, listed
from riskpilot.data.spec import Spec
from riskpilot.features.dependence import Dependence, inputs_of, ratio_readings
from riskpilot.learners import TrainingRows
from riskpilot.training.selection.elimination import select_features
from riskpilot.training.selection.results import Selection
from riskpilot.workflows.book import Book
from riskpilot.workflows.progress import Progress


def leaving_out(book: Book, place: str = "selection") -> Book:
    """Without all that needs what `selection.without` names. It comes before any ratio is made."""
    spec, screening = book.spec, book.screening
    if not spec.selection.without:
        return book
    dependence, reasons = Dependence(book.planned), {}
    barred = dependence.matching(spec.selection.without, f"{place}.without")
    for feature in screening.features:
        if reason := dependence.why_barred(feature.name, barred):
            reasons[feature.name] = reason
    left = tuple(each for each in screening.features if each.name not in reasons)
    if not left:
        raise InputError(f"{place}.without: no feature is left without {listed(spec.selection.without)}.")
    # The bins and the direction of a feature that is left out go with it.
    bins = {name: each for name, each in spec.scorecard.features.items() if name not in reasons}
    monotone = {name: each for name, each in spec.learners.monotone.items() if name not in reasons}
    changes = {
        "scorecard": spec.scorecard.model_copy(update={"features": bins}),
        "learners": spec.learners.model_copy(update={"monotone": monotone}),
    }
    screening = replace(screening, features=left, excluded=screening.excluded | reasons)
    return replace(book, spec=spec.model_copy(update=changes), screening=screening)


def with_selection(
    rows: TrainingRows,
    spec: Spec,
    derive: Mapping[str, str],
    progress: Progress,
    learned: Mapping[str, Sequence[str]] | None = None,
) -> tuple[TrainingRows, Selection | None]:
    """`derive` has the expression of every derived feature, automatic ratios included.

    `learned` has the columns that each learned feature of the application's own row reads.
    """
    rows = _without_named_ratios(
        rows, spec.selection.without, derive.keys() - spec.applications.derive.keys()
    )
    if not spec.selection.eliminates:
        return rows, None
    inputs = inputs_of((feature.name for feature in rows.features), derive, spec.applications.time, learned)
    advance = partial(progress, "Selecting features")
    usable, found = select_features(rows, spec.selection, inputs, seed=spec.seed, advance=advance)
    return replace(rows, usable=usable), found


def _without_named_ratios(
    rows: TrainingRows, without: tuple[str, ...], ratios: Collection[str]
) -> TrainingRows:
    """All else that `without` names has gone by now. A ratio says the same either way round."""
    turned = (second + joint + first for item in without for first, joint, second in ratio_readings(item))
    without = (*without, *(name for name in turned if name in ratios))
    names = (feature.name for feature in rows.features)
    named = {name for name in names if any(name == item or fnmatchcase(name, item) for item in without)}
    return replace(rows, usable=tuple(own - named for own in rows.usable)) if named and rows.usable else rows
