import subprocess
import sys

import numpy as np
import pytest
import safetensors.numpy

from core.progress import Progress
from recommender.learning.suggesters.base import Corpus, best
from recommender.learning.suggesters.blend import Blend
from recommender.learning.suggesters.blend.first_stage import (
    CANDIDATES,
    LINEAR,
    TAG_FEATURES,
    CandidateFeatures,
)
from recommender.learning.suggesters.blend.neighbours import NEIGHBOUR_FEATURES, NEIGHBOURS
from recommender.learning.suggesters.blend.reranker import NUMPY, logits
from recommender.learning.suggesters.blend.training import fit_reranker

QUICK = {"folds": 2, "width": 16, "epochs": 3, "queries": 1500}
NAMES = [f"thing{n}" for n in range(100)]


@pytest.fixture(scope="module")
def titled(topics, train):
    """Each item has one tag, which its title names. The last tag has one example, with no title."""
    chosen = np.append(np.arange(99).repeat(3), 99)
    items = topics.items(np.eye(100)[chosen], np.zeros((len(chosen), 0)))
    texts = [f"The {NAMES[tag]}\nA picture." for tag in chosen[:-1]] + [""]
    return train(Blend, Corpus(items.replace(texts=texts), {"tags": NAMES, "autotags": []}), **QUICK)


def untagged(topics, *texts):
    return topics.items(np.zeros((len(texts), 100)), np.zeros((len(texts), 0))).replace(texts=list(texts))


def test_scores_are_the_chance_of_being_withheld(topics, train):
    model = train(Blend, topics.corpus(600), width=32)
    tags, autotags = topics.draw(1000, seed=4)
    kept = tags & (np.random.default_rng(5).random(tags.shape) < 0.4)
    asked = (tags & ~kept).any(axis=1, keepdims=True) & ~kept
    scores = model.score(topics.items(kept, autotags))
    low, middle, high = (asked & (np.digitize(scores, [0.05, 0.5]) == band) for band in range(3))
    assert tags[low].mean() == pytest.approx(scores[low].mean(), abs=0.01)
    # The two bands weigh by their sizes: which of them a tag near 0.5 falls into changes with the seed.
    gaps = [abs(tags[band].sum() - scores[band].sum()) for band in (middle, high)]
    assert sum(gaps) / (middle | high).sum() < 0.08


def test_titles_and_descriptions_are_read_whatever_their_case(titled, topics):
    scores = titled.score(untagged(topics, "THING7!\n", "Untitled\nIt shows thing42."))
    assert scores.argmax(axis=1).tolist() == [7, 42]


def test_a_tag_is_found_by_a_name_that_no_known_text_had(titled, topics):
    named, unnamed = titled.score(untagged(topics, "The thing99\nA picture.", "The other\nA picture."))
    assert named.argmax() == 99 != unnamed.argmax()


def test_every_tag_has_a_probability_and_a_place_beyond_the_candidates(titled, topics):
    items = untagged(topics, "thing7\n")
    scores = titled.score(items)
    assert ((scores > 0) & (scores <= 1)).all()
    scores, stage = titled.associations.score(items, scores), titled.associations.stage
    items, read = titled.associations.vocabulary.extend(items), titled.score(items)
    candidates = stage.gather(items, 0, stage.linear.score(items), read).candidates[0]
    assert set(best(scores, CANDIDATES)[0][0]) == set(candidates)


def test_a_long_batch_scores_as_its_items_do_alone(titled, topics):
    texts = [f"{name}\n" for name in NAMES[:70]]
    alone = np.vstack([titled.score(untagged(topics, text)) for text in texts])
    np.testing.assert_allclose(titled.score(untagged(topics, *texts)), alone, atol=1e-4)


def test_names_need_have_no_words(topics, train):
    items = topics.items([[1, 1], [1, 0]], [[1], [0]]).replace(texts=["…\n", "?\n"])
    assert np.isfinite(
        train(Blend, Corpus(items, {"tags": ["!", "★"], "autotags": ["?"]}), **QUICK).score(items)
    ).all()


def test_serves_texts_without_torch(titled, tmp_path):
    safetensors.numpy.save_file(titled.save(), tmp_path / "model")
    code = (
        "import sys, safetensors.numpy; from scipy.sparse import csr_array\n"
        "from recommender.learning.suggesters.blend import Blend, Items\n"
        "model = Blend.load(safetensors.numpy.load_file(sys.argv[1]))\n"
        "items = Items(csr_array((1, 100), dtype='f4'), "
        "autotags=csr_array((1, 0), dtype='f4'), texts=['thing7'])\n"
        "print(model.score(items).argmax(), 'torch' in sys.modules)"
    )
    output = subprocess.check_output([sys.executable, "-c", code, tmp_path / "model"], text=True)
    assert output.split() == ["7", "False"]


def test_untagged_items_change_nothing(topics, train):
    tags, autotags = topics.draw(40)
    more = np.vstack([tags, np.zeros_like(tags)]), np.vstack([autotags, autotags])
    plain, diluted = (train(Blend, topics.corpus_of(*arrays), **QUICK) for arrays in ((tags, autotags), more))
    np.testing.assert_array_equal(plain.score(topics.queries()), diluted.score(topics.queries()))


def noise(count, rng):
    return CandidateFeatures(
        rng.random((count, TAG_FEATURES, 30), np.float32),
        rng.random((count, NEIGHBOUR_FEATURES, NEIGHBOURS), np.float32),
        rng.random((count, NEIGHBOURS, 30)) < 0.1,
        np.zeros((count, 30), dtype=int),
    )


def test_a_reranker_that_loses_on_held_out_items_is_dropped(recorder):
    """The linear score is right on the whole; each half of the items also has a pattern of its own."""
    rng = np.random.default_rng(0)
    evidence, owners = noise(600, rng), np.arange(600)
    linear, misleading = evidence.about_tags[:, LINEAR], evidence.about_tags[:, -1]
    labels = linear + np.where(owners[:, None] % 2, misleading, 1 - misleading) > 1.5
    weights = fit_reranker(evidence, labels, owners, rng, recorder)
    assert recorder.facts["reranker_share"] == 0
    scores = logits(NUMPY, weights, *evidence[:2], evidence.links.astype(np.float32))
    np.testing.assert_array_equal(scores.argmax(axis=1), linear.argmax(axis=1))


def test_the_reranker_learns_what_the_linear_score_misses():
    rng = np.random.default_rng(0)
    evidence, fresh = noise(1000, rng), noise(100, rng)
    weights = fit_reranker(evidence, evidence.about_tags[:, -1] > 0.8, np.arange(1000), rng, Progress())
    chosen = logits(NUMPY, weights, *fresh[:2], fresh.links.astype(np.float32)).argmax(axis=1)
    assert (fresh.about_tags[np.arange(100), -1, chosen] > 0.8).mean() > 0.9
