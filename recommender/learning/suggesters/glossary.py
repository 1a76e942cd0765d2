"""What a vocabulary says of its tags, for a suggester that reads names."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from recommender.learning.model import Arrays, Storable


@dataclass
class Glossary(Storable):
    """A row a tag. Those that have a column among the items' tags come first, and in that order."""

    labels: list[list[str]]  # the name, then the synonyms
    related: csr_array  # tags by tags: 1 where one is broader than, narrower than or related to the other
    vectors: Arrays = field(default_factory=dict)  # what each means, by the block that it compares with

    @classmethod
    def of_names(cls, names: Sequence[str]) -> Self:
        return cls([[name] for name in names], csr_array((len(names), len(names)), dtype=np.float32))

    def __len__(self) -> int:
        return len(self.labels)

    def take(self, rows: np.ndarray) -> "Glossary":
        return Glossary(
            [self.labels[row] for row in rows],
            self.related[rows][:, rows],
            {block: vectors[rows] for block, vectors in self.vectors.items()},
        )
