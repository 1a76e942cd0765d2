"""What a suggester learns from, and what it has to do."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array

from core.progress import Progress
from recommender.learning.model import Model, NotEnoughData


@dataclass(frozen=True)
class Items:
    """One row an item. The matrices are float32, with no duplicate entries."""

    tags: csr_array  # 1 where the item has the user-tag
    autotags: csr_array  # confidences from 0 to 1; it may have no columns
    texts: Sequence[str]  # title, a line break, description; "" where there are none

    def __len__(self) -> int:
        return self.tags.shape[0]

    def take(self, rows: np.ndarray) -> "Items":
        return Items(self.tags[rows], self.autotags[rows], [self.texts[row] for row in rows])


@dataclass(frozen=True)
class Corpus:
    """Items to learn from, and the names of their columns. A column may be empty."""

    items: Items
    tag_names: Sequence[str]
    autotag_names: Sequence[str]


class Suggester(Model):
    """Knows no item by identity: stored and unseen items alike are scored from what they carry."""

    @classmethod
    def train(cls, corpus: Corpus, params: Any, progress: Progress) -> Self:
        """`fit`, once it is clear that there is something to learn."""
        if not len(corpus.items):
            raise NotEnoughData("There are no items to learn from. Import some first.")
        used = np.count_nonzero(np.bincount(corpus.items.tags.indices))
        if used < 2:
            raise NotEnoughData(
                f"Training needs at least two different user-tags, and the items carry {used}. "
                "Tag some items, or import their tags."
            )
        return cls.fit(corpus, params, progress)

    @classmethod
    @abstractmethod
    def fit(cls, corpus: Corpus, params: Any, progress: Progress) -> Self:
        """`params` is an instance of `params_type`."""

    @abstractmethod
    def score(self, items: Items) -> np.ndarray:
        """A new, finite float32 array of items by tags; higher is better.

        The caller strikes out the tags that an item has, and keeps batches small enough for memory.
        """
