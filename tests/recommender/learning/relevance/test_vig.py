import numpy as np
from scipy.special import expit

from core.progress import Progress
from recommender.learning.relevance.vig import fit_multilevel

SHARED = np.array([-0.3, 0.9, 0.5])


def simulate(spreads, sizes):
    random = np.random.default_rng(0)
    truth = SHARED + random.normal(size=(len(sizes), 3)) * spreads
    groups = np.repeat(np.arange(len(sizes)), sizes)
    inputs = np.c_[np.ones(len(groups)), random.normal(size=(len(groups), 2))]
    targets = random.binomial(4, expit((inputs * truth[groups]).sum(axis=1))) / 4
    return truth, inputs, targets, groups


def test_recovers_known_effects_and_their_spread():
    spreads = np.array([0.8, 0.4, 0.0])
    truth, *data = simulate(spreads, [60] * 300)
    fit = fit_multilevel(*data, 60, Progress())
    np.testing.assert_allclose(fit.shared, truth.mean(axis=0), atol=0.04)
    np.testing.assert_allclose(np.sqrt(np.diag(fit.covariance)), spreads, atol=0.09)
    assert np.corrcoef(fit.by_group[:, 1], truth[:, 1])[0, 1] > 0.88


def test_pools_small_tags_more_and_beats_both_extremes():
    truth, inputs, targets, groups = simulate(0.5, [4] * 60 + [200] * 30)
    fit = fit_multilevel(inputs, targets, groups, 60, Progress())
    together = fit_multilevel(inputs, targets, 0 * groups, 20, Progress()).by_group
    apart = [
        fit_multilevel(inputs[own], targets[own], 0 * groups[own], 10, Progress()).by_group[0]
        for own in groups == np.arange(60)[:, None]
    ]

    def error(estimates):
        return ((estimates - truth[:60]) ** 2).mean()

    assert error(fit.by_group[:60]) < 0.8 * min(error(together), error(np.array(apart)))
    kept = ((fit.by_group - SHARED) * (truth - SHARED)).sum(axis=1)
    whole = ((truth - SHARED) ** 2).sum(axis=1)
    assert kept[:60].sum() / whole[:60].sum() < 0.6
    assert kept[60:].sum() / whole[60:].sum() > 0.9
