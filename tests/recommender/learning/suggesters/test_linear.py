from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from recommender.learning.suggesters import linear
from recommender.learning.suggesters.base import best, strike_out
from recommender.learning.suggesters.linear import Linear


def test_the_closed_form_equals_regression_over_every_way_to_withhold(topics, train):
    keep, ridge = 0.4, 2.0
    tags = np.random.default_rng(0).random((30, 4)) < 0.5
    tags = tags[tags.any(axis=1)]
    model = train(Linear, topics.corpus_of(tags, np.zeros((len(tags), 0))), keep=keep, ridge=ridge)
    for target in range(4):
        others = np.delete(np.arange(4), target)
        gram, moments = np.diag([ridge] * 3 + [0]), np.zeros(4)
        for mask in product([False, True], repeat=3):
            chance = np.where(mask, keep, 1 - keep).prod()
            inputs = np.column_stack([tags[:, others] & mask, np.ones(len(tags))])
            gram += chance * inputs.T @ inputs
            moments += chance * inputs.T @ tags[:, target]
        found = [*model.from_tags.dense[1 + others, target], model.intercepts[1, target]]
        assert_allclose(found, np.linalg.solve(gram, moments), atol=1e-5)


@pytest.mark.parametrize("keep", [0.5, 0])
@pytest.mark.parametrize("head", [2, 30, 1000])
def test_finds_withheld_tags_whatever_the_size_of_the_head(topics, train, head, keep):
    assert topics.recall(train(Linear, topics.corpus(), head=head), keep) > 0.55


@pytest.mark.parametrize("clue", ["tag", "autotag"])
def test_a_tag_used_twice_is_suggested_from_outside_the_head(topics, train, clue, monkeypatch):
    monkeypatch.setattr(linear, "TAIL_BLOCK", 7)
    tags, autotags = topics.draw(240)
    tags = np.pad(tags, ((0, 0), (0, 1)))
    tags[:2], autotags[:2] = np.arange(50) >= 48, np.arange(25) == 24
    model = train(Linear, topics.corpus_of(tags, autotags), head=60)
    item = topics.items([np.eye(50)[48] * (clue == "tag")], [np.eye(25)[24] * (clue == "autotag")])
    scores = model.score(item)
    strike_out(scores, item.tags)
    assert 49 not in model.head
    assert 49 in best(scores, 10)[0]


def test_with_a_tail_an_item_scores_alone_as_it_does_in_a_batch(topics, train):
    model, items = train(Linear, topics.corpus(), head=30), topics.queries()
    alone = [model.score(items.take(np.array([row])))[0] for row in range(len(items))]
    assert_allclose(alone, Linear.load(model.save()).score(items), atol=1e-6)


def test_untagged_items_are_no_evidence(topics, train):
    tags, autotags = topics.draw(100)
    padded = topics.corpus_of(np.vstack([tags, 0 * tags]), np.vstack([autotags, autotags]))
    items = topics.queries()
    assert_array_equal(train(Linear, padded).score(items), train(Linear, topics.corpus(100)).score(items))
