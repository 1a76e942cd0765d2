import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.metrics.pairwise import cosine_similarity

from core.progress import Progress
from recommender.learning.suggesters.base import Corpus
from recommender.learning.suggesters.blend import neighbours, training
from recommender.learning.suggesters.blend.arrays import inputs, query
from recommender.learning.suggesters.blend.first_stage import Network, Pairs
from recommender.learning.suggesters.blend.neighbours import NEIGHBOUR_FEATURES, NEIGHBOURS, Neighbours
from recommender.learning.suggesters.blend.words import Names, Vocabulary


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def find(model, items, row):
    about = np.zeros((NEIGHBOUR_FEATURES, NEIGHBOURS), dtype=np.float32)
    return model.find(query(items, row), about), about


@pytest.mark.parametrize("count", [30, 1000])
def test_neighbours_are_the_nearest_by_cosine(topics, rng, count, monkeypatch):
    monkeypatch.setattr(neighbours, "COMMON", 0.11)
    known, asked = topics.corpus(count).items, topics.queries()
    model = Neighbours.fit(known)
    assert len(model.dense) and len(model.holders)
    cosines = cosine_similarity(inputs(asked).toarray() * model.idf, inputs(known).toarray() * model.idf)
    adds_a_tag = (1 - asked.tags.toarray()) @ known.tags.toarray().T > 0
    lengths = [np.linalg.norm(inputs(items).toarray() * model.idf, axis=1) for items in (asked, known)]
    cosines[~adds_a_tag & (cosines * lengths[0][:, None] > neighbours.CONTAINED * lengths[1])] = 0
    expected = -np.sort(-np.pad(cosines, ((0, 0), (0, NEIGHBOURS))))[:, :NEIGHBOURS]
    found = [find(model, asked, row)[1][neighbours.COSINE] for row in range(len(asked))]
    assert_allclose(found, expected, atol=2e-3)


def test_a_stored_item_is_not_its_own_neighbour(topics, rng):
    items = topics.items([[1, 1, 0, 0], [1, 1, 1, 0], [0, 0, 0, 1]], np.zeros((3, 0)))
    their_tags, _ = find(Neighbours.fit(items), items, 0)
    assert [set(row) - {4} for row in their_tags[:2]] == [{0, 1, 2}, set()]


def test_neighbours_tell_shared_tags_from_shared_content(topics, rng):
    model = Neighbours.fit(topics.items([[1, 1, 0], [0, 0, 1], [0, 0, 1]], [[0, 1], [1, 0], [0, 1]]))
    their_tags, about = find(model, topics.items([[1, 0, 0]], [[1, 0]]), 0)
    assert [set(row) - {3} for row in their_tags[:3]] == [{2}, {0, 1}, set()]
    assert_allclose(about[neighbours.SHARED, :3], [[0, 1, 0], [1, 0, 0]], atol=0.01)


def test_of_too_many_items_those_with_rare_tags_are_remembered(topics, rng, monkeypatch):
    monkeypatch.setattr(neighbours, "MOST_ITEMS", 30)
    tags = np.eye(21)[np.append(np.zeros(500, dtype=int), np.arange(1, 21))]
    items = topics.items(tags, np.zeros((520, 0)))
    model = Neighbours.fit(items.take(neighbours.remembered(items.tags, rng)))
    assert len(model.tags[:-1]) == 30
    assert set(model.tags[:-1, 0]) == set(range(21))


def test_pair_counts_survive_being_kept_in_a_byte(topics):
    items = topics.corpus(2000).items
    exact = (inputs(items).T @ items.tags).toarray()
    assert_allclose(Pairs.fit(items).counts(np.arange(74), np.arange(49)), exact, rtol=0.04, atol=0.04)


def test_networks_with_different_vocabularies_average_into_one(topics, rng, monkeypatch):
    monkeypatch.setattr(training, "MOST_INPUTS", 40)
    monkeypatch.setattr(training, "MOST_TAGS", 20)
    samples = [topics.items(*topics.draw(100, seed)) for seed in (0, 1)]
    networks = [training.fit_network(items, 8, 2, rng, Progress()) for items in samples]
    assert (networks[0].tag_rows != networks[1].tag_rows).any()
    asked = query(topics.queries(), 0), np.arange(49)
    expected = np.mean([network.logits(*asked) for network in networks], axis=0)
    assert_allclose(Network.average(networks).logits(*asked), expected, atol=1e-5)


def test_names_are_matched_by_stem_by_part_and_run_together(topics):
    items = topics.items([[1, 0, 0, 0, 0]], [[1, 0.5]])
    corpus = Corpus(
        items, {"tags": ["red car", "red wine", "newyork", "dog", "!"], "autotags": ["New York", "dogs"]}
    )
    mentions = Names.fit(corpus, Vocabulary([])).mentions(query(items, 0), np.arange(1, 5))
    by_tags, by_autotags, by_text = mentions
    assert 0.2 < by_tags[0] < 0.5  # "red" is the commoner word, so the lesser half
    assert by_autotags == pytest.approx([0, 1, 0.5, 0])
    assert not by_tags[1:].any() and not by_text.any()
