"""The `export` job: a model as SQL, PMML or a workbook, with made-up rows to test it by."""

import logging
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from riskpilot.data.errors import InputError, as_bad_input, listed, quoted, suggestion
from riskpilot.data.writing import check_target, replacing, write_table
from riskpilot.scoring.export.dialects import DIALECTS, PORTABLE
from riskpilot.scoring.export.made_up import finished_columns, made_up_rows
from riskpilot.scoring.export.pmml import model_pmml
from riskpilot.scoring.export.program import program_of
from riskpilot.scoring.export.sql import model_sql
from riskpilot.scoring.export.steps import Inexpressible
from riskpilot.scoring.model import Model
from riskpilot.scoring.policy import DECISIONS, REASON_COLUMNS
from riskpilot.scoring.storage import load
from riskpilot.scoring.terms import Forest

_FORMATS = {"sql": "SQL", "pmml": "PMML", "xlsx": "a workbook"}
_ROW_NUMBER = "riskpilot_made_up_row"
"""The first column of the test rows, by which a later export knows that it may replace them."""
_log = logging.getLogger("riskpilot")


@dataclass(frozen=True)
class Export:
    path: Path
    test_rows: Path
    """A CSV file beside it. A workbook holds its own."""


def export(run: Path | str | Model, *, format: str, out: Path | str, dialect: str | None = None) -> Export:
    """Write a run's model as "sql", "pmml" or "xlsx".

    `dialect` is "duckdb", "postgresql", "sqlite" or "spark". Without one, the SQL runs on the first three.
    """
    out = Path(out)
    _check_options(format, dialect, out)
    model = run if isinstance(run, Model) else load(run)
    check_target(out, [] if isinstance(run, Model) else _parts_of(Path(run)))
    try:
        if format == "xlsx":
            return _export_workbook(model, out)
        test_rows = _free_for_test_rows(out.with_name(f"{out.name}.test.csv"))
        program = program_of(model)
        text = (
            model_pmml(program)
            if format == "pmml"
            else model_sql(program, DIALECTS[dialect] if dialect else PORTABLE)
        )
        rows = _with_expected(model, made_up_rows(model))
    except Inexpressible as problem:
        raise InputError(f"This model cannot be written as {_FORMATS[format]}: {problem}.") from None
    with replacing(out) as file:
        file.write(text.encode())
        write_table(rows, test_rows)
    return Export(out, test_rows)


def _check_options(format: str, dialect: str | None, out: Path) -> None:
    if format not in _FORMATS:
        raise InputError(f"There is no format {quoted(format)}. {suggestion(format, _FORMATS)}")
    if dialect is not None and format != "sql":
        raise InputError("A dialect goes with the format sql. Leave it out.")
    if dialect is not None and dialect not in DIALECTS:
        raise InputError(f"There is no dialect {quoted(dialect)}. {suggestion(dialect, DIALECTS)}")
    if (named := out.suffix.lower().removeprefix(".")) != format and (named in _FORMATS or format == "xlsx"):
        raise InputError(f"{out}: the format is {format}, so end the name in .{format}")


def _parts_of(run: Path) -> list[Path]:
    if not (run / "model").is_dir():
        return [run]
    return [part for name in ("model", "evidence", "*.json", "*.html", "*.yaml") for part in run.glob(name)]


def _free_for_test_rows(path: Path) -> Path:
    with as_bad_input(path, "write"):
        if path.exists():
            with path.open("rb") as file:
                if file.read(len(_ROW_NUMBER)) != _ROW_NUMBER.encode():
                    raise InputError(f"The test rows would replace {path}, which no export wrote. Move it.")
    return path


def _with_expected(model: Model, rows: pl.DataFrame) -> pl.DataFrame:
    results = model.decide(finished_columns(model, rows))
    if model.policy:
        if unreached := [each for each in DECISIONS if each not in results["decision"]]:
            _log.warning(f"No made-up test row has the decision {listed(unreached)}.")
        if any(isinstance(term, Forest) for _, term in model.terms):
            _log.warning("The exported reasons are null, since the model has a forest.")
            results = results.with_columns(**dict.fromkeys(REASON_COLUMNS, pl.lit(None, pl.String)))
    numbers = pl.int_range(1, rows.height + 1, eager=True)
    ids = {name: numbers for name in (_ROW_NUMBER, model.card.plan.id) if name}
    return pl.DataFrame(ids | rows.to_dict() | {f"riskpilot_expects_{each.name}": each for each in results})


def _export_workbook(model: Model, out: Path) -> Export:
    from riskpilot.scoring.export.workbook import model_workbook, points_terms

    points_terms(model)
    if learned := model.card.plan.learned:
        raise Inexpressible(
            f"it takes finished features, and nobody could work out the learned {listed(learned)} by hand. "
            "Use  --format sql"
        )
    columns = finished_columns(model, made_up_rows(model))
    content = model_workbook(model, model.features_in(columns).unique(maintain_order=True))
    with replacing(out) as file:
        file.write(content)
    return Export(out, out)
