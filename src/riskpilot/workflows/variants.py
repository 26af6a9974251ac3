"""The spec's `variants`: each a full run on the main model's rows, folds and holdout, with fewer features."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from riskpilot.data.errors import InputError
from riskpilot.data.selection_spec import VariantSpec
from riskpilot.data.spec import Spec
from riskpilot.scoring.model import Model
from riskpilot.training.portfolio import Portfolio
from riskpilot.training.results import TrainingResults
from riskpilot.training.selection.comparison import FOLDER, Entrant, compare_variants
from riskpilot.workflows.book import Book
from riskpilot.workflows.inputs import Inputs
from riskpilot.workflows.progress import Progress
from riskpilot.workflows.selection import leaving_out


@dataclass(frozen=True, eq=False)
class FittedRun:
    results: TrainingResults
    model: Model
    portfolio: Portfolio
    write: Callable[[Path, TrainingResults], None]
    """Into a folder, with these results in place of its own."""


def fit_with_variants(
    inputs: Inputs, book: Book, fit: Callable[[Inputs, Book, Progress], FittedRun], progress: Progress
) -> tuple[TrainingResults, Callable[[Path], None]]:
    """The main run's results, and a function that writes it and its variants into a folder."""
    specs = {name: _spec_of(variant, book.spec) for name, variant in book.spec.variants.items()}
    # Every name is checked before anything is trained.
    main_book = leaving_out(book)
    books = {name: leaving_out(replace(book, spec=spec), f"variants.{name}") for name, spec in specs.items()}

    def progress_of(name: str) -> Progress:
        return lambda step, done: progress(f"Variant {name}: {step}", done)

    main, runs = fit(inputs, main_book, progress), {}
    for name, spec in specs.items():
        own = replace(inputs, spec=spec, title=f"{inputs.title}, variant {name}")
        try:
            runs[name] = fit(own, books[name], progress_of(name))
        except InputError as error:
            raise InputError(f"variants.{name}: {error}") from None

    results = main.results
    if runs:
        progress("Comparing the variants", 0)
        comparison = compare_variants(
            Entrant(main.model, main.portfolio, book.spec.selection),
            {name: Entrant(run.model, run.portfolio, specs[name].selection) for name, run in runs.items()},
        )
        results = results.model_copy(update={"variants": comparison})

    def write(folder: Path) -> None:
        main.write(folder, results)
        for name, run in runs.items():
            (folder / FOLDER / name).mkdir(parents=True)
            run.write(folder / FOLDER / name, run.results)

    return results, write


def _spec_of(variant: VariantSpec, main: Spec) -> Spec:
    """A spec that would train this variant as its main model."""
    policy = {"policy": variant.policy} if variant.policy else {}
    return main.model_copy(update={"selection": variant.after(main.selection), "variants": {}} | policy)
