"""From scores to each item's best tags."""

import numpy as np
from scipy.sparse import csr_array

# Scores held at once. Small enough to stay in the processor's cache.
BATCH_CELLS = 1_000_000


def batch_size(tag_count: int) -> int:
    return max(16, BATCH_CELLS // tag_count)


def strike_out(scores: np.ndarray, entries: csr_array) -> None:
    """Takes the cells that `entries` holds out of the running."""
    rows = np.arange(len(scores)).repeat(entries.indptr[1:] - entries.indptr[:-1])
    scores[rows, entries.indices] = -np.inf


def best(scores: np.ndarray, limit: int) -> tuple[np.ndarray, np.ndarray]:
    """Each row's best columns and their scores, best first. Struck-out ones come last, at -inf."""
    limit = min(limit, scores.shape[1])
    rows = np.arange(len(scores))[:, None]
    columns = np.argpartition(scores, -limit, axis=1)[:, -limit:]
    values = scores[rows, columns]
    order = np.lexsort((columns, -values))
    return columns[rows, order], values[rows, order]
