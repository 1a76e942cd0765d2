"""What relevance is learnt from: the catalogue's evidence, and the survey's answers."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.sparse import csr_array

NOT_SURE = -1
UNKNOWN = -1  # in place of an item, tag or rater that the model was not trained with


@dataclass(frozen=True)
class Evidence:
    """A whole collection, with nothing drawn from answers. An item is a row, and a tag a column.

    The matrices have no duplicate entries, and any of them may be empty or have no columns.
    """

    titles: Sequence[str]  # "" where there is none
    descriptions: Sequence[str]
    extras: Sequence[Mapping[str, Any]]  # `avgRating`, `directedBy` and `starring` are read if there
    tag_names: Sequence[str]  # every tag, whether applied, surveyed or neither
    applications: csr_array  # items by tags: how often the tag was applied
    autotag_names: Sequence[str]
    autotags: csr_array  # items by autotags: confidences from 0 to 1
    stars: csr_array  # items by the people who gave stars
    reviews: Iterable[tuple[int, str]]  # (item, text), in any order; streamed, and never held whole

    def with_blanks(self) -> "Evidence":
        """With a last item and a last tag of which nothing is known, to stand for UNKNOWN."""
        return replace(
            self,
            titles=[*self.titles, ""],
            descriptions=[*self.descriptions, ""],
            extras=[*self.extras, {}],
            tag_names=[*self.tag_names, ""],
            applications=_padded(self.applications, columns=1),
            autotags=_padded(self.autotags, columns=0),
            stars=_padded(self.stars, columns=0),
        )


def _padded(matrix: csr_array, columns: int) -> csr_array:
    padded = csr_array(matrix, dtype=np.float32, copy=True)
    padded.resize(matrix.shape[0] + 1, matrix.shape[1] + columns)
    padded.eliminate_zeros()
    return padded


@dataclass(frozen=True)
class Answers:
    """Integer arrays of one length."""

    items: np.ndarray  # rows of the evidence
    tags: np.ndarray  # columns of the evidence
    raters: np.ndarray  # any ids from 0 up, such as primary keys
    scores: np.ndarray  # 1 to 5, or NOT_SURE

    def __len__(self) -> int:
        return len(self.scores)

    def __add__(self, other: "Answers") -> "Answers":
        return Answers(*map(np.concatenate, zip(vars(self).values(), vars(other).values(), strict=True)))

    def take(self, which: np.ndarray) -> "Answers":
        """`which` holds positions, or is a mask."""
        return Answers(self.items[which], self.tags[which], self.raters[which], self.scores[which])

    def scored(self) -> "Answers":
        return self.take(self.scores != NOT_SURE)

    def pair_keys(self) -> np.ndarray:
        """One number for each answer's item and tag."""
        return self.items.astype(np.int64) << 32 | self.tags

    def pairs(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The item and the tag of each distinct pair, and for each answer the number of its pair."""
        _, first, pair = np.unique(self.pair_keys(), return_index=True, return_inverse=True)
        return self.items[first], self.tags[first], pair
