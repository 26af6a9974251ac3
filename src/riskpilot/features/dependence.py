"""What a feature cannot be made without: columns, and the tables that they are in or are reached through."""

from collections.abc import Iterable, Mapping
from fnmatch import fnmatchcase
from itertools import product

from riskpilot.data.derivations import Derivations
from riskpilot.data.errors import InputError, quoted, suggestion
from riskpilot.data.spec import APPLICATIONS
from riskpilot.data.table import filter_columns
from riskpilot.features.exclusions import Column, label
from riskpilot.features.plan import FeaturePlan
from riskpilot.features.planning import Planned


def inputs_of(
    features: Iterable[str], derive: Mapping[str, str], time: str | None
) -> dict[str, frozenset[str]]:
    """The application columns, look-up columns and aggregates behind each, besides the decision time."""
    derivations = Derivations(APPLICATIONS, derive)
    clock = derivations.sources([time] if time else [])
    return {name: frozenset(derivations.sources([name]) - clock) for name in features}


class Dependence:
    def __init__(self, planned: Planned) -> None:
        self._planned, plan = planned, planned.plan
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
        known, found = dict.fromkeys([*tables, *columns, *features, *planned.excluded]), set[str]()
        for item in items:
            own = [item] if item in known else [name for name in known if fnmatchcase(name, item)]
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
        for table in tables:
            if via := self._planned.plan.linked[table].link.via:
                tables.append(via)
        for table in dict.fromkeys(tables):
            columns += [each for own in self._links(table) for each in self._planned.lineage.ancestry(own)]
        return [*map(label, columns), *tables]

    def _links(self, name: str) -> list[Column]:
        """The columns that pick an application's rows of a table."""
        plan = self._planned.plan
        link, table = plan.linked[name].link, plan.linked[name].table
        own = [link.key, *link.timing_columns, *filter_columns(name, table.filter)]
        time = [plan.time] if plan.time and any(clock.unit is None for clock in link.clocks) else []
        return [(link.parent, link.parent_key), *product([name], own), *product([APPLICATIONS], time)]


def asked_for(plan: FeaturePlan) -> list[str]:
    """The names of all the tables, columns and features that a plan reads or makes, besides the id."""
    tables = {APPLICATIONS: plan.applications} | {name: each.table for name, each in plan.linked.items()}
    columns = [
        label((name, column))
        for name, table in tables.items()
        for column in (*table.columns, *table.keys, *table.derive)
        if (name, column) != (APPLICATIONS, plan.id)
    ]
    made = [name for each in plan.lookups.values() for name in each.columns]
    return [
        *plan.linked,
        *columns,
        *made,
        *(name for each in plan.histories.values() for name in each.aggregates),
    ]
