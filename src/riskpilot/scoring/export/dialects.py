"""What differs between SQL engines: quoting, type names, and how to keep subqueries apart."""

import math
import re
from dataclasses import dataclass
from fractions import Fraction

from riskpilot.data.errors import quoted
from riskpilot.scoring.export.steps import Inexpressible

_SMALLEST_READ_EXACTLY = 1e-280
_SCALE = 2.0**-200


@dataclass(frozen=True)
class Dialect:
    engines: tuple[str, ...]
    materialized: str = ""
    """This, or `ending`, stops an optimiser from copying a subquery's expressions into each of their uses."""
    ending: str = ""
    double: str = "DOUBLE PRECISION"
    string: str = "TEXT"

    def name(self, column: str) -> str:
        _require_no_nul(column)
        return '"' + column.replace('"', '""') + '"'

    def text(self, value: str) -> str:
        _require_no_nul(value)
        return "'" + value.replace("'", "''") + "'"

    def number(self, value: float) -> str:
        if not value or abs(value) >= _SMALLEST_READ_EXACTLY:
            return float_literal(value)
        return f"(CAST({float_literal(value / _SCALE)} AS {self.double}) * {float_literal(_SCALE)})"

    def trim(self, side: str, value: str, characters: str) -> str:
        return f"{side.upper()}({value}, {self.text(characters)})"


class _PostgreSql(Dialect):
    def text(self, value: str) -> str:
        """An escape string means the same whatever `standard_conforming_strings` is."""
        if "\\" not in value and "\r" not in value:
            return super().text(value)
        return "E" + super().text(value.replace("\\", "\\\\").replace("\r", "\\r"))


class _Spark(Dialect):
    """Spark reads backslashes in text, and fills in ${...} anywhere in a query."""

    def name(self, column: str) -> str:
        _require_no_nul(column)
        if "${" in column:
            raise Inexpressible(
                f"Spark takes part of the column name {quoted(column)} for a variable. Rename it"
            )
        return "`" + column.replace("`", "``") + "`"

    def text(self, value: str) -> str:
        return "'" + re.sub(r"[\\'$\x00-\x1f]", lambda found: f"\\u{ord(found[0]):04x}", value) + "'"

    def trim(self, side: str, value: str, characters: str) -> str:
        return f"TRIM({'LEADING' if side == 'ltrim' else 'TRAILING'} {self.text(characters)} FROM {value})"


PORTABLE = Dialect(("DuckDB", "PostgreSQL", "SQLite"), materialized="MATERIALIZED ")
DIALECTS = {
    "duckdb": Dialect(("DuckDB",), materialized="MATERIALIZED "),
    "postgresql": _PostgreSql(("PostgreSQL",), ending="\n  OFFSET 0"),
    "sqlite": Dialect(("SQLite",), ending="\n  LIMIT -1 OFFSET 0"),
    "spark": _Spark(("Spark",), double="DOUBLE", string="STRING"),
}


def _require_no_nul(value: str) -> None:
    if "\0" in value:
        raise Inexpressible(
            f"{quoted(value)} holds a NUL character. Remove it from the data, and train again"
        )


def float_literal(value: float) -> str:
    """With an exponent, or DuckDB and Spark would read a decimal.

    SQLite rounds twice, and so misreads a text that lies nearly midway between two floats. More digits
    move it away from there.

    >>> float_literal(25000.0), float_literal(0.1), float_literal(1e-7)
    ('25000e0', '0.1e0', '1e-07')
    """
    written = repr(value).removesuffix(".0")
    gap = abs(value) - math.nextafter(abs(value), 0)
    if abs(Fraction(written) - Fraction(value)) > Fraction(gap) * Fraction(9, 20):
        written = f"{value:.18g}"
    return written if "e" in written else written + "e0"
