"""The known items most like a query, by the cosine of their TF-IDF vectors."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from recommender.learning.model import Storable
from recommender.learning.suggesters.base import Items
from recommender.learning.suggesters.blend.arrays import Query, inputs, padded
from recommender.learning.suggesters.matrices import (
    column_sizes,
    entry_rows,
    keep_entries,
    rank_in_row,
    row_sizes,
    scale_rows,
)

NEIGHBOURS = 64
MOST_ITEMS = 40_000  # A search touches them all.
MOST_TAGS = 48  # of one neighbour
TAG_WEIGHT = 0.7  # A query holds only some of its tags, so they count for less than its content.
CONTAINED = 0.9  # A query that holds this much of a neighbour, and all its tags, is taken for that item.
COMMON = 1 / 16  # An input on more than this share of the items is faster to add as a dense row.
RANKS = np.log1p(np.arange(NEIGHBOURS, dtype=np.float32))

# What is told of each neighbour. The slices hold a row for tags and one for content.
COSINE, CLOSENESS, SIZE, RANK = range(4)
PART_COSINES, SHARED, QUERY_LENGTHS = slice(4, 6), slice(6, 8), slice(8, 10)
NEIGHBOUR_FEATURES = 10


@dataclass
class Neighbours(Storable):
    idf: np.ndarray
    places: np.ndarray  # of each input: where its holders end, how many they are, its row in `dense` or -1
    holders: np.ndarray  # the items that have each rare input
    weights: np.ndarray  # and the input's weight in each
    dense: np.ndarray  # common inputs by items
    tags: np.ndarray  # of each item, padded, and last a blank item
    traits: np.ndarray  # of each: the length of its vector, of the tags' part and of the content's; its size

    @classmethod
    def fit(cls, items: Items) -> Self:
        vectors, tag_count = inputs(items), items.tags.shape[1]
        uses = column_sizes(vectors)
        idf = np.log((len(items) + 2) / (uses + 1)).astype(np.float32)
        idf[:tag_count] *= TAG_WEIGHT
        vectors.data *= idf[vectors.indices]
        parts = [vectors, vectors[:, :tag_count], vectors[:, tag_count:]]
        lengths = [np.sqrt(part.power(2).sum(axis=1)) + 1e-3 for part in parts]
        by_input = scale_rows(vectors, 1 / lengths[0]).T.tocsr()
        common = uses > COMMON * len(items)
        rare = keep_entries(by_input, ~common[entry_rows(by_input)])
        width = min(MOST_TAGS, int(np.quantile(row_sizes(items.tags), 0.98)) + 1)
        traits = np.stack([*lengths, np.log1p(row_sizes(items.tags))], axis=1, dtype=np.float32)
        return cls(
            idf,
            np.stack([rare.indptr[1:], row_sizes(rare), np.where(common, common.cumsum() - 1, -1)], axis=1),
            rare.indices,
            rare.data,
            by_input[common].toarray(),
            np.pad(padded(parts[1], width)[0], ((0, 1), (0, 0)), constant_values=tag_count),
            np.pad(traits, ((0, 1), (0, 0))),
        )

    def find(self, query: Query, out: np.ndarray) -> np.ndarray:
        """The neighbours' tags, padded. Fills `out`, features by neighbours, with how they compare."""
        weights = self.idf.take(query.columns) * query.values
        nearest, products = self._nearest(query, self._products(query.columns, weights))
        their_tags = self.tags.take(nearest, 0).astype(np.intp)
        traits = self.traits.take(nearest, 0).T

        # The squared length of the query, and its product with each neighbour, by tags and by content.
        squares, split = weights * weights, query.tag_count
        in_tags, in_content = sum(squares[:split].tolist()) + 1e-3, sum(squares[split:].tolist()) + 1e-3
        whole = np.array([[in_tags], [in_content]], dtype=np.float32)
        held = np.zeros(self.tags[-1, 0] + 1, dtype=np.float32)
        held[query.columns[:split]] = squares[:split]
        shared = out[SHARED]
        np.einsum("nt->n", held.take(their_tags), out=shared[0])
        if len(squares) > split:
            np.subtract(products * traits[0], shared[0], out=shared[1])

        out[COSINE] = products / math.sqrt(in_tags + in_content)
        out[CLOSENESS] = products / (products[0] + 1e-9)
        out[PART_COSINES] = shared / (traits[1:3] * np.sqrt(whole) + 0.1)
        shared /= whole
        out[SIZE], out[RANK], out[QUERY_LENGTHS] = traits[3], RANKS, np.log1p(whole)
        return their_tags

    def nearest(self, query: Query) -> np.ndarray:
        weights = self.idf.take(query.columns) * query.values
        rows = self._nearest(query, self._products(query.columns, weights))[0]
        return rows[rows >= 0]

    def _nearest(self, query: Query, products: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Without the query itself. A stored item would be its own best witness that it lacks nothing."""
        nearest, values = _largest(products)
        if (values > CONTAINED * self.traits[nearest, 0]).any():  # rare, so the other items are seldom read
            within = (products > CONTAINED * self.traits[:-1, 0]).nonzero()[0]
            held = np.zeros(self.tags[-1, 0] + 1, dtype=bool)
            held[query.columns[: query.tag_count]] = held[-1] = True  # the last is the padding
            products[within[held.take(self.tags.take(within, 0)).all(axis=1)]] = 0
            return _largest(products)
        return nearest, values

    def _products(self, columns: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Of the query with every item's unit vector."""
        ends, sizes, rows = self.places.take(columns, 0).T
        common = rows >= 0
        products = weights[common].dot(self.dense.take(rows[common], 0))
        entries = (ends - sizes.cumsum()).repeat(sizes)
        entries += np.arange(len(entries))
        np.add.at(products, self.holders.take(entries), self.weights.take(entries) * weights.repeat(sizes))
        return products


def _largest(products: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The nearest items, in order, and their products. Too few are filled up with -1, the blank item."""
    # Of as many blocks as neighbours, each has an item that reaches the smallest of their maxima.
    usable = len(products) - len(products) % NEIGHBOURS
    floor = products[:usable].reshape(NEIGHBOURS, -1).max(axis=1).min() if usable else 0
    found = (products >= floor if floor else products > 0).nonzero()[0]
    found = found.take((-products.take(found)).argsort()[:NEIGHBOURS])
    nearest, values = np.full(NEIGHBOURS, -1), np.zeros(NEIGHBOURS, dtype=np.float32)
    nearest[: len(found)], values[: len(found)] = found, products.take(found)
    return nearest, values


def remembered(tags: csr_array, rng: np.random.Generator) -> np.ndarray:
    """The items to remember. Of too many, every tag's first example goes before any tag's second."""
    if tags.shape[0] <= MOST_ITEMS:
        return np.arange(tags.shape[0])
    by_tag = tags.T.tocsr()
    turns = np.full(tags.shape[0], tags.nnz)
    np.minimum.at(turns, by_tag.indices, rank_in_row(by_tag, rng.random(by_tag.nnz)))
    return np.sort(turns.argsort(kind="stable")[:MOST_ITEMS])
