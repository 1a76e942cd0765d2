"""Several models propose tags, and a reranker turns what they know into probabilities."""

from dataclasses import dataclass
from typing import Annotated, Self

import numpy as np
from pydantic import Field

from core.progress import Progress
from recommender.learning.model import Params, Search, State
from recommender.learning.packing import nest, unnest
from recommender.learning.suggesters.base import DenseSuggester
from recommender.learning.suggesters.blend.evidence import ROUGH, FirstStage
from recommender.learning.suggesters.blend.reranker import NUMPY, logits
from recommender.learning.suggesters.blend.words import Vocabulary
from recommender.learning.suggesters.blocks import Corpus, Items
from recommender.learning.suggesters.matrices import sigmoid

AT_ONCE = 32  # items in the reranker, whose layers then stay in the processor's cache
FALL_OFF = 30  # How fast scores fall below the weakest candidate's, by rough score.


class BlendParams(Params):
    folds: int = Field(
        4, ge=2, le=10, description="How many set networks are trained, each without one part of the items."
    )
    width: Annotated[int, Search(64, 512, log=True)] = Field(
        320, ge=8, le=1024, description="The hidden units of each set network."
    )
    epochs: Annotated[int, Search(5, 40, log=True)] = Field(
        14, ge=1, le=200, description="How often each set network sees the items."
    )
    queries: int = Field(
        40_000, ge=100, le=100_000, description="The most held-out queries that the reranker learns from."
    )


@dataclass
class Blend(DenseSuggester):
    params_type = BlendParams
    reads = ("autotags", "texts")

    vocabulary: Vocabulary
    stage: FirstStage
    reranker: State

    @classmethod
    def fit(cls, corpus: Corpus, params: BlendParams, progress: Progress) -> "Blend":
        from recommender.learning.suggesters.blend.fit import fit_blend

        return fit_blend(corpus, params, progress)

    def score(self, items: Items) -> np.ndarray:
        """The chance that an item which lacks some of its tags lacks this one."""
        items = self.vocabulary.extend(items)
        scores = self.stage.linear.score(items)
        for start in range(0, len(items), AT_ONCE):
            self._rerank(items, start, scores[start : start + AT_ONCE])
        return scores

    def _rerank(self, items: Items, start: int, scores: np.ndarray) -> None:
        """Turns the linear scores of the items from `start` into the answer, in place."""
        about_tags, about_neighbours, links, candidates = self.stage.gather(items, start, scores)
        odds = logits(NUMPY, self.reranker, about_tags, about_neighbours, links.astype(np.float32))
        chances = sigmoid(odds)
        # The other tags follow the candidates, in the order of their rough scores.
        scores -= about_tags[:, ROUGH].min(axis=1, keepdims=True)
        np.minimum(scores, 0, out=scores)
        scores *= -FALL_OFF
        scores += 1
        np.divide(chances.min(axis=1, keepdims=True), scores, out=scores)
        scores[np.arange(len(scores))[:, None], candidates] = chances

    def save(self) -> State:
        state = nest("vocabulary", self.vocabulary.save()) | nest("reranker", self.reranker)
        for name, part in vars(self.stage).items():
            state |= nest(name, part.save())
        return state

    @classmethod
    def load(cls, state: State) -> Self:
        parts = {name: kind.load(unnest(name, state)) for name, kind in FirstStage.__annotations__.items()}
        return cls(
            Vocabulary.load(unnest("vocabulary", state)), FirstStage(**parts), unnest("reranker", state)
        )
