"""Each tag and autotag of an item adds its own weights to the score of every tag.

They come from a ridge regression from kept tags and autotags to withheld tags, in closed form.
"""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from pydantic import Field
from scipy.sparse import csr_array, hstack, vstack

from core.progress import Progress
from recommender.learning.model import (
    Params,
    Search,
    Storable,
)
from recommender.learning.suggesters.base import Corpus, DenseSuggester, Items
from recommender.learning.suggesters.matrices import (
    add_product,
    column_sizes,
    entry_rows,
    keep_entries,
    most_used,
    rank_in_row,
    row_sizes,
    scale_rows,
)
from recommender.learning.suggesters.popular import tag_shares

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
class Weights(Storable):
    """From one kind of input to tags: dense between the most used of both, sparse elsewhere."""

    dense: np.ndarray  # a row of zeros, then head inputs, by head tags
    dense_rows: np.ndarray  # each input's row in `dense`: [0] for an item with no tags, [1] for one with some
    sparse: csr_array  # all inputs by all tags

    def head_scores(self, inputs: csr_array, tagged: np.ndarray) -> np.ndarray:
        if len(tagged) == 1:  # For one item, SciPy's checks would cost more than the sums.
            return inputs.data[None] @ self.dense[self.dense_rows[tagged[0]][inputs.indices]]
        rows = self.dense_rows[tagged.repeat(row_sizes(inputs)), inputs.indices]
        return csr_array((inputs.data, rows, inputs.indptr), (inputs.shape[0], len(self.dense))) @ self.dense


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
        progress.step(0, "Counting which tags go together")
        return Cooccurrence(corpus.items, params.head).solve(params.keep, params.ridge, progress.part(0.2, 1))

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


AUTOTAG_KEEP = 0.8
TAIL_NEIGHBOURS = 200
TAIL_BLOCK = 2000
TAIL_FROM_TAG, TAIL_FROM_AUTOTAG = 1.0, 0.5


