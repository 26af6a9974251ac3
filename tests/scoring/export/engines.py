"""Independent engines that run an export, and the check that they agree with our own scoring.

An engine has `write(model)`, `write_steps(outputs)` and `run(export, frame)`. See the fixture `engine`.
"""

import shutil
import sqlite3
import subprocess
from contextlib import closing
from datetime import date

import duckdb
import numpy as np
import openpyxl
import polars as pl
import pytest
from adbc_driver_postgresql import dbapi

from riskpilot.scoring.export.dialects import DIALECTS, PORTABLE
from riskpilot.scoring.export.pmml import document, model_pmml
from riskpilot.scoring.export.program import program_of
from riskpilot.scoring.export.sql import model_sql, select
from riskpilot.scoring.terms import Forest
from tests.conftest import absent

PORTABLE_ENGINES = ["duckdb", "sqlite", "postgresql"]
once_per_engine = pytest.mark.parametrize("engine", [*PORTABLE_ENGINES, "jpmml"], indirect=True)
"""For a costly test that a database's own dialect would add nothing to."""


def _floats(frame):
    """For the engines that have no decimals."""
    return frame.with_columns(pl.selectors.decimal().cast(pl.String).cast(pl.Float64))


class Database:
    def __init__(self, dialect=None):
        self.dialect = DIALECTS[dialect] if dialect else PORTABLE

    def write(self, model):
        return model_sql(program_of(model), self.dialect)

    def write_steps(self, outputs):
        return select(outputs, self.dialect, None, {})


class DuckDb(Database):
    def run(self, sql, frame):
        with duckdb.connect(config={"threads": 1, "autoinstall_known_extensions": False}) as connection:
            connection.register("given", frame.to_arrow())
            connection.execute("CREATE TABLE applications AS FROM given")
            return connection.sql(sql).pl()


class Sqlite(Database):
    def run(self, sql, frame):
        with closing(sqlite3.connect(":memory:")) as connection:
            connection.execute(f"CREATE TABLE applications ({', '.join(map(PORTABLE.name, frame.columns))})")
            rows = [
                [str(cell) if isinstance(cell, date) else cell for cell in row]
                for row in _floats(frame).rows()
            ]
            connection.executemany(f"INSERT INTO applications VALUES ({', '.join('?' * frame.width)})", rows)
            cursor = connection.execute(sql)
            names = [each[0] for each in cursor.description]
            return pl.DataFrame(cursor.fetchall(), names, orient="row", infer_schema_length=None)


class PostgreSql(Database):
    def __init__(self, url, dialect=None):
        super().__init__(dialect)
        self.url = url

    def run(self, sql, frame):
        with dbapi.connect(self.url) as connection, connection.cursor() as cursor:
            cursor.adbc_ingest("applications", frame.to_arrow(), temporary=True)
            cursor.execute("ANALYZE applications")
            cursor.execute("SET TIME ZONE 'Asia/Kolkata'")
            cursor.execute(sql)
            return pl.DataFrame(cursor.fetch_arrow_table())


class Spark(Database):
    def __init__(self, session, folder):
        super().__init__("spark")
        self.session, self.folder = session, folder

    def run(self, sql, frame):
        frame.write_parquet(self.folder / "applications.parquet")
        self.session.read.parquet(str(self.folder / "applications.parquet")).createOrReplaceTempView(
            "applications"
        )
        result = self.session.sql(sql)
        return pl.DataFrame(
            list(map(tuple, result.collect())), result.columns, orient="row", infer_schema_length=None
        )


class Jpmml:
    """The reference evaluator of PMML, which also checks the document against the standard."""

    def __init__(self, backend):
        self.backend = backend

    def write(self, model):
        return model_pmml(program_of(model))

    def write_steps(self, outputs):
        return document(outputs, {}, {}, [])

    def run(self, pmml, frame):
        from jpmml_evaluator import LoadingModelEvaluatorBuilder, PythonEvaluatorUtil

        evaluator = LoadingModelEvaluatorBuilder(self.backend).loadBytes(pmml.encode()).build()
        cells = _floats(frame).with_columns(pl.selectors.temporal().cast(pl.String)).to_dict(as_series=False)
        given = {"columns": list(cells), "data": list(cells.values())}
        found = PythonEvaluatorUtil.evaluateAll(self.backend, evaluator.javaEvaluator, given, None, 1)
        if errors := found["errors"]:
            raise ValueError(next(filter(None, errors)))
        named = zip(found["columns"], found["data"], strict=True)
        results = pl.DataFrame({name: values for name, values in named if name})
        return results.rename(lambda name: name.removeprefix("riskpilot_"))


def recalculated(path, sheet):
    """A sheet as LibreOffice calculates it, once the results that the workbook came with are gone."""
    office = shutil.which("soffice") or absent("LibreOffice is not installed.")
    bare = path.with_name("bare.xlsx")
    openpyxl.load_workbook(path).save(bare)
    profile, out = path.parent / "profile", path.parent / "calculated"
    command = [office, f"-env:UserInstallation={profile.as_uri()}", "--headless", "--convert-to", "xlsx"]
    subprocess.run([*command, "--outdir", out, bare], check=True, capture_output=True)
    headings, *rows = openpyxl.load_workbook(out / bare.name, data_only=True)[sheet].values
    return {heading: list(cells) for heading, cells in zip(headings, zip(*rows, strict=True), strict=True)}


def assert_same_scores(results, expected, model):
    """Promise: the PD to 1e-9, and the same grade, decision and reasons. A forest's reasons are null."""
    has_forest = any(isinstance(term, Forest) for _, term in model.terms)
    rated = [name for name in expected.columns if name != model.card.plan.id]
    assert results.columns in (expected.columns, rated) or results.columns[1:] == rated
    for name in set(expected.columns) & set(results.columns):
        if name == "pd" or (name == "score" and model.card.rating.score == "from the PD"):
            np.testing.assert_allclose(results[name], expected[name], rtol=1e-9, atol=0)
        elif name.startswith("reason_") and has_forest:
            assert results[name].null_count() == results.height
        else:
            assert results[name].to_list() == expected[name].to_list(), name
