import numpy as np
import polars as pl
import pytest
from fairlearn import metrics
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler

from riskpilot.validation.fairness import measure_disparities
from riskpilot.validation.fairness_groups import AGE_BANDS, learn_groups
from riskpilot.validation.groupings import Grouping


def simulated():
    rng = np.random.default_rng(0)
    group = rng.choice(["a", "b", "c", None], 5000, p=[0.5, 0.3, 0.15, 0.05])
    pds = rng.beta(2, 9, 5000) * np.where(group == "b", 1.2, 1)
    values = pl.Series(group.tolist())
    return learn_groups(values).of(values), values.fill_null("(missing)"), rng.random(5000) < pds, pds


def fitted_pds(inputs, bad):
    scaled = StandardScaler().fit_transform(inputs)
    return LogisticRegression().fit(scaled, bad).predict_proba(scaled)[:, 1]


def assert_as_fairlearn(grouping, labels, bad, pds):
    approved = pds < np.quantile(pds, 0.7)
    found = measure_disparities(grouping, approved, bad=bad, pds=pds)
    given = {"y_true": ~bad, "y_pred": approved, "sensitive_features": np.array(labels)}
    rates = {
        "approval": metrics.selection_rate,
        "goods_refused": metrics.false_negative_rate,
        "defaults_approved": metrics.false_positive_rate,
    }
    theirs = metrics.MetricFrame(metrics=rates | {"count": metrics.count}, **given).by_group
    means = [
        metrics.MetricFrame(metrics=metrics.mean_prediction, **given | {"y_pred": each}).by_group
        for each in (pds, bad)
    ]
    assert {group.label for group in found.groups} == set(theirs.index)
    for group in found.groups:
        own = theirs.loc[group.label]
        assert group.applications == own["count"]
        assert [getattr(group, name).value for name in rates] == pytest.approx(list(own[[*rates]]), abs=1e-12)
        assert group.approval_ratio.value == pytest.approx(own.approval / theirs.approval[found.reference])
        calibration = group.calibration.mean_pd, group.calibration.bad_rate.value
        assert calibration == pytest.approx([each[group.label] for each in means], abs=1e-12)
    assert (found.parity_ratio, found.parity_gap, found.opportunity_gap, found.odds_gap) == pytest.approx(
        (
            metrics.demographic_parity_ratio(**given),
            metrics.demographic_parity_difference(**given),
            metrics.equal_opportunity_difference(**given),
            metrics.equalized_odds_difference(**given),
        ),
        abs=1e-12,
    )


def test_figures_equal_fairlearns_on_simulated_loans():
    assert_as_fairlearn(*simulated())


def test_figures_equal_fairlearns_on_taiwan(real_data):
    table = pl.read_csv(next((real_data / "taiwan").glob("*.csv")), skip_rows=1)
    bad = table["default payment next month"].to_numpy() == 1
    pds = fitted_pds(table.select("LIMIT_BAL", "^PAY_.*$").to_numpy(), bad)
    for values in (table["SEX"], table["MARRIAGE"]):
        assert_as_fairlearn(learn_groups(values).of(values), values.cast(pl.String), bad, pds)
    bands = np.array(AGE_BANDS.labels)[np.digitize(table["AGE"], [25, 35, 45, 55, 62])]
    assert_as_fairlearn(AGE_BANDS.of(table["AGE"]), bands, bad, pds)


def test_figures_equal_fairlearns_on_german(real_data):
    table = pl.read_csv(real_data / "german" / "german.data", separator=" ", has_header=False)
    bad, status = table[:, -1].to_numpy() == 2, table[:, 8]
    pds = fitted_pds(table[:, :5].to_dummies(pl.selectors.string()).to_numpy(), bad)
    assert_as_fairlearn(learn_groups(status).of(status), status, bad, pds)


@pytest.mark.parametrize("loans_each", [1, 5])
def test_a_ratios_interval_holds_the_truth_95_times_in_100_though_customers_repeat(loans_each):
    rng, held = np.random.default_rng(1), 0
    codes, customers = np.repeat([0, 1], [300, 80]).repeat(loans_each), np.arange(380).repeat(loans_each)
    for _ in range(400):
        approved = rng.random(380)[customers] < np.array([0.8, 0.5])[codes]
        found = measure_disparities(Grouping(codes, ("a", "b")), approved, customers=customers)
        held += found.worst.approval_ratio.low <= 0.5 / 0.8 <= found.worst.approval_ratio.high
    assert 0.92 <= held / 400 <= 0.98


def test_a_small_lucky_group_is_no_reference_and_a_tiny_one_is_not_shown():
    codes = np.repeat([0, 1, 2, 3], [2000, 1000, 20, 3])
    approved = np.arange(len(codes)) % 100 < np.array([90, 60, 100, 0])[codes]
    found = measure_disparities(Grouping(codes, ("a", "b", "lucky", "tiny")), approved)
    assert [group.label for group in found.groups] == ["a", "b", "lucky, and a few others"]
    assert (found.reference, found.worst.label) == ("a", "b")
    assert found.groups[0].goods_refused is None


def test_what_cannot_be_computed_says_why():
    grouping, nobody = Grouping(np.arange(100) % 2, ("a", "b")), np.zeros(100, bool)
    found = measure_disparities(grouping, nobody, bad=nobody)
    assert (found.parity_ratio, found.worst, found.odds_gap) == (None, None, None)
    assert found.groups[1].approval_ratio.why == "Nobody in the reference group is approved."
    assert found.groups[1].defaults_approved.why == "The group has no defaults."
    assert measure_disparities(Grouping(np.zeros(100, int), ("a", "b")), nobody) is None
    assert measure_disparities(Grouping(np.zeros(0, int), ("a", "b")), nobody[:0]) is None
