import numpy as np
import pytest
from scipy.special import expit

from riskpilot.scoring.rating import Calibration
from riskpilot.training.calibration import CalibrationReview
from riskpilot.training.results import ModelResults, Sample, SplitSummary
from riskpilot.training.verdict import reach_verdict
from riskpilot.validation.evaluation import evaluate, training_auc_and_gap
from riskpilot.validation.loans import Loans
from riskpilot.validation.review import review

UNCHANGED = CalibrationReview(
    shipped=Calibration(),
    recalibrated=False,
    finding="",
    log_loss_before=1,
    log_loss_after=None,
    long_run_rate=None,
)


def noise(x):
    return np.random.default_rng(7).normal(0, 1, len(x))


def verdict(model=lambda x: x, *, champion="ours", holdout=None, spread=1, memorised=False, converged=True):
    """`model` turns the true log-odds of simulated loans into its own; "rival" sees them through noise."""
    random = np.random.default_rng(3)

    def book(outcomes=None):
        x = random.normal(-2.2, spread, 6000 if outcomes is None else len(outcomes))
        y = random.random(len(x)) < expit(x) if outcomes is None else np.array(outcomes, bool)
        pds = {"rival": expit(-2 + (x + 2.2 + noise(x)) / 2), "ours": expit(model(x))}
        return y, pds, evaluate(y, pds, constant_pd=0.13, resamples=200)

    y, pds, training = book()
    outcomes, later_pds, later = book(holdout)
    tests = review(Loans({champion: later_pds[champion]}, outcomes)).models[champion]
    models = {}
    for name, found in later.models.items():
        auc, gap = training_auc_and_gap(y, y * 1.0 if memorised else pds[name], found)
        models[name] = ModelResults(
            **dict(found),
            out_of_fold=training.models[name],
            training_auc=auc,
            auc_gap=gap,
            fit_seconds=1,
            calibration=UNCHANGED,
            converged=converged or name == "ours",
            convergence="It hit the limit.",
            settings={},
            importance=(),
        )
    samples = [Sample(loans=found.loans, defaults=found.defaults) for found in (training, later)]
    split = SplitSummary(method="", training=samples[0], holdout=samples[1], folds=5, left_out={})
    return reach_verdict(champion, models, split, later.differences, training.differences, tests), models


def test_the_true_model_draws_no_warning():
    found, models = verdict()
    auc = models["ours"].metrics["auc"]
    assert (found.basis, found.warnings) == ("holdout", ())
    assert found.headline.endswith(
        f"well: AUC {auc.value:.3f} ({auc.low:.3f} to {auc.high:.3f}) on the holdout."
    )
    starts = [
        "beats a constant PD: -0.0",
        "beats rival: -0.0",
        "level of the PDs is consistent",
        "spread",
        "gap",
    ]
    assert all(start in finding for start, finding in zip(starts, found.findings, strict=True))


@pytest.mark.parametrize(
    ("options", "warning"),
    [
        ({"model": lambda x: x + 0.5}, "The PDs are too high overall"),
        ({"model": lambda x: x - 0.5}, "The PDs are too low overall"),
        ({"model": lambda x: 2 * x + 1.5}, "The PDs are too extreme"),
        ({"model": lambda x: x / 2 - 1}, "The PDs are too close together"),
        ({"model": lambda x: x + 3}, "does worse than a constant PD on log loss, but ranks better"),
        ({"model": lambda x: 0 * x - 1.9}, "Every loan has the same PD"),
        ({"champion": "rival"}, "The champion does worse than ours: +0.0"),
        ({"spread": 8}, "implausibly high"),
        ({"memorised": True}, "That is large"),
        ({"converged": False}, "The fit of rival did not converge. It hit the limit."),
        ({"holdout": [0, 0, 0, 1] * 200}, "clearly below the out-of-fold AUC"),
    ],
)
def test_faults_are_named(options, warning):
    assert warning in " ".join(verdict(**options)[0].warnings)


def test_the_headline_claims_no_more_than_the_interval():
    assert "is not shown to rank risk better than chance" in verdict(spread=0)[0].headline
    assert "ranks risk worse than chance" in verdict(lambda x: -4 - x)[0].headline


@pytest.mark.parametrize(
    ("defaults", "goods", "words"),
    [(29, 100, "29 defaults among 129 loans"), (90, 1, "1 good loan among 91"), (0, 0, "0 defaults among 0")],
)
def test_a_small_holdout_gives_way_to_the_out_of_fold_figures(defaults, goods, words):
    found, models = verdict(holdout=[1] * defaults + [0] * goods)
    assert found.basis == "out_of_fold"
    assert words in found.warnings[0]
    assert f"AUC {models['ours'].out_of_fold.metrics['auc'].value:.3f}" in found.headline
    assert found.headline.endswith("out of fold.")
    assert "beats a constant PD" in found.findings[0]


def test_thirty_of_each_class_are_enough():
    assert verdict(holdout=[0, 1] * 30)[0].basis == "holdout"


def test_out_of_fold_skill_is_claimed_only_of_a_model_that_beats_a_constant():
    few = [0] * 30 + [1] * 3
    lucky, _ = verdict(lambda x: x + 2.5 * noise(x), holdout=few)
    assert "may owe its ranking to luck" in lucky.headline
    assert "ranks risk" in verdict(holdout=few)[0].headline
