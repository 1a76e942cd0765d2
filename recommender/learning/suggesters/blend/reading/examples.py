"""The tagged items that are most like a text, and what their tags say of it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from scipy.linalg import lapack
from scipy.sparse import csr_array

from core.progress import Progress
from recommender.learning.model import Storable
from recommender.learning.suggesters.blend.reading.meanings import Meanings, Sense
from recommender.learning.suggesters.blend.reading.terms import (
    GRAM,
    STEM,
    Bags,
    Index,
    Lookup,
    in_parts,
    kinds_of,
    spans,
)
from recommender.learning.suggesters.matrices import rank_in_row

NEAREST, SHORTLIST = 96, 160
COMMON, FEW = 0.04, 300  # Letters that more examples than both of these have say little, and cost the most.
MOST_ENTRIES = 10_000_000  # Past this, each example keeps only its weightiest terms, and its stems first.
KIND_WEIGHTS = np.array([2, 1, 2, 0], dtype=np.float32) / 3  # of stems, pairs, grams and words: a unit vector
SHARPNESS = 3  # of the kernel on vectors
RIDGE = 1
SAME = 0.9  # This like an example, by words or by meaning, an item that has one of its tags is that example.


def term_weights(bags: Bags, rarity: Lookup) -> np.ndarray:
    """TF-IDF, as a unit vector for each text and kind of term."""
    weights = (1 + np.log(bags.counts, dtype=np.float32)) * rarity.of(bags.keys)
    groups = bags.rows * len(KIND_WEIGHTS) + kinds_of(bags.keys)
    return weights / np.sqrt(np.bincount(groups, weights * weights), dtype=np.float32).take(groups)


class Nearest(NamedTuple):
    """Each array has an entry for each of the nearest examples, nearest first."""

    rows: np.ndarray
    likeness: np.ndarray  # by words and by meaning together
    by_words: np.ndarray
    by_meaning: np.ndarray
    ridge: np.ndarray  # the mix of them that comes closest to the item


@dataclass
class Examples(Storable):
    index: Index
    tags: csr_array  # A row is empty while its example is held out.

    @classmethod
    def fit(
        cls, texts: Sequence[str], tags: csr_array, language: str, rarity: Lookup, progress: Progress
    ) -> Self:
        entries = [(np.zeros(0, np.int64), np.zeros(0, np.int32), np.zeros(0, np.float32))]
        for start, part in in_parts(texts):
            progress.step(start / len(texts), "Reading titles and descriptions")
            bags = Bags.of_texts(part, language)
            weights = term_weights(bags, rarity) * KIND_WEIGHTS[kinds_of(bags.keys)]
            layout = csr_array((weights, (bags.rows, np.arange(len(weights)))), (len(part), len(weights)))
            ranks = rank_in_row(layout, -weights - (kinds_of(bags.keys) == STEM))
            kept = (weights > 0) & (ranks < MOST_ENTRIES // len(texts))
            entries.append((bags.keys[kept], (bags.rows[kept] + start).astype(np.int32), weights[kept]))
        index = Index.of(*map(np.concatenate, zip(*entries, strict=True)))
        common = (np.diff(index.starts) > max(FEW, COMMON * len(texts))) & (kinds_of(index.keys) == GRAM)
        return cls(index.without(common), tags)

    def nearest(
        self, bag: Bags, weights: np.ndarray, senses: Sequence[tuple[Meanings, Sense]], held: np.ndarray
    ) -> Nearest:
        """Kernel ridge regression among them alone, so the cost grows with the examples and not faster."""
        count, hits = self.tags.shape[0], self.index.hits(bag.keys)
        weights = weights * KIND_WEIGHTS.take(kinds_of(bag.keys))
        by_words = np.bincount(hits.holders, hits.weights * weights.take(hits.terms), count).astype(
            np.float32
        )
        senses = [(meanings, sense) for meanings, sense in senses if sense.vector.any()]
        roughly = (
            sum((_kernel(sense.to_examples) / len(senses) for _, sense in senses), by_words) * self._present
        )
        rows = largest(roughly, SHORTLIST)
        rows = rows[roughly.take(rows) > 0]
        by_words, vectors = by_words.take(rows), [meanings.examples.take(rows, 0) for meanings, _ in senses]
        kernels = [_kernel(theirs @ sense.vector) for theirs, (_, sense) in zip(vectors, senses, strict=True)]
        by_meaning = sum(kernels, np.zeros_like(by_words)) / max(1, len(senses))
        likeness = by_words + by_meaning
        if len(held):  # A stored item would be its own best witness that it lacks nothing.
            twins = np.flatnonzero((by_words > SAME) | (by_meaning > SAME))
            owners, tags = self.tags_of(rows[twins])
            likeness[twins[owners[np.isin(tags, held)]]] = 0
        chosen = largest(likeness, NEAREST)
        chosen = chosen[likeness.take(chosen) > 0]
        rows, likeness = rows.take(chosen), likeness.take(chosen)

        # Between two examples, only the terms that the item has too are counted.
        slots = np.full(count, -1)
        slots[rows] = np.arange(len(rows))
        slots = slots.take(hits.holders)
        theirs = np.flatnonzero(slots >= 0)
        terms = hits.terms.take(theirs)
        columns = np.append(0, terms[1:] > terms[:-1]).cumsum()  # so a long text needs no more than they have
        shared = np.zeros((len(rows), columns[-1] + 1), dtype=np.float32)
        shared[slots.take(theirs), columns[: len(terms)]] = hits.weights.take(theirs)
        between = shared @ shared.T
        for near in (each.take(chosen, 0) for each in vectors):
            between += _kernel(near @ near.T) / len(senses)
        np.fill_diagonal(between, RIDGE + 1 + bool(senses))
        ridge = lapack.sposv(between, likeness)[1] if len(rows) else likeness
        return Nearest(rows, likeness, by_words.take(chosen), by_meaning.take(chosen), ridge)

    @cached_property
    def _present(self) -> np.ndarray:
        return (np.diff(self.tags.indptr) > 0).astype(np.float32)

    def tags_of(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For each tag of each of these examples, the example's place among them, and the tag."""
        owners, entries = spans(self.tags.indptr, rows)
        return owners, self.tags.indices.take(entries)


def largest(scores: np.ndarray, count: int) -> np.ndarray:
    """Best first."""
    found = scores.argpartition(-count)[-count:] if len(scores) > count else np.arange(len(scores))
    return found.take((-scores.take(found)).argsort(kind="stable"))


def _kernel(cosines: np.ndarray) -> np.ndarray:
    return np.exp(SHARPNESS * (cosines - 1))
