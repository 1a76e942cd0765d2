"""What every relevance model must do."""

import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from safetensors.numpy import load
from scipy.sparse import csr_array

from core.progress import Progress
from recommender.learning.model import NotEnoughData
from recommender.learning.registry import RELEVANCE_MODELS
from recommender.learning.relevance.base import MIN_ANSWERS
from recommender.learning.relevance.evidence import UNKNOWN, Evidence
from recommender.learning.relevance.features import Features, compute_features
from recommender.versions.files import to_bytes
from tests.docs import blocks

QUICK = {"genome": {"use_encoder": False, "networks": 2}}
LEARNERS = [name for name in RELEVANCE_MODELS if name != "average"]
every_model = pytest.mark.parametrize("name", RELEVANCE_MODELS)


class Facts(Progress):
    def __init__(self):
        self.facts, self.steps = {}, []

    def fact(self, name, value):
        self.facts[name] = value

    def step(self, done, message=""):
        self.steps.append(done)


def params_of(name):
    return RELEVANCE_MODELS[name].model_class().params_type(**QUICK.get(name, {}))


def train(name, features, answers, progress=None):
    return (
        RELEVANCE_MODELS[name].model_class().train(features, answers, params_of(name), progress or Progress())
    )


def everywhere(model):
    """With the unknown item and tag as the last row and column."""
    items, tags = np.meshgrid(*([*range(size), UNKNOWN] for size in model.shape), indexing="ij")
    prediction = model.predict(items.ravel(), tags.ravel())
    assert prediction.rating.dtype == prediction.relevance.dtype == np.float32
    assert ((prediction.rating >= 1) & (prediction.rating <= 5)).all()
    assert ((prediction.relevance >= 0) & (prediction.relevance <= 1)).all()
    return prediction.relevance.reshape(items.shape)


def errors(model, answers):
    prediction = model.predict(answers.items, answers.tags)
    return abs(prediction.rating - answers.scores), (1 + 4 * prediction.relevance - answers.scores) ** 2


@pytest.fixture(scope="module")
def trained(world, features):
    return {name: train(name, features, world.answers) for name in RELEVANCE_MODELS}


@pytest.mark.parametrize("name", LEARNERS)
def test_beats_the_best_constant(name, trained, world):
    absolute, squared = errors(trained[name], world.held_out)
    scores = world.held_out.scores
    assert absolute.mean() < 0.85 * abs(scores - np.median(scores)).mean()
    assert squared.mean() < 0.55 * scores.var()


@every_model
def test_learns_nothing_from_shuffled_answers(name, world, features):
    random = np.random.default_rng(1)
    answers, held_out = (
        replace(a, scores=random.permutation(a.scores)) for a in (world.answers, world.held_out)
    )
    absolute, squared = errors(train(name, features, answers), held_out)
    assert absolute.mean() > 0.98 * abs(held_out.scores - np.median(held_out.scores)).mean()
    assert 0.98 < squared.mean() / held_out.scores.var() < 1.15


@pytest.mark.parametrize("name", LEARNERS)
@pytest.mark.parametrize("unrated", [np.s_[-20:, :-2], np.s_[:-20, -2:], np.s_[-20:, -2:]])
def test_scores_items_and_tags_that_nobody_rated(name, unrated, trained, world):
    relevance, applies = everywhere(trained[name])[:-1, :-1][unrated], world.applies[unrated]
    assert relevance[applies].mean() > relevance[~applies].mean() + 0.3


@every_model
def test_the_genome_holds_the_predictions_for_surveyed_tags(name, trained):
    model = trained[name]
    assert model.surveyed.tolist() == list(range(14))
    np.testing.assert_allclose(model.genome(Progress()), everywhere(model)[:-1, :14], atol=1e-3)


@every_model
def test_predicts_for_no_pairs(name, trained):
    assert trained[name].predict([], [], []).rating.shape == (0,)


@every_model
def test_is_the_same_after_saving(name, trained, world):
    model, pairs = trained[name], list(vars(world.held_out).values())[:3]
    state = load(to_bytes(model.save()))
    for array in state.values():
        array.flags.writeable = False
    loaded = type(model).load(state)
    np.testing.assert_allclose(everywhere(loaded), everywhere(model), atol=1e-6)
    np.testing.assert_allclose(loaded.predict(*pairs).relevance, model.predict(*pairs).relevance, atol=1e-6)


