from dataclasses import replace

import numpy as np
import pytest
from safetensors.numpy import load, save
from scipy.sparse import csr_array

from core.progress import Progress
from recommender.learning.encoders.hub import EncoderUnavailable
from recommender.learning.model import NotEnoughData
from recommender.learning.relevance.features import compute_features
from recommender.learning.relevance.features.encoder import DEFAULT_ENCODER, embed
from recommender.learning.relevance.genome import Genome, GenomeParams

pytestmark = pytest.mark.slow


class Cache(dict):
    def get(self, key):
        return load(self[key]) if key in self else None

    def put(self, key, state):
        self[key] = save(state)


class Log(Progress):
    def log(self, message):
        self.last = message


def test_a_tag_that_nothing_carries_is_related_to_items_by_its_meaning(world):
    names = [*world.evidence.tag_names[:-2], "frightening", "wild west"]
    applications = csr_array(world.evidence.applications.toarray() * (np.arange(16) < 14))
    evidence = replace(world.evidence, tag_names=names, applications=applications, reviews=[])
    features = compute_features(evidence, [GenomeParams()], None, Progress())
    meanings = features.tables["encoder+details/name_to_text"].grid(np.arange(160), np.array([14, 15]))
    for meaning, applies in zip(meanings.T, world.applies.T[14:], strict=True):
        assert meaning[applies].mean() > meaning[~applies].mean() + 0.05

    held = world.held_out
    prediction = Genome.train(features, world.answers, GenomeParams(), Progress()).predict(
        held.items, held.tags
    )
    assert ((1 + 4 * prediction.relevance - held.scores) ** 2).mean() < 0.5 * held.scores.var()


def test_only_new_texts_are_encoded_until_the_encoder_changes():
    cache, log = Cache(), Log()
    first = embed(["a cat", "", "a dog", "a cat"], DEFAULT_ENCODER, cache, log)
    assert log.last == "Encoded 2 texts; 0 more were cached."
    np.testing.assert_allclose(np.linalg.norm(first, axis=1), [1, 0, 1, 1], atol=1e-2)
    second = embed(["a dog", "a fox"], DEFAULT_ENCODER, cache, log)
    assert log.last == "Encoded 1 texts; 1 more were cached."
    np.testing.assert_array_equal(second[0], first[2])

    (key,) = cache
    cache.put(key, cache.get(key) | {"probe": first[0].astype(np.float16)})
    embed(["a dog"], DEFAULT_ENCODER, cache, log)
    assert log.last == "Encoded 1 texts; 0 more were cached."


def test_a_folder_with_no_encoder_says_how_to_do_without(world, tmp_path):
    with pytest.raises(NotEnoughData, match="use_encoder=false"):
        compute_features(world.evidence, [GenomeParams(encoder=str(tmp_path))], None, Progress())


def test_without_the_default_encoder_it_goes_on_and_says_what_it_lacks(world, monkeypatch):
    def unavailable(name):
        raise EncoderUnavailable(name, "no network")

    monkeypatch.setattr("recommender.learning.relevance.features.encoder.locate", unavailable)
    facts, progress, params = {}, Progress(), GenomeParams(networks=1)
    progress.fact = facts.__setitem__
    features = compute_features(world.evidence, [params], None, progress)
    assert facts["lacks"] == [f"the text encoder {DEFAULT_ENCODER}"]
    held = world.held_out
    prediction = Genome.train(features, world.answers, params, Progress()).predict(held.items, held.tags)
    assert ((1 + 4 * prediction.relevance - held.scores) ** 2).mean() < 0.5 * held.scores.var()
