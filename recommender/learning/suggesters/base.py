"""What a suggester has to do."""

from abc import abstractmethod
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array

from core.progress import Progress
from recommender.learning.model import Model, NotEnoughData
from recommender.learning.suggesters.blocks import Corpus, Items
from recommender.learning.suggesters.ranking import BestTags, batch_size, best, strike_out


class Suggester(Model):
    """Knows no item by identity: stored and unseen items alike are scored from what they carry."""

    # The blocks that it gets beside the tags. Training asks the class, and serving the loaded model.
    reads: tuple[str, ...] = ()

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
    def suggest(
        self, items: Items, limit: int, banned: np.ndarray | None = None, rejected: csr_array | None = None
    ) -> BestTags:
        """Leaves out each item's own tags, the `banned` columns, and the cells that `rejected` holds.

        What is left out changes no other tag's score.
        """


class DenseSuggester(Suggester):
    """For a model that has a score for every tag anyway. They are held for a few items at a time."""

    @abstractmethod
    def score(self, items: Items) -> np.ndarray:
        """A new, finite float32 array of items by tags; higher is better."""

    def suggest(
        self, items: Items, limit: int, banned: np.ndarray | None = None, rejected: csr_array | None = None
    ) -> BestTags:
        if len(items) > (size := batch_size(items.tags.shape[1])):
            parts = [
                self.suggest(items.take(rows), limit, banned, None if rejected is None else rejected[rows])
                for rows in np.split(np.arange(len(items)), range(size, len(items), size))
            ]
            return BestTags(*map(np.concatenate, zip(*parts, strict=True)))
        scores = self.score(items)
        strike_out(scores, items.tags)
        if banned is not None and len(banned):
            scores[:, banned] = -np.inf
        if rejected is not None:
            strike_out(scores, rejected)
        return best(scores, limit)
