"""The thesis's protocol: test items keep a share of their tags, and a model has to find the rest."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from core.progress import Progress
from recommender.learning.evaluation.metrics import Ranking
from recommender.learning.evaluation.splits import withhold
from recommender.learning.model import Arrays, Params
from recommender.learning.suggesters.base import DenseSuggester, Suggester
from recommender.learning.suggesters.blocks import Corpus, Items
from recommender.learning.suggesters.matrices import column_sizes, row_sizes

PERCENTS = (50, 10, 0)
DEPTH = 20
AT_ONCE = 500  # items between two reports of progress


def is_testable(items: Items) -> np.ndarray:
    """An item needs a tag to keep and a tag to find."""
    return row_sizes(items.tags) >= 2


@dataclass(frozen=True)
class Holdout:
    """A corpus, split into the items that a model trains on and those that it is tested on."""

    corpus: Corpus
    test_rows: np.ndarray
    seed: int

    def questions(self, percent: int) -> tuple[Items, csr_array]:
        """The test items as a model sees them, and their withheld tags."""
        items = self.corpus.items.take(self.test_rows)
        kept, withheld = withhold(items.tags, percent, self.seed)
        return items.replace(tags=kept), withheld

    def training_corpus(self, with_kept: int | None = None) -> Corpus:
        """What a model trains on. Given a percent, test items join with their kept tags, as in the thesis."""
        items = self.corpus.items.take(np.delete(np.arange(len(self.corpus.items)), self.test_rows))
        if with_kept is not None:
            items = items.followed_by(self.questions(with_kept)[0])
        return replace(self.corpus, items=items)

    def rank(self, model: Suggester, training: Corpus, percent: int, progress: Progress) -> Ranking:
        """Among all the tags that the model was taught; it could not have heard of the others."""
        asked, withheld = self.questions(percent)
        untaught = np.flatnonzero(column_sizes(training.items.tags) == 0)
        batches = []
        for rows in np.split(np.arange(len(asked)), range(AT_ONCE, len(asked), AT_ONCE)):
            progress.step(rows[0] / len(asked), f"Suggesting at p = {percent}%")
            batches.append(model.suggest(asked.take(rows), DEPTH, untaught))
        columns, scores = map(np.concatenate, zip(*batches, strict=True))
        return Ranking(columns, scores, withheld)


@dataclass
class Random(DenseSuggester):
    """The floor below `popular`."""

    rng: np.random.Generator

    @classmethod
    def fit(cls, corpus: Corpus, params: Params, progress: Progress) -> Self:
        return cls(np.random.default_rng(params.seed))

    def score(self, items: Items) -> np.ndarray:
        return self.rng.random(items.tags.shape, dtype=np.float32)

    def save(self) -> Arrays:
        return {"seed": self.rng.integers(2**31, size=1)}

    @classmethod
    def load(cls, state: Arrays) -> Self:
        return cls(np.random.default_rng(state["seed"]))
