"""Ridge regression from an item's kept tags and its autotags to its withheld tags, in closed form."""

import numpy as np
from scipy.linalg import lapack
from scipy.sparse import csr_array, hstack, vstack

from recommender.learning.progress import Progress
from recommender.learning.suggesters.base import Items
from recommender.learning.suggesters.linear import Weights
from recommender.learning.suggesters.matrices import (
    column_sizes,
    entry_rows,
    keep_entries,
    most_used,
    rank_in_row,
    row_sizes,
)
from recommender.learning.suggesters.popular import tag_shares

TAIL_NEIGHBOURS = 200


class Cooccurrence:
    """What the regression needs of the items. Count once, then `solve` for as many settings as wanted."""

    def __init__(self, items: Items, head_size: int) -> None:
        tagged = row_sizes(items.tags) > 0  # An untagged item is no evidence that a tag does not apply.
        self.tags = items.tags[tagged]
        self.inputs = hstack([self.tags, items.autotags[tagged]], format="csr")
        self.tag_count = self.tags.shape[1]
        autotags = most_used(
            self.inputs[:, self.tag_count :], max(head_size // 3, head_size - self.tag_count)
        )
        self.head_tags = most_used(self.tags, head_size - len(autotags))
        self.head = np.concatenate([self.head_tags, autotags + self.tag_count])
        constant = csr_array(np.ones((self.tags.shape[0], 1), dtype=np.float32))
        design = hstack([self.inputs[:, self.head], constant], format="csr")
        self.gram = (design.T.tocsr() @ design).toarray()

    def solve(
        self, keep: float, ridge: float, progress: Progress
    ) -> tuple[Weights, Weights, np.ndarray, np.ndarray, np.ndarray]:
        """The fields of a `Linear`."""
        progress.step(0, "Solving for the most used tags")
        dense = denoising_weights(self.gram.copy(), len(self.head_tags), keep, ridge)
        sparse = self._tail_weights(keep, ridge, progress.part(0.5, 1))
        return (
            self._weights(dense, sparse, 0, self.tag_count),
            self._weights(dense, sparse, self.tag_count, self.inputs.shape[1]),
            self.head_tags,
            dense[-1].copy(),
            tag_shares(self.tags),
        )

    def _weights(self, dense: np.ndarray, sparse: csr_array, start: int, end: int) -> Weights:
        first, last = np.searchsorted(self.head, [start, end])
        rows = np.full(end - start, last - first, dtype=np.int32)
        rows[self.head[first:last] - start] = np.arange(last - first)
        return Weights(np.pad(dense[first:last], ((0, 1), (0, 0))), rows, sparse[start:end])

    def _tail_weights(self, keep: float, ridge: float, progress: Progress) -> csr_array:
        count = self.inputs.shape[1]
        if len(self.head) == count:
            return csr_array((count, self.tag_count), dtype=np.float32)
        in_head = np.isin(np.arange(count), self.head)
        uses, by_input, blocks = column_sizes(self.inputs), self.inputs.T.tocsr(), []
        for start in range(0, count, 2000):
            progress.step(start / count, "Finding the neighbours of rare tags")
            block = by_input[start : start + 2000] @ self.tags
            rows = entry_rows(block) + start
            block.data *= 0.5 / (uses[rows] + ridge)
            block = keep_entries(block, ~(in_head[rows] & in_head[block.indices]) & (rows != block.indices))
            blocks.append(keep_entries(block, rank_in_row(block, -block.data) < TAIL_NEIGHBOURS))
        return vstack(blocks, format="csr")


def denoising_weights(gram: np.ndarray, tag_count: int, keep: float, ridge: float) -> np.ndarray:
    """Inputs by tags, where the first `tag_count` inputs are the tags themselves. Overwrites `gram`.

    Averaged over every way to keep each tag with probability `keep`, withholding only adds to the
    diagonal. With each tag's weight on itself held at zero, all the regressions are then columns
    of one inverse (EASE, Steck 2019). A score estimates the chance that the item has the tag.
    """
    diagonal = np.einsum("ii->i", gram)
    diagonal[:tag_count] = diagonal[:tag_count] / keep + ridge / keep**2
    diagonal[tag_count:] += ridge
    inverse = _inverse(gram)
    weights = inverse[:, :tag_count] / -inverse.diagonal()[:tag_count]
    np.fill_diagonal(weights, 0)
    weights[:tag_count] /= keep
    return weights


def _inverse(matrix: np.ndarray) -> np.ndarray:
    # LAPACK works in place on the transpose, and fills in only one triangle.
    factor, _ = lapack.spotrf(matrix.T, lower=False, overwrite_a=True)
    lower = lapack.spotri(factor, lower=False, overwrite_c=True)[0].T
    return lower + np.tril(lower, -1).T
