"""Who is tested, and on what."""

from collections.abc import Iterable
from hashlib import blake2b

import numpy as np
from scipy.sparse import csr_array

from recommender.learning.suggesters.matrices import entry_rows, keep_entries, rank_in_row, row_sizes

RESERVED_SHARE = 0.2


def is_reserved(item_ids: Iterable[str]) -> np.ndarray:
    """The items that tuning never sees. The id alone decides, so no seed, option or import changes it."""
    digests = b"".join(blake2b(name.encode(), digest_size=4).digest() for name in item_ids)
    return np.frombuffer(digests, "<u4") < RESERVED_SHARE * 2**32


def at_most(rows: np.ndarray, limit: int, rng: np.random.Generator) -> np.ndarray:
    """A random sample, in rising order."""
    return np.sort(rng.permutation(rows)[:limit])


def deal_folds(groups: np.ndarray, testable: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """Each row's fold. A group stays together, and the groups with a testable row are spread evenly."""
    _, group = np.unique(groups, return_inverse=True)
    untestable = np.bincount(group, testable) == 0
    # Shuffled, with the testable groups first, and then dealt round like cards.
    order = np.lexsort((rng.random(len(untestable)), untestable))
    return np.argsort(order)[group] % count


def withhold(tags: csr_array, percent: int, seed: int) -> tuple[csr_array, csr_array]:
    """The tags that are kept, and those to be found. Above 0%, every item keeps at least one."""
    counts = np.maximum(row_sizes(tags) * percent // 100, min(percent, 1))
    places = rank_in_row(tags, np.random.default_rng(seed).random(tags.nnz))
    kept = places < counts[entry_rows(tags)]
    return keep_entries(tags, kept), keep_entries(tags, ~kept)
