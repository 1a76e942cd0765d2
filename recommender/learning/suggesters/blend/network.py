"""A set network: the inputs' embeddings are summed, rectified, and matched against each tag's."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from recommender.learning.model import Storable
from recommender.learning.suggesters.blend.arrays import Query

POOLING = -0.15  # The sum is scaled by this power of the inputs' squared length.


@dataclass
class Network(Storable):
    input_rows: np.ndarray  # in `embeddings`; rare inputs share the first
    embeddings: np.ndarray
    bias: np.ndarray
    tag_rows: np.ndarray  # in `outputs`; rare tags share the first
    outputs: np.ndarray
    tag_bias: np.ndarray

    def logits(self, query: Query, tags: np.ndarray) -> np.ndarray:
        hidden = query.values @ self.embeddings.take(self.input_rows.take(query.columns), 0)
        hidden *= (float(query.values @ query.values) + 1) ** POOLING
        hidden += self.bias
        np.maximum(hidden, 0, out=hidden)
        return self.outputs.take(self.tag_rows.take(tags), 0) @ hidden + self.tag_bias.take(tags)

    @classmethod
    def average(cls, networks: Sequence[Self]) -> Self:
        """One wide network whose logits are the mean of theirs."""
        input_rows, embeddings = _side_by_side([(net.input_rows, net.embeddings) for net in networks])
        tag_rows, outputs = _side_by_side([(net.tag_rows, net.outputs / len(networks)) for net in networks])
        bias = np.concatenate([net.bias for net in networks])
        tag_bias = np.mean([net.tag_bias for net in networks], axis=0)
        return cls(input_rows, embeddings, bias, tag_rows, outputs, tag_bias)


def _side_by_side(tables: list[tuple[np.ndarray, np.ndarray]]) -> tuple[np.ndarray, np.ndarray]:
    """Joins tables that each have their own rows for the same things."""
    own_rows, rows = np.unique(np.stack([rows for rows, _ in tables], axis=1), axis=0, return_inverse=True)
    return rows.ravel(), np.hstack([table[own_rows[:, n]] for n, (_, table) in enumerate(tables)])
