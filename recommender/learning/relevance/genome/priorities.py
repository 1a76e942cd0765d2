"""Which pairs a study should ask about first."""

import numpy as np

from recommender.learning.relevance.genome import Genome
from recommender.learning.relevance.genome.tallies import answer_counts


def priorities(model: Genome, items: np.ndarray, tags: np.ndarray) -> np.ndarray:
    """For each pair, a number from 0 up: the higher, the more one more answer should teach the model.

    It is about the standard error of the pair's mean: high where the model is torn and few have answered.
    """
    disagreement = model.predict(items, tags).disagreement
    assert disagreement is not None
    return disagreement / np.sqrt(1 + answer_counts(model.tables, items, tags))
