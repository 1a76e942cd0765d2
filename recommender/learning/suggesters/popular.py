"""The floor that every other suggester has to beat."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from core.progress import Progress
from recommender.learning.model import Params
from recommender.learning.suggesters.base import Corpus, DenseSuggester, Items
from recommender.learning.suggesters.matrices import column_sizes, row_sizes


def tag_shares(tags: csr_array) -> np.ndarray:
    """For each tag, the share of the tagged items that carry it."""
    return (column_sizes(tags) / max(1, np.count_nonzero(row_sizes(tags)))).astype(np.float32)


@dataclass
class Popular(DenseSuggester):
    shares: np.ndarray

    @classmethod
    def fit(cls, corpus: Corpus, params: Params, progress: Progress) -> Self:
        progress.step(0, "Counting tags")
        return cls(tag_shares(corpus.items.tags))

    def score(self, items: Items) -> np.ndarray:
        return self.shares[None].repeat(len(items), axis=0)
