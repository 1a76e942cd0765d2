"""Each tag and autotag of an item adds its own weights to the score of every tag."""

from dataclasses import dataclass
from typing import Annotated, Self

import numpy as np
from pydantic import Field
from scipy.sparse import csr_array

from recommender.learning.model import Params, Search, State
from recommender.learning.packing import nest, pack_sparse, unnest, unpack_sparse
from recommender.learning.progress import Progress
from recommender.learning.suggesters.base import Corpus, Items, Suggester
from recommender.learning.suggesters.matrices import add_product, row_sizes


class LinearParams(Params):
    keep: Annotated[float, Search(0.2, 0.9)] = Field(
        0.5, ge=0.01, le=1, description="The chance that training keeps a tag and does not withhold it."
    )
    ridge: Annotated[float, Search(1, 300, log=True)] = Field(
        15, ge=0.1, le=1e6, description="How hard weights are pulled towards zero."
    )
    head: int = Field(
        6000,
        ge=2,
        le=12_000,
        description="How many of the most used tags and autotags are solved together; time grows with "
        "its cube. Rarer ones get sparse weights.",
    )


@dataclass
class Weights:
    """From one kind of input to tags: dense between the most used of both, sparse elsewhere."""

    dense: np.ndarray  # head inputs, then a row of zeros, by head tags
    dense_rows: np.ndarray  # each input's row in `dense`
    sparse: csr_array  # all inputs by all tags

    def head_scores(self, inputs: csr_array) -> np.ndarray:
        rows = self.dense_rows[inputs.indices]
        if inputs.shape[0] == 1:
            return inputs.data[None] @ self.dense[rows]
        return csr_array((inputs.data, rows, inputs.indptr), (inputs.shape[0], len(self.dense))) @ self.dense

    def save(self) -> State:
        return {"dense": self.dense, "dense_rows": self.dense_rows, **pack_sparse("sparse", self.sparse)}

    @classmethod
    def load(cls, state: State) -> Self:
        return cls(state["dense"], state["dense_rows"], unpack_sparse("sparse", state))


@dataclass
class Linear(Suggester):
    params_type = LinearParams

    from_tags: Weights
    from_autotags: Weights
    head: np.ndarray  # the tags that have dense weights, in order
    intercept: np.ndarray  # of the head tags
    shares: np.ndarray  # how much each tag is used: the answer for an item that carries nothing

    @classmethod
    def fit(cls, corpus: Corpus, params: LinearParams, progress: Progress) -> Self:
        from recommender.learning.suggesters.linear_fit import Cooccurrence

        progress.step(0, "Counting which tags go together")
        counts = Cooccurrence(corpus.items, params.head)
        return cls(*counts.solve(params.keep, params.ridge, progress.part(0.2, 1)))

    def score(self, items: Items) -> np.ndarray:
        scores = self.from_tags.head_scores(items.tags)
        scores += self.from_autotags.head_scores(items.autotags)
        scores += self.intercept
        if len(self.head) < len(self.shares):
            head_scores, scores = scores, np.zeros(items.tags.shape, dtype=np.float32)
            scores[:, self.head] = head_scores
        for inputs, weights in (items.tags, self.from_tags), (items.autotags, self.from_autotags):
            if weights.sparse.nnz:
                add_product(scores, inputs, weights.sparse)
        scores[row_sizes(items.tags) + row_sizes(items.autotags) == 0] = self.shares
        return scores

    def save(self) -> State:
        return {
            **nest("from_tags", self.from_tags.save()),
            **nest("from_autotags", self.from_autotags.save()),
            "head": self.head,
            "intercept": self.intercept,
            "shares": self.shares,
        }

    @classmethod
    def load(cls, state: State) -> Self:
        weights = (Weights.load(unnest(name, state)) for name in ("from_tags", "from_autotags"))
        return cls(next(weights), next(weights), state["head"], state["intercept"], state["shares"])
