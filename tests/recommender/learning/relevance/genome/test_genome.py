from dataclasses import replace

import numpy as np
import pytest
from scipy.sparse import csr_array

from core.progress import Progress
from recommender.learning.relevance.evidence import UNKNOWN, Answers
from recommender.learning.relevance.features import compute_features
from recommender.learning.relevance.genome import Genome, GenomeParams


def train(features, answers, **changes):
    return Genome.train(features, answers, GenomeParams(use_encoder=False, networks=2, **changes), Progress())


@pytest.fixture(scope="module")
def model(world, features):
    return train(features, world.answers)


def test_rating_relevance_and_disagreement_come_from_one_distribution(model, world):
    prediction = model.predict(world.held_out.items, world.held_out.tags)
    chances, points = prediction.distribution, np.arange(1, 6)
    np.testing.assert_allclose(chances.sum(axis=1), 1, atol=1e-5)
    np.testing.assert_allclose(chances @ points, 1 + 4 * prediction.relevance, atol=1e-4)
    np.testing.assert_array_equal(
        (chances @ abs(points[:, None] - points)).argmin(axis=1) + 1, prediction.rating
    )
    missed = world.held_out.scores - chances @ points
    assert (prediction.disagreement**2).mean() == pytest.approx((missed**2).mean(), rel=0.25)


def test_knowing_the_rater_helps_and_a_stranger_changes_nothing(model, world):
    held = world.held_out
    general = model.predict(held.items, held.tags)
    personal = model.predict(held.items, held.tags, held.raters)
    assert abs(personal.rating - held.scores).mean() < 0.7 * abs(general.rating - held.scores).mean()
    strangers = np.resize([UNKNOWN, 101, 10**12], len(held))
    np.testing.assert_array_equal(
        model.predict(held.items, held.tags, strangers).relevance, general.relevance
    )


def test_a_group_that_is_left_out_has_no_effect(world, features):
    other = replace(world.evidence, reviews=[(0, "space kind0")], stars=csr_array((160, 0)))
    other = replace(other, extras=[{"directedBy": extra["directedBy"]} for extra in world.evidence.extras])
    changed = compute_features(other, [GenomeParams(use_encoder=False)], None, Progress())
    few = world.answers.take(np.arange(200))
    genomes = [
        train(f, few, use_reviews=False, use_stars=False).genome(Progress()) for f in (features, changed)
    ]
    np.testing.assert_array_equal(*genomes)


def test_with_every_group_left_out_all_pairs_are_alike(world, features):
    off = {name: False for changes in Genome.ablations.values() for name in changes}
    model = Genome.train(features, world.answers, GenomeParams(networks=1, epochs=2, **off), Progress())
    assert len(np.unique(model.genome(Progress()))) == 1
    assert (model.priorities(np.arange(3), np.arange(3)) > 0).all()


def test_answers_overrule_the_evidence_and_settle_a_pair(model, world, features):
    item, tag = np.full(12, 150), np.zeros(12, int)
    assert not world.applies[150, 0]
    insisted = train(features, world.answers + Answers(item, tag, 100 + 7 * np.arange(12), np.full(12, 5)))
    assert insisted.predict(item, tag).relevance[0] > model.predict(item, tag).relevance[0] + 0.2
    assert insisted.priorities(item, tag)[0] < model.priorities(item, tag)[0] / 2
