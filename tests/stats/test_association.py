import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import roc_auc_score

from riskpilot.stats.association import cross_validated_auc, independence, information_value, mann_whitney


@pytest.mark.parametrize("decimals", [0, 6])
def test_mann_whitney_agrees_with_scipy_with_and_without_ties(decimals):
    random = np.random.default_rng(0)
    bads, goods = (
        np.sort(random.normal(mean, 1, size).round(decimals)) for mean, size in ((0.3, 60), (0, 400))
    )
    found = mann_whitney(bads, goods)
    assert found.p_value == pytest.approx(stats.mannwhitneyu(bads, goods, method="asymptotic").pvalue)
    assert found.effect == pytest.approx(roc_auc_score([1] * 60 + [0] * 400, [*bads, *goods]))


def test_chi_square_and_cramers_v_agree_with_scipy():
    table = np.array([[300, 30], [200, 40], [100, 9]])
    found = independence(table)
    assert found.test == "chi-square"
    assert found.p_value == pytest.approx(stats.chi2_contingency(table).pvalue)
    assert found.effect == pytest.approx(stats.contingency.association(table))


def test_groups_too_small_for_chi_square_are_pooled_or_tested_exactly():
    pooled = independence(np.array([[300, 30], [20, 3], [200, 40], [0, 0], [19, 1], [1, 1]]))
    assert pooled.p_value == pytest.approx(stats.chi2_contingency([[300, 30], [200, 40], [40, 5]]).pvalue)
    exact = independence(np.array([[300, 30], [2, 3]]))
    assert exact.test == "Fisher's exact"
    assert exact.p_value == pytest.approx(stats.fisher_exact([[300, 30], [2, 3]]).pvalue)


@pytest.mark.parametrize(
    "table",
    [[[3, 1], [1, 3]], [[2, 2], [2, 2]], [[0, 9], [250_000, 20_000]], [[7, 0], [1, 4]], [[4, 900], [0, 80]]],
)
def test_fishers_exact_test_agrees_with_scipy(table):
    found = independence(np.array(table))
    assert found.test == "Fisher's exact"
    assert found.p_value == pytest.approx(stats.fisher_exact(table).pvalue, rel=1e-6, abs=0)


def test_nothing_is_tested_without_variation():
    assert independence(np.array([[5, 5], [0, 0]])) is None
    assert independence(np.array([[5, 0], [9, 0]])) is None
    assert mann_whitney(np.ones(9), np.ones(9)) is None


def test_information_value_is_the_symmetric_divergence_and_stays_finite():
    goods, bads = [300, 200, 100], [10, 40, 50]
    expected = stats.entropy(goods, bads) + stats.entropy(bads, goods)
    assert information_value(np.array([goods, bads]).T) == pytest.approx(expected)
    assert np.isfinite(information_value(np.array([[50, 0], [50, 20]])))


def test_cross_validation_sees_through_many_groups_and_sorted_rows():
    random = np.random.default_rng(0)
    outcomes = np.arange(4000) < 800
    assert cross_validated_auc(random.integers(0, 1000, 4000), outcomes) == pytest.approx(0.5, abs=0.03)
    flag = outcomes ^ (random.random(4000) < 0.1)
    assert cross_validated_auc(flag.astype(int), outcomes) == pytest.approx(roc_auc_score(outcomes, flag))
