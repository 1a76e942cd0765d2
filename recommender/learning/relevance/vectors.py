"""The linear algebra that several features share."""

import numpy as np
from scipy.sparse import csr_array, diags_array, issparse

from recommender.learning.relevance.tables import Factor, Table

TINY = 1e-6


def unit_rows(matrix: Factor) -> Factor:
    """Rows of length one, in float32. An empty row stays empty."""
    matrix = matrix.astype(np.float32, copy=False)
    lengths = np.sqrt((matrix * matrix).sum(axis=1))
    scale = np.where(lengths > TINY, 1 / np.maximum(lengths, TINY), 0).astype(np.float32)
    return csr_array(diags_array(scale) @ matrix) if issparse(matrix) else matrix * scale[:, None]


def compact(vectors: np.ndarray) -> np.ndarray:
    """Unit rows at half precision, which is ample for a cosine."""
    return unit_rows(vectors).astype(np.float16)


def logged(counts: csr_array) -> csr_array:
    return counts.astype(np.float32).log1p()


def binary(counts: csr_array) -> csr_array:
    return (counts != 0).astype(np.float32)


def tf_idf(counts: csr_array) -> csr_array:
    documents = np.count_nonzero(np.diff(counts.indptr))
    holders = np.bincount(counts.indices, minlength=counts.shape[1])
    rarity = np.log((documents + 1) / (holders + 0.5))
    return unit_rows(logged(counts) @ diags_array(rarity))


def main_axes(matrix: Factor, rank: int) -> np.ndarray:
    """The leading right singular vectors, a row for each column of the matrix."""
    from sklearn.utils.extmath import randomized_svd

    if not min(matrix.shape):
        return np.zeros((matrix.shape[1], 1), np.float32)
    _, strengths, axes = randomized_svd(matrix, min(rank, *matrix.shape), n_iter=3, random_state=0)
    return np.ascontiguousarray(axes.T * (strengths > TINY), dtype=np.float32)


def centroid_similarity(vectors: np.ndarray, applied: csr_array) -> Table:
    """The cosine between an item's `compact` vector and the sum over the tag's *other* items."""
    exact = vectors.astype(np.float32)
    sums = applied.T @ exact
    pairs = applied.tocoo()
    squares = (exact**2).sum(axis=1)[pairs.row]
    dots = Table.product(exact, sums).at(pairs.row, pairs.col)
    others = (sums**2).sum(axis=1)[pairs.col] - 2 * pairs.data * dots + pairs.data**2 * squares
    cosines = cosine_of(dots - pairs.data * squares, others)
    return Table.product(vectors, compact(sums)).replaced(pairs.row, pairs.col, cosines)


def cosine_of(dots: np.ndarray, squared_lengths: np.ndarray) -> np.ndarray:
    """From dot products with unit vectors; 0 where only rounding error is left of the other vector."""
    return np.where(squared_lengths > 1e-4, dots / np.sqrt(np.maximum(squared_lengths, 1e-4)), 0)


def standardiser(values: np.ndarray) -> np.ndarray:
    """Each column's mean and scale. A constant column is scaled to nothing: it can teach nothing."""
    spread = values.std(axis=0, dtype=np.float64)
    scale = np.where(spread > TINY, 1 / np.maximum(spread, TINY), 0)
    return np.array([values.mean(axis=0, dtype=np.float64), scale], dtype=np.float32)


def standardised(values: np.ndarray, by: np.ndarray) -> np.ndarray:
    return (values - by[0]) * by[1]


def sigmoid(values: np.ndarray) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(values / 2)
