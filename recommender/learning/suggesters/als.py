"""Implicit-feedback matrix factorisation of user-tags (Hu, Koren and Volinsky 2008)."""

from dataclasses import dataclass
from typing import Annotated, Self

import numpy as np
from pydantic import Field
from scipy.sparse import csr_array, csr_matrix

from core.progress import Progress
from recommender.learning.model import Params, Search
from recommender.learning.suggesters.base import Corpus, DenseSuggester, Items
from recommender.learning.suggesters.matrices import row_sizes
from recommender.learning.suggesters.popular import tag_shares


class ALSParams(Params):
    factors: Annotated[int, Search(16, 256, log=True)] = Field(
        178, ge=1, le=1024, description="The length of each item's and each tag's vector."
    )
    regularisation: Annotated[float, Search(1, 500, log=True)] = Field(
        8.6, ge=0.01, le=1e5, description="How hard the vectors are pulled towards zero."
    )
    confidence: Annotated[float, Search(1, 200, log=True)] = Field(
        89, ge=1, le=10_000, description="How much more a tag that is present counts than an absent one."
    )
    iterations: int = Field(15, ge=1, le=200, description="Rounds of alternating least squares.")


@dataclass
class ALS(DenseSuggester):
    """Keeps only the tags' vectors, and solves for an item's vector whenever it is scored."""

    params_type = ALSParams

    vectors: np.ndarray  # of the tags, whitened: their regularised Gram matrix is the identity
    confidence: float
    shares: np.ndarray  # how much each tag is used: the answer for an item with no tags

    @classmethod
    def fit(cls, corpus: Corpus, params: ALSParams, progress: Progress) -> Self:
        tags = corpus.items.tags
        factors = _factorise(tags[row_sizes(tags) > 0], params, progress)
        return cls(whiten(factors, params.regularisation), params.confidence, tag_shares(tags))

    def score(self, items: Items) -> np.ndarray:
        scores = self.fold_in(items.tags) @ self.vectors.T
        scores[row_sizes(items.tags) == 0] = self.shares
        return scores

    def fold_in(self, tags: csr_array) -> np.ndarray:
        """The items' exact least-squares vectors. Items with equally many tags are solved together."""
        sizes = row_sizes(tags)
        folded = np.zeros((len(sizes), self.vectors.shape[1]), dtype=np.float32)
        for size in set(sizes.tolist()) - {0}:
            rows = np.flatnonzero(sizes == size)
            folded[rows] = self._solve(self.vectors[tags.indices[tags.indptr[rows, None] + np.arange(size)]])
        return folded

    def _solve(self, own: np.ndarray) -> np.ndarray:
        """`own` is items by their tags by factors. Of two equivalent systems, solves the smaller."""
        _, size, factors = own.shape
        # Whitening leaves (I + extra · own.T @ own) x = own.T @ confidences, whatever the other tags are.
        extra, confidences = self.confidence - 1, np.full((size, 1), self.confidence, dtype=np.float32)
        if size <= factors:
            return (own.mT @ np.linalg.solve(extra * own @ own.mT + np.eye(size), confidences))[..., 0]
        return np.linalg.solve(extra * own.mT @ own + np.eye(factors), own.mT @ confidences)[..., 0]


def whiten(factors: np.ndarray, regularisation: float) -> np.ndarray:
    factors = factors.astype(np.float64)
    root = np.linalg.cholesky(factors.T @ factors + regularisation * np.eye(factors.shape[1]))
    return np.ascontiguousarray(factors @ np.linalg.inv(root).T, dtype=np.float32)


def _factorise(tags: csr_array, params: ALSParams, progress: Progress) -> np.ndarray:
    import torch  # noqa: F401  # first, for its libgomp, which implicit needs and a machine may lack
    from implicit.cpu.als import AlternatingLeastSquares
    from threadpoolctl import threadpool_limits

    matrix = csr_matrix((tags.data, tags.indices, tags.indptr), tags.shape)
    with threadpool_limits(1, "blas"):  # implicit runs its own threads
        model = AlternatingLeastSquares(
            params.factors,
            params.regularisation,
            params.confidence,
            iterations=params.iterations,
            random_state=params.seed,
        )
        model.fit(
            matrix,
            show_progress=False,
            callback=lambda done, *_: progress.step((done + 1) / params.iterations, "Factorising"),
        )
    return model.item_factors
