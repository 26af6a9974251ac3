"""One row through a forest: decide the splits column by column, then step all trees at once.

Every split starts as it would be for a pivot, the middle one of its column's thresholds. A number changes
only the splits between itself and the pivot, which is about a quarter of them. The rest is the batch
kernel's sweep, with the trees in the place of its rows.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from riskpilot.scoring.lanes import Bytes
from riskpilot.stats.arrays import Flags, Floats, Integers
from riskpilot.stats.kernels import kernel

_RUN = 8
_VECTOR = 128  # Trees are padded to a multiple of this, so that vector loops leave no remainder.
_BELOW, _ABOVE, _MISSING = range(3)
_AT_PIVOT, _FIRST_LEAF, _JUMP = range(3)


class RowLayout(NamedTuple):
    """The arguments of `add_leaves`, which are few and plain because each costs time in every call."""

    pivots: Floats
    first_runs: NDArray[np.uint32]
    """For each column, where its three lists start: below the pivot, above it, and missing."""
    bounds: Floats
    """A list is a few runs of splits. Each changes if the number exceeds its bound, and the bounds rise."""
    places: NDArray[np.uint32]
    """Where in a plane of `steps` those splits are."""
    steps: Bytes
    """Three planes of splits by trees: whether the pivot goes right, the first leaf, and the left leaves."""
    values: Floats
    """Trees by leaves."""


def row_layout(
    column: Integers, threshold: Floats, missing_left: Flags, spans: Bytes, leaves: Integers, values: Floats
) -> RowLayout:
    """From each split's test, first leaf and right child's first leaf; and the leaves of each tree."""
    most, columns = leaves.max(initial=1), column.max(initial=-1) + 1
    tree, step = np.nonzero(np.arange(most - 1) < leaves[:, None] - 1)
    ordered = np.append(threshold[np.lexsort((threshold, column))], 0.0)
    splits = np.bincount(column, minlength=columns)
    pivots = ordered[splits.cumsum() - (splits + 1) // 2]
    pivot_right = pivots[column] > threshold
    steps = np.zeros((3, most - 1, -(-len(leaves) // _VECTOR) * _VECTOR), np.uint8)
    steps[:, step, tree] = pivot_right, spans[:, 0], spans[:, 1] - spans[:, 0]

    # Below the pivot the number is negated: it is at most t exactly when -number exceeds the float below -t.
    with np.errstate(over="ignore"):
        bound = np.where(pivot_right, np.nextafter(-threshold, -np.inf), threshold)
    if_missing = np.flatnonzero(missing_left == pivot_right)
    lists = np.append(3 * column + np.where(pivot_right, _BELOW, _ABOVE), 3 * column[if_missing] + _MISSING)
    bound, place = np.append(bound, np.full(len(if_missing), -np.inf)), step * steps.shape[2] + tree
    order, lengths = np.lexsort((bound, lists)), np.bincount(lists, minlength=3 * columns)
    # Every list ends in padding, which no number exceeds and which points past the plane.
    runs = lengths // _RUN + 1
    first_runs = runs.cumsum() - runs
    filled = np.arange(len(order)) + np.repeat(_RUN * first_runs - (lengths.cumsum() - lengths), lengths)
    bounds, places = np.full(_RUN * runs.sum(), np.inf), np.full(_RUN * runs.sum(), steps[0].size, np.uint32)
    bounds[filled], places[filled] = bound[order], np.append(place, place[if_missing])[order]

    padded = np.zeros((len(leaves), most))
    padded[np.arange(most) < leaves[:, None]] = values
    return RowLayout(
        pivots,
        first_runs.astype(np.uint32),
        bounds.reshape(-1, _RUN),
        places.reshape(-1, _RUN),
        steps,
        padded,
    )


@kernel
def add_leaves(
    matrix: Floats,
    totals: Floats,
    pivots: Floats,
    first_runs: NDArray[np.uint32],
    bounds: Floats,
    places: NDArray[np.uint32],
    steps: Bytes,
    values: Floats,
) -> None:
    trees = np.uint64(steps.shape[2])
    changed, leaf = (
        np.empty(steps.shape[1] * steps.shape[2] + 1, np.uint8),
        np.empty(steps.shape[2], np.uint8),
    )
    for row in range(matrix.shape[1]):
        for place in range(len(changed)):
            changed[place] = 0
        for column in range(len(pivots)):
            number = matrix[column, row]
            above, missing = number > pivots[column], np.isnan(number)
            run = np.uint64(first_runs[np.uint64(3 * column + _ABOVE * above + _MISSING * missing)])
            number = 0.0 if missing else number * (2 * above - 1)
            while number > bounds[run, _RUN - 1]:
                for offset in range(_RUN):
                    changed[places[run, offset]] = 1
                run += np.uint64(1)
            for offset in range(_RUN - 1):
                changed[places[run, offset]] = number > bounds[run, offset]

        for tree in range(trees):
            leaf[tree] = 0
        for step in range(np.uint64(steps.shape[1])):
            for tree in range(trees):
                goes_right = changed[step * trees + tree] != steps[_AT_PIVOT, step, tree]
                is_there = leaf[tree] == steps[_FIRST_LEAF, step, tree]
                leaf[tree] += steps[_JUMP, step, tree] * (is_there & goes_right)
        total = 0.0
        for tree in range(np.uint64(len(values))):
            total += values[tree, leaf[tree]]
        totals[row] = total
