import numpy as np
import pytest
from scipy.sparse import csr_array

from recommender.learning.evaluation.rating import BY_ANSWER, BY_ITEM, BY_PAIR, SHUFFLED, Folds
from recommender.learning.evaluation.splits import is_reserved, withhold
from recommender.learning.model import NotEnoughData
from recommender.learning.relevance.evidence import NOT_SURE, Answers


def test_a_fifth_of_the_items_is_reserved_whatever_the_others_are():
    ids = [str(n) for n in range(5000)]
    reserved = is_reserved(ids)
    assert reserved.mean() == pytest.approx(0.2, abs=0.015)
    assert is_reserved(ids[::-7]).tolist() == reserved[::-7].tolist()
    assert len(is_reserved([])) == 0


@pytest.mark.parametrize(("percent", "counts"), [(50, [1, 1, 4, 15]), (10, [1, 1, 1, 3]), (0, [0, 0, 0, 0])])
def test_an_item_keeps_its_share_rounded_down_and_above_zero_at_least_one(percent, counts):
    tags = csr_array((np.arange(30) < np.array([[2], [3], [9], [30]])).astype(np.float32))
    kept, withheld = withhold(tags, percent, seed=0)
    assert kept.sum(axis=1).tolist() == counts
    assert np.array_equal((kept + withheld).toarray(), tags.toarray())


def test_kept_tags_are_drawn_at_random_and_not_by_column():
    kept, _ = withhold(csr_array(np.ones((2000, 4), np.float32)), 50, seed=0)
    assert kept.mean(axis=0) == pytest.approx(0.5, abs=0.04)


@pytest.fixture
def answers():
    rng = np.random.default_rng(0)
    return Answers(*rng.integers(12, size=(3, 500)), rng.choice([NOT_SURE, 1, 2, 3, 4, 5], 500))


@pytest.mark.parametrize(
    ("split", "shares_pairs", "shares_items"),
    [(BY_ANSWER, True, True), (BY_PAIR, False, True), (BY_ITEM, False, False)],
)
def test_folds_keep_apart_what_they_should(answers, split, shares_pairs, shares_items):
    folds = Folds.deal(answers, split, 10, seed=0)
    tested = np.concatenate([folds.test_rows(fold) for fold in range(10)])
    assert sorted(tested) == np.flatnonzero(answers.scores > 0).tolist()
    for fold in range(10):
        training, test = folds.training(fold), folds.test(fold)
        assert NOT_SURE in training.scores
        assert np.isin(test.items * 12 + test.tags, training.items * 12 + training.tags).any() == shares_pairs
        assert np.isin(test.items, training.items).any() == shares_items


def test_every_fold_gets_a_score_to_test_though_most_answers_have_none():
    answers = Answers(*np.zeros((3, 100), int), np.array([3] * 10 + [NOT_SURE] * 90))
    folds = Folds.deal(answers, BY_ANSWER, 10, seed=0)
    assert [len(folds.test(fold)) for fold in range(10)] == [1] * 10
    with pytest.raises(NotEnoughData, match="10 items with a score, and there are 1"):
        Folds.deal(answers, BY_ITEM, 10, seed=0)


def test_shuffling_moves_the_scores_and_keeps_their_distribution(answers):
    shuffled = Folds.deal(answers, SHUFFLED, 10, seed=0).answers
    assert sorted(shuffled.scores) == sorted(answers.scores)
    assert (shuffled.scores == answers.scores).mean() < 0.25
