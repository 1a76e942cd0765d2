"""What the networks train on, and what is withheld from them to tell when to stop."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from recommender.learning.suggesters.base import best, strike_out
from recommender.learning.suggesters.blocks import Items
from recommender.learning.suggesters.matrices import (
    entry_rows,
    keep_entries,
    most_used,
    rank_in_row,
    row_sizes,
)
from recommender.learning.suggesters.neural.params import NeuralParams
from recommender.learning.suggesters.neural.scoring import TrainedNetwork, bags

VALIDATION_ITEMS = 500
# Tags in one epoch at most, so that a huge collection trains in minutes too.
EPOCH_TAGS = 250_000
# Steps in one epoch at least, so that a small collection trains at all.
EPOCH_STEPS = 32


@dataclass
class Batch:
    """One row a present tag."""

    items: np.ndarray
    bags: csr_array  # a random part of the item's other tags
    autotags: csr_array
    tags: np.ndarray  # the present tag, then those drawn as absent
    counted: np.ndarray  # false where a tag drawn as absent is present after all


class Examples:
    def __init__(self, items: Items, params: NeuralParams) -> None:
        self.rng = np.random.default_rng(params.seed)
        self.tag_columns = most_used(items.tags, params.vocabulary)
        autotags = items.blocks.get("autotags", items.tags[:, :0])  # gmf reads none
        self.autotag_columns = most_used(autotags, params.vocabulary)
        tags = items.tags[:, self.tag_columns].sorted_indices()
        tagged = np.flatnonzero(row_sizes(tags))
        tags, self.autotags = tags[tagged], autotags[tagged][:, self.autotag_columns]

        rows, sizes = entry_rows(tags), row_sizes(tags)
        chosen = self.rng.permutation(len(tagged))[: min(VALIDATION_ITEMS, len(tagged) // 10)]
        withheld = np.isin(rows, chosen) & (rank_in_row(tags, self.rng.random(tags.nnz)) >= sizes[rows] // 2)
        self.tags = keep_entries(tags, ~withheld)
        self.withheld = keep_entries(tags, withheld)[chosen]
        self.validation = Items(self.tags[chosen], autotags=self.autotags[chosen])

    def epoch(self, params: NeuralParams) -> Iterator[tuple[float, Batch]]:
        """Batches, each with the share of the epoch that precedes it."""
        rows, tag_count = entry_rows(self.tags), self.tags.shape[1]
        present = rows * tag_count + self.tags.indices  # one number a pair, rising, to search in
        order = self.rng.permutation(len(rows))[:EPOCH_TAGS]
        size = min(params.batch_size // (1 + params.negatives), max(16, len(order) // EPOCH_STEPS))
        size = max(2, size)  # batch norm needs two rows
        batches = np.array_split(order, max(1, len(order) // size))
        for number, entries in enumerate(batches):
            items, targets = rows[entries], self.tags.indices[entries]
            tags = self.rng.integers(tag_count, size=(len(items), 1 + params.negatives))
            pairs = items[:, None] * tag_count + tags
            counted = present.take(present.searchsorted(pairs), mode="clip") != pairs
            tags[:, 0], counted[:, 0] = targets, True
            batch = Batch(items, self._thinned(items, targets), self.autotags[items], tags, counted)
            yield number / len(batches), batch

    def _thinned(self, items: np.ndarray, targets: np.ndarray) -> csr_array:
        """Each item keeps a share of its own, so the network meets every case from no tags to nearly all."""
        tags = self.tags[items]
        rows = entry_rows(tags)
        kept = self.rng.random(tags.nnz) < self.rng.random(len(items))[rows]
        return bags(keep_entries(tags, kept & (tags.indices != targets[rows])))

    def recall(self, model: TrainedNetwork) -> float:
        """Recall@10 of the withheld tags. Among few tags the list is shorter, or it would hold them all."""
        scores = model.score(self.validation)
        strike_out(scores, self.validation.tags)
        columns, _ = best(scores, min(10, 1 + scores.shape[1] // 10))
        return float(np.take_along_axis(self.withheld.toarray(), columns, axis=1).sum() / self.withheld.nnz)
