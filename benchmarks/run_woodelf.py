"""Woodelf's side of the explanations benchmark. It runs in the peer's environment, on one thread."""

import json
import sys
import timeit
from pathlib import Path

import lightgbm
import numpy as np
import pandas as pd
from woodelf import WoodelfExplainer


def measure(folder, reference_rows, repeats):
    """Reading the model is not timed. Woodelf goes through the reference anew in every call."""
    booster = lightgbm.Booster(model_file=folder / "model.txt")
    frame = pd.DataFrame(np.load(folder / "rows.npy"), columns=booster.feature_name())
    explainer = WoodelfExplainer(booster, frame[:reference_rows], feature_perturbation="interventional")
    np.save(folder / "contributions.npy", explainer.shap_values(frame, verbose=False))
    return min(timeit.repeat(lambda: explainer.shap_values(frame, verbose=False), number=1, repeat=repeats))


if __name__ == "__main__":
    print(json.dumps(measure(Path(sys.argv[1]), *map(int, sys.argv[2:]))))
