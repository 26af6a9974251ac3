"""A table's derived columns: what each is made from, and the order to compute them in."""

from collections.abc import Iterable, Mapping
from graphlib import CycleError, TopologicalSorter
from typing import TYPE_CHECKING

from riskpilot.data.errors import InputError
from riskpilot.data.expressions import parse_expression

if TYPE_CHECKING:
    from riskpilot.data.expressions.expression import Expression


class Derivations:
    def __init__(
        self, table: str, derive: Mapping[str, str], learned: Mapping[str, Iterable[str]] | None = None
    ) -> None:
        """`learned` has the columns that no expression makes, each with those that it reads."""
        parsed = {name: parse_expression(text, f"{table}.derive.{name}") for name, text in derive.items()}
        parents = {name: tuple(found.columns) for name, found in parsed.items()}
        parents |= {name: tuple(columns) for name, columns in (learned or {}).items()}
        try:
            order = list(TopologicalSorter(parents).static_order())
        except CycleError as error:
            circle = " -> ".join(error.args[1])
            raise InputError(
                f"{table}.derive goes round in a circle: {circle}. Give each a new name."
            ) from None
        self.expressions: dict[str, Expression] = {name: parsed[name] for name in order if name in parsed}
        self.parents = {name: parents[name] for name in order if name in parents}
        """What each is made from directly, in the order to compute them in."""

    def ancestry(self, columns: Iterable[str]) -> set[str]:
        """These columns and all that they are made from."""
        found = set(columns)
        for name, parents in reversed(self.parents.items()):
            if name in found:
                found.update(parents)
        return found

    def sources(self, columns: Iterable[str]) -> set[str]:
        """The underived columns that these are made from."""
        return self.ancestry(columns) - self.parents.keys()
