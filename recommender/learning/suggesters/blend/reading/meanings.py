"""Items and tags as vectors of one encoder."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array

from recommender.learning.model import Storable

NAME_WEIGHT = 1.5  # in a tag's profile, where each item that has the tag counts 1
WHITENING = 0.2  # the power by which directions in which all vectors vary are played down
RIDGE = 2
SKETCH = 96  # the directions that vary most. The examples are searched in these, which reads far less memory.
SAMPLE = 1000  # items against which a name's typical closeness is measured
UNSEEN = 10  # The mean of a few vectors is mostly their own meaning, so it is shrunk as if by this many more.


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / (np.sqrt(np.square(vectors).sum(axis=-1, keepdims=True)) + 1e-9)


class Sense(NamedTuple):
    """One item."""

    vector: np.ndarray
    to_examples: np.ndarray  # its cosines to them, roughly
    to_tags: np.ndarray  # its cosine to each name, plus that to each profile


@dataclass
class Meanings(Storable):
    centres: np.ndarray  # of items, and of tags
    whitening: np.ndarray
    examples: np.ndarray
    names: np.ndarray
    hubness: np.ndarray  # how close each name is to the items nearest to it
    targets: np.ndarray  # each tag's name plus its profile: the direction of the name and its items
    projection: np.ndarray  # from an item to the mean of its tags' names

    @classmethod
    def fit(cls, examples: np.ndarray, sample: np.ndarray, names: np.ndarray) -> Self:
        """From vectors alone: those of the tagged items, of any items, and of the tags."""
        sets = [each[each.any(axis=1)].astype(np.float32) for each in (sample, names)]
        overall = sum(each.sum(axis=0) for each in sets) / (sum(map(len, sets)) + UNSEEN)
        centres = np.stack([(each.sum(axis=0) + UNSEEN * overall) / (len(each) + UNSEEN) for each in sets])
        sets = [unit(each - centre) for each, centre in zip(sets, centres, strict=True)]
        spreads, axes = np.linalg.eigh(sum(each.T @ each / (len(each) + UNSEEN) for each in sets))
        floor = (0.3 + len(axes) / (1 + sum(map(len, sets)))) / len(axes) * 2
        whitening = (axes * (spreads + floor) ** -WHITENING).astype(np.float32)
        names = _placed(names, centres[1], whitening)
        return cls(
            centres,
            whitening,
            _placed(examples, centres[0], whitening),
            names,
            _hubness(names, _placed(sample[:: 1 + len(sample) // SAMPLE], centres[0], whitening)),
            2 * names,
            np.eye(len(axes), dtype=np.float32),
        )

    def taught(self, tags: csr_array) -> Self:
        """`tags` has a row for each example, which is empty for one that is held out."""
        examples = self.examples * (np.diff(tags.indptr) > 0)[:, None]
        profiles = unit(tags.T @ examples + NAME_WEIGHT * self.names)
        prior = RIDGE * np.eye(examples.shape[1], dtype=np.float32)
        projection = np.linalg.solve(
            examples.T @ examples + prior, examples.T @ unit(tags @ self.names) + prior / 2
        )
        return replace(self, targets=self.names + profiles, projection=projection)

    def with_names(self, vectors: np.ndarray) -> Self:
        names = _placed(vectors, self.centres[1], self.whitening)
        return replace(
            self,
            names=np.concatenate([self.names, names]),
            hubness=np.pad(self.hubness, (0, len(names)), "median"),
            targets=np.concatenate([self.targets, 2 * names]),
        )

    def senses(self, vectors: np.ndarray) -> list[Sense]:
        placed = _placed(vectors, self.centres[0], self.whitening)
        to_examples = unit(placed[:, -SKETCH:]) @ self._sketches
        return list(map(Sense, placed, to_examples, placed @ self.targets.T))

    @cached_property
    def _sketches(self) -> np.ndarray:
        return np.ascontiguousarray(unit(self.examples[:, -SKETCH:]).T)

    def describe(
        self, sense: Sense, candidates: np.ndarray, ridge: np.ndarray, shares: np.ndarray
    ) -> dict[str, np.ndarray]:
        """A tag also gains from the `ridge` scores and the `shares` of candidates that mean much the same."""
        names = self.names.take(candidates, 0)
        cosines, between = names @ sense.vector, np.maximum(names @ names.T, 0)
        np.fill_diagonal(between, 0)
        squares = between * between
        return {
            "name": cosines,
            "profile": sense.to_tags.take(candidates) - cosines,
            "projected": names @ unit(sense.vector @ self.projection),
            "hubness": self.hubness.take(candidates),
            "like_the_voted": (squares * between) @ ridge,
            "like_the_best": squares @ shares,
            "among_the_voted": names @ unit(ridge @ names),
            "crowded": np.log1p((squares * squares).sum(axis=1)),
            "outdone": (between * np.maximum(cosines - cosines[:, None], 0)).max(axis=1),
        }


def _placed(vectors: np.ndarray, centre: np.ndarray, whitening: np.ndarray) -> np.ndarray:
    """A vector of zeros, which stands for none, stays so."""
    return unit((vectors - centre) @ whitening) * vectors.any(axis=1, keepdims=True)


def _hubness(names: np.ndarray, items: np.ndarray) -> np.ndarray:
    if not len(items):
        return np.zeros(len(names), dtype=np.float32)
    parts = np.array_split(names, 1 + len(names) // 4000)
    return np.concatenate([np.quantile(part @ items.T, 0.995, axis=1) for part in parts]).astype(np.float32)
