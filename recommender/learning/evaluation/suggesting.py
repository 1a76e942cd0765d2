"""The thesis's protocol: test items keep a share of their tags, and a model has to find the rest."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array, vstack

from core.progress import Progress
from recommender.learning.evaluation.metrics import Ranking
from recommender.learning.evaluation.splits import withhold
from recommender.learning.model import Params, State
from recommender.learning.packing import pack_json, pack_sparse, unpack_json, unpack_sparse
from recommender.learning.suggesters.base import Corpus, Items, Suggester
from recommender.learning.suggesters.matrices import column_sizes, row_sizes
from recommender.learning.suggesters.ranking import batch_size, best, strike_out

PERCENTS = (50, 10, 0)
DEPTH = 20


def is_testable(items: Items) -> np.ndarray:
    """An item needs a tag to keep and a tag to find."""
    return row_sizes(items.tags) >= 2


@dataclass(frozen=True)
class Exam:
    corpus: Corpus
    test_rows: np.ndarray
    seed: int

    def questions(self, percent: int) -> tuple[Items, csr_array]:
        """The test items as a model sees them, and their withheld tags."""
        items = self.corpus.items.take(self.test_rows)
        kept, withheld = withhold(items.tags, percent, self.seed)
        return replace(items, tags=kept), withheld

    def lessons(self, with_kept: int | None = None) -> Corpus:
        """What a model trains on. Given a percent, test items join with their kept tags, as in the thesis."""
        items = self.corpus.items.take(np.delete(np.arange(len(self.corpus.items)), self.test_rows))
        if with_kept is not None:
            asked, _ = self.questions(with_kept)
            tags, autotags = vstack([items.tags, asked.tags]), vstack([items.autotags, asked.autotags])
            items = Items(tags, autotags, [*items.texts, *asked.texts])
        return replace(self.corpus, items=items)

    def rank(self, model: Suggester, lessons: Corpus, percent: int, progress: Progress) -> Ranking:
        """Among all the tags that the model was taught; it could not have heard of the others."""
        asked, withheld = self.questions(percent)
        untaught = np.flatnonzero(column_sizes(lessons.items.tags) == 0)
        batches, size = [], batch_size(asked.tags.shape[1])
        for start in range(0, len(asked), size):
            progress.step(start / len(asked), f"Suggesting at p = {percent}%")
            batch = asked.take(np.arange(start, min(start + size, len(asked))))
            scores = model.score(batch)
            strike_out(scores, batch.tags)
            scores[:, untaught] = -np.inf
            batches.append(best(scores, DEPTH))
        columns, values = map(np.concatenate, zip(*batches, strict=True))
        return Ranking(columns, values, withheld)


@dataclass
class Random(Suggester):
    """The floor below `popular`."""

    rng: np.random.Generator

    @classmethod
    def fit(cls, corpus: Corpus, params: Params, progress: Progress) -> Self:
        return cls(np.random.default_rng(params.seed))

    def score(self, items: Items) -> np.ndarray:
        return self.rng.random(items.tags.shape, dtype=np.float32)

    def save(self) -> State:
        return {"seed": self.rng.integers(2**31, size=1)}

    @classmethod
    def load(cls, state: State) -> Self:
        return cls(np.random.default_rng(state["seed"]))


def pack_corpus(corpus: Corpus) -> State:
    items = corpus.items
    words: Any = [list(items.texts), list(corpus.tag_names), list(corpus.autotag_names)]
    return (
        pack_sparse("tags", items.tags)
        | pack_sparse("autotags", items.autotags)
        | {"words": pack_json(words)}
    )


def unpack_corpus(state: State) -> Corpus:
    texts, tag_names, autotag_names = unpack_json(state["words"])
    items = Items(unpack_sparse("tags", state), unpack_sparse("autotags", state), texts)
    return Corpus(items, tag_names, autotag_names)
