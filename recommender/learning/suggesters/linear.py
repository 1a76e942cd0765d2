"""Each tag and autotag of an item adds its own weights to the score of every tag."""

from dataclasses import dataclass
from typing import Annotated, Self

import numpy as np
from pydantic import Field
from scipy.sparse import csr_array

from core.progress import Progress
from recommender.learning.model import Params, Search, State
from recommender.learning.packing import nest, pack_sparse, unnest, unpack_sparse
from recommender.learning.suggesters.base import DenseSuggester
from recommender.learning.suggesters.blocks import Corpus, Items
from recommender.learning.suggesters.matrices import add_product, row_sizes

# Each further tag says less that is new, so their sum is damped by this power of their number.
DAMPING = 0.3


class LinearParams(Params):
    keep: Annotated[float, Search(0.15, 0.9)] = Field(
        0.35, ge=0.01, le=0.95, description="The chance that training keeps a tag and does not withhold it."
    )
    ridge: Annotated[float, Search(0.5, 100, log=True)] = Field(
        3, ge=0.01, le=1e6, description="How hard weights are pulled towards zero."
    )
    head: int = Field(
        4000,
        ge=2,
        le=12_000,
        description="How many of the most used tags and autotags are solved together; time grows with "
        "its cube. Rarer ones get sparse weights.",
    )


@dataclass
class Weights:
    """From one kind of input to tags: dense between the most used of both, sparse elsewhere."""

    dense: np.ndarray  # a row of zeros, then head inputs, by head tags
    dense_rows: np.ndarray  # each input's row in `dense`: [0] for an item with no tags, [1] for one with some
    sparse: csr_array  # all inputs by all tags

    def head_scores(self, inputs: csr_array, tagged: np.ndarray) -> np.ndarray:
        if len(tagged) == 1:  # For one item, SciPy's checks would cost more than the sums.
            return inputs.data[None] @ self.dense[self.dense_rows[tagged[0]][inputs.indices]]
        rows = self.dense_rows[tagged.repeat(row_sizes(inputs)), inputs.indices]
        return csr_array((inputs.data, rows, inputs.indptr), (inputs.shape[0], len(self.dense))) @ self.dense

    def save(self) -> State:
        return {"dense": self.dense, "dense_rows": self.dense_rows, **pack_sparse("sparse", self.sparse)}

    @classmethod
    def load(cls, state: State) -> Self:
        return cls(state["dense"], state["dense_rows"], unpack_sparse("sparse", state))


@dataclass
class Linear(DenseSuggester):
    params_type = LinearParams
    reads = ("autotags",)

    from_tags: Weights
    from_autotags: Weights
    head: np.ndarray  # the tags that have dense weights, in order
    intercepts: np.ndarray  # of the head tags: [0] for an item with no tags, [1] for one with some
    usual_size: float  # how many tags an item kept in training
    shares: np.ndarray  # how much each tag is used: the answer for an item that carries nothing

    @classmethod
    def fit(cls, corpus: Corpus, params: LinearParams, progress: Progress) -> "Linear":
        from recommender.learning.suggesters.linear_fit import Cooccurrence

        progress.step(0, "Counting which tags go together")
        counts = Cooccurrence(corpus.items, params.head)
        return counts.solve(params.keep, params.ridge, progress.part(0.2, 1))

    def score(self, items: Items) -> np.ndarray:
        sizes = row_sizes(items.tags)
        tagged = np.minimum(sizes, 1)
        scores = self.from_tags.head_scores(items.tags, tagged)
        scores *= (self.usual_size / np.maximum(sizes, 1, dtype=np.float32)[:, None]) ** DAMPING
        scores += self.from_autotags.head_scores(items["autotags"], tagged)
        scores += self.intercepts[tagged]
        if len(self.head) < len(self.shares):
            head_scores, scores = scores, np.zeros(items.tags.shape, dtype=np.float32)
            scores[:, self.head] = head_scores
        add_product(scores, items.tags, self.from_tags.sparse)
        add_product(scores, items["autotags"], self.from_autotags.sparse)
        scores[sizes + row_sizes(items["autotags"]) == 0] = self.shares
        return scores

    def save(self) -> State:
        return {
            **nest("from_tags", self.from_tags.save()),
            **nest("from_autotags", self.from_autotags.save()),
            "head": self.head,
            "intercepts": self.intercepts,
            "usual_size": np.array([self.usual_size]),
            "shares": self.shares,
        }

    @classmethod
    def load(cls, state: State) -> Self:
        return cls(
            Weights.load(unnest("from_tags", state)),
            Weights.load(unnest("from_autotags", state)),
            state["head"],
            state["intercepts"],
            state["usual_size"].item(),
            state["shares"],
        )
