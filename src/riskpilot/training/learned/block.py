"""Block models: a logistic regression over many weak columns becomes one feature."""

import re
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import replace
from fnmatch import fnmatchcase
from os.path import commonprefix

import polars as pl

from riskpilot import learners
from riskpilot.data.errors import counted, listed, quoted, suggestion
from riskpilot.data.learned.block import BlockSpec
from riskpilot.data.learned_spec import LearnedSpec
from riskpilot.features.catalogue import Feature
from riskpilot.scoring.learned.terms import TermFeatures
from riskpilot.training.budget import Budget
from riskpilot.training.glossary import spelled_out
from riskpilot.training.learned.contract import Candidate, Ground, Unsuitable, sources_of

_FEWEST_PROPOSED, _MOST_PROPOSALS = 8, 3
_SECONDS, _SECONDS_PER_CELL = 0.1, 5e-7


def propose(ground: Ground) -> Mapping[str, LearnedSpec] | Unsuitable:
    """Columns whose names begin alike, the largest family first. Aggregates are no weak columns."""
    families: dict[str, list[str]] = defaultdict(list)
    for feature in ground.features:
        if feature.window is None and (word := re.match(r"[^\W\d_]+", feature.name)):
            families[word[0]].append(feature.name)
    large = sorted((each for each in families.items() if len(each[1]) >= _FEWEST_PROPOSED), key=_less_size)
    return {
        f"{word[:30].lower()}_block": BlockSpec(method="block", columns=_shortest(names, ground))
        for word, names in large[:_MOST_PROPOSALS]
    } or Unsuitable(f"No {_FEWEST_PROPOSED} columns have names that begin alike. Name a block in the spec.")


def objection(spec: BlockSpec, ground: Ground) -> Unsuitable | None:
    names = [each.name for each in ground.features]
    for item in spec.columns:
        if any(_matches(name, item) for name in names):
            continue
        if barred := sorted(name for name in ground.sensitive if _matches(name, item)):
            return Unsuitable(
                f"{quoted(barred[0])} is protected, an id or has a set direction, so it may not be hidden "
                "inside a block."
            )
        if left_out := [name for name in ground.excluded if _matches(name, item)]:
            return Unsuitable(f"{quoted(left_out[0])} is no feature. {ground.excluded[left_out[0]]}")
        return Unsuitable(f"No feature matches {quoted(item)}. {suggestion(item, names)}")
    if len(members := _members(spec, ground)) < 2:
        return Unsuitable(f"A block needs two features or more, and this has only {quoted(members[0].name)}.")
    return None


def seconds(spec: BlockSpec, ground: Ground) -> float:
    return _SECONDS + _SECONDS_PER_CELL * len(ground.rows.outcomes) * len(_members(spec, ground))


def fit(
    name: str, spec: BlockSpec, ground: Ground, budget: Budget, advance: Callable[[float], None]
) -> Candidate | Unsuitable:
    members = _members(spec, ground)
    names = [each.name for each in members]
    rows = replace(ground.rows, frame=ground.rows.frame[names], features=members)
    found = learners.fit("logistic", rows, seed=ground.seed, advance=advance)
    if not found.term.inputs:
        return Unsuitable("A logistic model of its columns did no better than a constant, out of fold.")
    summary = f"A logistic model of {counted(len(names), 'column')}. Strongest: {listed(found.importance)}."
    others = [*ground.sensitive, *ground.excluded]
    if unread := sorted(each for each in others if any(_matches(each, item) for item in spec.columns)):
        summary += f" It may not read {listed(unread)}."
    feature = Feature(
        name=name, kind="number", description=_description(name, len(names)), source=sources_of(members)
    )
    return Candidate(
        (feature,),
        TermFeatures({name: found.term}),
        {name: pl.Series(name, found.out_of_fold)},
        summary=summary,
    )


def _less_size(family: tuple[str, list[str]]) -> int:
    return -len(family[1])


def _matches(name: str, item: str) -> bool:
    return name == item or fnmatchcase(name, item)


def _members(spec: BlockSpec, ground: Ground) -> tuple[Feature, ...]:
    return tuple(each for each in ground.features if any(_matches(each.name, item) for item in spec.columns))


def _shortest(names: list[str], ground: Ground) -> tuple[str, ...]:
    """A pattern, if one stands for just these."""
    pattern = f"{commonprefix(names)}*"
    found = [each.name for each in ground.features if _matches(each.name, pattern)]
    return (pattern,) if found == names else tuple(names)


def _description(name: str, columns: int) -> str:
    subject = spelled_out(name.removesuffix("_block"))
    return f"Risk shown by {subject} ({columns} details taken together)"
