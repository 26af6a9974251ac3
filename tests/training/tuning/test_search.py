import math
import sys
from dataclasses import replace
from functools import cache
from itertools import count

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import log_loss, roc_auc_score

from riskpilot import learners
from riskpilot.data.errors import InputError
from riskpilot.data.learners_spec import BOOSTER_SETTINGS, LearnersSpec
from riskpilot.features.catalogue import Feature
from riskpilot.report.page import _environment
from riskpilot.report.tuning import tuning_charts
from riskpilot.scoring.terms import term_to_data
from riskpilot.stats import kernels
from riskpilot.training.budget import Budget
from riskpilot.training.folds import assign_folds
from riskpilot.training.tuning.results import TuningResults
from riskpilot.training.tuning.sample import tuning_sample
from riskpilot.training.tuning.search import require_tuning, tune

TWO = ("lightgbm", "lightgbm_extra_trees")


def simulated(size=600, seed=0, signal=2.0, **options):
    random = np.random.default_rng(seed)
    frame = pl.DataFrame(random.normal(size=(size, 6)), orient="row")
    outcomes = random.logistic(size=size) < -1.5 + signal * (frame[:, 0] * frame[:, 1]).to_numpy()
    features = tuple(Feature(name=name, kind="number", description="", source="") for name in frame.columns)
    return learners.TrainingRows(
        frame, features, outcomes, assign_folds(outcomes, None, count=3, seed=0), None, **options
    )


def search(rows, trials=7, advance=lambda share: None, learners=TWO, **options):
    return tune(rows, Budget(0, math.inf, trials), seed=0, advance=advance, learners=learners, **options)


@cache
def uninterrupted():
    return search(simulated())


def essence(models, results):
    trials = [
        [each.model_dump(exclude={"seconds"}) for each in one.trials + one.rates] for one in results.searches
    ]
    return trials, [(each.name, term_to_data(each.fit.term)) for each in models]


def section(results):
    return _environment().get_template("tuning.html").module.tuning_section(results, tuning_charts(results))


def test_the_search_improves_on_the_default_and_reports_what_it_fitted():
    (models, results), fresh = uninterrupted(), simulated(5000, seed=1)
    default = learners.fit("lightgbm", simulated(), seed=0, advance=lambda share: None)
    [tuned], own = [each for each in models if each.name == "lightgbm_tuned"], results.searches[0]
    before, after = (
        roc_auc_score(fresh.outcomes, each.term.log_odds(fresh.frame)) for each in (default, tuned.fit)
    )
    assert after > before + 0.01
    assert [each.is_start for each in own.trials] == [True] * 4 + [False] * 3
    assert any(each.log_loss is None for one in results.searches for each in one.trials)
    assert all(
        tuned.fit.settings[key] == own.best.shape[key] for key in own.best.shape.keys() - {"extra_trees"}
    )
    assert (own.best_rate.learning_rate, own.best_rate.rounds) == tuple(
        tuned.fit.settings[key] for key in ("learning_rate", "rounds")
    )
    assert own.best_rate.log_loss == pytest.approx(
        log_loss(simulated().outcomes, 1 / (1 + np.exp(-tuned.fit.out_of_fold)))
    )
    assert TuningResults.model_validate_json(results.model_dump_json()) == results
    page = section(results)
    assert "7 trials for each learner" in page
    assert f"{own.trials[0].log_loss - own.best.log_loss:.4f}" in page


def test_a_resumed_search_ends_exactly_as_an_uninterrupted_one_on_other_cores(tmp_path, monkeypatch, capfd):
    expected, calls, path = essence(*uninterrupted()), count(), tmp_path / "run.trials.json"

    def interrupt(share):
        if next(calls) == 11:
            raise KeyboardInterrupt

    monkeypatch.setattr(kernels, "cores", lambda: 3)
    with pytest.raises(KeyboardInterrupt):
        search(simulated(), advance=interrupt, journal_path=path)
    models, results = search(simulated(), journal_path=path)
    assert results.resumed == 11
    np.testing.assert_equal(essence(models, results), expected)
    assert list(tmp_path.iterdir()) == [path]
    assert capfd.readouterr() == ("", "")


