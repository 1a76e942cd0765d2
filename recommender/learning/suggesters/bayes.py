"""One multinomial naive Bayes classifier a tag, from autotags, all fitted by one sparse product."""

from dataclasses import dataclass
from typing import Annotated, Self

import numpy as np
from pydantic import Field
from scipy.sparse import csr_array

from core.progress import Progress
from recommender.learning.model import NotEnoughData, Params, Search
from recommender.learning.suggesters.base import Corpus, DenseSuggester, Items
from recommender.learning.suggesters.matrices import add_product, column_sizes, entry_rows, row_sizes, sigmoid


class BayesParams(Params):
    smoothing: Annotated[float, Search(0.01, 10, log=True)] = Field(
        3.5, ge=1e-4, le=1000, description="Added to every count of an autotag with or without a tag."
    )


def has_autotags_to_learn_from(items: Items) -> bool:
    return bool(np.any((row_sizes(items.tags) > 0) & (row_sizes(items["autotags"]) > 0)))


@dataclass
class Bayes(DenseSuggester):
    """An autotag adds `by_autotag + by_tag + by_pair` to a tag's log odds.

    The last is zero for a pair that never met, so the model is as sparse as its data.
    """

    params_type = BayesParams
    reads = ("autotags",)

    prior: np.ndarray
    by_autotag: np.ndarray
    by_tag: np.ndarray
    by_pair: csr_array

    @classmethod
    def fit(cls, corpus: Corpus, params: BayesParams, progress: Progress) -> Self:
        if not has_autotags_to_learn_from(corpus.items):
            raise NotEnoughData(
                "bayes learns from items that have both autotags and user-tags, and there are none. "
                "Import autotags, or train another model."
            )
        progress.step(0, "Counting autotags by tag")
        tagged = row_sizes(corpus.items.tags) > 0
        tags, autotags = corpus.items.tags[tagged], corpus.items["autotags"][tagged].astype(np.float64)
        smoothing = params.smoothing
        pairs = autotags.T.tocsr() @ tags
        totals, with_tag = autotags.sum(axis=0) + smoothing, pairs.sum(axis=0)
        by_autotag = np.log(smoothing / totals)
        by_tag = np.log((totals.sum() - with_tag) / (with_tag + smoothing * len(totals)))
        pairs.data = np.log1p(pairs.data / smoothing) - np.log1p(-pairs.data / totals[entry_rows(pairs)])
        uses = column_sizes(tags)
        with np.errstate(divide="ignore"):  # A tag on no item, or on all of them, has infinite odds.
            prior = np.log(uses) - np.log(tags.shape[0] - uses)
        return cls(*(part.astype(np.float32) for part in (prior, by_autotag, by_tag, pairs)))

    def score(self, items: Items) -> np.ndarray:
        autotags = items["autotags"]
        rows = entry_rows(autotags)
        mass, shift = (
            np.bincount(rows, values, len(items)).astype(np.float32)[:, None]
            for values in (autotags.data, autotags.data * self.by_autotag[autotags.indices])
        )
        log_odds = mass * self.by_tag + shift + self.prior
        add_product(log_odds, autotags, self.by_pair)
        return sigmoid(log_odds)
