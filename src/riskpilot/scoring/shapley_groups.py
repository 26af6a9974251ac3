"""A forest's leaves in groups that depend on few tests between them, so that each group shares a table.

A row's pattern in a group has one bit for each of those tests, set where the row goes right.
All the leaves of an oblivious tree fall into one group.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from riskpilot.data.errors import InputError
from riskpilot.scoring.trees import LEAF, Trees
from riskpilot.stats.arrays import Flags, Floats, Integers
from riskpilot.stats.kernels import kernel

DEEPEST = 12
_SHARED_TESTS = 6  # A group grows beyond this only as far as one leaf's own path does.
_CELLS_PER_SECTION = 2**18
_NO_TEST = -1

Unsigned = NDArray[np.uint32]


class Section(NamedTuple):
    """As many groups as are tabulated at a time. Each `_starts` has an entry for each group, and the end."""

    test_starts: Unsigned
    tests: Unsigned
    """As `Lanes` packs them."""
    test_slots: Unsigned
    """Which of its group's features a test reads."""
    slot_starts: Unsigned
    slot_inputs: Unsigned
    """The group's features, as places in the forest's inputs."""
    leaf_starts: Unsigned
    lefts: Unsigned
    """The tests at which a leaf's path goes left, as bits."""
    rights: Unsigned
    values: Floats
    cell_starts: Unsigned
    """A group has a cell for each pattern."""
    table_starts: Unsigned
    """Its table has a number for each cell and slot."""


def sections_of(trees: Trees, input_of_column: Integers) -> list[Section]:
    paths, goes_right = _paths(trees)
    if not paths.size:
        return []
    group, (lefts, rights) = np.empty(len(paths), np.int64), np.zeros((2, len(paths)), np.uint32)
    tests = np.full((len(paths), max(_SHARED_TESTS, paths.shape[1])), _NO_TEST)
    _group_leaves(paths, goes_right, group, lefts, rights, tests)
    tests = tests[: group[-1] + 1]
    used = tests != _NO_TEST

    inputs = input_of_column[trees.lanes.columns[tests >> 9]]
    first_alike = (inputs[:, :, None] == inputs[:, None, :]).argmax(axis=2)
    opens_slot = used & (first_alike == np.arange(tests.shape[1]))
    slots = np.take_along_axis(opens_slot.cumsum(axis=1) - 1, first_alike, axis=1)
    cells, widths, leaf_counts = 2 ** used.sum(axis=1), opens_slot.sum(axis=1), np.bincount(group)
    values, first_leaves = trees.value[trees.column == LEAF], _starts(leaf_counts)

    def section(own: Integers) -> Section:
        leaf_starts = _starts(leaf_counts[own])
        moved = first_leaves[own].astype(np.int64) - leaf_starts[:-1]
        leaves = np.arange(leaf_starts[-1]) + np.repeat(moved, leaf_counts[own])
        return Section(
            test_starts=_starts(used[own].sum(axis=1)),
            tests=tests[own][used[own]].astype(np.uint32),
            test_slots=slots[own][used[own]].astype(np.uint32),
            slot_starts=_starts(widths[own]),
            slot_inputs=inputs[own][opens_slot[own]].astype(np.uint32),
            leaf_starts=leaf_starts,
            lefts=lefts[leaves],
            rights=rights[leaves],
            values=values[leaves],
            cell_starts=_starts(cells[own]),
            table_starts=_starts(cells[own] * widths[own]),
        )

    # Groups of one shape go together, so that the processor predicts where the kernels' loops end.
    order = np.lexsort((widths, cells))
    breaks = np.flatnonzero(np.diff(cells[order].cumsum() // _CELLS_PER_SECTION)) + 1
    return [section(own) for own in np.split(order, breaks)]


def _starts(sizes: Integers) -> Unsigned:
    return np.append(0, sizes.cumsum()).astype(np.uint32)


def _paths(trees: Trees) -> tuple[Integers, Flags]:
    """For each leaf, the tests from it up to the root and the side that leads to it."""
    splits = np.flatnonzero(trees.column != LEAF)
    above_roots = len(trees.column)
    parent, test = np.full(above_roots + 1, above_roots), np.full(above_roots + 1, _NO_TEST)
    parent[splits + 1] = parent[trees.right[splits]] = splits
    test[splits] = trees.lanes.tests
    levels = [np.flatnonzero(trees.column == LEAF)]
    while ((parents := parent[levels[-1]]) != above_roots).any():
        if len(levels) > DEEPEST:
            raise InputError(
                f"A tree is more than {DEEPEST} levels deep, and the work of explaining it exactly triples "
                f"with each level. Train with a depth of at most {DEEPEST}."
            )
        levels.append(parents)
    nodes = np.column_stack(levels)
    return test[nodes[:, 1:]], nodes[:, :-1] != nodes[:, 1:] + 1


@kernel
def _group_leaves(
    paths: Integers, goes_right: Flags, groups: Integers, lefts: Unsigned, rights: Unsigned, tests: Integers
) -> None:
    """Take the leaves in order, and open a new group whenever a leaf would make the last one too large."""
    group = size = 0
    for leaf in range(len(paths)):
        depth = unknown = 0
        while depth < paths.shape[1] and paths[leaf, depth] != _NO_TEST:
            known = False
            for bit in range(size):
                known |= tests[group, bit] == paths[leaf, depth]
            unknown += not known
            depth += 1
        if unknown and size + unknown > max(_SHARED_TESTS, depth):
            group, size = group + 1, 0
        groups[leaf] = group
        for step in range(depth):
            bit = 0
            while bit < size and tests[group, bit] != paths[leaf, step]:
                bit += 1
            tests[group, bit] = paths[leaf, step]
            size += bit == size
            if goes_right[leaf, step]:
                rights[leaf] |= 1 << bit
            else:
                lefts[leaf] |= 1 << bit