def test_trials_of_other_data_or_settings_are_not_taken_over(tmp_path):
    rows, path = simulated(200, signal=0), tmp_path / "run.trials.json"

    def resumed(rows):
        return search(rows, 1, learners=["lightgbm"], journal_path=path)[1].resumed

    for changed in (
        replace(rows, outcomes=rows.outcomes[::-1]),
        replace(rows, frame=rows.frame.with_columns(pl.first() + 1)),
        replace(rows, learners=LearnersSpec(monotone={"column_0": "rising"})),
    ):
        assert (resumed(rows), resumed(rows), resumed(changed)) == (0, 1, 0)
    path.write_text("my notes")
    with pytest.raises(InputError, match="holds something else"):
        resumed(rows)
    assert path.read_text() == "my notes"


@pytest.mark.parametrize("seconds", [0, 300])
def test_a_time_budget_ends_in_time_with_the_best_so_far(seconds, monkeypatch):
    ticks = count()  # A second passes at each look at the clock.
    for module in ("budget", "tuning.search", "tuning.shapes", "tuning.rates"):
        monkeypatch.setattr(f"riskpilot.training.{module}.monotonic", ticks.__next__)
    models, results = tune(
        simulated(), Budget(0, seconds + 50), seed=0, advance=lambda share: None, learners=TWO, reserve=50
    )
    assert next(ticks) < seconds + 20
    assert bool(models) == bool(seconds)
    assert all(len(each.trials) < 10 for each in results.searches)
    if not seconds:
        assert "The time ran out before <code>lightgbm</code> had a tuned model" in section(results)


def test_time_is_left_to_repeat_the_tuned_fits(monkeypatch):
    ticks = count()
    for module in ("budget", "tuning.search", "tuning.shapes", "tuning.rates"):
        monkeypatch.setattr(f"riskpilot.training.{module}.monotonic", ticks.__next__)

    def seconds_with_repeats(**options):
        budget = Budget(next(ticks), 1000)
        models, results = tune(simulated(), budget, seed=0, advance=lambda _: None, learners=TWO, **options)
        assert models
        return budget.used + 8 * sum(each.best_rate.seconds for each in results.searches if each.rates)

    assert seconds_with_repeats(repeats=8) < 1020 < seconds_with_repeats()


def test_choosing_among_trials_leaves_noise_at_chance():
    aucs = []
    for seed in range(4):
        rows = simulated(1000, seed, signal=0)
        [model], _ = search(rows, 15, learners=["lightgbm"])
        aucs.append(roc_auc_score(rows.outcomes, model.fit.out_of_fold))
    assert np.mean(aucs) == pytest.approx(0.5, abs=0.025)  # Two standard errors.


@pytest.mark.parametrize("name", BOOSTER_SETTINGS)
def test_every_booster_is_tuned_around_what_the_spec_sets(name):
    fixed = {"max_depth": 2, "learning_rate": 0.3, "rounds": 10}
    [model], results = search(
        simulated(200, learners=LearnersSpec(settings={name: fixed})), 5, learners=[name]
    )
    assert fixed.items() <= model.fit.settings.items()
    assert not any("max_depth" in each.shape for each in results.searches[0].trials)
    assert len(results.searches[0].rates) == 1


def test_a_large_book_is_sampled_at_its_own_bad_rate():
    rows = simulated(80_000, signal=0)
    sample = tuning_sample(rows, 0)
    assert (sample.frame.height, sample.outcomes.sum()) == (30_000, 10_000)
    assert np.average(sample.outcomes, weights=sample.weights) == pytest.approx(rows.outcomes.mean())


@pytest.mark.parametrize("module", ["optuna", "catboost"])
def test_a_missing_extra_gives_the_install_command(module, monkeypatch):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(
        InputError, match=rf'"best" needs {module}\. Install it with  pip install "riskpilot\[tune\]"'
    ):
        require_tuning()
