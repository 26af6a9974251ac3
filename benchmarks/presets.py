"""Whole `train` commands beside CatBoost and AutoGluon, on seven public data sets.

`python -m benchmarks.presets [PRESET]...` runs only the named presets and their peers.
"""

import os
import subprocess
import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory

import polars as pl
from sklearn.metrics import log_loss, roc_auc_score

from benchmarks.peers import run_peer
from benchmarks.scorecard import SETS
from benchmarks.timing import Comparison
from riskpilot.training.results import TrainingResults

PEERS = {"fast": None, "standard": ("catboost",), "best": ("autogluon", 180)}
SPEED_TARGET = 2
FLATTERS_RATIOS = "polish"
"""Ratios of its columns show how the file was put together, which goes with the outcome."""
DEFAULTS_TO_JUDGE_A_SLOPE = 500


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


def measure(presets=tuple(PEERS)) -> Iterator[str]:
    folder = Path(os.environ.get("RISKPILOT_ACCURACY", Path(__file__).parents[2] / "shared" / "accuracy"))
    paths = [folder / f"{name}.parquet" for name in SETS]
    if not all(path.exists() for path in paths):
        yield "Presets: not measured. Set RISKPILOT_ACCURACY to the folder of the seven tables."
        return
    _train(min(paths, key=lambda path: path.stat().st_size), "standard")  # Fills Numba's cache.
    for preset in presets:
        yield from _beside_its_peer(preset, paths)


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


def _train(path, preset):
    with TemporaryDirectory() as folder:
        run = Path(folder, "run")
        command = [sys.executable, "-m", "riskpilot", "train", path, "--preset", preset, "--out", run]
        start = time.perf_counter()
        subprocess.run(
            [*command, "--target", "target", "--holdout-column", "holdout"],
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
    if unknown := set(sys.argv[1:]) - set(PEERS):
        sys.exit(f"Unknown preset {', '.join(unknown)}. Choose from {', '.join(PEERS)}.")
    for line in measure(sys.argv[1:] or tuple(PEERS)):
        print(line, flush=True)
