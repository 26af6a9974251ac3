"""Whole `train` commands beside CatBoost and AutoGluon, on seven public data sets.

`python -m benchmarks.presets [PART]...` runs only the named parts: a preset beside its peer,
`downsampled` or `shuffled`.
"""

import json
import math
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl
from sklearn.metrics import log_loss, roc_auc_score

from benchmarks.peers import run_peer
from benchmarks.scorecard import SETS
from benchmarks.timing import Comparison
from riskpilot.stats.association import auc_error_by_chance
from riskpilot.training.results import TrainingResults

PEERS = {"fast": None, "standard": ("catboost",), "best": ("autogluon", 180)}
SPEED_TARGET = 2
FLATTERS_RATIOS = "polish"
"""Ratios of its columns show how the file was put together, which goes with the outcome."""
DEFAULTS_TO_JUDGE_A_SLOPE = 500
PARTS = (*PEERS, "downsampled", "shuffled")
GOOD_SHARE = 0.25
SHUFFLED_SETS, NOISE = 3, 2.58
"""The smallest sets, where luck counts most; and the standard errors that hold 99% of it."""


@dataclass(frozen=True)
class Figures:
    auc: float
    log_loss: float
    seconds: float

    @classmethod
    def of(cls, outcomes, pds, seconds):
        return cls(roc_auc_score(outcomes, pds), log_loss(outcomes, pds), seconds)

    @classmethod
    def overall(cls, each):
        return cls(
            fmean(one.auc for one in each),
            fmean(one.log_loss for one in each),
            sum(one.seconds for one in each),
        )

    def __str__(self):
        return f"AUC {self.auc:.4f}, log loss {self.log_loss:.4f}, {self.seconds:.1f} s"


def measure(parts=PARTS) -> Iterator[str]:
    folder = Path(os.environ.get("RISKPILOT_ACCURACY", Path(__file__).parents[2] / "shared" / "accuracy"))
    paths = [folder / f"{name}.parquet" for name in SETS]
    if not all(path.exists() for path in paths):
        yield "Presets: not measured. Set RISKPILOT_ACCURACY to the folder of the seven tables."
        return
    smallest_first = sorted(paths, key=lambda path: pl.scan_parquet(path).select(pl.len()).collect().item())
    _train(smallest_first[0], "standard")  # Fills the caches of Numba and Jinja.
    for part in parts:
        if part == "downsampled":
            yield from map(_downsampled, paths)
        elif part == "shuffled":
            yield from (_shuffled(path, name) for name in PEERS for path in smallest_first[:SHUFFLED_SETS])
        else:
            yield from _beside_its_peer(part, paths)


def _downsampled(path):
    """A last shift sets the out-of-fold level, so its size and the holdout are what test the correction."""
    with TemporaryDirectory() as folder:
        spec, settings = Path(folder, "spec.yaml"), {"lightgbm": {"good_share": GOOD_SHARE}}
        document = {"applications": {"file": str(path.resolve())}, "learners": {"settings": settings}}
        spec.write_text(json.dumps(document), "utf-8")
        results, holdout, _ = _train(spec, "standard", "--models", "lightgbm")
    shift = results.models["lightgbm"].settings["log_odds_shift"]
    return (
        f"downsampled, {path.stem}: {_calibration(results)}; last shift {shift:+.3f}, against "
        f"{math.log(GOOD_SHARE):+.3f} with no correction; holdout mean PD "
        f"{holdout['pd_lightgbm'].mean():.2%} and bad rate {holdout['bad'].mean():.2%}"
    )


