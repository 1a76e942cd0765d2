import numpy as np
import pytest
from scipy.sparse import csr_array
from sklearn.calibration import calibration_curve
from sklearn.metrics import ndcg_score

from recommender.learning.evaluation.statistics import calibration_error, reliability
from recommender.learning.evaluation.suggesting import Ranking, rare_tags


@pytest.fixture
def ranking():
    withheld = csr_array(np.array([[1, 0, 0, 0, 0], [0, 1, 1, 1, 1]], np.float32))
    return Ranking(np.array([[0, 1, 2], [0, 3, 4]]), np.array([[3, 2, 1], [3, 2, -np.inf]]), withheld)


def test_recall_is_micro_averaged_and_ignores_struck_out_tags(ranking):
    assert [ranking.recall(m) for m in (1, 2, 3, 20)] == [1 / 5, 2 / 5, 2 / 5, 2 / 5]


def test_recall_and_coverage_of_chosen_tags(ranking):
    chosen = np.array([False, False, True, True, True])
    assert ranking.recall_among(chosen, 3) == 1 / 3
    assert [ranking.coverage(chosen, m) for m in (1, 2, 3)] == [0, 1 / 3, 2 / 3]
    assert ranking.coverage(np.zeros(5, bool), 3) is ranking.recall_among(np.zeros(5, bool), 3) is None


@pytest.mark.parametrize("tags", [6, 40])
def test_ndcg_is_that_of_scikit_learn(tags):
    rng = np.random.default_rng(0)
    scores, truth = rng.random((50, tags)), rng.random((50, tags)) < 0.3
    truth[:, 0] = True
    columns = np.argsort(-scores)[:, :20]
    ranking = Ranking(columns, np.take_along_axis(scores, columns, 1), csr_array(truth))
    assert ranking.ndcg(10).mean() == pytest.approx(ndcg_score(truth, scores, k=10))


def test_rare_tags_are_in_use_and_outside_the_top_fifth():
    uses = np.array([9, 0, 1, 7, 7, 2, 2, 1, 1, 1, 1])
    assert uses[rare_tags(csr_array(np.arange(9)[:, None] < uses))].tolist() == [1, 2, 2, 1, 1, 1, 1]


def test_reliability_is_that_of_scikit_learn_and_the_error_tells_good_from_bad():
    rng = np.random.default_rng(0)
    chances = rng.random(20_000)
    hits = rng.random(20_000) < chances
    actual, predicted = calibration_curve(hits, chances, n_bins=10)
    bins = reliability(chances, hits)
    assert [one["actual"] for one in bins] == pytest.approx(actual)
    assert [one["predicted"] for one in bins] == pytest.approx(predicted)
    assert calibration_error(chances, hits) < 0.015
    assert calibration_error(chances / 2, hits) == pytest.approx(0.25, abs=0.015)


def test_small_bins_are_not_shown():
    assert [one["count"] for one in reliability(np.array([0.05] * 9 + [0.95] * 10), np.ones(19))] == [10]
    assert reliability(np.array([]), np.array([])) == []
