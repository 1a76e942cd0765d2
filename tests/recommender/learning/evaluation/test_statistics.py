import numpy as np
import pytest
from scipy import stats

from recommender.learning.evaluation.statistics import bootstrap_ratios, paired_test


def test_the_paired_test_is_that_of_scipy_with_bonferronis_correction():
    first, second = np.random.default_rng(0).normal([[1.2], [0]], size=(2, 10))
    theirs, ours = stats.ttest_rel(first, second), paired_test(first, second, tests=3)
    assert ours["p"] == pytest.approx(3 * theirs.pvalue)
    assert (ours["low"], ours["high"]) == pytest.approx(theirs.confidence_interval(0.99))


def test_differences_that_never_vary_give_no_nan():
    same = np.array([0.1, 0.2, 0.3])
    assert paired_test(same, same) == {"value": 0, "low": 0, "high": 0, "p": 1, "significant": False}
    assert paired_test(same + 0.1, same)["significant"]


def test_the_bootstrap_agrees_with_scipys():
    rng = np.random.default_rng(0)
    wanted = rng.integers(1, 9, 400)
    found = rng.binomial(wanted, 0.3)
    ours = bootstrap_ratios({"recall": (found, wanted)}, seed=0)["recall"]
    theirs = stats.bootstrap(
        (found, wanted),
        lambda a, b, axis: a.sum(axis) / b.sum(axis),
        paired=True,
        confidence_level=0.99,
        method="percentile",
        rng=rng,
    )
    assert ours["value"] == found.sum() / wanted.sum()
    assert (ours["low"], ours["high"]) == pytest.approx(theirs.confidence_interval, abs=0.003)
