"""Which pairs a study should ask about first."""

import numpy as np

from recommender.learning.relevance.genome import Genome


def priorities(model: Genome, items: np.ndarray, tags: np.ndarray) -> np.ndarray:
    """For each pair, a number from 0 up: the higher, the more one more answer should teach the model."""
    return model.predict(items, tags).disagreement ** 2
