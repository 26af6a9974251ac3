"""Training one network for each fold by gradient descent, with early stopping.

Batches have one shape, so a step is compiled once for all folds. Every random number comes from NumPy.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import count
from typing import Any, TypeVar

import equinox as eqx
import jax
import numpy as np
import optax
from jax import Array
from numpy.typing import NDArray

from riskpilot.scoring.learned import Arrays
from riskpilot.stats.arrays import Floats, Integers
from riskpilot.stats.kernels import cores, in_parallel, slices
from riskpilot.training.budget import Budget
from riskpilot.training.learned.networks.lessons import BATCH, MOST_STEPS, Ending, Lesson, waves_of

Network = TypeVar("Network", bound=eqx.Module)
Batch = tuple[NDArray[Any], ...]
"""The arguments of a network's `loss`, by examples."""
_State = tuple[Any, Any, Any]
"""The network, its moving average, and the optimiser's moments."""

_LEARNING_RATE, _MOST_DECAY = 0.02, 1.0
_AVERAGING = 0.05
"""The weights that are judged and kept are a moving average, which takes out the noise of the last steps."""
_STEPS_PER_CHECK, _PATIENCE, _LEAST_PROGRESS = 20, 120, 0.002


def train_networks(
    build: Callable[..., Network],
    batch_of: Callable[[int, Integers], Batch],
    weights: Floats,
    lessons: Sequence[Lesson],
    *,
    penalty: float,
    seed: int,
    budget: Budget,
    advance: Callable[[float], None],
) -> tuple[list[Network], list[Ending]]:
    """`build` takes a `key`; `batch_of` takes a fold's number and places among the examples.

    Weights decay by `penalty` over the number of examples, so a small book is held back more.
    """
    shapes = eqx.filter_eval_shape(lambda: build(key=jax.random.key(0)))
    finished, ones = count(1), np.ones(BATCH, np.float32)

    # Compiled here, so that no fold spends its time on it, and no two threads do it at once.
    first, some = _at_random(shapes, np.random.default_rng(seed)), np.resize(lessons[0].learning, BATCH)
    _step(_start(first), batch_of(0, some), ones, _MOST_DECAY)
    _loss(first, batch_of(0, some), ones)

    def train(fold: int) -> tuple[Network, Ending]:
        own = budget.share(1 / (waves_of(len(lessons)) - fold // cores()))
        random = np.random.default_rng([seed, fold])
        # Scaled within the lesson, so that nothing about the fold's own rows reaches its network.
        scaled = (weights / weights[lessons[fold].learning].mean()).astype(np.float32)
        decay, start = min(penalty / len(lessons[fold].learning), _MOST_DECAY), _at_random(shapes, random)
        found = _descend(start, partial(batch_of, fold), scaled, lessons[fold], decay, random, own)
        advance(next(finished) / len(lessons))
        return found

    trained = in_parallel(train, range(len(lessons)))
    return [network for network, _ in trained], [ending for _, ending in trained]


def stacked(networks: Sequence[Arrays]) -> Arrays:
    return {name: np.ascontiguousarray([each[name] for each in networks]) for name in networks[0]}


def _descend(
    network: Network,
    batch_of: Callable[[Integers], Batch],
    weights: NDArray[np.float32],
    lesson: Lesson,
    decay: float,
    random: np.random.Generator,
    budget: Budget,
) -> tuple[Network, Ending]:
    checks = []
    for piece in slices(len(lesson.stopping), BATCH):
        rows = np.resize(lesson.stopping[piece], BATCH)
        checks.append((batch_of(rows), weights[rows] * (np.arange(BATCH) < piece.stop - piece.start)))

    state, batches = _start(network), _batches(lesson.learning, random)
    best, least, best_at = network, np.inf, 0
    mark, marked_at = np.inf, 0
    for step in range(1, MOST_STEPS + 1):
        rows = next(batches)
        state = _step(state, batch_of(rows), weights[rows], decay)
        late = budget.is_spent()
        if step % _STEPS_PER_CHECK and not late:
            continue
        loss = sum(float(_loss(state[1], *check)) for check in checks)
        if loss < least:
            best, least, best_at = state[1], loss, step
        if loss < mark * (1 - _LEAST_PROGRESS):
            mark, marked_at = loss, step
        if late or step - marked_at >= _PATIENCE:
            return best, Ending(best_at, out_of_time=late, at_limit=False)
    return best, Ending(best_at, out_of_time=False, at_limit=True)


def _batches(examples: Integers, random: np.random.Generator) -> Iterator[Integers]:
    waiting = examples[:0]
    while True:
        while len(waiting) < BATCH:
            waiting = np.append(waiting, random.permutation(examples))
        yield waiting[:BATCH]
        waiting = waiting[BATCH:]


def _at_random(shapes: Network, random: np.random.Generator) -> Network:
    """Biases start at 0, and weights within 1 / sqrt(inputs). JAX would compile a draw for each shape."""

    def draw(leaf: jax.ShapeDtypeStruct) -> NDArray[np.float32]:
        limit = leaf.shape[-1] ** -0.5 if leaf.ndim > 1 else 0
        return np.asarray(random.uniform(-limit, limit, leaf.shape), np.float32)

    network: Network = jax.tree.map(draw, shapes)
    return network


def _optimiser(decay: float) -> Any:
    adam = optax.adamw(_LEARNING_RATE, b2=0.99, weight_decay=decay)
    return optax.chain(optax.clip_by_global_norm(1.0), adam)


@jax.jit
def _start(network: Any) -> _State:
    return network, network, _optimiser(0).init(network)


@jax.jit
def _loss(network: Any, batch: Batch, weights: NDArray[np.float32]) -> Array:
    losses: Array = jax.vmap(network.loss)(*batch)
    return (losses * weights).mean()


@jax.jit
def _step(state: _State, batch: Batch, weights: NDArray[np.float32], decay: float) -> _State:
    network, average, moments = state
    updates, moments = _optimiser(decay).update(jax.grad(_loss)(network, batch, weights), moments, network)
    network = optax.apply_updates(network, updates)
    return network, optax.incremental_update(network, average, _AVERAGING), moments
