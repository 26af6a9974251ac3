"""A trained model: all that it takes to turn raw tables into PDs and decisions."""

import hashlib
import json
import logging
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self, cast

import numpy as np
import polars as pl
from numpy.typing import NDArray

from riskpilot.data.derivations import Derivations
from riskpilot.data.errors import InputError, counted, listed, quoted, suggestion
from riskpilot.data.readers import Source
from riskpilot.data.record import Record
from riskpilot.data.spec import APPLICATIONS
from riskpilot.data.table import Table, read_as_planned
from riskpilot.features.building import Built, build
from riskpilot.features.learned import Needs, inputs_for
from riskpilot.features.links import LARGE_BATCH, Linker
from riskpilot.features.plan import FeaturePlan
from riskpilot.features.tables import require_ids
from riskpilot.scoring.columns import ROWS_PER_TASK, CategoryTable
from riskpilot.scoring.explanations import Explainer, Reference, reference_to_data
from riskpilot.scoring.money import MONEY_FIGURES
from riskpilot.scoring.policy import RATING_COLUMNS, REASON_COLUMNS, Columns, Policy, Ruling
from riskpilot.scoring.rating import Rating
from riskpilot.scoring.saved_lookups import SavedLookup
from riskpilot.scoring.stack_explanations import StackExplainer
from riskpilot.scoring.stacking import Stacking
from riskpilot.scoring.terms import Term, term_to_data, unseen_categories
from riskpilot.stats.arrays import Floats, Integers
from riskpilot.stats.kernels import in_parallel, slices

if TYPE_CHECKING:
    from riskpilot.scoring.learned import Saved
    from riskpilot.scoring.learned.terms import TermFeatures

_OUTPUT_COLUMNS = (*RATING_COLUMNS, "decision", *REASON_COLUMNS)
_log = logging.getLogger("riskpilot")


class ModelCard(Record):
    """Everything about a model but its terms."""

    name: str
    definition_of_default: str
    horizon: str | None
    rating: Rating
    plan: FeaturePlan
    saved_lookups: dict[str, SavedLookup]
    never_null: tuple[str, ...]
    """Features with a value in every training row: the model has learned nothing about their absence."""
    unused_tables: tuple[str, ...]
    """In the spec, but no feature of theirs made it into the model."""


def require_free_names(columns: Iterable[str | None], also: Sequence[str] = ()) -> None:
    """Refuse input columns that `score` would have to copy beside its own of the same name."""
    if taken := [column for column in columns if column in (*_OUTPUT_COLUMNS, *also)]:
        raise InputError(f"The scores have a column {quoted(taken[0])} of their own. Rename the input's.")


def _digest(parts: Iterable[tuple[object, Mapping[str, NDArray[Any]]]]) -> str:
    digest = hashlib.sha256()
    for document, arrays in parts:
        digest.update(json.dumps(document, sort_keys=True).encode())
        for name in sorted(arrays):
            digest.update(arrays[name].tobytes())
    return digest.hexdigest()[:16]


