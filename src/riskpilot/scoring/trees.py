"""Decision trees as node arrays, and the kernels that add up their leaves.

Both kernels add the trees in order, starting from zero, so they agree to the last bit.
Indices in inner loops are unsigned, which spares Numba's check for negative ones.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from riskpilot.scoring.lanes import Lanes
from riskpilot.stats.arrays import Flags, Floats, Integers
from riskpilot.stats.kernels import kernel

LEAF = -1
MOST_LEAVES = 256
NODE_TYPES = {
    "roots": np.int32,
    "column": np.int32,
    "threshold": np.float64,
    "missing_left": np.bool_,
    "right": np.int32,
    "value": np.float64,
}

_FEW_ROWS = 12
_BLOCK = 512
_LANE_THRESHOLDS = 254  # A byte holds 0 for missing, and 1 plus the number of thresholds below.

Bytes = NDArray[np.uint8]


class _Layout(NamedTuple):
    """A lane is a column seen through at most 254 of its thresholds, so that a value is one byte."""

    lane_column: Integers
    lane_starts: Integers
    lane_thresholds: Floats
    """Each lane's thresholds, padded with infinity to a multiple of four."""
    split_starts: Integers
    split_lane: Integers
    splits: Bytes
    """For each split: the shift and the limit of its test, its first leaf, and its right child's."""
    leaf_starts: Integers
    leaf_values: Floats


@dataclass(frozen=True, eq=False)
class Trees:
    """Nodes in depth-first order, tree after tree: a split's left child is the node after it.

    A number goes left when it is at most the threshold. Construction checks the whole structure,
    because the kernels check nothing.
    """

    roots: Integers
    column: Integers
    """What a split tests; LEAF at a leaf."""
    threshold: Floats
    missing_left: Flags
    right: Integers
    """A split's right child; LEAF at a leaf."""
    value: Floats
    """A leaf's log-odds."""

    def __post_init__(self) -> None:
        for name, dtype in NODE_TYPES.items():
            array = getattr(self, name)
            if array.dtype != dtype or array.ndim != 1:
                raise ValueError(f"the trees' {name} must be a vector of {np.dtype(dtype)}")
            if name != "roots" and array.size != self.column.size:
                raise ValueError(f"the trees' {name} must have one entry for each node")
            if not np.isfinite(array).all():
                raise ValueError(f"the trees' {name} must be finite")
            private = array.copy()
            private.flags.writeable = False
            object.__setattr__(self, name, private)
        if (self.column < LEAF).any():
            raise ValueError("a split tests a negative column")
        roots, right = _links(self.column == LEAF)
        if not (np.array_equal(roots, self.roots) and np.array_equal(right, self.right)):
            raise ValueError("the nodes are not linked as whole trees in depth-first order")
        if (np.diff(roots, append=len(right)) >= 2 * MOST_LEAVES).any():
            raise ValueError(f"a tree has more than {MOST_LEAVES} leaves")

    @cached_property
    def width(self) -> int:
        """The number of columns that a matrix must have."""
        return int(self.column.max(initial=LEAF)) + 1

    @cached_property
    def lanes(self) -> Lanes:
        splits = self.column != LEAF
        return Lanes.of(self.column[splits], self.threshold[splits], self.missing_left[splits])

    def checked(self, matrix: Floats) -> Floats:
        """A matrix of columns by applications, with NaN for missing, as the kernels need it."""
        if matrix.ndim != 2 or len(matrix) < self.width:
            raise ValueError(f"the trees need a matrix of {self.width} columns, not of shape {matrix.shape}")
        return np.ascontiguousarray(matrix, dtype=np.float64)

    def log_odds(self, matrix: Floats) -> Floats:
        """The sum of the leaves that each application reaches."""
        matrix = self.checked(matrix)
        if matrix.shape[1] > _FEW_ROWS:
            return _sweep(matrix, self._layout)
        return _walk(
            matrix, self.roots, self.column, self.threshold, self.missing_left, self.right, self.value
        )

    @cached_property
    def _layout(self) -> _Layout:
        is_leaf = self.column == LEAF
        splits = np.flatnonzero(~is_leaf)
        lane, rank = np.empty((2, len(splits)), dtype=np.int64)
        lane_column: list[int] = []
        lanes: list[Floats] = []
        columns = self.column[splits]
        for column in np.unique(columns):
            own = np.flatnonzero(columns == column)
            thresholds, places = np.unique(self.threshold[splits[own]], return_inverse=True)
            lane[own], rank[own] = len(lanes) + places // _LANE_THRESHOLDS, places % _LANE_THRESHOLDS
            for start in range(0, len(thresholds), _LANE_THRESHOLDS):
                part = thresholds[start : start + _LANE_THRESHOLDS]
                lanes.append(np.append(part, np.full(-len(part) % 4, np.inf)))
                lane_column.append(column)

        bounds = np.append(self.roots, len(is_leaf))
        leaves_before = np.append(0, np.cumsum(is_leaf))
        first_leaf = leaves_before[:-1] - np.repeat(leaves_before[self.roots], np.diff(bounds))
        # Subtracting 1 wraps the missing byte round from 0 to 255, which sends it right.
        shift = np.where(self.missing_left[splits], 0, 1)
        tests = [shift, rank + 1 - shift, first_leaf[splits], first_leaf[self.right[splits]]]
        return _Layout(
            lane_column=np.array(lane_column, dtype=np.int64),
            lane_starts=np.cumsum([0, *map(len, lanes)]),
            lane_thresholds=np.concatenate([np.empty(0), *lanes]),
            split_starts=bounds - leaves_before[bounds],
            split_lane=lane,
            splits=np.column_stack(tests).astype(np.uint8),
            leaf_starts=leaves_before[bounds],
            leaf_values=self.value[is_leaf],
        )


