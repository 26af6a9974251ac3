"""Reading a money spec's expressions on past loans."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from riskpilot.data.errors import InputError, quoted
from riskpilot.data.expressions import parse_expression
from riskpilot.data.money_spec import CashFlows
from riskpilot.scoring.money import Money
from riskpilot.stats.arrays import Floats
from riskpilot.training.portfolio import Cohort, Portfolio


@dataclass(frozen=True)
class Loans:
    portfolio: Portfolio
    cohort: Cohort

    def values(self, text: str, key: str) -> pl.Series:
        expression = parse_expression(text, f"money.{key}")
        columns, special = self._columns(expression.columns, f"money.{key}")
        return expression.evaluate(columns, len(self.cohort.rows), special)[0]

    def numbers(self, text: str, key: str) -> Floats:
        """NaN for null."""
        values = self.values(text, key)
        if values.dtype != pl.Float64:
            seen = values.drop_nulls().head(1).to_list()
            raise InputError(
                f"money.{key}, {quoted(text)}: this must be a number"
                + (f", and it holds {quoted(seen[0])}." if seen else ".")
                + " Convert it, as in  CAST(REPLACE(term, 'months', '') AS DOUBLE)"
            )
        return values.to_numpy()

    def steps(self, money: Money) -> dict[str, pl.Series]:
        columns, special = self._columns(money.inputs, "money")
        return money.evaluate(columns, self.cohort.pds, special)

    def receipts(self, flows: CashFlows) -> dict[str, Floats]:
        """Each cash flow by its key. A negative payment is as unknown as a null one."""
        paid = {
            key: self.numbers(text, f"cash_flows.{key}")
            for key, text in flows.model_dump(exclude_none=True).items()
        }
        return {
            key: amounts if key == "recoveries" else np.where(amounts < 0, np.nan, amounts)
            for key, amounts in paid.items()
        }

    def _columns(
        self, names: tuple[str, ...], place: str
    ) -> tuple[dict[str, pl.Series], dict[str, tuple[float, ...]]]:
        columns = self.portfolio.columns(names, place)
        rows = self.cohort.rows
        return {name: values.gather(rows) for name, values in columns.items()}, self.portfolio.special(names)
