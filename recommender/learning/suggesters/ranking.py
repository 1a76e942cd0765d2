"""From scores to each item's best tags."""

import math
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from recommender.learning.suggesters.matrices import entry_rows

# Scores held at once. Small enough to stay in the processor's cache.
BATCH_CELLS = 1_000_000


class BestTags(NamedTuple):
    """A row an item, best first. A row that ran out of tags ends in scores of -inf."""

    columns: np.ndarray
    scores: np.ndarray


def batch_size(tag_count: int) -> int:
    return max(16, BATCH_CELLS // tag_count)


def strike_out(scores: np.ndarray, entries: csr_array) -> None:
    """Takes the cells that `entries` holds out of the running."""
    scores[entry_rows(entries), entries.indices] = -np.inf


def best(scores: np.ndarray, limit: int) -> BestTags:
    limit = min(limit, scores.shape[1])
    rows = np.arange(len(scores))[:, None]
    if scores.shape[1] > 400 * limit:
        shortlist = _shortlist(scores, limit)
        columns = shortlist[rows, _top(scores[rows, shortlist], limit)]
    else:
        columns = _top(scores, limit)
    values = scores[rows, columns]
    order = np.lexsort((columns, -values))
    return BestTags(columns[rows, order], values[rows, order])


def _top(scores: np.ndarray, limit: int) -> np.ndarray:
    return np.argpartition(scores, -limit, axis=1)[:, -limit:]


def _shortlist(scores: np.ndarray, limit: int) -> np.ndarray:
    """Columns that include each row's best: those lie in the groups of columns with the best maxima.

    A maximum is far cheaper than a partition, above all where thousands of rare tags tie at zero.
    """
    rows, width = scores.shape
    groups = math.isqrt(width * limit)
    size = width // groups
    maxima = scores[:, : size * groups].reshape(rows, size, groups).max(axis=1)
    members = _top(maxima, limit)[:, :, None] + groups * np.arange(size)
    ungrouped = np.arange(size * groups, width)[None].repeat(rows, axis=0)
    return np.hstack([members.reshape(rows, limit * size), ungrouped])
