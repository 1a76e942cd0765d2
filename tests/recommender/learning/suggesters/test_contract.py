"""What every suggester in the registry has to do."""

from functools import partial

import numpy as np
import pytest
import safetensors.numpy
from numpy.testing import assert_allclose, assert_array_equal

from core.progress import Progress
from recommender.learning.model import NotEnoughData
from recommender.learning.registry import SUGGESTERS
from recommender.learning.suggesters import base
from recommender.learning.suggesters.base import Corpus, Items
from recommender.learning.suggesters.popular import Popular
from recommender.versions.files import to_bytes
from tests.docs import blocks

# The thesis's 178 factors would memorise 49 tags, and the networks need few epochs for so plain a pattern.
SMALL_DATA = {"factors": 8, "epochs": 3}


@pytest.fixture(scope="module", params=SUGGESTERS)
def name(request):
    return request.param


@pytest.fixture(scope="module")
def model_class(name):
    return SUGGESTERS[name].model_class()


@pytest.fixture(scope="module")
def fit(model_class, train):
    fields = model_class.params_type.model_fields
    return partial(train, model_class, **{key: value for key, value in SMALL_DATA.items() if key in fields})


@pytest.fixture(scope="module")
def model(fit, topics):
    return fit(topics.corpus())


def checked_scores(model, items):
    """Every tag's score, from asking for them all; -inf for an item's own."""
    columns, values = model.suggest(items, items.tags.shape[1])
    assert values.dtype == np.float32
    assert (values[:, :-1] >= values[:, 1:]).all()
    scores = np.full(items.tags.shape, -np.inf, np.float32)
    np.put_along_axis(scores, columns, values, axis=1)
    assert_array_equal(np.isfinite(scores), items.tags.toarray() == 0)
    return scores


def test_needs_only_the_blocks_that_it_names(model, fit, topics):
    def named(items):
        return Items(items.tags, **{name: items[name] for name in model.reads})

    corpus, items = topics.corpus(), topics.queries()
    alone = fit(
        Corpus(named(corpus.items), {name: corpus.names.get(name, ()) for name in named(items).blocks})
    )
    assert_array_equal(checked_scores(alone, named(items)), checked_scores(model, items))


def test_leaves_out_what_it_is_told_to_however_long_the_batch(model, topics, monkeypatch):
    monkeypatch.setattr(base, "BATCH_CELLS", 1)
    items, rejected = topics.queries(40), topics.items(*topics.draw(40, seed=9)).tags
    scores = checked_scores(model, items)
    scores[:, :6] = scores[rejected.toarray() > 0] = -np.inf
    columns, values = model.suggest(items, 5, np.arange(6), rejected)
    assert_allclose(values, -np.sort(-scores)[:, :5], atol=1e-4)
    assert_allclose(values, np.take_along_axis(scores, columns, axis=1), atol=1e-4)


def reloaded(model):
    state = safetensors.numpy.load(to_bytes(model.save()))
    for array in state.values():
        array.flags.writeable = False
    return type(model).load(state)


def test_beats_the_most_used_tags(name, model, topics, train):
    floor = topics.recall(train(Popular, topics.corpus()))
    assert floor < 0.2
    assert name == "popular" or topics.recall(model) > floor + 0.4


def test_no_items_give_no_scores(model, topics):
    assert checked_scores(model, topics.queries(0)).size == 0


def test_an_item_with_nothing_is_offered_tags_in_use(model, topics):
    scores = checked_scores(model, topics.items(np.zeros((1, 49)), np.zeros((1, 25))))[0]
    assert np.sort(scores)[-10] > scores[-1]


def test_an_item_may_carry_everything_or_only_what_training_never_saw(model, topics):
    checked_scores(model, topics.items([np.ones(49), np.eye(49)[-1]], [np.ones(25), np.eye(25)[-1]]))


def test_a_tag_that_was_never_used_is_nobodys_best(model, topics):
    assert 48 not in checked_scores(model, topics.queries()).argmax(axis=1)


def test_an_item_scores_alone_as_it_does_in_a_batch(model, topics):
    items = topics.queries()
    alone = np.vstack([checked_scores(model, items.take(np.array([row]))) for row in range(len(items))])
    assert_allclose(alone, checked_scores(model, items), atol=1e-4)


def test_leaving_tags_out_does_not_change_the_next_answer(model, topics):
    items = topics.queries(1)
    before = checked_scores(model, items)
    model.suggest(items, 5, np.arange(40))
    assert_array_equal(checked_scores(model, items), before)


@pytest.mark.parametrize("count", [1, 20])
def test_saving_and_loading_changes_no_score(model, topics, count):
    assert_allclose(
        checked_scores(reloaded(model), topics.queries(count)),
        checked_scores(model, topics.queries(count)),
        atol=1e-6,
    )


def test_the_same_seed_gives_the_same_scores(model, fit, topics, recorder):
    again = fit(topics.corpus(), recorder)
    assert_array_equal(checked_scores(again, topics.queries()), checked_scores(model, topics.queries()))
    assert recorder.steps and all(0 <= done <= 1 for done in recorder.steps)


@pytest.mark.parametrize("autotag_count", [0, 3])
def test_only_bayes_needs_autotags(name, fit, topics, autotag_count):
    corpus = topics.corpus_of(topics.draw(40)[0], np.zeros((40, autotag_count)))
    if name == "bayes":
        with pytest.raises(NotEnoughData, match="autotags"):
            fit(corpus)
    else:
        checked_scores(reloaded(fit(corpus)), corpus.items)


@pytest.mark.parametrize(
    "tags",
    [[[1, 1]], [[1, 0], [0, 1]], [[1, 1]] * 12, [[1, 0], [0, 1]] * 8 + [[0, 0]] * 30],
    ids=["one item", "two items", "all alike", "one tag an item at most"],
)
def test_trains_on_the_least_that_is_allowed(fit, topics, tags):
    corpus = topics.corpus_of(tags, np.ones((len(tags), 1)))
    checked_scores(reloaded(fit(corpus)), corpus.items)


@pytest.mark.parametrize(
    ("tags", "message"), [(np.zeros((0, 2)), "no items"), ([[1, 0]] * 5, "two different")]
)
def test_too_little_data_is_named(fit, topics, tags, message):
    with pytest.raises(NotEnoughData, match=message):
        fit(topics.corpus_of(tags, np.ones((len(tags), 1))))


def test_training_can_be_cancelled(fit, topics):
    class Cancelling(Progress):
        def step(self, done, message=""):
            raise InterruptedError

    with pytest.raises(InterruptedError):
        fit(topics.corpus(), Cancelling())


def test_the_docs_example_of_a_new_suggester_learns(topics, train):
    (source,), module = blocks("docs/suggesters.md", "python"), {}
    exec(source, module)
    assert topics.recall(reloaded(train(module["Together"], topics.corpus()))) > 0.5
