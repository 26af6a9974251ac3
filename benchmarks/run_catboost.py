"""CatBoost with its defaults and native categories. It runs in the peer's environment."""

import json
import sys
import time

import pandas as pd
from catboost import CatBoostClassifier


def holdout_pds(path):
    """And the seconds to fit and predict, without start-up or reading."""
    table = pd.read_parquet(path)
    holdout, target = table.pop("holdout").astype(bool), table.pop("target")
    categories = list(table.select_dtypes(exclude="number"))
    table[categories] = table[categories].astype(object).fillna("missing")
    start = time.perf_counter()
    model = CatBoostClassifier(verbose=0, allow_writing_files=False)
    model.fit(table[~holdout], target[~holdout], cat_features=categories)
    return model.predict_proba(table[holdout])[:, 1].tolist(), time.perf_counter() - start


if __name__ == "__main__":
    print(json.dumps(holdout_pds(sys.argv[1])))
