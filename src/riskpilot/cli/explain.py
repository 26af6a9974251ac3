"""`riskpilot explain`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from riskpilot.cli import options
from riskpilot.cli.terminal import print_item, print_paragraph

if TYPE_CHECKING:
    from riskpilot.scoring.explained import Explanation
    from riskpilot.scoring.policy import Cutoff

_MOST_CONTRIBUTIONS = 20


def explain(
    run: Annotated[Path, Argument(metavar="RUN", help="A run, or its model folder.")],
    file: Annotated[str, Argument(metavar="FILE", help="The applications.")],
    id: Annotated[str | None, Option("--id", metavar="ID", help="The application's id.")] = None,
    row: Annotated[int | None, Option(metavar="N", help="Or its row, from 1, where there is no id.")] = None,
    table: options.Tables = None,
    json: Annotated[bool, Option("--json", help="Print everything as JSON.")] = False,
    encoding: options.Encoding = None,
) -> None:
    """Show how one application was decided, and what would get it approved."""
    from riskpilot.workflows.explain import explain

    found = explain(run, file, options.named_tables(table), id=id, row=row, encoding=encoding)
    if json:
        print(found.model_dump_json(indent=2))
        return
    _print_decision(found)
    _print_contributions(found)
    if found.money:
        print_paragraph("Money, if the loan is made:")
        for name, value in found.money.items():
            style = ".2%" if name.endswith("_rate") else ",.2f"
            print_item(
                f"{name.replace('_', ' ').capitalize()}: {'none' if value is None else format(value, style)}"
            )
    if change := found.counterfactual:
        checked = (
            "" if change.pd is None else f" Scored again with all else unchanged, its PD is {change.pd:.2%}."
        )
        print_paragraph(change.statement + checked)
    elif found.decision != "approve":
        print_paragraph("The policy lists nothing under  adjustable, so no other amount or term was tried.")


def _print_decision(found: "Explanation") -> None:
    who = f"Row {found.row}" if found.id is None else f"Application {found.id}"
    print_paragraph(f"{who}: {found.decision}")
    print_item(f"PD {found.pd:.2%}, score {found.score:.6g}, grade {found.grade}")
    for action, cutoff in (("Approval", found.approve), ("Review", found.review)):
        if cutoff:
            print_item(f"{action} takes {_limits(cutoff)} (segment: {found.segment})")
    if found.reasons:
        print_paragraph("Reasons:")
        for number, reason in enumerate(found.reasons, 1):
            print_item(f"{number}. {reason}")
    if found.rules:
        print_paragraph("Rules:")
        for rule in found.rules:
            print_item(f"{rule.outcome:<8}{rule.action} if {rule.condition}")


def _limits(cutoff: "Cutoff") -> str:
    limits = (
        ("a PD of at most {:.2%}", cutoff.pd),
        ("a score of at least {:.6g}", cutoff.score),
        ("an expected profit of at least {:,.2f}", cutoff.expected_profit),
    )
    return " and ".join(words.format(limit) for words, limit in limits if limit is not None) or "any PD"


def _print_contributions(found: "Explanation") -> None:
    from riskpilot.scoring.counterfactual import shown

    print_paragraph("Contributions to the log-odds of default. Above 0 raises the PD:")
    print_item(
        f"{found.baseline:+8.4f}  Baseline: the average of {found.against} (PD {found.baseline_pd:.2%})"
    )
    largest, rest = found.largest(_MOST_CONTRIBUTIONS)
    for each in largest:
        print_item(f"{each.log_odds:+8.4f}  {each.name} [{each.feature}] = {shown(each.value)}")
    if others := len(found.contributions) - len(largest):
        print_item(f"{rest:+8.4f}  The other {others:,} together, which  --json  lists")
    print_item(f"{found.log_odds:+8.4f}  Total, before calibration (PD {found.pd:.2%})")