class Cooccurrence:
    """What the regression needs of the items."""

    def __init__(self, items: Items, head_size: int) -> None:
        tagged = row_sizes(items.tags) > 0  # An untagged item is no evidence that a tag does not apply.
        self.tags, self.autotags = items.tags[tagged], items["autotags"][tagged]
        room = max(head_size // 3, head_size - self.tags.shape[1])
        self.head_autotags = most_used(self.autotags, room)
        self.head_tags = most_used(self.tags, head_size - len(self.head_autotags))
        constant = csr_array(np.ones((self.tags.shape[0], 1), dtype=np.float32))
        parts = [self.tags[:, self.head_tags], self.autotags[:, self.head_autotags], constant]
        design = hstack(parts, format="csr")
        self.gram = (design.T.tocsr() @ design).toarray()

    def solve(self, keep: float, ridge: float, progress: Progress) -> Linear:
        progress.step(0, "Solving for the most used tags")
        count, gram = len(self.head_tags), self._penalised_gram(keep, ridge)
        # An item with no tags is no random thinning of a tagged one, so it gets a regression of its own.
        cold = _product(_inverse(gram[count:, count:].copy()), gram[count:, :count])
        progress.step(0.1, "Solving for the most used tags")
        # The tags explain what the autotags have left, and the autotags' weights give way to theirs.
        between_tags = _regress_on_the_rest(gram[:count, :count] - _product(gram[:count, count:], cold))
        warm = cold - _product(cold, between_tags)
        between_tags /= keep
        tail_ridge = ridge / keep
        tag_tail = self._tail(self.tags, self.head_tags, tail_ridge, progress.part(0.6, 0.8))
        autotag_tail = self._tail(self.autotags, self.head_autotags, tail_ridge, progress.part(0.8, 1))
        return Linear(
            _weights(self.head_tags, [between_tags], tag_tail * TAIL_FROM_TAG),
            _weights(self.head_autotags, [cold[:-1], warm[:-1]], autotag_tail * TAIL_FROM_AUTOTAG),
            self.head_tags,
            np.stack([cold[-1], warm[-1]]),
            max(1, keep * self.tags.nnz / self.tags.shape[0]),
            tag_shares(self.tags),
        )

    def _penalised_gram(self, keep: float, ridge: float) -> np.ndarray:
        """Averaged over every way to withhold inputs at random, withholding only adds to the diagonal."""
        gram, count = self.gram.copy(), len(self.head_tags)
        diagonal = np.einsum("ii->i", gram)
        diagonal[:count] = diagonal[:count] / keep + ridge / keep**2
        # The more autotags an item has, the more they repeat each other and the more ridge they need.
        repetition = max(1, np.square(self.autotags.data).sum() / self.tags.shape[0] / 3)
        diagonal[count:-1] = diagonal[count:-1] / AUTOTAG_KEEP + ridge * repetition
        return gram

    def _tail(self, inputs: csr_array, head: np.ndarray, ridge: float, progress: Progress) -> csr_array:
        """For pairs outside the head, the shrunk share of an input's items that have the tag."""
        shape = inputs.shape[1], self.tags.shape[1]
        dense_input = np.isin(np.arange(shape[0]), head)
        dense_tag = np.isin(np.arange(shape[1]), self.head_tags)
        if not inputs.nnz or (dense_input.all() and dense_tag.all()):
            return csr_array(shape, dtype=np.float32)
        # The inputs of an item all claim its tags, so in a crowded item each claim counts for less.
        sizes = row_sizes(self.tags) + row_sizes(self.autotags)
        targets = scale_rows(self.tags, sizes.mean() / sizes)
        by_input, blocks = scale_rows(inputs.T.tocsr(), 1 / (column_sizes(inputs) + ridge)), []
        for start in range(0, shape[0], TAIL_BLOCK):
            progress.step(start / shape[0], "Finding the neighbours of rare tags")
            block = by_input[start : start + TAIL_BLOCK] @ targets
            block = keep_entries(block, ~(dense_input[entry_rows(block) + start] & dense_tag[block.indices]))
            blocks.append(keep_entries(block, rank_in_row(block, -block.data) < TAIL_NEIGHBOURS))
        return vstack(blocks, format="csr")


def _weights(head: np.ndarray, cold_and_warm: list[np.ndarray], sparse: csr_array) -> Weights:
    """Given one block of weights and not two, items with and without tags share it."""
    dense = np.vstack([np.zeros((1, cold_and_warm[0].shape[1]), dtype=np.float32), *cold_and_warm])
    rows = np.zeros((2, sparse.shape[0]), dtype=np.int32)
    rows[0, head] = np.arange(1, 1 + len(head))
    rows[1, head] = np.arange(len(dense) - len(head), len(dense))
    return Weights(dense, rows, sparse)


def _regress_on_the_rest(gram: np.ndarray) -> np.ndarray:
    """The weights of all inputs for each of them, with its weight on itself held at zero.

    These regressions are the columns of one inverse (EASE, Steck 2019). Overwrites `gram`.
    """
    weights = _inverse(gram)
    weights /= -weights.diagonal()
    np.fill_diagonal(weights, 0)
    return weights


def _product(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    from scipy.linalg import blas

    # Not `@`: NumPy has its own copy of BLAS, whose idle threads would spin against those of SciPy's.
    return blas.sgemm(1, right.T, left.T).T


def _inverse(matrix: np.ndarray) -> np.ndarray:
    from scipy.linalg import lapack

    # The result of `scipy.linalg.inv`, which takes 40% longer over what is most of a fit, and warns of
    # columns that merely differ in scale. LAPACK works in place on the transpose, and fills one triangle.
    factor, _ = lapack.spotrf(matrix.T, lower=False, overwrite_a=True)
    lower = lapack.spotri(factor, lower=False, overwrite_c=True)[0].T
    full = lower + lower.T
    np.fill_diagonal(full, lower.diagonal())
    return full
