import numpy as np
import pytest
from implicit.cpu.als import AlternatingLeastSquares
from numpy.testing import assert_allclose
from scipy.sparse import csr_matrix

from recommender.learning.suggesters.als import ALS


@pytest.mark.filterwarnings("ignore:OpenBLAS")
@pytest.mark.parametrize("factors", [3, 20], ids=["more tags than factors", "fewer"])
def test_folds_in_as_implicit_does(topics, train, factors):
    corpus, items = topics.corpus(60), topics.queries()
    oracle = AlternatingLeastSquares(factors, regularization=8.6, alpha=89, random_state=0)
    oracle.fit(csr_matrix(corpus.items.tags), show_progress=False)
    folded = oracle.recalculate_user(np.arange(len(items)), csr_matrix(items.tags))
    assert_allclose(
        train(ALS, corpus, factors=factors).score(items), folded @ oracle.item_factors.T, atol=1e-3
    )
