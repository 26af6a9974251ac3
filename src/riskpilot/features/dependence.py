"""What a feature cannot be made without: columns, and the tables that they are in or are reached through."""

import re
from collections.abc import Collection, Iterable, Mapping
from fnmatch import fnmatchcase
from itertools import product

from riskpilot.data.derivations import Derivations
from riskpilot.data.errors import InputError, quoted, suggestion
from riskpilot.data.spec import APPLICATIONS
from riskpilot.data.table import filter_columns
from riskpilot.features.exclusions import Column, label
from riskpilot.features.planning import Planned


def inputs_of(
    features: Iterable[str],
    derive: Mapping[str, str],
    time: str | None,
    learned: Mapping[str, Iterable[str]] | None = None,
) -> dict[str, frozenset[str]]:
    """The application columns, look-up columns and aggregates behind each, besides the decision time."""
    derivations = Derivations(APPLICATIONS, derive, learned)
    clock = derivations.sources([time] if time else [])
    return {name: frozenset(derivations.sources([name]) - clock) for name in features}


class Dependence:
    def __init__(self, planned: Planned) -> None:
        self._planned, plan = planned, planned.whole
        self._made_by = {name: table for table, each in plan.histories.items() for name in each.aggregates}
        self._made_by |= {name: table for table, each in plan.lookups.items() for name in each.columns}

    def matching(self, items: Iterable[str], place: str) -> set[str]:
        """The tables, columns and features that these names or patterns stand for."""
        planned = self._planned
        columns = (
            label((name, column))
            for name, table in planned.tables.items()
            for column in (*table.raw.header, *table.plan.derive)
        )
        features = (feature.name for feature in planned.plan.features)
        tables = (name for name in planned.tables if name != APPLICATIONS)
        known, found = (
            dict.fromkeys([*tables, *columns, *features, *planned.excluded, *planned.learned]),
            set[str](),
        )
        for item in items:
            is_exact = item in known or _could_be_a_ratio(item, known)
            own = [item] if is_exact else [name for name in known if fnmatchcase(name, item)]
            if not own:
                raise InputError(
                    f"{place}: no table, column or feature matches {quoted(item)}. {suggestion(item, known)}"
                )
            found.update(own)
        return found

    def needs(self, feature: str) -> list[str]:
        """Itself, then the names of all the columns and tables behind it."""
        columns = self._planned.lineage.ancestry((APPLICATIONS, feature))
        tables = [
            self._made_by[name] for table, name in columns if table == APPLICATIONS and name in self._made_by
        ]
        return [
            *map(label, columns),
            *(x for table in dict.fromkeys(tables) for x in self.table_needs(table)),
        ]

    def why_barred(self, feature: str, barred: Collection[str]) -> str | None:
        """None if it needs nothing that `without` names."""
        cause = next((name for name in self.needs(feature) if name in barred), None)
        if not cause:
            return None
        origin = "It" if cause == feature else f"It needs {quoted(cause)}, which"
        return f"{origin} is listed under  without"

    def table_needs(self, name: str) -> list[str]:
        """The table, the columns that pick an application's rows of it, and the same of its `via`."""
        columns = (each for own in self._links(name) for each in self._planned.lineage.ancestry(own))
        via = self._planned.whole.linked[name].link.via
        return [name, *map(label, columns), *(self.table_needs(via) if via else ())]

    def _links(self, name: str) -> list[Column]:
        """The columns that pick an application's rows of a table."""
        plan = self._planned.whole
        link, table = plan.linked[name].link, plan.linked[name].table
        own = [link.key, *link.timing_columns, *filter_columns(name, table.filter)]
        time = [plan.time] if plan.time and any(clock.unit is None for clock in link.clocks) else []
        return [(link.parent, link.parent_key), *product([name], own), *product([APPLICATIONS], time)]


def ratio_readings(name: str) -> list[tuple[str, str, str]]:
    """Each way to read it as the name of an automatic ratio or difference.

    >>> ratio_readings("debt_to_income")
    [('debt', '_to_', 'income')]
    """
    joints = re.finditer("(?=(_to_|_less_))", name)
    return [(name[: at.start()], at[1], name[at.end(1) :].rstrip("_")) for at in joints]


def _could_be_a_ratio(name: str, known: Collection[str]) -> bool:
    """Automatic ratios and differences are made later."""
    return any(first in known and second in known for first, _, second in ratio_readings(name))
