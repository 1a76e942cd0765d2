"""Plain arrays in place of sparse matrices: for one item, a gather costs far less than SciPy's checks."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array, hstack

from recommender.learning.suggesters.base import Items
from recommender.learning.suggesters.matrices import entry_rows, rank_in_row


@dataclass(slots=True)
class Query:
    """One item's inputs: its tags, then its content, which is its autotags and words."""

    columns: np.ndarray  # as `inputs` numbers them
    values: np.ndarray
    tag_count: int


def inputs(items: Items) -> csr_array:
    return hstack([items.tags, items["autotags"]], format="csr")


def query(items: Items, row: int) -> Query:
    tags, content = items.tags, items["autotags"]
    own, other = slice(*tags.indptr[row : row + 2].tolist()), slice(*content.indptr[row : row + 2].tolist())
    return Query(
        np.concatenate((tags.indices[own], content.indices[other] + tags.shape[1]), dtype=np.intp),
        np.concatenate((tags.data[own], content.data[other])),
        own.stop - own.start,
    )


def padded(matrix: csr_array, width: int) -> tuple[np.ndarray, np.ndarray]:
    """Each row's `width` largest entries. Short rows are filled with one past the last column, and zeros."""
    ranks = rank_in_row(matrix, -matrix.data)
    kept = ranks < width
    cells = entry_rows(matrix)[kept], ranks[kept]
    columns = np.full((matrix.shape[0], width), matrix.shape[1], dtype=np.int32)
    values = np.zeros(columns.shape, dtype=np.float32)
    columns[cells], values[cells] = matrix.indices[kept], matrix.data[kept]
    return columns, values


def places(chosen: np.ndarray, count: int) -> np.ndarray:
    """For each of `count` columns, its place among the chosen from 1, or 0, which the rest share."""
    table = np.zeros(count, dtype=np.intp)
    table[chosen] = np.arange(1, len(chosen) + 1)
    return table
