"""The two networks in JAX. `scoring.learned` runs the same arithmetic from their `arrays`."""

from itertools import pairwise

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax import Array

from riskpilot.scoring.learned import Arrays


class Recurrent(eqx.Module):
    cell: eqx.nn.GRUCell
    readout: eqx.nn.Linear

    def __init__(self, width: int, units: int, *, key: Array) -> None:
        self.cell = eqx.nn.GRUCell(width, units, key=key)
        self.readout = eqx.nn.Linear(2 * units, 1, key=key)

    def __call__(self, steps: Array, present: Array) -> Array:
        """One application's log-odds, less the book's. Padding leaves the state as it is."""

        def read(state: Array, row: tuple[Array, Array]) -> tuple[Array, Array]:
            state = jnp.where(row[1], self.cell(row[0], state), state)
            return state, state * row[1]

        last, states = jax.lax.scan(read, jnp.zeros(self.cell.hidden_size, steps.dtype), (steps, present))
        return self.readout(jnp.concatenate([last, states.sum(axis=0) / present.sum()]))[0]

    def loss(self, steps: Array, present: Array, base: Array, outcome: Array) -> Array:
        return jnp.asarray(optax.sigmoid_binary_cross_entropy(base + self(steps, present), outcome))

    def arrays(self, base: float) -> Arrays:
        return {
            "from_input": np.asarray(self.cell.weight_ih).T,
            "from_state": np.asarray(self.cell.weight_hh).T,
            "input_bias": np.asarray(self.cell.bias),
            "state_bias": np.asarray(self.cell.bias_n),
            "readout": np.asarray(self.readout.weight)[0],
            "intercept": np.asarray(self.readout.bias) + np.float32(base),
        }


class Bottleneck(eqx.Module):
    layers: tuple[eqx.nn.Linear, ...]

    def __init__(self, sizes: tuple[int, ...], *, key: Array) -> None:
        self.layers = tuple(eqx.nn.Linear(before, after, key=key) for before, after in pairwise(sizes))

    def __call__(self, inputs: Array) -> Array:
        for place, layer in enumerate(self.layers):
            inputs = jnp.tanh(layer(inputs)) if place % 2 == 0 else layer(inputs)
        return inputs

    def loss(self, inputs: Array, targets: Array) -> Array:
        return jnp.mean(jnp.where(jnp.isnan(targets), 0, self(inputs) - jnp.nan_to_num(targets)) ** 2)

    def arrays(self) -> Arrays:
        weights = {f"weights_{place}": np.asarray(each.weight).T for place, each in enumerate(self.layers)}
        return weights | {f"bias_{place}": np.asarray(each.bias) for place, each in enumerate(self.layers)}
