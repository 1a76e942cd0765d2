import krippendorff
import numpy as np
import pytest
from scipy import stats
from statsmodels.stats.inter_rater import cohens_kappa

from survey import statistics


def simulated_counts(chance, units):
    truth = chance.uniform(1, 5, units)
    scores = [np.clip(np.rint(chance.normal(mean, 1, chance.integers(2, 6))), 1, 5) for mean in truth]
    return np.array([np.bincount(row.astype(int), minlength=6)[1:] for row in scores])


def alpha_of(counts):
    return statistics.ordinal_alpha(statistics.coincidences(np.array(counts)))


@pytest.mark.parametrize("units", [3, 30, 300])
def test_alpha_equals_the_krippendorff_packages(units):
    counts = simulated_counts(np.random.default_rng(units), units)
    expected = krippendorff.alpha(value_counts=counts, level_of_measurement="ordinal")
    assert alpha_of(counts).value == pytest.approx(expected)


def test_alphas_interval_is_as_wide_as_alpha_varies():
    chance = np.random.default_rng(0)
    estimates = [alpha_of(simulated_counts(chance, 100)) for _ in range(150)]
    values = np.array([one.value for one in estimates])
    assert np.mean([one.high - one.low for one in estimates]) == pytest.approx(
        2 * 2.63 * values.std(), rel=0.15
    )
    assert np.mean([one.low <= values.mean() <= one.high for one in estimates]) >= 0.96


def test_alpha_is_absent_when_all_scores_are_alike_and_low_when_nearly_all_are():
    assert alpha_of([[3, 0, 0, 0, 0]] * 20) == statistics.Estimate()
    nearly = np.array([[2, 0, 0, 0, 0]] * 19 + [[1, 1, 0, 0, 0]])
    assert alpha_of(nearly) == statistics.Estimate(pytest.approx(0))
    assert statistics.agreement(statistics.coincidences(nearly).sum(axis=0), within=0) == 0.95


@pytest.mark.parametrize("table", [[[40, 9], [6, 45]], [[700, 120], [110, 154]], [[20, 30], [25, 10]]])
def test_kappa_and_its_interval_equal_statsmodels(table):
    expected, ours = cohens_kappa(table), statistics.cohens_kappa(np.array(table))
    reach = stats.norm.ppf(0.995) * expected.std_kappa
    assert (ours.low, ours.value, ours.high) == pytest.approx(expected.kappa + np.array([-reach, 0, reach]))


def test_kappa_claims_nothing_that_the_labels_cannot_show():
    assert statistics.cohens_kappa(np.array([[9, 0], [0, 0]])) == statistics.Estimate()
    assert statistics.cohens_kappa(np.array([[1, 0], [0, 1]])) == statistics.Estimate(1)


def test_the_t_test_and_the_interval_equal_scipys():
    chance = np.random.default_rng(0)
    first, second = chance.normal(1, 1, 12), chance.normal(0, 3, 40)
    assert statistics.welch_test(first, second) == pytest.approx(
        stats.ttest_ind(first, second, equal_var=False)[:2]
    )
    interval = stats.ttest_1samp(first, 0).confidence_interval(0.99)
    assert statistics.half_width(first) == pytest.approx((interval.high - interval.low) / 2)
    assert statistics.welch_test(np.ones(5), np.zeros(5)) is None
    assert statistics.half_width(first[:1]) is None


def test_equal_values_give_no_interval():
    assert statistics.half_width(np.full(3, 2**0.5)) is None
