"""How often an input and a tag occur together, for the most used of both."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from recommender.learning.suggesters.blend.tables import Tables, inputs, places
from recommender.learning.suggesters.blocks import Items
from recommender.learning.suggesters.matrices import column_sizes, most_used

MOST_INPUTS, MOST_TAGS = 8000, 4000
STEPS = 16  # A count is kept in one byte, as this many steps to a factor of e.
COUNTS = np.expm1(np.arange(256, dtype=np.float32) / STEPS)
SHRINKAGE = 2


@dataclass
class Pairs(Tables):
    rows: np.ndarray  # of each input in `codes`
    columns: np.ndarray  # of each tag
    codes: np.ndarray
    uses: np.ndarray  # of each input, plus the shrinkage
    shares: np.ndarray  # of the items that have each tag
    head_starts: np.ndarray  # what each tag's rough score starts from, and a spare cell for padding

    @classmethod
    def fit(cls, items: Items) -> Self:
        matrix = inputs(items)
        rows, columns = most_used(matrix, MOST_INPUTS), most_used(items.tags, MOST_TAGS)
        counts = (matrix[:, rows].T.tocsr() @ items.tags[:, columns]).tocoo()
        codes = np.zeros((len(rows) + 1, len(columns) + 1), dtype=np.uint8)
        codes[counts.row + 1, counts.col + 1] = np.minimum(np.log1p(counts.data) * STEPS + 0.5, 255)
        tag_uses = column_sizes(items.tags)
        # Tags that nothing carries come last. The slope settles ties, which rounding would otherwise do
        # differently for an item alone and in a batch.
        head_starts = np.linspace(1e-4, 0, len(tag_uses) + 1) - np.append(tag_uses == 0, 0)
        return cls(
            places(rows, matrix.shape[1]),
            places(columns, items.tags.shape[1]),
            codes,
            (matrix.sum(axis=0) + SHRINKAGE).astype(np.float32),
            ((tag_uses + 0.5) / (len(items) + 1)).astype(np.float32),
            head_starts.astype(np.float32),
        )

    def counts(self, sources: np.ndarray, tags: np.ndarray) -> np.ndarray:
        """Sources by tags; zero for the rare ones."""
        cells = (self.rows.take(sources) * self.codes.shape[1])[:, None] + self.columns.take(tags)
        return COUNTS.take(self.codes.take(cells))
