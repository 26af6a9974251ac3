"""A variant against the main model, on the same loans and the same resamples."""

from dataclasses import dataclass

from riskpilot.data.errors import counted
from riskpilot.data.selection_spec import SelectionSpec
from riskpilot.scoring.model import Model
from riskpilot.training.portfolio import Cohort, Portfolio
from riskpilot.training.selection.results import Contender, Needs, Variant, VariantComparison
from riskpilot.validation.evaluation import evaluate
from riskpilot.validation.results import Estimate, Evaluation
from riskpilot.validation.wording import shown

FOLDER = "variants"
_MAIN = "main model"  # No variant has a space in its name.


@dataclass(frozen=True, eq=False)
class Entrant:
    model: Model
    portfolio: Portfolio
    asked: SelectionSpec


def compare_variants(main: Entrant, variants: dict[str, Entrant]) -> VariantComparison:
    everyone, training = variants | {_MAIN: main}, main.portfolio.training

    def measure(cohorts: dict[str, Cohort]) -> Evaluation:
        return evaluate(
            cohorts[_MAIN].bad,
            {f"{name} ": each.pds for name, each in cohorts.items()},  # A variant may be called "constant".
            constant_pd=float(training.bad.mean()),
            customers=cohorts[_MAIN].customers,
            seed=main.portfolio.seed,
        )

    holdout = measure({name: each.portfolio.holdout for name, each in everyone.items()})
    out_of_fold = measure({name: each.portfolio.training for name, each in everyone.items()})

    def contender(name: str) -> Contender:
        return Contender(
            champion=everyone[name].model.card.name,
            needs=_needs(everyone[name].model),
            holdout=holdout.models[f"{name} "].metrics,
            out_of_fold=out_of_fold.models[f"{name} "].metrics,
        )

    def variant(name: str) -> Variant:
        held, folded = (
            next(
                each.metrics
                for each in found.differences
                if (each.first, each.second) == (f"{name} ", f"{_MAIN} ")
            )
            for found in (holdout, out_of_fold)
        )
        own = contender(name)
        return Variant(
            **dict(own),
            folder=f"{FOLDER}/{name}",
            asked=variants[name].asked,
            less_main=held,
            less_main_out_of_fold=folded,
            finding=_finding(name, own.needs, held["auc"], folded["auc"]),
        )

    return VariantComparison(main=contender(_MAIN), variants={name: variant(name) for name in variants})


def _needs(model: Model) -> Needs:
    plan = model.card.plan
    own = dict.fromkeys([*plan.applications.columns, *plan.applications.keys])
    return Needs(
        features=tuple(dict.fromkeys(name for _, term in model.terms for name in term.inputs)),
        columns=tuple(name for name in own if name != plan.id and name not in plan.applications.derive),
        tables=model.tables,
    )


def _finding(name: str, needs: Needs, holdout: Estimate, out_of_fold: Estimate) -> str:
    change, where = (out_of_fold, "out of fold") if holdout.low is None else (holdout, "on the holdout")
    verdict = "is not shown to rank better or worse than"
    if change.surely_above(0) or change.surely_below(0):
        verdict = f"ranks {'better' if change.surely_above(0) else 'worse'} than"
    return (
        f"The variant {name}, with {counted(len(needs.features), 'feature')}, {verdict} the main model "
        f"{where}: its AUC differs by {shown(change, '+.4f')}."
    )
