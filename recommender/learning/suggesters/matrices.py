"""Sparse matrix steps that several suggesters share."""

from collections.abc import Sequence
from itertools import accumulate, chain

import numpy as np
from scipy.sparse import csr_array


def matrix_of(rows: Sequence[dict[int, float]], width: int) -> csr_array:
    values = np.array([*chain.from_iterable(row.values() for row in rows)], np.float32)
    columns = np.array([*chain.from_iterable(rows)], np.int32)
    starts = np.array([*accumulate(map(len, rows), initial=0)], np.int32)
    return csr_array((values, columns, starts), shape=(len(rows), width))


def row_sizes(matrix: csr_array) -> np.ndarray:
    return matrix.indptr[1:] - matrix.indptr[:-1]


def column_sizes(matrix: csr_array) -> np.ndarray:
    return np.bincount(matrix.indices, minlength=matrix.shape[1])


def entry_rows(matrix: csr_array) -> np.ndarray:
    """The row of each stored entry."""
    return np.arange(matrix.shape[0]).repeat(row_sizes(matrix))


def scale_rows(matrix: csr_array, factors: np.ndarray) -> csr_array:
    data = matrix.data * factors.astype(np.float32).repeat(row_sizes(matrix))
    return csr_array((data, matrix.indices, matrix.indptr), shape=matrix.shape)


def keep_entries(matrix: csr_array, kept: np.ndarray) -> csr_array:
    """Only the stored entries where `kept` is true."""
    indptr = np.concatenate([[0], kept.cumsum()]).astype(matrix.indptr.dtype)[matrix.indptr]
    return csr_array((matrix.data[kept], matrix.indices[kept], indptr), shape=matrix.shape)


def rank_in_row(matrix: csr_array, keys: np.ndarray) -> np.ndarray:
    """Each stored entry's place in its row, from 0, by rising key."""
    rows = entry_rows(matrix)
    ranks = np.empty(matrix.nnz, dtype=np.int64)
    ranks[np.lexsort((keys, rows))] = np.arange(matrix.nnz) - matrix.indptr[rows]
    return ranks


def most_used(matrix: csr_array, limit: int) -> np.ndarray:
    """The `limit` fullest columns, in their own order."""
    return np.sort(np.argsort(-column_sizes(matrix), kind="stable")[:limit])


def add_product(scores: np.ndarray, inputs: csr_array, weights: csr_array) -> None:
    """`scores += inputs @ weights`."""
    if not len(weights.data):
        return
    if len(scores) == 1:  # For one item, SciPy's checks would cost more than the sums.
        for column, value in zip(inputs.indices.tolist(), inputs.data.tolist(), strict=True):
            start, end = weights.indptr[column : column + 2]
            np.add.at(scores[0], weights.indices[start:end], value * weights.data[start:end])
    else:
        product = inputs @ weights
        scores[entry_rows(product), product.indices] += product.data


def sigmoid(logits: np.ndarray) -> np.ndarray:
    """The floor keeps the exponential inside float32."""
    return 1 / (1 + np.exp(-np.maximum(logits, -80)))
