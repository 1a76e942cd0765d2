"""The thesis's protocol: test items keep a share of their tags, and a model has to find the rest."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from core.progress import Progress
from recommender.learning.evaluation.splits import at_most, withhold
from recommender.learning.model import Params
from recommender.learning.suggesters.base import Corpus, DenseSuggester, Items, Suggester
from recommender.learning.suggesters.matrices import column_sizes, entry_rows, row_sizes

COMMON_SHARE = 0.2


@dataclass(frozen=True)
class Ranking:
    """Each test item's best tags, best first. A list that ran out of tags ends in scores of -inf."""

    columns: np.ndarray
    scores: np.ndarray
    withheld: csr_array

    @cached_property
    def offered(self) -> np.ndarray:
        return np.isfinite(self.scores)

    @cached_property
    def hits(self) -> np.ndarray:
        width = self.withheld.shape[1]
        cells = np.arange(len(self.columns))[:, None] * width + self.columns
        return np.isin(cells, entry_rows(self.withheld) * width + self.withheld.indices) & self.offered

    @property
    def wanted(self) -> np.ndarray:
        return row_sizes(self.withheld)

    def found(self, depth: int) -> np.ndarray:
        return self.hits[:, :depth].sum(axis=1)

    def recall(self, depth: int) -> float:
        """Micro-averaged, as in the thesis."""
        return float(self.found(depth).sum() / self.withheld.nnz)

    def ndcg(self, depth: int) -> np.ndarray:
        """For each item."""
        hits, gains = self.hits[:, :depth], 1 / np.log2(np.arange(depth) + 2)
        return hits @ gains[: hits.shape[1]] / gains.cumsum()[np.minimum(self.wanted, depth) - 1]

    def recall_among(self, chosen: np.ndarray, depth: int) -> float | None:
        """`chosen` is a mask of tags."""
        wanted = chosen[self.withheld.indices].sum()
        return float((self.hits & chosen[self.columns])[:, :depth].sum() / wanted) if wanted else None

    def coverage(self, chosen: np.ndarray, depth: int) -> float | None:
        """The share of the chosen tags that are suggested at all."""
        suggested = np.unique(self.columns[:, :depth][self.offered[:, :depth]])
        return float(chosen[suggested].sum() / chosen.sum()) if chosen.any() else None


def rare_tags(tags: csr_array) -> np.ndarray:
    """A mask of the tags that are in use, but used less than any of the most used fifth."""
    uses = column_sizes(tags)
    common = np.sort(uses)[::-1][: int(np.ceil(COMMON_SHARE * np.count_nonzero(uses)))]
    return (uses > 0) & (uses < common.min(initial=uses.max(initial=0)))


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

    def tagged_rows(self) -> np.ndarray:
        """The training items that have a tag."""
        return np.setdiff1d(np.flatnonzero(row_sizes(self.corpus.items.tags)), self.test_rows)

    def sample(self, tagged_items: int) -> Corpus:
        """As if only so many had been tagged. A larger sample holds every smaller one."""
        rows = at_most(self.tagged_rows(), tagged_items, np.random.default_rng(self.seed))
        return replace(self.corpus, items=self.corpus.items.take(rows))

    def rank(self, model: Suggester, training: Corpus, percent: int, progress: Progress) -> Ranking:
        """Among the tags that the model was taught, or among all if it reads their names."""
        asked, withheld = self.questions(percent)
        untaught = None if model.reads_glossary else np.flatnonzero(column_sizes(training.items.tags) == 0)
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
