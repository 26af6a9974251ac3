import numpy as np
import polars as pl

from riskpilot.learners import TrainingRows
from riskpilot.training.learned.networks.lessons import lessons_for

CUSTOMERS = np.arange(900) // 3
ROWS = TrainingRows(pl.DataFrame(), (), np.arange(900) % 7 == 0, CUSTOMERS % 3, CUSTOMERS)


def test_stopping_uses_neither_the_fold_nor_a_customer_that_is_learned_from():
    examples = np.arange(100, 900)
    for fold, lesson in enumerate(lessons_for(ROWS, examples, seed=0)):
        learning, stopping = examples[lesson.learning], examples[lesson.stopping]
        assert sorted([*learning, *stopping]) == examples[ROWS.folds[examples] != fold].tolist()
        assert not {*CUSTOMERS[learning]} & {*CUSTOMERS[stopping]}
        assert 4.5 < len(learning) / len(stopping) < 5.5


def test_there_are_none_if_one_fold_has_every_example():
    assert lessons_for(ROWS, np.flatnonzero(ROWS.folds == 0), seed=0) is None