def _links(is_leaf: Flags) -> tuple[Integers, Integers]:
    """The roots and right children that depth-first order implies."""
    # A split opens a branch and a leaf closes one. So a left subtree ends where the count of open
    # branches is back at its parent's, and a tree ends where that count reaches a new low.
    open_branches = np.append(0, np.cumsum(np.where(is_leaf, -1, 1)))
    bounds = np.flatnonzero(np.diff(np.minimum.accumulate(open_branches), prepend=1))
    if bounds[-1] != len(is_leaf):
        raise ValueError("the last tree is incomplete")
    order = np.argsort(open_branches, kind="stable")
    following = np.empty_like(order)
    following[order] = np.roll(order, -1)
    return bounds[:-1], np.where(is_leaf, LEAF, following[:-1])


@kernel
def _walk(
    matrix: Floats,
    roots: Integers,
    column: Integers,
    threshold: Floats,
    missing_left: Flags,
    right: Integers,
    value: Floats,
) -> Floats:
    """Take one row down all trees a level at a time, so that no step waits for the one before."""
    totals = np.empty(matrix.shape[1])
    nodes, unfinished = np.empty(len(roots), np.uint32), np.empty(len(roots), np.uint32)
    for row in range(matrix.shape[1]):
        count = 0
        for tree in range(len(roots)):
            nodes[tree] = roots[tree]
            unfinished[np.uint64(count)] = tree
            count += column[nodes[tree]] != LEAF
        while count:
            stepping, count = count, 0
            for place in range(stepping):
                walking = unfinished[place]
                node = nodes[walking]
                number = matrix[np.uint32(column[node]), row]
                goes_left = (number <= threshold[node]) | (np.isnan(number) & missing_left[node])
                child = np.uint32(right[node] ^ ((right[node] ^ (node + 1)) & -np.int32(goes_left)))
                nodes[walking] = child
                unfinished[np.uint64(count)] = walking
                count += column[child] != LEAF
        total = 0.0
        for tree in range(len(roots)):
            total += value[nodes[tree]]
        totals[row] = total
    return totals


@kernel
def _sweep(matrix: Floats, layout: _Layout) -> Floats:
    """Take a block of rows through every split, with no branches, so that the loops vectorise.

    Each row carries one byte: the leftmost leaf that it can still reach. In depth-first order a
    row is at a split exactly when that byte is the split's own first leaf.
    """
    lane_column, lane_starts, lane_thresholds, split_starts, split_lane, splits, leaf_starts, leaves = layout
    totals = np.empty(matrix.shape[1])
    codes = np.empty((len(lane_column), _BLOCK), np.uint8)
    below = np.empty(_BLOCK, np.int64)
    leaf = np.empty(_BLOCK, np.uint8)
    total = np.empty(_BLOCK)
    for start in range(0, matrix.shape[1], _BLOCK):
        rows = min(_BLOCK, matrix.shape[1] - start)
        for lane in range(len(lane_column)):
            numbers = matrix[lane_column[lane], start:]
            for row in range(rows):
                below[row] = 0
            # Comparing with every threshold vectorises, and is quicker than a binary search.
            for place in range(lane_starts[lane], lane_starts[lane + 1], 4):
                a, b = lane_thresholds[place], lane_thresholds[place + 1]
                c, d = lane_thresholds[place + 2], lane_thresholds[place + 3]
                for row in range(rows):
                    number = numbers[row]
                    below[row] += (number > a) + (number > b) + (number > c) + (number > d)
            for row in range(rows):
                codes[lane, row] = 0 if np.isnan(numbers[row]) else below[row] + 1

        for row in range(rows):
            total[row] = 0.0
            leaf[row] = 0
        for tree in range(len(split_starts) - 1):
            for split in range(split_starts[tree], split_starts[tree + 1]):
                tested = np.uint64(split_lane[split])
                shift, limit = splits[split, 0], splits[split, 1]
                first, jump = splits[split, 2], np.uint8(splits[split, 3] - splits[split, 2])
                for row in range(_BLOCK):
                    goes_right = (leaf[row] == first) & (np.uint8(codes[tested, row] - shift) > limit)
                    leaf[row] += jump * goes_right
            first_leaf = leaf_starts[tree]
            for row in range(rows):
                total[row] += leaves[np.uint64(first_leaf + leaf[row])]
            for row in range(rows):
                leaf[row] = 0
        for row in range(rows):
            totals[start + row] = total[row]
    return totals
