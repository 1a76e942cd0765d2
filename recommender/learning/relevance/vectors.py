"""The linear algebra that several features share."""

from collections.abc import Callable, Sequence

import numpy as np
from scipy.sparse import csr_array, diags_array, issparse, vstack

from recommender.learning.relevance.tables import BYTE_SCALE, Factor, PairTable, expanded
from recommender.learning.suggesters.matrices import column_sizes, row_sizes

TINY = 1e-6
ROWS_AT_ONCE = 512


def unit_rows(matrix: Factor) -> Factor:
    """Rows of length one, in float32. An empty row stays empty."""
    matrix = expanded(matrix)
    lengths = np.sqrt((matrix * matrix).sum(axis=1))
    scale = np.where(lengths > TINY, 1 / np.maximum(lengths, TINY), 0).astype(np.float32)
    return csr_array(diags_array(scale) @ matrix) if issparse(matrix) else matrix * scale[:, None]


def compact(vectors: np.ndarray) -> np.ndarray:
    """Unit rows at a byte a number, which moves a cosine by about 0.003."""
    return np.rint(unit_rows(vectors) * BYTE_SCALE).astype(np.int8)


def logged(counts: csr_array) -> csr_array:
    return counts.astype(np.float32).log1p()


def binary(counts: csr_array) -> csr_array:
    return (counts != 0).astype(np.float32)


def rarity(counts: csr_array) -> np.ndarray:
    """Each column's inverse document frequency."""
    documents = np.count_nonzero(row_sizes(counts))
    return np.log((documents + 1) / (column_sizes(counts) + 0.5))


def tf_idf(counts: csr_array) -> csr_array:
    return unit_rows(scaled_columns(logged(counts), rarity(counts)))


def scaled_columns(matrix: csr_array, by: np.ndarray) -> csr_array:
    scaled = matrix.astype(np.float32)
    scaled.data *= by[scaled.indices]
    return scaled


def main_axes(matrix: Factor, rank: int) -> np.ndarray:
    """The leading right singular vectors, a row for each column of the matrix."""
    from sklearn.utils.extmath import randomized_svd

    if not min(matrix.shape):
        return np.zeros((matrix.shape[1], 1), np.float32)
    _, strengths, axes = randomized_svd(matrix, min(rank, *matrix.shape), n_iter=3, random_state=0)
    return np.ascontiguousarray(axes.T * (strengths > TINY), dtype=np.float32)


def centred(vectors: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
    """`compact`, once what all the rows have in common is gone. An empty row stays empty."""
    vectors = unit_rows(vectors)
    known = np.count_nonzero(vectors, axis=1) > 0
    shares = np.where(known, 1.0 if weights is None else weights, 0)
    return compact((vectors - shares @ vectors / max(shares.sum(), TINY)) * known[:, None])


def centroid_similarity(vectors: np.ndarray, applied: csr_array) -> PairTable:
    """The cosine between an item's `compact` vector and the sum over the tag's *other* items."""
    exact = expanded(vectors)
    sums = applied.T @ exact
    pairs = applied.tocoo()
    cosines = _cosines_without(sums, exact, exact, pairs.col, pairs.row, pairs.data)
    return PairTable.product(vectors, compact(sums)).replaced(pairs.row, pairs.col, cosines)


def cosines_without(items: np.ndarray, weights: csr_array, parts: np.ndarray, tags: np.ndarray) -> PairTable:
    """The cosine between `items`, which is `weights @ parts`, less the tag's own part, and unit `tags`."""
    pairs = weights.tocoo()
    cosines = _cosines_without(items, parts, tags, pairs.row, pairs.col, pairs.data)
    return PairTable.product(compact(items), compact(tags)).replaced(pairs.row, pairs.col, cosines)


def _cosines_without(
    sums: np.ndarray, parts: np.ndarray, units: np.ndarray, rows: np.ndarray, own: np.ndarray, by: np.ndarray
) -> np.ndarray:
    """Between `sums[rows] - by * parts[own]` and `units[own]`, without building either."""
    # Both the dot product and the squared length expand into terms that need no row for each pair.
    dots = PairTable.product(sums, units).at(rows, own) - by * (parts * units).sum(axis=1)[own]
    squares = (sums**2).sum(axis=1)[rows] + by**2 * (parts**2).sum(axis=1)[own]
    left = squares - 2 * by * PairTable.product(sums, parts).at(rows, own)
    # Where the part was all there was, only rounding error is left.
    return np.divide(dots, np.sqrt(left.clip(0)), out=np.zeros_like(dots), where=left > 1e-4 * squares + TINY)


def strongest(scores: Callable[[np.ndarray], np.ndarray], height: int, most: int) -> csr_array:
    """Each row's largest positive entries, of a matrix that `scores` gives a few rows at a time."""
    blocks = []
    for start in range(0, height, ROWS_AT_ONCE):
        block = scores(np.arange(start, min(start + ROWS_AT_ONCE, height)))
        place = max(block.shape[1] - most, 0)
        floors = np.partition(block, place, axis=1)[:, place : place + 1]
        # Strictly above, unless all fit: ties at the floor could fill a whole row.
        rows, columns = np.nonzero(block > (floors.clip(TINY) if place else TINY))
        blocks.append(sparse(block[rows, columns], rows, columns, block.shape))
    return vstack(blocks, format="csr")


def neighbours(vectors: np.ndarray, among: np.ndarray, most: int) -> csr_array:
    """Each row's cosines with the nearest other rows, of those in `among`."""
    vectors = unit_rows(vectors)
    candidates = vectors[among].T
    near = strongest(lambda rows: vectors[rows] @ candidates * (rows[:, None] != among), len(vectors), most)
    near = near.tocoo()
    return sparse(near.data, near.row, among[near.col], (len(vectors), len(vectors)))


def sparse(
    values: np.ndarray | float, rows: np.ndarray, columns: np.ndarray, shape: Sequence[int]
) -> csr_array:
    """Values in the same place add up."""
    data = np.broadcast_to(values, len(rows)).astype(np.float32)
    return csr_array((data, (rows.astype(np.int32), columns.astype(np.int32))), shape=tuple(shape))


def most_held(matrix: csr_array, most: int) -> np.ndarray:
    """The columns with the most entries, fullest first, of those that have two or more."""
    holders = column_sizes(matrix)
    return np.argsort(-holders, kind="stable")[: min(most, np.count_nonzero(holders > 1))]


def standardiser(values: np.ndarray) -> np.ndarray:
    """Each column's mean and scale. A constant column is scaled to nothing: it can teach nothing."""
    spread = values.std(axis=0, dtype=np.float64)
    scale = np.where(spread > TINY, 1 / np.maximum(spread, TINY), 0)
    return np.array([values.mean(axis=0, dtype=np.float64), scale], dtype=np.float32)


def standardised(values: np.ndarray, by: np.ndarray) -> np.ndarray:
    shifted = values - by[0]
    shifted *= by[1]
    return shifted


def softened(values: np.ndarray, by: np.ndarray) -> np.ndarray:
    """Standardised, with outliers drawn in by 2 asinh(z / 2)."""
    halves = standardised(values, by * np.array([[1], [0.5]], np.float32))
    return np.multiply(np.arcsinh(halves, out=halves), 2, out=halves)
