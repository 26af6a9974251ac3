"""Trying a book's learned features out of fold, without the rest of a run; and books made to fool them."""

from dataclasses import replace

import numpy as np
import polars as pl
from sklearn.metrics import roc_auc_score

from riskpilot.training.split import TRAINING
from riskpilot.workflows.book import prepare_book
from riskpilot.workflows.inputs import gather_inputs
from riskpilot.workflows.learned import require_suitable
from riskpilot.workflows.learned.trying import learn_features
from riskpilot.workflows.progress import no_progress


def prepared(spec, tables):
    return prepare_book(gather_inputs(spec, tables), no_progress)


def learn(spec, tables):
    """A `Learning`, whose `results.tried` has the gain and the verdict of each entry."""
    book = prepared(spec, tables)
    require_suitable(book)
    return learn_features(book, no_progress, None, by_clock=False)


def share_of_gap(book, rows, plain_auc, gain):
    """The share of the AUC between plain LightGBM and the true PDs that a gain makes up, in these rows."""
    bad = book.tables["applications"]["bad"].to_numpy()
    return gain.auc.value / (roc_auc_score(bad[rows], book.true_pds[rows]) - plain_auc) if gain else 0.0


def gap_recovered(book, learning):
    results = learning.results
    return share_of_gap(book, learning.book.split.rows(TRAINING), results.plain_auc, results.tried[0].gain)


def with_shuffled_labels(book, seed=0):
    applications = book.tables["applications"]
    bad = applications["bad"].gather(np.random.default_rng(seed).permutation(applications.height))
    tables = book.tables | {"applications": applications.with_columns(bad)}
    return replace(book, tables=tables, true_pds=np.full(len(bad), bad.mean()))


def with_near_copies(book, copies=4, seed=0):
    """Each customer applies several times, with nearly the same details and records, and the same outcome.

    The outcomes are shuffled first, so recognising the customer is the only way to predict one.
    """
    book, random = with_shuffled_labels(book, seed), np.random.default_rng(seed)
    own = book.spec["applications"]
    originals = book.tables["applications"]
    if "customer" not in own:
        originals = originals.with_columns(customer=pl.col("id"))
    linked = book.spec.get("histories", {}) | book.spec.get("lookups", {})
    keys = {"applications": "id"} | {
        name: each["key"]
        for name, each in linked.items()
        if "via" not in each and each.get("matches", each["key"]) == "id"
    }

    def copy(table, key, number):
        amounts = [name for name, dtype in table.schema.items() if dtype.is_float()]
        amounts = [name for name in amounts if table[name].n_unique() > 100]
        return table.with_columns(
            pl.format("{}-{}", key, pl.lit(number)).alias(key),
            *(table[name] * (1 + 1e-3 * random.normal(size=table.height)) for name in amounts),
        )

    tables = book.tables | {"applications": originals}
    tables |= {
        name: pl.concat(copy(tables[name], key, number) for number in range(copies))
        for name, key in keys.items()
    }
    spec = book.spec | {"applications": {"customer": "customer"} | own}
    return replace(book, spec=spec, tables=tables, true_pds=np.tile(book.true_pds, copies))
