"""How good ranked suggestions are. Only withheld tags count as hits."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from recommender.learning.suggesters.matrices import column_sizes, entry_rows, row_sizes

COMMON_SHARE = 0.2


@dataclass(frozen=True)
class Ranking:
    """Each test item's best tags, best first. A list that ran out of tags ends in scores of -inf."""

    columns: np.ndarray
    scores: np.ndarray
    withheld: csr_array

    @cached_property
    def offered(self) -> np.ndarray:
        return np.isfinite(self.scores)

    @cached_property
    def hits(self) -> np.ndarray:
        width = self.withheld.shape[1]
        cells = np.arange(len(self.columns))[:, None] * width + self.columns
        return np.isin(cells, entry_rows(self.withheld) * width + self.withheld.indices) & self.offered

    @property
    def wanted(self) -> np.ndarray:
        return row_sizes(self.withheld)

    def found(self, depth: int) -> np.ndarray:
        return self.hits[:, :depth].sum(axis=1)

    def recall(self, depth: int) -> float:
        """Micro-averaged, as in the thesis."""
        return float(self.found(depth).sum() / self.withheld.nnz)

    def ndcg(self, depth: int) -> np.ndarray:
        """For each item."""
        hits, gains = self.hits[:, :depth], 1 / np.log2(np.arange(depth) + 2)
        return hits @ gains[: hits.shape[1]] / gains.cumsum()[np.minimum(self.wanted, depth) - 1]

    def recall_among(self, chosen: np.ndarray, depth: int) -> float | None:
        """`chosen` is a mask of tags."""
        wanted = chosen[self.withheld.indices].sum()
        return float((self.hits & chosen[self.columns])[:, :depth].sum() / wanted) if wanted else None

    def coverage(self, chosen: np.ndarray, depth: int) -> float | None:
        """The share of the chosen tags that are suggested at all."""
        suggested = np.unique(self.columns[:, :depth][self.offered[:, :depth]])
        return float(chosen[suggested].sum() / chosen.sum()) if chosen.any() else None


def rare_tags(tags: csr_array) -> np.ndarray:
    """A mask of the tags that are in use, but used less than any of the most used fifth."""
    uses = column_sizes(tags)
    common = np.sort(uses)[::-1][: int(np.ceil(COMMON_SHARE * np.count_nonzero(uses)))]
    return (uses > 0) & (uses < common.min(initial=uses.max(initial=0)))
