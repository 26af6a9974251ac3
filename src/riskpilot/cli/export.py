"""`riskpilot export`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option


def export(
    run: Annotated[
        Path, Argument(metavar="RUN", help="A run, its model folder, or a hand-written scorecard.")
    ],
    format: Annotated[str, Option(metavar="sql|pmml|xlsx", help="xlsx is for a scorecard.")],
    out: Annotated[Path, Option(metavar="FILE", help="Made-up test rows go beside it.")],
    dialect: Annotated[
        str | None,
        Option(metavar="duckdb|postgresql|sqlite|spark", help="Default: SQL that runs on the first three."),
    ] = None,
) -> None:
    """Write a model and its policy as SQL or PMML, or a scorecard as a workbook."""
    from riskpilot.workflows.export import export as write_export

    written = write_export(run, format=format, out=out, dialect=dialect)
    where = "on its sheet Applicants" if written.test_rows == written.path else f"in {written.test_rows}"
    print(f"Wrote {written.path}. Made-up test rows and their expected results are {where}.")
