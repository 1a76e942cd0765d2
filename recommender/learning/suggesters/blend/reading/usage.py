"""How the tagged items use each tag: how often, with which words and tags, and whether when they name it."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.sparse import csr_array, vstack

from recommender.learning.model import Storable
from recommender.learning.suggesters.blend.reading.examples import Examples
from recommender.learning.suggesters.blend.reading.labels import PLAIN, Labels
from recommender.learning.suggesters.blend.reading.terms import (
    HASH_BITS,
    PAIR,
    STEM,
    Bags,
    Index,
    Lookup,
    kinds_of,
    places_among,
    spans,
)
from recommender.learning.suggesters.matrices import (
    column_sizes,
    keep_entries,
    rank_in_row,
    row_sizes,
    scale_rows,
)

SHRINKAGE = 2
MOST_LINKS = 300  # tags that one word, or one tag, points to
AT_ONCE = 2000


@dataclass
class Mentions:
    """What the examples' texts say, whatever their tags."""

    keys: np.ndarray  # of their stems
    stems: csr_array  # examples by stems
    tag_stems: csr_array  # tags by the stems in their labels
    named: csr_array  # examples by the tags that they name

    @classmethod
    def find(cls, examples: Examples, labels: Labels) -> Self:
        (count, tag_count), index = examples.tags.shape, examples.index
        keys = index.keys[kinds_of(index.keys) == STEM]  # they come first
        starts = index.starts[: len(keys) + 1]
        holders = index.holders[: starts[-1]]
        stems = csr_array((np.ones(len(holders), np.float32), holders, starts), (len(keys), count)).T.tocsr()
        places = places_among(keys, labels.stems)
        known = np.nonzero(places >= 0)
        shares = csr_array((labels.stem_shares[known], (places[known], known[0])), (len(keys), len(places)))
        cells = np.arange(len(places)), labels.tags
        owners = csr_array((np.ones(len(places), np.float32), cells), (len(places), tag_count))
        found = [stems[start : start + AT_ONCE] @ shares > PLAIN for start in range(0, count + 1, AT_ONCE)]
        return cls(keys, stems, _ones((shares @ owners).T), _ones(vstack(found, format="csr") @ owners))


@dataclass
class Usage(Storable):
    examples: int
    counts: np.ndarray  # a row each: the items that have a tag, that name it, and that do both
    telling: Lookup  # how often an item with this stem has a tag with it
    by_stem: Index  # the share of a stem's items that have each tag
    by_tag: csr_array  # and of a tag's items
    usual_precision: float  # how often a tag that is named is applied

    @classmethod
    def fit(cls, tags: csr_array, mentions: Mentions) -> Self:
        """`tags` has a row for each example, which is empty for one that is held out."""
        rows = np.flatnonzero(row_sizes(tags))
        tags, stems, named = tags[rows], mentions.stems[rows], mentions.named[rows]
        counts = np.array([column_sizes(tags), column_sizes(named), named.multiply(tags).sum(axis=0)])
        uses, told = column_sizes(stems), stems.multiply(_ones(tags @ mentions.tag_stems)).sum(axis=0)
        usual = (told.sum() + 1) / (uses @ (column_sizes(mentions.tag_stems) > 0) + 4)
        telling = np.append((told + SHRINKAGE * usual) / (uses + SHRINKAGE), usual)
        by_stem, by_tag = _shares(stems, tags), _shares(tags, tags)
        return cls(
            len(rows),
            counts.astype(np.float32),
            Lookup(mentions.keys, telling.astype(np.float32)),
            Index(mentions.keys, by_stem.indptr, by_stem.indices, by_stem.data),
            keep_entries(by_tag, by_tag.indices != np.arange(tags.shape[1]).repeat(row_sizes(by_tag))),
            float((counts[2].sum() + 1) / (counts[1].sum() + 4)),
        )

    def widened(self, tag_count: int) -> Self:
        counts = np.pad(self.counts, ((0, 0), (0, tag_count - self.counts.shape[1])))
        return replace(self, counts=counts, by_tag=grown(self.by_tag, tag_count))

    def precision(self) -> np.ndarray:
        """The chance that an item which names a tag has it."""
        return (self.counts[2] + SHRINKAGE * self.usual_precision) / (self.counts[1] + SHRINKAGE)

    def describe(
        self, bag: Bags, candidates: np.ndarray, shares: np.ndarray, stems: np.ndarray, weights: np.ndarray
    ) -> dict[str, np.ndarray]:
        """`shares` are the candidates' first chances, and `stems` and `weights` those of their labels."""
        uses, named, both = self.counts[:, candidates]
        hits, tag_count = (
            self.by_stem.hits(bag.keys[: bag.keys.searchsorted(PAIR << HASH_BITS)]),
            self.counts.shape[1],
        )
        strongest = np.zeros(tag_count, dtype=np.float32)
        np.maximum.at(strongest, hits.holders, hits.weights)
        telling = self.telling.of(stems) * weights
        return {
            "uses": np.log1p(uses),
            "share": np.log((uses + 0.5) / (self.examples + 1)),
            "times_named": np.log1p(named),
            "right_when_named": np.sqrt((both + SHRINKAGE * self.usual_precision) / (named + SHRINKAGE)),
            "named_when_right": (both + 0.5) / (uses + 1),
            "telling": telling.sum(axis=1),
            "told": (telling * (places_among(bag.keys, stems) >= 0)).sum(axis=1),
            "best_stem": np.sqrt(strongest.take(candidates)),
            "all_stems": np.sqrt(np.bincount(hits.holders, hits.weights, tag_count).take(candidates)),
            "with_the_best": np.sqrt(spread(self.by_tag, candidates, shares).take(candidates)),
        }


def spread(links: csr_array, rows: np.ndarray, amounts: np.ndarray) -> np.ndarray:
    """`amounts @ links[rows]`. For one item, SciPy's checks would cost more than the sums."""
    owners, entries = spans(links.indptr, rows)
    sums = np.bincount(
        links.indices.take(entries), links.data.take(entries) * amounts[owners], links.shape[1]
    )
    return sums.astype(np.float32)


def grown(links: csr_array, size: int) -> csr_array:
    starts = np.pad(links.indptr, (0, size - links.shape[0]), "edge")
    return csr_array((links.data, links.indices, starts), (size, size))


def _ones(matrix: csr_array) -> csr_array:
    return csr_array(matrix > 0, dtype=np.float32)


def _shares(inputs: csr_array, tags: csr_array) -> csr_array:
    by_input = scale_rows(inputs.T.tocsr(), 1 / (column_sizes(inputs) + SHRINKAGE + 1))
    blocks = [by_input[start : start + AT_ONCE] @ tags for start in range(0, inputs.shape[1] + 1, AT_ONCE)]
    kept = [keep_entries(block, rank_in_row(block, -block.data) < MOST_LINKS) for block in blocks]
    return vstack(kept, format="csr")