def _shuffled(path, preset):
    with TemporaryDirectory() as folder:
        copy = Path(folder, path.name)
        pl.read_parquet(path).with_columns(pl.col("target").shuffle(0)).write_parquet(copy)
        results = _train(copy, preset)[0]
    champion, split = results.models[results.champion], results.split

    def against_chance(figures, sample):
        auc = figures.metrics["auc"].value
        errors = (auc - 0.5) / auc_error_by_chance(np.arange(sample.loans) < sample.defaults)
        return f"AUC {auc:.3f}, {errors:+.1f} standard errors from chance {_met(abs(errors) <= NOISE)}"

    return (
        f"shuffled, {preset}, {path.stem}: "
        f"out-of-fold {against_chance(champion.out_of_fold, split.training)}; "
        f"holdout {against_chance(champion, split.holdout)}"
    )


def _beside_its_peer(preset, paths):
    peer, *options = PEERS[preset] or (None,)
    ours, theirs = [], []
    for path in paths:
        results, holdout, seconds = _train(path, preset)
        ours.append(Figures.of(holdout["bad"], holdout[f"pd_{results.champion}"], seconds))
        yield f"{preset}, {path.stem}: {results.champion}, {ours[-1]}; {_calibration(results)}"
        if peer:
            pds, seconds = run_peer(peer, path, *options)
            # RiskPilot drops holdout rows that copy a training row, and both are judged on what is left.
            marked = pl.read_parquet(path, columns=["holdout"])["holdout"].cast(pl.Boolean).arg_true()
            same = pl.Series(pds).gather(marked.search_sorted(holdout["row"].cast(marked.dtype)))
            theirs.append(Figures.of(holdout["bad"], same, seconds))
            yield f"{peer}, {path.stem}: {theirs[-1]}"
    own = Figures.overall(ours)
    yield f"{preset}, all sets: {own}"
    sound = [place for place, path in enumerate(paths) if path.stem != FLATTERS_RATIOS]
    for name, figures in ((preset, ours), (peer, theirs)):
        if figures:
            yield f"{name}, without {FLATTERS_RATIOS}: {Figures.overall([figures[place] for place in sound])}"
    if peer:
        other = Figures.overall(theirs)
        yield f"{peer}, all sets: {other}"
        gain, loss = own.auc - other.auc, own.log_loss - other.log_loss
        yield f"{preset} less {peer}, AUC: {gain:+.4f} {_met(gain >= 0)}"
        yield f"{preset} less {peer}, log loss: {loss:+.4f} {_met(loss <= 0)}"
        yield str(Comparison(f"{preset}, time", peer, other.seconds, own.seconds, SPEED_TARGET))


def _train(path, preset, *options):
    with TemporaryDirectory() as folder:
        run = Path(folder, "run")
        command = [sys.executable, "-m", "riskpilot", "train", path, "--preset", preset, "--out", run]
        start = time.perf_counter()
        subprocess.run(
            [*command, *options, "--target", "target", "--holdout-column", "holdout"],
            check=True,
            stdout=subprocess.DEVNULL,
        )
        seconds = time.perf_counter() - start
        results = TrainingResults.model_validate_json((run / "results.json").read_bytes())
        return results, pl.read_parquet(run / "evidence" / "holdout.parquet"), seconds


def _calibration(results):
    champion, training = results.models[results.champion], results.split.training
    level = champion.out_of_fold.metrics["mean_pd"].value / (training.defaults / training.loans) - 1
    text = f"out-of-fold mean PD {level:+.1%} of the bad rate {_met(abs(level) <= 0.03)}"
    if results.split.holdout.defaults <= DEFAULTS_TO_JUDGE_A_SLOPE:
        return text
    slope = champion.metrics["calibration_slope"]
    overlaps = slope.low <= 1.1 and slope.high >= 0.9
    return (
        f"{text}; calibration slope {slope.value:.2f}, {slope.low:.2f} to {slope.high:.2f} {_met(overlaps)}"
    )


def _met(met):
    return "(met)" if met else "(MISSED)"


if __name__ == "__main__":
    if unknown := set(sys.argv[1:]) - set(PARTS):
        sys.exit(f"Unknown part {', '.join(unknown)}. Choose from {', '.join(PARTS)}.")
    for line in measure(sys.argv[1:] or PARTS):
        print(line, flush=True)
