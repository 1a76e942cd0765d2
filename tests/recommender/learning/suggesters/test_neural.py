from dataclasses import replace

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose
from pydantic import ValidationError

from recommender.learning.suggesters.base import Items
from recommender.learning.suggesters.neural import GMF, MLP, NeuMF
from recommender.learning.suggesters.neural.params import GMFParams, MLPParams, NeuMFParams
from recommender.learning.suggesters.neural.training import Examples, Network, Trainer


def first_batch(examples, params):
    return next(examples.epoch(params))[1]


@pytest.mark.parametrize("layers", ["16", "16,8,4"])
def test_the_exported_arrays_score_as_the_network_does(topics, recorder, layers):
    params = NeuMFParams(layers=layers, epochs=1)
    examples = Examples(topics.corpus().items, params)
    network = Trainer(examples, params, "cpu").run(recorder)
    model, batch = (
        network.export(examples.tag_columns, examples.autotag_columns),
        first_batch(examples, params),
    )
    scores = model.score(Items(batch.bags.sign(), autotags=batch.autotags))
    assert_allclose(
        np.take_along_axis(scores, batch.tags, axis=1), network(batch).sigmoid().detach(), atol=1e-5
    )


def test_the_thesis_preset_has_as_many_weights_as_the_thesis_network(topics):
    params = NeuMFParams(preset="thesis")
    examples = Examples(topics.corpus().items, params)
    embeddings = sum(examples.tags.shape) * (94 + 256)
    layers = (2 * 256 + 25 + 1) * 750 + 751 * 350 + 351 * 96 + (94 + 96 + 1)
    assert sum(map(torch.numel, Network(examples, params).parameters())) == embeddings + 4 * 94 + layers


def test_the_preset_leaves_what_the_user_changed():
    params = MLPParams(preset="thesis", layers="10", negatives=MLPParams().negatives)
    assert (params.units(), params.negatives, params.learning_rate) == ([10], 15, 0.002)
    assert NeuMFParams(preset="thesis").learning_rate == 0.001


@pytest.mark.parametrize("layers", ["", "0", "64,", "a", "99999", "8,8,8,8,8,8,8"])
def test_absurd_layers_are_refused(layers):
    with pytest.raises(ValidationError):
        MLPParams(layers=layers)


def test_no_example_gives_its_answer_away_or_shows_a_withheld_tag(topics):
    params, items = GMFParams(), topics.corpus().items
    examples = Examples(items, params)
    known = examples.tags.toarray() > 0
    assert 0 < examples.withheld.nnz == items.tags.nnz - known.sum()
    assert examples.withheld.multiply(examples.validation.tags).nnz == 0
    for _, batch in examples.epoch(params):
        inputs, present = batch.bags.toarray() > 0, np.take_along_axis(known[batch.items], batch.tags, axis=1)
        assert not (inputs & ~known[batch.items]).any()
        assert not np.take_along_axis(inputs, batch.tags[:, :1], axis=1).any()
        assert present[:, 0].all()
        assert (batch.counted[:, 1:] == ~present[:, 1:]).all()


def test_a_batch_may_draw_one_tag_only(topics):
    params = GMFParams()
    examples = Examples(topics.corpus().items, params)
    batch = first_batch(examples, params)
    assert Network(examples, params)(replace(batch, tags=0 * batch.tags)).isfinite().all()


def test_stops_early_and_keeps_the_best_epoch(topics, train, recorder):
    corpus = topics.corpus()
    model = train(GMF, corpus, recorder, epochs=100, patience=2)
    recalls, losses = recorder.curves["validation recall"], recorder.curves["loss"]
    assert len(recalls) == len(losses) < 100
    assert losses[-1] < losses[0]
    assert Examples(corpus.items, GMFParams()).recall(model) == max(recalls) > recalls[-1]
    assert recorder.facts["device"] == ("cuda" if torch.cuda.is_available() else "cpu")


def test_pretraining_trains_each_part_and_then_both(topics, train, recorder):
    model = train(NeuMF, topics.corpus(), recorder, pretrain=True, epochs=2)
    assert [name for name in recorder.curves if "loss" in name] == ["gmf loss", "mlp loss", "loss"]
    assert recorder.steps == sorted(recorder.steps)
    assert topics.recall(model) > 0.6


def test_pretrained_parts_are_joined_by_their_shares(topics):
    examples = Examples(topics.corpus().items, GMFParams())
    gmf, mlp, both = (Network(examples, kind()).eval() for kind in (GMFParams, MLPParams, NeuMFParams))
    batch = first_batch(examples, GMFParams())
    expected = 0.3 * gmf(batch) + 0.7 * mlp(batch)
    both.start_from(gmf, mlp, 0.3)
    assert torch.allclose(both(batch), expected, atol=1e-5)


def test_free_item_vectors_fold_in_unseen_items(topics, train):
    assert topics.recall(train(GMF, topics.corpus(), item_vectors="free", epochs=8)) > 0.5


def test_an_item_without_tags_is_scored_from_its_autotags(topics, train):
    assert topics.recall(train(MLP, topics.corpus(), epochs=4), keep=0) > 0.5


def test_tags_beyond_the_vocabulary_score_zero(topics, train):
    model = train(NeuMF, topics.corpus(), vocabulary=20, epochs=1)
    assert np.flatnonzero(model.score(topics.queries()).any(axis=0)).tolist() == model.tag_columns.tolist()
    assert len(model.tag_columns) == 20
