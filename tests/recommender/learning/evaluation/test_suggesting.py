import numpy as np
import pytest
from scipy.sparse import csr_array

from core.progress import Progress
from recommender.learning.evaluation.suggesting import Holdout
from recommender.learning.suggesters.base import Corpus, Items
from recommender.learning.suggesters.popular import Popular


@pytest.fixture
def holdout():
    """Only the test item, the last, has the last tag."""
    tags = csr_array(np.array([[1, 1, 0, 0], [0, 1, 1, 0], [1, 1, 1, 1]], np.float32))
    items = Items(tags, autotags=csr_array(np.eye(3, dtype=np.float32)), texts=["a", "b", "c"])
    return Holdout(Corpus(items, {"tags": list("wxyz"), "autotags": list("ABC")}), np.array([2]), seed=0)


def test_by_default_nothing_of_a_test_item_is_taught(holdout):
    assert holdout.training_corpus().items["texts"] == ["a", "b"]


@pytest.mark.parametrize(("percent", "count"), [(50, 2), (10, 1), (0, 0)])
def test_in_the_thesiss_way_its_kept_tags_are_taught_and_no_withheld_one(holdout, percent, count):
    taught, (_, withheld) = holdout.training_corpus(percent).items, holdout.questions(percent)
    assert taught["texts"] == ["a", "b", "c"]
    assert taught.tags[[2]].nnz == count
    assert (taught.tags[[2]] + withheld).toarray().tolist() == [[1, 1, 1, 1]]


def test_neither_a_kept_tag_nor_one_that_only_test_items_have_is_suggested(holdout):
    model = Popular(np.array([0.1, 0.2, 0.3, 0.9], np.float32))
    cold, warm = (holdout.rank(model, holdout.training_corpus(), percent, Progress()) for percent in (0, 50))
    assert cold.columns[cold.offered].tolist() == [2, 1, 0]
    assert cold.recall(20) == 3 / 4
    assert set(warm.columns[warm.offered]) == {0, 1, 2} - set(holdout.questions(50)[0].tags.indices)
