import numpy as np
import pytest

from core.progress import Progress
from recommender.learning.relevance.features import compute_features, paper
from recommender.learning.relevance.features.paper import PAPER_FEATURES
from recommender.learning.relevance.tables import BYTE_SCALE, values_at, values_on_grid
from recommender.learning.relevance.vig import VigParams


def whole(features, name):
    return features.tables[name].grid(np.arange(features.items), np.arange(features.tags))


def test_each_feature_of_a_pair_is_higher_where_the_tag_applies(world, features):
    for name in set(PAPER_FEATURES) - {"avg_rating", "tag_lsi_sim"}:
        assert np.corrcoef(whole(features, name).ravel(), world.applies.ravel())[0, 1] > 0.3, name
    np.testing.assert_allclose(
        whole(features, "avg_rating")[:, 3],
        [extra["avgRating"] for extra in world.evidence.extras],
        rtol=1e-6,
    )


def test_tag_lsi_finds_tags_that_go_together(world, monkeypatch):
    monkeypatch.setattr(paper, "TAG_RANK", 4)  # the usual rank would keep all 16 tags apart
    similarity = whole(compute_features(world.evidence, [VigParams()], None, Progress()), "tag_lsi_sim")
    assert np.corrcoef(similarity.ravel(), world.applies.ravel())[0, 1] > 0.7


def test_rating_similarity_leaves_the_item_out_of_its_tags_centroid(world, features):
    vectors = features.views["stars/item.audience"][:-1] / BYTE_SCALE
    applied, values = world.evidence.applications.toarray(), whole(features, "rating_sim")
    for item, tag in np.ndindex(20, features.tags):
        others = applied[:, tag] @ vectors - applied[item, tag] * vectors[item]
        assert abs(values[item, tag] - vectors[item] @ others / np.linalg.norm(others)) < 0.015


def test_an_items_only_tag_is_no_evidence_for_itself(world, features):
    applied = world.evidence.applications.toarray()
    alone = (applied > 0) & (applied.sum(axis=1, keepdims=True) == 1)
    assert alone.any()
    for name in ("tag_lsi_sim", "tags/ridge"):
        np.testing.assert_allclose(whole(features, name)[alone], 0, atol=1e-5)


@pytest.mark.parametrize("tags", [[3, 0, -1], [3]])
@pytest.mark.parametrize("most_items", [False, True])
def test_pairs_and_grids_agree(features, most_items, tags):
    items = np.arange(features.items)[:2:-1] if most_items else np.array([5, -1, 0, 5])
    tags = np.array(tags)
    np.testing.assert_allclose(
        values_at(features.tables, np.repeat(items, len(tags)), np.tile(tags, len(items))),
        values_on_grid(features.tables, items, tags),
        atol=1e-4,
    )
