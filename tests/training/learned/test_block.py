import numpy as np
import polars as pl
import pytest

from benchmarks.learned_books import block as simulated
from riskpilot.data.learned.block import BlockSpec
from riskpilot.training.budget import Budget
from riskpilot.training.learned import block
from tests.training.learned import harness


def test_recovers_most_of_the_gap():
    harness.check_recovers(simulated.book(12_000))


def test_is_dropped_without_its_signal():
    harness.check_dropped(simulated.book(2000, signal=False))


def test_is_not_fooled():
    harness.check_not_fooled(simulated.book(600))


def test_keeps_the_promises(tmp_path):
    harness.check_promises(harness.Run(simulated.book(1200), tmp_path))


@pytest.fixture(scope="module")
def ground():
    book = simulated.book(1000)
    applications = book.tables["applications"].with_columns(document_0=pl.col("document_1") * 0)
    spec = book.spec | {"learners": {"monotone": {"document_2": "rising"}}}
    spec["applications"] = spec["applications"] | {"protected": ["document_3"]}
    return harness.ground_of(spec, {"applications": applications})


def test_a_family_of_columns_is_proposed_and_what_may_not_be_read_is_named(ground):
    (spec,) = block.propose(ground).values()
    assert spec.columns == ("document_*",)
    found = block.fit("documents", spec, ground, Budget(0, np.inf), lambda share: None)
    assert found.summary.endswith('It may not read "document_0", "document_2", "document_3".')
    assert not {"document_2", "document_3", "income"} & {*found.saved.needs.columns}
    assert found.features[0].description == "Risk shown by documents (28 details taken together)"


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        (["documnet_4"], 'No feature matches "documnet_4". Did you mean "document_4"?'),
        (["document_3", "income"], '"document_3" is no feature. It is protected.'),
        (["document_2", "income"], '"document_2" is protected, an id or has a set direction'),
        (["inc*"], 'A block needs two features or more, and this has only "income".'),
    ],
)
def test_an_unsuitable_block_says_why(ground, columns, message):
    assert message in block.objection(BlockSpec(columns=columns), ground).reason
