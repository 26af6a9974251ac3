"""What a method may learn from: the training rows, and only the columns that a model may read."""

from collections.abc import Collection, Sequence

from riskpilot.audit.leaks import Origins
from riskpilot.data.errors import quoted
from riskpilot.data.spec import APPLICATIONS, Spec
from riskpilot.features.automatic import objection_to_choosing
from riskpilot.features.dependence import Dependence
from riskpilot.features.exclusions import label
from riskpilot.features.links import Linker
from riskpilot.features.planning import objection_to_reading
from riskpilot.features.sampling import MOST_APPLICATIONS, HistorySample
from riskpilot.learners import TrainingRows
from riskpilot.learners.monotone import directions
from riskpilot.stats.arrays import Integers
from riskpilot.training.learned.contract import Ground
from riskpilot.training.split import TRAINING
from riskpilot.workflows.book import Book


def ground_of(book: Book, *, without: Sequence[str] | None = None) -> Ground:
    """`without` takes the place of the spec's `selection.without`."""
    spec, rows, members = book.spec, book.training_rows(), book.split.rows(TRAINING)
    dependence = Dependence(book.planned)
    barred = dependence.matching(spec.selection.without if without is None else without, "selection.without")
    left = {name for name in spec.linked if barred.isdisjoint(dependence.table_needs(name))}
    spec = spec.model_copy(
        update={
            "lookups": {name: each for name, each in spec.lookups.items() if name in left},
            "histories": {name: each for name, each in spec.histories.items() if name in left},
        }
    )
    sample = linker_of(book, spec, members[:: len(members) // MOST_APPLICATIONS + 1])
    directed = _directed(book, rows)
    following = (each.name for each in rows.features if not directed.isdisjoint(dependence.needs(each.name)))
    return Ground(
        spec=spec,
        rows=rows,
        linker=linker_of(book, spec, members),
        objections={
            name: _objections(book, HistorySample(sample, name), barred, directed) for name in spec.histories
        },
        sensitive=frozenset({*book.sensitive, *following}),
        taken=frozenset(name.casefold() for name in book.names_in_use),
        excluded=book.excluded,
    )


def linker_of(book: Book, spec: Spec, rows: Integers) -> Linker:
    applications = book.applications.take(rows)
    tables = {name: book.planned.tables[name] for name in spec.linked} | {APPLICATIONS: applications}
    return Linker(
        applications, spec.applications.time, tables, spec.lookups, spec.histories, must_match=False
    )


def _directed(book: Book, rows: TrainingRows) -> set[str]:
    """The features whose risk may run only one way in some fit. A learned feature could run the other."""
    shapes = book.spec.scorecard.features.items()
    return {name for name, bins in shapes if bins.shape in ("rising", "falling")}.union(*directions(rows))


def _objections(
    book: Book, sample: HistorySample, barred: Collection[str], directed: Collection[str]
) -> dict[str, str]:
    name, planned = sample.name, book.planned
    spec, table = book.spec.histories[name], planned.tables[name]
    listed = {*spec.keep, *(column for each in spec.feature_sets for column in each.columns or ())}
    aggregates = planned.whole.histories[name].aggregates if name in planned.whole.histories else {}
    unfit = {
        label((name, each.column)): f"is behind {quoted(feature)}, whose risk has a set direction"
        for feature, each in aggregates.items()
        if each.column and feature in directed
    }
    unfit |= dict.fromkeys(barred, "is listed under  without")
    unfit |= {label((each.table, each.column)): "is protected" for each in planned.protected}
    unfit |= dict.fromkeys(_leaking(book), "leaks the outcome")

    def objection(column: str) -> str | None:
        if reason := objection_to_reading(spec, table, column, planned.exclusions):
            return reason
        for found in map(label, planned.lineage.ancestry((name, column))):
            if found in unfit:
                origin = "It" if found == label((name, column)) else f"It is made from {quoted(found)}, which"
                return f"{origin} {unfit[found]}."
        return None if column in listed else objection_to_choosing(column, sample.values(column), sample)

    return {column: reason for column in table.columns if (reason := objection(column))}


def _leaking(book: Book) -> set[str]:
    """Where a feature of several columns leaks, any of them may be the cause."""
    origins = Origins(book.spec, book.planned)
    leaks = {leak.column for leak in book.screening.leaks if leak.action == "excluded"}
    features = leaks & {*book.features.columns}
    return leaks | {label(source) for name in features for source in origins.sources(name)}
