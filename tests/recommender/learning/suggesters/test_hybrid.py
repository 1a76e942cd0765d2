import numpy as np
from numpy.testing import assert_array_equal

from recommender.learning.suggesters.als import ALS
from recommender.learning.suggesters.base import best
from recommender.learning.suggesters.bayes import Bayes
from recommender.learning.suggesters.hybrid import Hybrid


def test_ranks_as_the_merge_of_the_two_top_lists(topics, train):
    corpus, items = topics.corpus(), topics.queries()
    als = train(ALS, corpus, factors=8).score(items)
    bayes = 1.5 * train(Bayes, corpus).score(items)
    found, _ = best(train(Hybrid, corpus, factors=8, scale=1.5).score(items), 5)
    for row in range(len(items)):
        listed = [(part[row, tag], tag) for part in (als, bayes) for tag in np.argsort(part[row])[-5:]]
        merged = dict.fromkeys(tag for _, tag in sorted(listed, reverse=True))
        assert found[row].tolist() == list(merged)[:5]


def test_an_item_without_tags_is_ranked_by_bayes(topics, train):
    corpus, items = topics.corpus(), topics.items(np.zeros((5, 49)), topics.draw(5)[1])
    assert_array_equal(
        train(Hybrid, corpus, factors=8).score(items), 0.38 * train(Bayes, corpus).score(items)
    )


def test_without_autotags_it_is_als_and_says_so(topics, train, recorder):
    corpus = topics.corpus_of(topics.draw(60)[0], np.zeros((60, 0)))
    hybrid = train(Hybrid, corpus, recorder, factors=8)
    assert_array_equal(hybrid.score(corpus.items), train(ALS, corpus, factors=8).score(corpus.items))
    assert "als alone" in recorder.lines[0]
