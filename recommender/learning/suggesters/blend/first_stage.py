"""The first stage: picks an item's candidate tags, and gathers what each model knows about them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from recommender.learning.model import Storable
from recommender.learning.suggesters.base import Items
from recommender.learning.suggesters.blend.arrays import Query, inputs, places, query
from recommender.learning.suggesters.blend.neighbours import (
    CLOSENESS,
    NEIGHBOUR_FEATURES,
    NEIGHBOURS,
    Neighbours,
)
from recommender.learning.suggesters.blend.words import Names
from recommender.learning.suggesters.linear import Linear
from recommender.learning.suggesters.matrices import column_sizes, most_used

POOLING = -0.15  # The sum is scaled by this power of the inputs' squared length.


@dataclass
class Network(Storable):
    """A set network: the inputs' embeddings are summed, rectified, and matched against each tag's."""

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


MOST_INPUTS, MOST_TAGS = 8000, 4000
STEPS = 16  # A count is kept in one byte, as this many steps to a factor of e.
COUNTS = np.expm1(np.arange(256, dtype=np.float32) / STEPS)
SHRINKAGE = 2


@dataclass
class Pairs(Storable):
    """How often an input and a tag occur together, for the most used of both."""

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


CANDIDATES = 64
VOTE_WEIGHT, NAME_WEIGHT, READ_WEIGHT = 0.35, 0.03, 0.7  # beside the linear score, in choosing candidates

# Rows of `CandidateFeatures.about_tags`.
ROUGH, LINEAR, NETWORK, POPULARITY, RARITY = range(5)
FROM_TAGS, FROM_CONTENT, MENTIONS, QUERY = slice(5, 8), slice(8, 11), slice(11, 14), slice(14, 17)
TAG_FEATURES = 17
READ, BEST_READ = 17, 18  # two more where there is a reader: its odds, and its best chance for the item


class CandidateFeatures(NamedTuple):
    """Each array has one entry an item."""

    about_tags: np.ndarray  # features by candidates
    about_neighbours: np.ndarray  # features by neighbours
    links: np.ndarray  # neighbours by candidates: whether the one has the other
    candidates: np.ndarray


@dataclass
class FirstStage(Storable):
    linear: Linear
    network: Network
    neighbours: Neighbours
    pairs: Pairs
    names: Names

    def gather(
        self, items: Items, start: int, scores: np.ndarray, read: np.ndarray | None = None
    ) -> CandidateFeatures:
        """About the items from `start`, given their linear scores and perhaps the reader's chances.

        Overwrites the former with the rough scores by which the candidates were chosen.
        """
        count, width = len(scores), min(CANDIDATES, items.tags.shape[1])
        evidence = CandidateFeatures(
            np.zeros((count, TAG_FEATURES if read is None else BEST_READ + 1, width), dtype=np.float32),
            np.zeros((count, NEIGHBOUR_FEATURES, NEIGHBOURS), dtype=np.float32),
            np.zeros((count, NEIGHBOURS, width), dtype=bool),
            np.zeros((count, width), dtype=np.intp),
        )
        for row, own in enumerate(zip(*evidence, strict=True)):
            item, chances = query(items, start + row), None if read is None else read[row]
            scores[row] = self._gather_one(item, scores[row], chances, CandidateFeatures(*own))
        return evidence

    def _gather_one(
        self, item: Query, linear: np.ndarray, read: np.ndarray | None, out: CandidateFeatures
    ) -> np.ndarray:
        held = item.columns[: item.tag_count]
        their_tags = self.neighbours.find(item, out.about_neighbours)
        rough = self._rough_scores(item, linear, their_tags, out.about_neighbours[CLOSENESS])
        if read is not None:
            rough += READ_WEIGHT * read
        linear[held] = 0
        rough[held] = -1
        width = len(out.candidates)
        out.candidates[:] = candidates = rough.argpartition(-width)[-width:]

        # Which candidate each tag of each neighbour is; the other tags land in a spare column.
        slots = np.full(len(linear) + 1, width, dtype=np.intp)
        slots[candidates] = np.arange(width)
        links = np.zeros((NEIGHBOURS, width + 1), dtype=bool)
        links.put(slots.take(their_tags) + np.arange(0, links.size, width + 1)[:, None], True)
        out.links[:] = links[:, :width]

        features = out.about_tags
        features[ROUGH], features[LINEAR] = rough.take(candidates), linear.take(candidates)
        logits = self.network.logits(item, candidates)
        odds = np.exp(logits - logits.max())
        features[NETWORK] = odds / odds.sum()
        self._describe_pairs(item, candidates, features)
        features[MENTIONS] = self.names.mentions(item, candidates)
        features[QUERY].T[:] = 1 / (1 + len(held)), 1 / (1 + len(item.columns) - len(held)), not len(held)
        if read is not None:
            chances = read.take(candidates)
            features[READ], features[BEST_READ] = chances / (1.01 - chances), chances.max()
        return rough

    def _rough_scores(
        self, item: Query, linear: np.ndarray, their_tags: np.ndarray, closeness: np.ndarray
    ) -> np.ndarray:
        votes = np.square(np.square(closeness))
        votes *= VOTE_WEIGHT / (votes.sum() + 1e-20)
        rough = self.pairs.head_starts.copy()
        np.add.at(rough, their_tags.ravel(), votes.repeat(their_tags.shape[1]))
        named = self.names.named.take(item.columns, 0).ravel()
        np.add.at(rough, named, self.names.named_shares.take(item.columns, 0).ravel() * NAME_WEIGHT)
        return rough[:-1] + linear

    def _describe_pairs(self, item: Query, candidates: np.ndarray, features: np.ndarray) -> None:
        """The best and the typical chance of a candidate given one input, and the best of the reverse."""
        counts, uses = self.pairs.counts(item.columns, candidates), self.pairs.uses.take(candidates)
        features[POPULARITY], features[RARITY] = self.pairs.shares.take(candidates), SHRINKAGE / uses
        chances = (counts + SHRINKAGE * features[POPULARITY]) / self.pairs.uses.take(item.columns)[:, None]
        logs = np.log(chances)
        for rows, part in (FROM_TAGS, slice(item.tag_count)), (FROM_CONTENT, slice(item.tag_count, None)):
            if len(values := item.values[part]):
                best, typical, reverse = features[rows]
                chances[part].max(axis=0, out=best)
                np.exp(values @ logs[part] / (sum(values.tolist()) + 1e-9), out=typical)
                np.divide(counts[part].max(axis=0), uses, out=reverse)
