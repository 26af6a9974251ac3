"""Learned features as a step of `train`. Nothing more is imported unless some are asked for."""

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from riskpilot.data.errors import InputError
from riskpilot.data.spec import Spec
from riskpilot.learners import TrainingRows
from riskpilot.training.learned import missing_extra
from riskpilot.training.learned.results import LearnedResults
from riskpilot.workflows.book import Book

if TYPE_CHECKING:
    from riskpilot.scoring.learned import Saved


@dataclass(frozen=True)
class Learning:
    book: Book
    """With the features that were kept: cross-fitted in the training rows, and as they ship in the rest."""
    saved: "dict[str, Saved]" = field(default_factory=dict)
    features: frozenset[str] = frozenset()
    proposed: frozenset[str] = frozenset()
    """Those of the features that the spec did not ask for."""
    unusable: tuple[frozenset[str], ...] = ()
    """For each fit, those that only other fits chose."""
    results: LearnedResults | None = None

    @property
    def shipping_book(self) -> Book:
        """Without the features that only a fold chose."""
        screening, of_folds = self.book.screening, self.unusable[-1] if self.unusable else ()
        features = tuple(each for each in screening.features if each.name not in of_folds)
        return replace(self.book, screening=replace(screening, features=features))

    def training_rows(self) -> TrainingRows:
        rows = self.book.training_rows()
        if not any(self.unusable):
            return rows
        names = frozenset(each.name for each in rows.features)
        return replace(rows, usable=tuple(names - each for each in self.unusable))


def require_extras(spec: Spec) -> None:
    """Before any table is read."""
    for name, each in spec.learned.items():
        if reason := missing_extra(each.method):
            raise InputError(f"learned.{name}: {reason}")


def require_suitable(book: Book) -> None:
    """Before anything is fitted. It takes the whole book: a variant only reports what it cannot learn."""
    if not book.spec.learned:
        return
    from riskpilot.training.learned.schedule import objection_to
    from riskpilot.workflows.learned.ground import ground_of

    ground = ground_of(book, without=())
    for name, each in book.spec.learned.items():
        if reason := objection_to(name, each, ground):
            raise InputError(f"learned.{name}: {reason}")
