import numpy as np
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from riskpilot.training.stack.weights import fit_weights


def simulated(weights, sizes):
    random = np.random.default_rng(0)
    segments = np.repeat(np.arange(len(sizes)), sizes)
    modules = random.normal(size=(2, len(segments)))
    pds = expit(-1 + (np.array(weights)[segments] * modules.T).sum(axis=1))
    return modules, random.random(len(pds)) < pds, segments


def test_large_segments_get_their_own_logistic_model_and_small_ones_shrink():
    modules, outcomes, segments = simulated([(1.5, 0.3), (0.3, 1.5), (3, 0.3)], [8000, 8000, 30])
    *own, small, pooled = fit_weights(modules, outcomes, segments, 3).coefficients

    def unshrunk(rows):
        fitted = LogisticRegression(C=1e9).fit(modules.T[rows], outcomes[rows])
        return np.r_[fitted.intercept_, fitted.coef_[0]]

    np.testing.assert_allclose(pooled, unshrunk(segments >= 0), atol=0.005)
    for place, found in enumerate(own):
        np.testing.assert_allclose(found, unshrunk(segments == place), atol=0.03)
    assert pooled[1] < small[1] < (pooled[1] + unshrunk(segments == 2)[1]) / 2


def test_segments_that_do_not_differ_share_the_pooled_weights():
    found = fit_weights(*simulated([(1, 0.5)] * 30, [150] * 30), 30)
    assert np.abs(found.coefficients - found.coefficients[-1]).max() < 0.1


def test_no_weight_is_negative_and_a_segment_without_rows_is_pooled():
    found = fit_weights(*simulated([(1, -1)], [2000]), 2).coefficients
    assert (found[:, 2] == 0).all()
    np.testing.assert_allclose(found[1], found[2], atol=1e-12)


def test_copies_of_a_customers_loan_are_no_more_evidence_than_one():
    modules, outcomes, segments = simulated([(1.5, 0.3), (0.3, 1.5), (1, 1)], [300, 300, 60])
    copies = np.repeat(np.arange(len(outcomes)), 4)
    once = fit_weights(modules, outcomes, segments, 3)
    repeated = fit_weights(modules[:, copies], outcomes[copies], segments[copies], 3, copies)
    np.testing.assert_allclose(repeated.coefficients, once.coefficients, atol=0.02)
