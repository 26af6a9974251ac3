"""What an export says about itself: the model that it holds, and what it assumes."""

from riskpilot.data.errors import quoted
from riskpilot.data.spec import APPLICATIONS
from riskpilot.scoring.export.dialects import Dialect
from riskpilot.scoring.export.program import Program
from riskpilot.scoring.export.steps import in_order
from riskpilot.scoring.terms import Forest


def model_notes(program: Program) -> list[str]:
    card = program.model.card
    horizon = f" Horizon: {quoted(card.horizon)}." if card.horizon else ""
    notes = [
        f"RiskPilot model {quoted(card.name)}. Default: {quoted(card.definition_of_default)}.{horizon}",
        "It reads the table that  riskpilot features RUN FILE  writes. A raw file will do if its numbers are "
        "plain (no unit, percent sign or thousands mark), its dates are as 2021-01-31, and its text is in "
        "Unicode's composed form with plain spaces. NaN, empty text and the spec's missing codes are nulls.",
    ]
    if program.model.policy and any(isinstance(term, Forest) for _, term in program.model.terms):
        notes.append(
            "The model has a forest, so every reason is null, even a knock-out rule's: that alone would be "
            "only part of the answer. The decision does apply the rules. For reasons, use  riskpilot score"
        )
    if any(step.operation == "fraction_text" for step in in_order(program.outputs.values())):
        notes.append(
            "A number that becomes text is whole, or has 15 digits at most and is from 0.001 to 10 million."
        )
    return notes


def sql_notes(program: Program, dialect: Dialect) -> list[str]:
    notes = model_notes(program)
    steps = in_order(program.outputs.values())
    notes.insert(1, f"For {', '.join(dialect.engines)}. The table is called {APPLICATIONS}.")
    if "SQLite" in dialect.engines:
        notes.append(
            'SQLite needs version 3.35 with its mathematical functions. Its "integer overflow" means that a '
            "number, date or boolean is not written as above."
        )
    if "PostgreSQL" in dialect.engines:
        notes.append(
            "In PostgreSQL,  SET jit = off  first: compiling this query can take longer than running it."
        )
    orders_text = any(
        each.operation in ("lt", "lte", "gt", "gte") and each.operands[0].kind == "text" for each in steps
    )
    if orders_text and len(dialect.engines) > 1:
        notes.append('Text is put in order, so PostgreSQL needs the collation "C", or  --dialect postgresql')
    if "Spark" in dialect.engines:
        notes.append(
            "Spark needs spark.sql.ansi.enabled, its default since version 4, to stop at a misspelt number."
        )
        notes.append("Spark keeps no order of rows, so match them by their id.")
        if any(each.zoned for each in program.inputs.values()):
            notes.append("Set spark.sql.session.timeZone to UTC.")
    return [
        *notes,
        "Grades and cut-offs compare log-odds, in which every engine agrees to more digits than in a PD.",
    ]
