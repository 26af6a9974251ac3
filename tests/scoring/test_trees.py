from dataclasses import replace
from itertools import product

import numpy as np
import pytest

from riskpilot.scoring.trees import NODE_TYPES, Trees


def random_trees(random, leaves):
    """Trees of the given sizes, as nested tuples and as node arrays."""
    nodes = {name: [] for name in NODE_TYPES}

    def grow(count):
        place = len(nodes["column"])
        test = (random.integers(3), random.normal(), random.random() < 0.5) if count > 1 else (-1, 0, False)
        for name, value in zip(list(NODE_TYPES)[1:], (*test, -1, random.normal()), strict=True):
            nodes[name].append(value)
        if count == 1:
            return nodes["value"][place]
        on_left = random.integers(1, count)
        left = grow(on_left)
        nodes["right"][place] = len(nodes["column"])
        return (*test, left, grow(count - on_left))

    nested = []
    for count in leaves:
        nodes["roots"].append(len(nodes["column"]))
        nested.append(grow(count))
    return nested, Trees(**{name: np.array(nodes[name], dtype) for name, dtype in NODE_TYPES.items()})


def descend(tree, row):
    while isinstance(tree, tuple):
        column, threshold, missing_left, left, right = tree
        tree = left if (missing_left if np.isnan(row[column]) else row[column] <= threshold) else right
    return tree


@pytest.mark.parametrize("leaves", [[], [1], [2, 1, 15], [256] * 8, [4] * 130])
def test_both_kernels_equal_plain_descent_to_the_last_bit(leaves):
    random = np.random.default_rng(0)
    nested, trees = random_trees(random, leaves)  # The last has more thresholds a column than a byte holds.
    near = np.concatenate([trees.threshold, np.nextafter(trees.threshold, 9), [-1e308, 1e308]])
    matrix = np.where(random.random((3, 1300)) < 0.1, np.nan, random.choice(near, (3, 1300)))
    expected = [np.cumsum([0.0, *(descend(tree, row) for tree in nested)])[-1] for row in matrix.T]
    assert trees.log_odds(matrix).tolist() == expected
    assert [trees.log_odds(matrix[:, [row]])[0] for row in range(1300)] == expected
    assert trees.log_odds(matrix[:, :5]).tolist() == expected[:5]


def test_both_kernels_agree_at_the_ends_of_the_floats():
    random = np.random.default_rng(0)
    largest = np.finfo(float).max
    ends = [-largest, -5e-324, -0.0, 0.0, 5e-324, largest]
    matrix = np.array(list(product([*ends, -np.inf, np.inf, np.nan], repeat=3))).T
    for leaves in ([2], [9] * 3, [15] * 40):
        trees = random_trees(random, leaves)[1]
        trees = replace(trees, threshold=random.choice(ends, len(trees.column)))
        rows = [trees.log_odds(matrix[:, [row]])[0] for row in range(matrix.shape[1])]
        assert trees.log_odds(matrix).tolist() == rows


def test_limits():
    random = np.random.default_rng(0)
    with pytest.raises(ValueError, match="more than 256 leaves"):
        random_trees(random, [257])
    with pytest.raises(ValueError, match="need a matrix of 3 columns"):
        random_trees(random, [50])[1].log_odds(np.zeros((2, 5)))
