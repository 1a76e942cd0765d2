"""The thesis's baseline: `als` on user-tags and `bayes` on autotags, whichever is surer."""

from dataclasses import dataclass
from typing import Annotated, Self

import numpy as np
from pydantic import Field

from core.progress import Progress
from recommender.learning.model import Search
from recommender.learning.suggesters.als import ALS, ALSParams
from recommender.learning.suggesters.base import Corpus, DenseSuggester, Items
from recommender.learning.suggesters.bayes import Bayes, BayesParams, has_autotags_to_learn_from
from recommender.learning.suggesters.matrices import row_sizes


class HybridParams(BayesParams, ALSParams):
    scale: Annotated[float, Search(0.05, 5, log=True)] = Field(
        0.38, ge=0.001, le=1000, description="Multiplies the scores of bayes before they meet those of als."
    )


@dataclass
class Hybrid(DenseSuggester):
    """Merging the two top-M lists by score gives the top M of the two scores' maximum, for every M."""

    params_type = HybridParams
    reads = ("autotags",)

    als: ALS
    bayes: Bayes | None
    scale: float

    @classmethod
    def fit(cls, corpus: Corpus, params: HybridParams, progress: Progress) -> Self:
        als = ALS.fit(corpus, params, progress.part(0, 0.95))
        if not has_autotags_to_learn_from(corpus.items):
            progress.log("No tagged item has autotags, so this model is als alone.")
            return cls(als, None, params.scale)
        return cls(als, Bayes.fit(corpus, params, progress.part(0.95, 1)), params.scale)

    def score(self, items: Items) -> np.ndarray:
        if self.bayes is None:
            return self.als.score(items)
        scores = self.scale * self.bayes.score(items)
        has_tags = row_sizes(items.tags)[:, None] > 0
        return np.maximum(scores, self.als.score(items), out=scores, where=has_tags)
