import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy.sparse import csr_array

from recommender.learning.suggesters.base import best, strike_out


@pytest.mark.parametrize("width", [1, 5, 700, 4001, 30_011])
@pytest.mark.parametrize("limit", [1, 10])
def test_best_agrees_with_a_full_sort(width, limit):
    scores = np.random.default_rng(width).standard_normal((6, width))
    scores[0, -1] = 9
    scores[1, : width // 2] = -np.inf
    columns, values = best(scores, limit)
    assert_array_equal(columns, np.argsort(-scores, kind="stable")[:, :limit])
    assert_array_equal(values, np.take_along_axis(scores, columns, axis=1))


@pytest.mark.parametrize("width", [50, 9000])
def test_tied_scores_give_distinct_columns(width):
    scores = np.zeros((1, width), dtype=np.float32)
    scores[0, 7] = 1
    columns = best(scores, 10)[0][0]
    assert columns[0] == 7
    assert len(set(columns)) == 10


@pytest.mark.parametrize("width", [50, 9000])
def test_no_rows_give_no_rows(width):
    assert best(np.zeros((0, width)), 10)[0].shape == (0, 10)


def test_struck_out_cells_come_last():
    scores = np.array([[3.0, 2, 1], [3, 2, 1]])
    strike_out(scores, csr_array(np.array([[1, 0, 0], [0, 0, 0]])))
    columns, values = best(scores, 5)
    assert columns.tolist() == [[1, 2, 0], [0, 1, 2]]
    assert values[0, -1] == -np.inf
