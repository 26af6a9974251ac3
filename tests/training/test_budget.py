import math

import pytest
from pydantic import ValidationError

from riskpilot.data.tuning_spec import TuningSpec
from riskpilot.training.budget import budget_for


def test_a_share_is_of_what_remains_and_what_it_leaves_passes_on(monkeypatch):
    now = [110.0]
    monkeypatch.setattr("riskpilot.training.budget.monotonic", lambda: now[0])
    budget = budget_for(TuningSpec(), rows=112_500, features=30, started=100)
    quarter = budget.share(0.25)
    assert (budget.remaining, quarter.remaining, budget.less(30).remaining) == (80, 20, 50)
    now[0] += 5
    assert (quarter.remaining, budget.share(1).remaining) == (15, 75)
    now[0] += 20
    assert (quarter.is_spent(), budget.is_spent()) == (True, False)


def test_a_budget_of_trials_never_runs_out_of_time():
    share = budget_for(TuningSpec(trials=5), rows=10, features=1, started=-1e9).less(100).share(0.1)
    assert (share.trials, share.remaining) == (5, math.inf)


def test_two_budgets_are_refused():
    with pytest.raises(ValidationError, match="not both"):
        TuningSpec(seconds=5, trials=5)
