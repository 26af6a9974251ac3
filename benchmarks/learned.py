"""Each method of learning features: what it recovers, whether it is fooled, its real gains, and its time.

`python -m benchmarks.learned [simulated|fooled|real|timing]... [METHOD]...` runs some parts or methods alone.
"""

import logging
import os
import sys
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl
import yaml

import riskpilot
from benchmarks.learned_books.trials import learn, share_of_gap, with_near_copies, with_shuffled_labels
from benchmarks.timing import median_seconds
from examples.taiwan.months import as_history
from riskpilot.data.learned_spec import METHODS
from riskpilot.training.learned.results import Gain
from riskpilot.training.learned.trial import helps
from riskpilot.training.split import TRAINING
from riskpilot.validation.wording import shown
from riskpilot.workflows.evidence import read_portfolio
from tests.examples.published import EXAMPLES, restore_example

STACK = "stack"
"""A model and not a feature, so it is measured by a whole run."""
EVERY_METHOD = (*METHODS, STACK)
SIZES = (2_000, 10_000)
_ROWS_TO_FOOL = 3_000
_REAL_SETS = ("berka", "home_credit", "taiwan", "polish")


def simulated(methods):
    for method in methods:
        module = _books(method)
        book, without = (module.book(module.APPLICATIONS, signal=signal) for signal in (True, False))
        (found,), (absent,) = (_tried(each.spec, each.tables) for each in (book, without))
        share = share_of_gap(book, found.rows, found.plain_auc, found.gain)
        yield (
            f"{method}, {module.APPLICATIONS:,} simulated applications: recovers {share:.0%} of the gap to "
            f"the true PD, {found}. Without its signal: {absent}"
        )


def fooled(methods):
    for method in methods:
        shuffled = with_shuffled_labels(_books(method).book(_ROWS_TO_FOOL))
        copied = with_near_copies(_books(method).book(_ROWS_TO_FOOL // 4))
        (first,), (second,) = (_tried(each.spec, each.tables) for each in (shuffled, copied))
        yield f"{method}, shuffled labels: {first}. Near-identical rows: {second}"


def real(methods):
    copies = Path(os.environ.get("RISKPILOT_DATA", EXAMPLES.parents[1] / "shared" / "data"))
    if not copies.is_dir():
        yield "Real gains: not measured. Set RISKPILOT_DATA to the folder of the public data sets."
        return
    for name in _REAL_SETS:
        given = {method: _books(method).REAL[name] for method in methods if name in _books(method).REAL}
        stack = [{STACK: given.pop(STACK)}] if STACK in given else []
        learned = (
            [{"learned": dict(pair for each in given.values() for pair in each.items())}] if given else []
        )
        for addition in (*learned, *stack):
            for each in _tried_on_example(name, copies, addition):
                yield f"{name}, {each.name} ({each.seconds:.1f} s): {each}"


def timing(methods):
    """Scoring is the whole of `score`, reasons included, for one applicant with only their own records."""
    for method in methods:
        for size in SIZES:
            book = _books(method).book(size)
            forced = {name: each | {"keep": "always"} for name, each in book.spec.get("learned", {}).items()}
            results, model, _ = _trained(book.spec | {"learned": forced}, book.tables)
            found = results.modelling.stack if method == STACK else results.learned.tried[0]
            one = _one_applicant(book)
            score = partial(model.score, one["applications"], {name: one[name] for name in model.tables})
            score()
            yield (
                f"{method}, {size:,} applications: {found.seconds:.2f} s to learn; one applicant in "
                f"{1000 * median_seconds(score, repeats=21)[0]:.1f} ms"
                + ("" if method == STACK or found.in_champion else ", by a model that does not use it")
            )


PARTS = {part.__name__: part for part in (simulated, fooled, real, timing)}


def measure(parts=tuple(PARTS), methods=EVERY_METHOD):
    for part in parts:
        yield from PARTS[part](methods)


@dataclass(frozen=True)
class _Found:
    name: str
    gain: Gain | None
    kept: bool
    seconds: float
    plain_auc: float | None
    rows: np.ndarray

    def __str__(self):
        if self.gain is None:
            return "no feature, dropped"
        verdict = "kept" if self.kept else "dropped"
        return f"AUC {shown(self.gain.auc, '+.4f')} over {self.plain_auc:.3f}, {verdict}"


def _books(method):
    return import_module(f"benchmarks.learned_books.{method}")


def _tried(spec, tables, path=None):
    """`path` is the spec's file, where it has one."""
    if STACK in spec:
        results, _, rows = _trained(spec, tables, path)
        stack, auc = results.modelling.stack, results.models[STACK].out_of_fold.metrics["auc"].value
        return [_Found(STACK, stack.gain, helps(stack.gain), stack.seconds, auc - stack.gain.auc.value, rows)]
    learning = learn(path or spec, tables)
    results, rows = learning.results, learning.book.split.rows(TRAINING)
    return [
        _Found(f"{each.name}, {each.method}", each.gain, each.kept, each.seconds, results.plain_auc, rows)
        for each in results.tried
    ]


def _trained(spec, tables, path=None):
    """The results, the model and the training rows."""
    with TemporaryDirectory() as folder:
        run, models = Path(folder, "run"), [STACK if STACK in spec else "lightgbm"]
        results = riskpilot.train(path or spec, tables=tables, preset="fast", models=models, out=run)
        return results, riskpilot.load(run), read_portfolio(run).training.rows


def _tried_on_example(name, copies, addition):
    with TemporaryDirectory() as folder:
        path, tables = restore_example(name, copies, Path(folder)), {}
        spec = {
            key: value for key, value in yaml.safe_load(path.read_text()).items() if key != STACK
        } | addition
        if name == "taiwan":
            spec["histories"] = {"months": {"key": "ID", "time": {"column": "month", "unit": "months"}}}
            tables["months"] = as_history(Path(folder, spec["applications"]["file"]))
        path.write_text(yaml.safe_dump(spec, sort_keys=False))
        return _tried(spec, tables, path)


def _one_applicant(book):
    """The last one. A parent comes before its children in these specs."""
    own = {"applications": book.tables["applications"].tail(1)}
    for name, link in (book.spec.get("lookups", {}) | book.spec.get("histories", {})).items():
        keys = own[link.get("via", "applications")][link.get("matches", link["key"])]
        own[name] = book.tables[name].filter(pl.col(link["key"]).is_in(keys.implode()))
    return own


if __name__ == "__main__":
    if unknown := set(sys.argv[1:]) - {*PARTS, *EVERY_METHOD}:
        sys.exit(f"Unknown {', '.join(unknown)}. Choose from {', '.join([*PARTS, *EVERY_METHOD])}.")
    logging.getLogger("riskpilot").setLevel(logging.ERROR)
    chosen = ([name for name in every if name in sys.argv[1:]] or every for every in (PARTS, EVERY_METHOD))
    for line in measure(*chosen):
        print(line, flush=True)
