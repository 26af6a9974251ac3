"""AutoGluon's `best_quality`, without stacking or fastai. It runs in the peer's environment."""

import json
import sys
import time
from tempfile import TemporaryDirectory

import pandas as pd
from autogluon.tabular import TabularPredictor


def holdout_pds(path, seconds):
    """And the seconds to fit and predict, without start-up or reading."""
    table = pd.read_parquet(path)
    holdout = table.pop("holdout").astype(bool)
    with TemporaryDirectory() as folder:
        start = time.perf_counter()
        predictor = TabularPredictor("target", eval_metric="roc_auc", path=folder, verbosity=0).fit(
            table[~holdout],
            presets="best_quality",
            time_limit=seconds,
            num_stack_levels=0,
            dynamic_stacking=False,
            excluded_model_types=["FASTAI"],
        )
        pds = predictor.predict_proba(table[holdout].drop(columns="target"), as_multiclass=False)
        return pds.tolist(), time.perf_counter() - start


if __name__ == "__main__":
    print(json.dumps(holdout_pds(sys.argv[1], float(sys.argv[2]))))
