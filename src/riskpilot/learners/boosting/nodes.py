"""Trees as the libraries give them, and their way into one forest."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from riskpilot.learners.boosting.codes import Coded
from riskpilot.scoring.columns import Column
from riskpilot.scoring.forest import Forest
from riskpilot.scoring.trees import LEAF, Trees
from riskpilot.stats.arrays import Flags, Floats, Integers

LARGEST = float(np.finfo(np.float64).max)


@dataclass(frozen=True, eq=False)
class Nodes:
    """In any order. A number goes left when it is at most the threshold; a leaf's column is LEAF."""

    roots: Integers
    left: Integers
    right: Integers
    column: Integers
    threshold: Floats
    missing_left: Flags
    value: Floats
    gain: Floats


def single_leaf(log_odds: float) -> Nodes:
    none, zero = np.array([LEAF]), np.zeros(1)
    return Nodes(np.array([0]), none, none, none, zero, np.zeros(1, np.bool_), np.array([log_odds]), zero)


def joined(parts: Sequence[Nodes]) -> Nodes:
    """One after another. They number their columns alike."""
    starts = np.cumsum([0, *(len(part.column) for part in parts[:-1])])
    moved = [
        replace(part, roots=part.roots + start, left=part.left + start, right=part.right + start)
        for part, start in zip(parts, starts, strict=True)
    ]
    return Nodes(*(np.concatenate([getattr(part, each.name) for part in moved]) for each in fields(Nodes)))


def decoded(nodes: Nodes, coded: Sequence[Coded]) -> Nodes:
    """Splits on codes, as splits on the values that the codes stand for."""
    splits = np.flatnonzero(nodes.column != LEAF)
    column = nodes.column[splits]
    counts = np.array([len(each.thresholds) + 1 for each in coded], np.int64)
    edges = np.concatenate([[], *(np.append(each.thresholds, LARGEST) for each in coded)])
    null_like = np.array([-1 if each.null_like is None else each.null_like for each in coded])[column]
    highest_left = np.floor(nodes.threshold[splits]).clip(-1, counts[column] - 1).astype(np.int64)
    goes_left = np.where(null_like < 0, nodes.missing_left[splits], null_like <= highest_left)
    # No threshold is below every number, so a split that sends them all right is mirrored.
    mirrored = highest_left < 0
    threshold, missing_left = nodes.threshold.copy(), nodes.missing_left.copy()
    threshold[splits] = edges[(np.cumsum(counts) - counts)[column] + highest_left % counts[column]]
    missing_left[splits] = goes_left ^ mirrored
    left, right, swapped = nodes.left.copy(), nodes.right.copy(), splits[mirrored]
    left[swapped], right[swapped] = nodes.right[swapped], nodes.left[swapped]
    return replace(nodes, left=left, right=right, threshold=threshold, missing_left=missing_left)


def average(members: Sequence[tuple[Nodes, Sequence[Column]]]) -> tuple[Nodes, list[Column]]:
    """The mean of several models' log-odds, each with its own columns."""
    places: dict[Column, int] = {}
    parts = []
    for nodes, columns in members:
        own = np.array([*(places.setdefault(column, len(places)) for column in columns), LEAF])
        parts.append(replace(nodes, column=own[nodes.column], value=nodes.value / len(members)))
    return joined(parts), list(places)


def forest_of(nodes: Nodes, columns: Sequence[Column]) -> Forest:
    """With only the columns that are tested. Trees with no split are added to the first that has one."""
    is_split = nodes.column != LEAF
    roots, constant = (
        nodes.roots[is_split[nodes.roots]],
        nodes.value[nodes.roots[~is_split[nodes.roots]]].sum(),
    )
    if not len(roots):
        nodes, constant = single_leaf(constant), 0.0
        roots, is_split = nodes.roots, nodes.column != LEAF
    order, place = _depth_first(nodes, roots)
    is_split, column = is_split[order], nodes.column[order].astype(np.int32)
    tested, column[is_split] = np.unique(column[is_split], return_inverse=True)
    right: NDArray[Any] = np.full(len(order), LEAF, np.int32)
    right[is_split] = place[nodes.right[order[is_split]]]
    trees = Trees(
        roots=place[roots].astype(np.int32),
        column=column,
        threshold=np.where(is_split, nodes.threshold[order], 0.0),
        missing_left=is_split & nodes.missing_left[order],
        right=right,
        value=np.where(is_split, 0.0, nodes.value[order]),
    )
    return Forest(tuple(columns[each] for each in tested), trees).shifted(constant)


def _depth_first(nodes: Nodes, roots: Integers) -> tuple[Integers, Integers]:
    """The nodes under `roots` in depth-first order, and each node's place in that order."""
    levels, level = [], roots
    while len(splits := level[nodes.column[level] != LEAF]):
        levels.append(splits)
        level = np.append(nodes.left[splits], nodes.right[splits])
    size, place = np.ones(len(nodes.column), np.int64), np.full(len(nodes.column), -1)
    for splits in reversed(levels):
        size[splits] += size[nodes.left[splits]] + size[nodes.right[splits]]
    place[roots] = np.cumsum(size[roots]) - size[roots]
    for splits in levels:
        place[nodes.left[splits]] = place[splits] + 1
        place[nodes.right[splits]] = place[splits] + 1 + size[nodes.left[splits]]
    return np.argsort(place)[np.count_nonzero(place < 0) :], place
