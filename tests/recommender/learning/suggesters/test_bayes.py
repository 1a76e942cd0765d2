import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.multiclass import OneVsRestClassifier
from sklearn.naive_bayes import MultinomialNB

from recommender.learning.suggesters.bayes import Bayes


@pytest.mark.filterwarnings("ignore:Label")
@pytest.mark.parametrize("smoothing", [0.01, 3.5])
def test_equals_scikit_learns_one_classifier_a_tag(topics, train, smoothing):
    tags, autotags = topics.draw(100)
    tags[:, 0] = True
    oracle = OneVsRestClassifier(MultinomialNB(alpha=smoothing)).fit(autotags, tags)
    model, items = train(Bayes, topics.corpus_of(tags, autotags), smoothing=smoothing), topics.queries()
    assert_allclose(model.score(items), oracle.predict_proba(items["autotags"]), atol=1e-5)


def test_untagged_items_are_no_evidence(topics, train):
    tags, autotags = topics.draw(100)
    padded = topics.corpus_of(np.vstack([tags, 0 * tags]), np.vstack([autotags, autotags]))
    items = topics.queries()
    assert_array_equal(train(Bayes, padded).score(items), train(Bayes, topics.corpus(100)).score(items))
