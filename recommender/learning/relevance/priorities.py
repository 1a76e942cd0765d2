"""Which pairs a study should ask about first."""

import numpy as np

from recommender.learning.relevance.genome import Genome
from recommender.learning.relevance.tallies import answers_of


def priorities(model: Genome, items: np.ndarray, tags: np.ndarray) -> np.ndarray:
    """For each pair, a number from 0 up: the higher, the more one more answer should teach the model.

    It is the variance of that answer, discounted for the answers that the pair and its tag have.
    """
    disagreement = model.predict(items, tags).disagreement
    assert disagreement is not None
    of_pair, of_tag = (answers_of(whose, model.tables, items, tags) for whose in ("pair", "tag"))
    return disagreement**2 / (1 + of_pair) / (1 + of_tag) ** 0.25