@dataclass(frozen=True, repr=False)
class Model:
    card: ModelCard
    terms: tuple[tuple[float, Term], ...]
    """The log-odds are the sum of each weight times its term."""
    policy: Policy | None = None
    """None for a hand-written scorecard, and in training until the policy is fitted."""
    reference: Reference | None = None
    """The population that explanations compare an applicant with."""
    learned: "Mapping[str, Saved]" = field(default_factory=dict)
    """What computes each learned feature of the plan."""
    stacking: Stacking | None = None
    """Only in a stack, whose weights depend on the segment."""

    def __repr__(self) -> str:
        return f"<RiskPilot model {self.card.name}: {counted(len(self.card.plan.features), 'feature')}>"

    @cached_property
    def tables(self) -> tuple[str, ...]:
        """The tables that must come with the applications."""
        return tuple(name for name in self.card.plan.linked if name not in self.card.saved_lookups)

    @cached_property
    def explainer(self) -> Explainer:
        if self.reference is None:
            raise InputError(f"{quoted(self.card.name)} has no reference population to be explained against.")
        if self.stacking:
            return StackExplainer(self.stacking, self.terms, self.reference)
        return Explainer(self.terms, self.reference)

    def without_policy(self) -> Self:
        """It rates alike, decides nothing, and asks only for what the PD needs."""
        card = self.card
        plan = card.plan.restricted_to([feature.name for feature in card.plan.features])
        saved = {
            name: card.saved_lookups[name].restricted_to(lookup.table)
            for name, lookup in plan.lookups.items()
            if name in card.saved_lookups
        }
        unused = tuple(sorted({*card.plan.linked, *card.unused_tables} - {*plan.linked}))
        card = card.model_copy(update={"plan": plan, "saved_lookups": saved, "unused_tables": unused})
        return replace(self, card=card, policy=None, reference=None)

    @cached_property
    def fingerprint(self) -> str:
        """Of all that makes the PD, score and grade. A new policy leaves it as it is."""
        card = self.without_policy().card
        plan = card.plan
        records = [each.model_dump(mode="json") for each in (card.rating, plan, *card.saved_lookups.values())]
        records += [self.stacking.model_dump(mode="json")] if self.stacking else []
        terms = [term_to_data(term) for _, term in self.terms]
        learned = [self.learned[name].to_data() for name in plan.learned]
        return _digest([([records, [weight for weight, _ in self.terms]], {}), *terms, *learned])

    @cached_property
    def learned_terms(self) -> dict[str, Term]:
        """The learned features that are a term over the application's own row."""
        names = [name for name, each in self.card.plan.learned.items() if each.is_term]
        return {
            output: term
            for name in names
            for output, term in cast("TermFeatures", self.learned[name]).terms.items()
        }

    @property
    def every_term(self) -> list[Term]:
        return [*(term for _, term in self.terms), *self.learned_terms.values()]

    @cached_property
    def policy_fingerprint(self) -> str | None:
        """Of the rules, cut-offs, money and reasons."""
        if self.policy is None:
            return None
        reference = [reference_to_data(self.reference)] if self.reference else []
        return _digest([(self.policy.model_dump(mode="json"), {}), *reference])

    def score(
        self,
        applications: Source,
        tables: Mapping[str, Source] | None = None,
        *,
        keep: Sequence[str] = (),
        money: bool = False,
        encoding: str | None = None,
    ) -> pl.DataFrame:
        """The id, the `keep` columns, `pd`, `score`, `grade`, `decision` and reasons, in the input's order.

        Each table is a Polars or pandas frame or a path. `money` adds each loan's expected loss and profit.
        What was hidden, converted or unseen is logged as a warning to the logger `riskpilot`.
        """
        keep = [keep] if isinstance(keep, str) else keep
        require_free_names(keep, also=MONEY_FIGURES if money else ())
        if money and not (self.policy and self.policy.money):
            raise InputError(
                "This model's policy has no  money:  section. Add one, and apply it with  riskpilot policy"
            )
        table, built = self.build(applications, tables, keep, encoding)
        self.warn_of_guesses(built.features, built.columns)
        copied = {column: table.as_given(column) for column in [*self._id_in(table), *keep]}
        scores = self.decide(built.columns, height=table.height)
        figures = self.money_figures(built.columns, scores["pd"].to_numpy()) if money else {}
        return pl.DataFrame(copied | scores.to_dict() | figures)

    def money_figures(self, columns: Columns, pds: Floats) -> dict[str, pl.Series]:
        """The figures that the policy decides on, and the others of `score --money`. None without money."""
        if self.policy is None or (money := self.policy.money) is None:
            return {}
        return money.figures(
            {**columns, **self.in_trained_case(columns, money.inputs)}, pds, self.policy.special
        )

    def decide(self, columns: Columns, *, reasons: bool = True, height: int | None = None) -> pl.DataFrame:
        """The columns of `score` from `pd` on, for finished columns such as `Built.columns`. Logs nothing."""
        features = self.features_in(columns, height)
        rating = self.card.rating.columns(self.log_odds(features))
        if self.policy is None:
            return pl.DataFrame(rating)
        ruling = self.rule_on(columns, rating)
        decided = pl.DataFrame(rating).with_columns(ruling.decisions)
        if not reasons:
            return decided
        of_the_score = self._score_reasons(features, columns, np.flatnonzero(ruling.fell_short))
        return decided.with_columns(self.policy.reasons_for(ruling, of_the_score))

    def rule_on(self, columns: Columns, rating: Columns) -> Ruling:
        """The policy's workings, given each row's `pd`, `score` and `grade`."""
        if self.policy is None:
            raise InputError(f"{quoted(self.card.name)} has no policy, so it rates but does not decide.")
        return self.policy.rule_on({**columns, **self.in_trained_case(columns, self.policy.columns)}, rating)

    def features_in(self, columns: Columns, height: int | None = None) -> pl.DataFrame:
        """The model's features among finished columns, as its terms read them."""
        kinds = {"number": pl.Float64, "category": pl.String}
        features = {each.name: columns[each.name].cast(kinds[each.kind]) for each in self.card.plan.features}
        height = len(next(iter(columns.values()), ())) if height is None else height
        return pl.DataFrame(features | self.in_trained_case(features, features) or None, height=height)

    def rederived(
        self, columns: Columns, *, fixed: Collection[str] = (), height: int | None = None
    ) -> dict[str, pl.Series]:
        """With each derived or learned column computed afresh, where its sources are among these.

        What is `fixed` stays as it is, and so does whatever needs a history.
        """
        plan, fresh = self.card.plan, dict(columns)
        height = len(next(iter(columns.values()), ())) if height is None else height
        special = {name: kind.special for name, kind in plan.column_types.items()}
        derivations, owners = self._derivations, plan.learned_outputs
        learned: dict[str, pl.Series] = {}
        for name, parents in derivations.parents.items():
            if name in fixed or not all(parent in fresh for parent in parents):
                continue
            if name in derivations.expressions:
                fresh[name] = derivations.expressions[name].evaluate(fresh, height, special)[0]
            elif not (needs := plan.learned[owners[name]].needs).histories:
                if name not in learned:
                    learned |= self._learn(owners[name], inputs_for(needs, fresh, height), None)
                fresh[name] = learned[name]
        return fresh

    @cached_property
    def _derivations(self) -> Derivations:
        return self.card.plan.derivations

    def _learn(self, name: str, inputs: pl.DataFrame, linker: Linker | None) -> dict[str, pl.Series]:
        respelled = self.in_trained_case(inputs.to_dict(), inputs.columns)
        return self.learned[name].compute(inputs.with_columns(**respelled) if respelled else inputs, linker)

    def in_trained_case(self, columns: Columns, names: Iterable[str]) -> dict[str, pl.Series]:
        """Those of these columns that change when "Rent" is read as "RENT", the only level it could be."""
        return {name: columns[name].replace(new) for name, new in self._respellings(columns, names).items()}

    def features(
        self, applications: Source, tables: Mapping[str, Source] | None = None, *, encoding: str | None = None
    ) -> pl.DataFrame:
        """The id, the application columns that are read, and the look-up, history and network features."""
        table, built = self.build(applications, tables, (), encoding)
        own = {column: table.columns[column] for column in table.plan.columns}
        ids = {column: table.as_given(column) for column in self._id_in(table)}
        return pl.DataFrame(ids | own | built.linked | ids)

    def log_odds(self, features: pl.DataFrame) -> Floats:
        """From finished features, as the catalogue lists them, and before calibration."""
        if self.stacking:
            return self.stacking.log_odds(self.terms, features)
        log_odds = np.zeros(features.height)
        for weight, term in self.terms:
            log_odds += weight * term.log_odds(features)
        return log_odds

    @cached_property
    def levels(self) -> dict[str, dict[str, set[str]]]:
        """Each category's levels, by their spelling without letter case."""
        levels: dict[str, dict[str, set[str]]] = {}
        for column in (column for term in self.every_term for column in term.columns):
            for level in column.levels if isinstance(column, CategoryTable) else ():
                levels.setdefault(column.feature, {}).setdefault(level.casefold(), set()).add(level)
        # A knock-out must not turn on whether the champion happens to use its column.
        for name, sought in self.policy.levels.items() if self.policy else ():
            alike = {
                each.casefold(): {x for x in sought if x.casefold() == each.casefold()} for each in sought
            }
            levels[name] = alike | levels.get(name, {})
        return levels

    def _respellings(self, columns: Columns, names: Iterable[str]) -> dict[str, dict[str, str]]:
        respellings: dict[str, dict[str, str]] = {}
        for name in names:
            if (levels := self.levels.get(name)) and columns[name].dtype == pl.String:
                alike = {
                    old: levels.get(old.casefold(), set()) for old in columns[name].unique().drop_nulls()
                }
                new = {
                    old: min(one) for old, one in sorted(alike.items()) if len(one) == 1 and old not in one
                }
                respellings |= {name: new} if new else {}
        return respellings

    def warn_of_guesses(self, given: pl.DataFrame, columns: Columns) -> None:
        """`given` has the features, and `columns` what the learned terms and the policy read."""
        behind = tuple(name for term in self.learned_terms.values() for name in term.inputs)
        if behind := (*behind, *(self.policy.levels if self.policy else ())):
            given = given.with_columns(inputs_for(Needs(columns=behind), columns, given.height))
        for feature, new in self._respellings(given.to_dict(), given.columns).items():
            _log.warning(f"{quoted(feature)}: read {listed(new)} as {listed(new.values())}, as in training.")
            given = given.with_columns(given[feature].replace(new))
        for term in self.every_term:
            for feature, rows in unseen_categories(term, given).items():
                _log.warning(
                    f"{quoted(feature)}: a rare or unseen category in {counted(rows, 'row')}, scored as such."
                )
        for fallback in self.stacking.fallbacks(self.terms, given) if self.stacking else ():
            _log.warning(fallback)
        if gaps := [name for name in self.card.never_null if given[name].has_nulls()]:
            rows = int(np.any([given[name].is_null().to_numpy() for name in gaps], axis=0).sum())
            _log.warning(
                f"The PD is a guess in {counted(rows, 'row')}: {listed(gaps)} never had a null in training."
            )

    def _score_reasons(self, features: pl.DataFrame, columns: Columns, rows: Integers) -> list[pl.Series]:
        """A piece at a time, since contributions take eight bytes for each row and input."""
        if not len(rows) or self.policy is None or (reasons := self.policy.reasons) is None:
            return []
        features = features.with_columns(**{name: columns[name].cast(pl.Float64) for name in reasons.counts})
        explainer = self.explainer

        def rank(piece: slice) -> list[pl.Series]:
            chosen = features[rows[piece]]
            return reasons.rank(chosen, explainer.inputs, explainer.contributions(chosen))

        pieces = in_parallel(rank, slices(len(rows), ROWS_PER_TASK))
        return [pl.concat(parts) for parts in zip(*pieces, strict=True)]

    def _id_in(self, table: Table) -> list[str]:
        column = self.card.plan.id
        return [column] if column and (column in table.keys or column in table.columns) else []

    def build(
        self,
        applications: Source,
        given: Mapping[str, Source] | None = None,
        keep: Sequence[str] = (),
        encoding: str | None = None,
    ) -> tuple[Table, Built]:
        """The applications as read, and all that the model and its policy make of them."""
        plan, sources = self.card.plan, self._checked_tables(given)
        links_by_id = any(
            each.link.via is None and each.link.parent_key == plan.id for each in plan.linked.values()
        )
        table = read_as_planned(
            APPLICATIONS,
            applications,
            plan.applications,
            copied=keep,
            optional=None if links_by_id else plan.id,
            encoding=encoding,
        )
        for column in self._id_in(table):
            require_ids(table, column)
        tables = {APPLICATIONS: table} | {
            name: read_as_planned(name, sources[name], each.table, encoding=encoding)
            if name in sources
            else self.card.saved_lookups[name].table(name, each.table)
            for name, each in plan.linked.items()
        }
        built = build(plan, tables, must_match=table.height >= LARGE_BATCH, learn=self._learn)
        unused = [
            f"The model does not use the table {quoted(name)}." for name in sources if name not in plan.linked
        ]
        no_id = (
            [f"{table.place} has no id column {quoted(plan.id)}."]
            if plan.id and not self._id_in(table)
            else []
        )
        for note in (
            *unused,
            *no_id,
            *(note for each in tables.values() for note in each.notes),
            *built.notes,
        ):
            _log.warning(note)
        return table, built

    def _checked_tables(self, given: Mapping[str, Source] | None) -> Mapping[str, Source]:
        sources = {} if given is None else given
        if not isinstance(sources, Mapping):
            raise InputError('Give the tables by name, as in  tables={"payments": frame}')
        known = [*self.card.plan.linked, *self.card.unused_tables]
        for name in sources:
            if name not in known:
                raise InputError(f"The model has no table called {quoted(name)}. {suggestion(name, known)}")
        if absent := [name for name in self.tables if name not in sources]:
            raise InputError(
                f"The model also needs {listed(absent)}. Give each as  --table {absent[0]}=FILE  or, in "
                "Python, in "
                "`tables`. A table with its columns and no rows means no history."
            )
        return sources
