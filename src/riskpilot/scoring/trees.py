"""Decision trees as node arrays, and the kernels that add up their leaves.

Both kernels add the trees in order, starting from zero, so they agree to the last bit.
Indices in inner loops are unsigned, which spares Numba's check for negative ones.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from riskpilot.scoring.lanes import Bytes, Lanes
from riskpilot.scoring.one_row import RowLayout, add_leaves, row_layout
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

_FEW_ROWS = 40
_BLOCK = 512


class _Layout(NamedTuple):
    split_starts: Integers
    tests: NDArray[np.uint32]
    spans: Bytes
    """For each split, its first leaf and its right child's, counted within the tree."""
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
        rows = matrix.shape[1]
        totals = np.empty(rows)
        if rows <= _FEW_ROWS:
            add_leaves(matrix, totals, *self._row_layout)
        else:
            _sweep(self.lanes.encode(matrix, _BLOCK), self._layout, totals)
        return totals

    @cached_property
    def _layout(self) -> _Layout:
        is_leaf = self.column == LEAF
        splits = np.flatnonzero(~is_leaf)
        bounds = np.append(self.roots, len(is_leaf))
        leaves_before = np.append(0, np.cumsum(is_leaf))
        first_leaf = leaves_before[:-1] - np.repeat(leaves_before[self.roots], np.diff(bounds))
        return _Layout(
            split_starts=bounds - leaves_before[bounds],
            tests=self.lanes.tests,
            spans=np.column_stack([first_leaf[splits], first_leaf[self.right[splits]]]).astype(np.uint8),
            leaf_starts=leaves_before[bounds],
            leaf_values=self.value[is_leaf],
        )

    @cached_property
    def _row_layout(self) -> RowLayout:
        splits, layout = self.column != LEAF, self._layout
        tests = self.column[splits], self.threshold[splits], self.missing_left[splits]
        return row_layout(*tests, layout.spans, np.diff(layout.leaf_starts), layout.leaf_values)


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
def _sweep(codes: Bytes, layout: _Layout, totals: Floats) -> None:
    """Take a block of rows through every split, with no branches, so that the loops vectorise.

    Each row carries one byte: the leftmost leaf that it can still reach. In depth-first order a
    row is at a split exactly when that byte is the split's own first leaf.
    """
    split_starts, tests, spans, leaf_starts, leaves = layout
    leaf = np.empty(_BLOCK, np.uint8)
    total = np.empty(_BLOCK)
    for block in range(len(codes)):
        start = block * _BLOCK
        rows = min(_BLOCK, len(totals) - start)
        for row in range(_BLOCK):
            total[row] = 0.0
            leaf[row] = 0
        for tree in range(len(split_starts) - 1):
            for split in range(split_starts[tree], split_starts[tree + 1]):
                test = tests[split]
                lane, shift, limit = np.uint32(test >> 9), np.uint8(test >> 8 & 1), np.uint8(test)
                first, jump = spans[split, 0], np.uint8(spans[split, 1] - spans[split, 0])
                for row in range(_BLOCK):
                    goes_right = (leaf[row] == first) & (np.uint8(codes[block, lane, row] - shift) > limit)
                    leaf[row] += jump * goes_right
            first_leaf = leaf_starts[tree]
            for row in range(rows):
                total[row] += leaves[np.uint64(first_leaf + leaf[row])]
            for row in range(_BLOCK):
                leaf[row] = 0
        for row in range(rows):
            totals[start + row] = total[row]
