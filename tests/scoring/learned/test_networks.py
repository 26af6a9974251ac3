"""The saved networks with made-up weights. The tests of their training compare them with JAX."""

import json
import subprocess
import sys
from itertools import pairwise

import numpy as np
import polars as pl
import pytest

from riskpilot.features.records import Records
from riskpilot.scoring.learned import saved_from_data

LINE = {"knots": [-1.0, 0.0, 3.0], "scores": [-2.0, 0.1, 2.0]}
NUMBERS = [f"x{place}" for place in range(20)]
KIND = {"kind": "category", "feature": "kind", "levels": ["cash"], "values": [1], "other": 0, "missing": 0}


def quantities(names):
    column = {"kind": "quantity", "special": [98]}
    return [{"column": column | {"feature": name}, "flags_missing": True} | LINE for name in names]


def weights(shapes):
    random = np.random.default_rng(0)
    return {name: random.normal(0, 0.5, (2, *shape)).astype(np.float32) for name, shape in shapes.items()}


def sequence():
    document = {"kind": "sequence", "output": "rhythm", "history": "payments", "rows": 512, "units": 5}
    document["timing"] = {"inputs": quantities(["age", "gap"])}
    document["encoding"] = {"inputs": [*quantities(NUMBERS), {"column": KIND}]}
    shapes = {"from_input": (45, 15), "from_state": (5, 15), "input_bias": (15,), "state_bias": (5,)}
    return document | {"networks": 2}, weights(shapes | {"readout": (10,), "intercept": (1,)})


def autoencoder():
    document = {"kind": "autoencoder", "outputs": ["a", "b"], "units": [7, 2, 7], "networks": 2}
    document["encoding"] = sequence()[0]["encoding"]
    shapes = {}
    for place, (before, after) in enumerate(pairwise([41, 7, 2, 7, 20])):
        shapes |= {f"weights_{place}": (before, after), f"bias_{place}": (after,)}
    return document, weights(shapes) | {"usual_errors": np.full((2, 20), 0.3, np.float32)}


def awkward_rows(count):
    random = np.random.default_rng(1)
    odd = [np.nan, 98, 1e308, -1e308, 0, 3, np.nextafter(3, 0), np.nextafter(0, 1)]
    shape = len(NUMBERS), count
    values = np.where(random.random(shape) < 0.3, random.choice(odd, shape), random.normal(size=shape))
    kinds = pl.Series(["cash", "unseen", None]).sample(count, with_replacement=True, seed=0)
    return pl.DataFrame(dict(zip(NUMBERS, values, strict=True)) | {"kind": kinds}, nan_to_null=True)


def test_a_sequence_scores_alone_as_in_a_batch_to_the_last_bit():
    saved, lengths = saved_from_data(*sequence()), np.resize([0, 1, 3, 9, 40, 0, 2], 300)
    lengths[4] = 512
    offsets = np.append(0, lengths.cumsum())
    ages = np.concatenate([np.linspace(3, 0, length) for length in lengths])
    records = Records(offsets, ages, awkward_rows(offsets[-1]), {})
    batch = saved.log_odds(records, np.arange(300))
    np.testing.assert_array_equal(np.isfinite(batch), lengths > 0)
    np.testing.assert_array_equal([saved.log_odds(records, np.array([at]))[0] for at in range(300)], batch)
    assert not len(saved.log_odds(records, np.arange(0)))


def test_an_autoencoder_scores_alone_as_in_a_batch_to_the_last_bit():
    saved, frame = saved_from_data(*autoencoder()), awkward_rows(5000)
    batch = pl.DataFrame(saved.compute(pl.concat([frame, frame.clear(1)]), None))
    assert batch.row(-1) == (None, None)
    assert np.isfinite(batch[:-1].to_numpy()).all()
    for row in range(0, 5000, 25):
        assert pl.DataFrame(saved.compute(frame[row], None)).equals(batch[row])
    assert not len(saved.compute(frame.clear(), None)["a"])


@pytest.mark.parametrize("made", [sequence, autoencoder])
def test_every_array_is_checked(made):
    document, arrays = made()
    for name, array in arrays.items():
        for damaged, message in [
            (array[:1], f"{name} must be float32 of shape"),
            (array.astype(int), f"{name} must be float32 of shape"),
            (array * np.inf, f"{name} must be finite"),
        ]:
            with pytest.raises(ValueError, match=message):
                saved_from_data(document, arrays | {name: damaged})
        with pytest.raises(ValueError, match="the network needs the arrays"):
            saved_from_data(document, {other: each for other, each in arrays.items() if other != name})


@pytest.mark.parametrize("change", [{"knots": [0, 0, 1]}, {"scores": [0]}])
def test_an_inputs_line_is_checked(change):
    document, arrays = autoencoder()
    document["encoding"]["inputs"][0] |= change
    with pytest.raises(ValueError, match="rising knots and one score for each"):
        saved_from_data(document, arrays)


def test_scales_and_timing_are_checked():
    document, arrays = autoencoder()
    with pytest.raises(ValueError, match="usual_errors must be positive"):
        saved_from_data(document, arrays | {"usual_errors": arrays["usual_errors"] * 0})
    document, arrays = sequence()
    with pytest.raises(ValueError, match="timing reads only the quantities age and gap"):
        saved_from_data(document | {"timing": {"inputs": quantities(["age", "x0"])}}, arrays)


def test_neither_scoring_nor_proposing_imports_jax():
    script = (
        "import importlib, json, sys\n"
        "for layer in 'scoring', 'training':\n"
        "    for kind in 'sequence', 'autoencoder':\n"
        "        importlib.import_module(f'riskpilot.{layer}.learned.{kind}')\n"
        "print(json.dumps(list(sys.modules)))"
    )
    imported = json.loads(subprocess.run([sys.executable, "-c", script], capture_output=True).stdout)
    assert not {"jax", "equinox", "optax"} & {*imported}