@every_model
def test_the_same_seed_and_saved_features_give_the_same_model(name, trained, world, features):
    progress = Facts()
    again = train(name, Features.load(load(to_bytes(features.save()))), world.answers, progress)
    np.testing.assert_array_equal(everywhere(again), everywhere(trained[name]))
    assert progress.steps == sorted(progress.steps)
    assert all(0 <= done <= 1 for done in progress.steps)


@pytest.mark.parametrize("name", LEARNERS)
def test_training_can_be_cancelled(name, world, features):
    class Cancelling(Progress):
        def step(self, done, message=""):
            raise InterruptedError

    with pytest.raises(InterruptedError):
        train(name, features, world.answers, Cancelling())


def test_serving_imports_no_heavy_library(trained, tmp_path):
    for name, model in trained.items():
        (tmp_path / name).write_bytes(to_bytes(model.save()))
    script = f"""
import sys
from safetensors.numpy import load_file
from recommender.learning.registry import RELEVANCE_MODELS
for name, entry in RELEVANCE_MODELS.items():
    entry.model_class().load(load_file({str(tmp_path)!r} + "/" + name)).predict([0], [0], [100])
assert not {{"torch", "sklearn", "sentence_transformers", "django"}} & sys.modules.keys()
"""
    subprocess.run([sys.executable, "-c", script], check=True)


@every_model
def test_too_few_answers_are_refused(name, world, features):
    unsure = world.answers.take(world.answers.scores < 0)
    with pytest.raises(NotEnoughData, match=f"at least {MIN_ANSWERS} survey answers .* there are 19"):
        train(name, features, world.held_out.take(np.arange(19)) + unsure)


@every_model
@pytest.mark.parametrize("score", [1, 5])
def test_a_few_answers_that_all_agree_are_enough(name, score, world, features):
    few = world.held_out.take(np.arange(MIN_ANSWERS))
    model = train(name, features, replace(few, scores=np.full(MIN_ANSWERS, score)))
    everywhere(model)
    assert abs(model.predict(few.items, few.tags).rating - score).max() < 0.01


@pytest.mark.parametrize("name", LEARNERS)
@pytest.mark.parametrize(("items", "tags"), [(160, 16), (1, 1)])
def test_trains_with_no_evidence_and_says_what_was_absent(name, items, tags, world):
    nothing = csr_array((items, 0))
    bare = Evidence(
        [""] * items,
        [""] * items,
        [{}] * items,
        ["?"] * tags,
        csr_array((items, tags)),
        [],
        nothing,
        nothing,
        [],
    )
    answers = replace(world.answers, items=world.answers.items % items, tags=world.answers.tags % tags)
    progress = Facts()
    features = compute_features(bare, [params_of(name)], None, progress)
    model = train(name, features, answers.take(np.arange(100)), progress)
    assert everywhere(model).shape == (items + 1, tags + 1)
    assert progress.facts["absent"] == [
        "tag applications",
        "reviews",
        "star ratings",
        "descriptions",
        "autotags",
    ]


@pytest.mark.parametrize("name", LEARNERS)
def test_learns_from_tags_alone(name, world):
    evidence = replace(
        world.evidence, reviews=[], stars=csr_array((160, 0)), extras=[{"avgRating": "n/a"}] * 160
    )
    progress = Facts()
    model = train(
        name, compute_features(evidence, [params_of(name)], None, progress), world.answers, progress
    )
    assert progress.facts["absent"] == ["reviews", "star ratings"]
    assert errors(model, world.held_out)[1].mean() < 0.6 * world.held_out.scores.var()


def test_the_docs_example_of_a_new_model_learns(world):
    (source,), module = blocks("docs/relevance.md", "python"), {}
    exec(source, module)
    params = module["RidgeParams"]()
    features = compute_features(world.evidence, [params], None, Progress())
    model = module["Ridge"].train(features, world.answers, params, Progress())
    assert errors(model, world.held_out)[1].mean() < 0.55 * world.held_out.scores.var()
