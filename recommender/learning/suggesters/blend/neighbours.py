"""The known items most like a query, by the cosine of their TF-IDF vectors."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from recommender.learning.suggesters.base import Items
from recommender.learning.suggesters.blend.tables import Query, Tables, inputs, padded
from recommender.learning.suggesters.matrices import column_sizes, rank_in_row, row_sizes, scale_rows

MOST_ITEMS = 40_000  # A search touches them all.
MOST_TAGS = 48  # of one neighbour
TAG_WEIGHT = 0.7  # A query holds only some of its tags, so they count for less than its content.
COMMON = 1 / 16  # An input on more than this share of the items is faster to add as a dense row.


@dataclass
class Neighbours(Tables):
    idf: np.ndarray
    starts: np.ndarray  # with `holders` and `weights`, the sparse matrix of rare inputs by items
    holders: np.ndarray
    weights: np.ndarray
    dense_rows: np.ndarray  # each common input's row in `dense`, and -1 for the rare
    dense: np.ndarray
    tags: np.ndarray  # of each item, padded
    traits: np.ndarray  # of each item: the length of its vector, of the tags' part and the rest; its tags

    @classmethod
    def fit(cls, items: Items, rng: np.random.Generator) -> Self:
        items = items.take(_examples(items.tags, rng))
        vectors, tag_count = inputs(items), items.tags.shape[1]
        uses = column_sizes(vectors)
        idf = np.log((len(items) + 2) / (uses + 1)).astype(np.float32)
        idf[:tag_count] *= TAG_WEIGHT
        vectors.data *= idf[vectors.indices]
        parts = [vectors, vectors[:, :tag_count], vectors[:, tag_count:]]
        lengths = [np.sqrt(part.power(2).sum(axis=1)) + 1e-3 for part in parts]
        by_input = scale_rows(vectors, 1 / lengths[0]).T.tocsr()
        common = uses > COMMON * len(items)
        rare = scale_rows(by_input, ~common)
        rare.eliminate_zeros()
        width = min(MOST_TAGS, int(np.quantile(row_sizes(items.tags), 0.98)) + 1)
        return cls(
            idf,
            rare.indptr,
            rare.indices,
            rare.data,
            np.where(common, common.cumsum() - 1, -1),
            by_input[common].toarray(),
            padded(parts[1], width)[0],
            np.stack([*lengths, row_sizes(items.tags)], axis=1, dtype=np.float32),
        )

    def nearest(self, query: Query, count: int) -> tuple[np.ndarray, np.ndarray]:
        """Items, nearest first, and their dot products with the query. Where too few are alike, the rest are 0."""
        weights = self.idf.take(query.columns) * query.values
        rows = self.dense_rows.take(query.columns)
        common = rows >= 0
        products = weights[common] @ self.dense.take(rows[common], 0)
        starts = self.starts.take(query.columns)
        sizes = self.starts.take(query.columns + 1) - starts
        entries = (starts + sizes - sizes.cumsum()).repeat(sizes)
        entries += np.arange(len(entries))
        np.add.at(products, self.holders.take(entries), self.weights.take(entries) * weights.repeat(sizes))

        # Any `count` blocks' smallest maximum is reached by `count` items, so only a few need sorting.
        usable = len(products) - len(products) % count
        floor = products[:usable].reshape(count, -1).max(axis=1).min() if usable else 0
        found = (products >= floor if floor else products > 0).nonzero()[0]
        found = found.take((-products.take(found)).argsort()[:count])
        nearest, similarity = np.zeros(count, dtype=np.intp), np.zeros(count, dtype=np.float32)
        nearest[: len(found)], similarity[: len(found)] = found, products.take(found)
        return nearest, similarity


def _examples(tags: csr_array, rng: np.random.Generator) -> np.ndarray:
    """The items to remember. Of too many, every tag's first example goes before any tag's second."""
    if tags.shape[0] <= MOST_ITEMS:
        return np.arange(tags.shape[0])
    by_tag = tags.T.tocsr()
    turns = np.full(tags.shape[0], tags.nnz)
    np.minimum.at(turns, by_tag.indices, rank_in_row(by_tag, rng.random(by_tag.nnz)))
    return np.sort(turns.argsort(kind="stable")[:MOST_ITEMS])
