"""The part of `blend` that reads an item's text, and knows the whole vocabulary by name."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array

from core.progress import Progress
from recommender.learning.model import Arrays, Storable
from recommender.learning.suggesters.base import Items
from recommender.learning.suggesters.blend.neighbours import remembered
from recommender.learning.suggesters.blend.reading.evidence import SPACES, Evidence, Sources
from recommender.learning.suggesters.blend.reading.judge import log_odds, table
from recommender.learning.suggesters.blend.reading.usage import Mentions
from recommender.learning.suggesters.blend.reranker import NUMPY
from recommender.learning.suggesters.glossary import Glossary
from recommender.learning.suggesters.matrices import (
    column_sizes,
    entry_rows,
    keep_entries,
    row_sizes,
    sigmoid,
)

FOLDS = 10
MOST_HELD_OUT = 12_000
FEWEST_EXAMPLES = 5  # With fewer, the formula is not corrected.
NEW = 0.05  # at least this share of the right tags that the judge learns from have no example
FEW_MENTIONS = 30
SAMPLE = 20_000  # items, tagged or not, that show what is usual in a text


class Rehearsal(NamedTuple):
    """What the reader said of items that it had not seen."""

    chances: csr_array  # items by tags
    is_typical: np.ndarray  # a mask of items: those, and as large a share of the ones with nothing to read


def is_readable(items: Items) -> np.ndarray:
    readable = np.array([bool(text.strip()) for text in items["texts"]], dtype=bool)
    for block in SPACES:
        if block in items.blocks:
            readable |= items[block].any(axis=1)
    return readable


@dataclass
class Reader(Storable):
    sources: Sources
    judge: Arrays
    example_rows: np.ndarray  # among the items that it was trained on

    @classmethod
    def fit(
        cls, items: Items, glossary: Glossary, rng: np.random.Generator, progress: Progress
    ) -> tuple[Self, Rehearsal | None]:
        readable = np.flatnonzero(is_readable(items))
        tagged = readable[row_sizes(items.tags)[readable] > 0]
        rows = tagged[remembered(items.tags[tagged], rng)]
        examples = items.take(rows)
        examples.tags.resize(len(rows), len(glossary))
        sample = items.take(readable[:: 1 + len(readable) // SAMPLE])
        sources = Sources.fit(examples, sample, glossary, progress.part(0, 0.2))
        if len(rows) < FEWEST_EXAMPLES:
            return cls(sources, {}, rows), None

        from recommender.learning.suggesters.blend.reading.training import fit_judge  # torch

        asked, candidates, tables, counted = _hold_out(sources, examples, rng, progress.part(0.2, 0.8))
        right = examples.tags[asked[:, None], candidates].toarray() > 0
        judge = fit_judge(tables, right, counted, rng, progress.part(0.8, 1))
        odds = [log_odds(NUMPY, judge, part) for part in np.array_split(tables, 1 + len(tables) // 200)]
        cells = rows[asked].repeat(candidates.shape[1]), candidates.ravel()
        chances = csr_array((sigmoid(np.concatenate(odds)).ravel(), cells), (len(items), len(glossary)))
        is_typical = rng.random(len(items)) < len(asked) / len(tagged)
        is_typical[readable] = False
        is_typical[rows[asked]] = True
        return cls(sources, judge, rows), Rehearsal(chances, is_typical)

    def with_labels(self, glossary: Glossary, tags: np.ndarray) -> Self:
        return replace(self, sources=self.sources.with_labels(glossary, tags))

    def chances(self, evidence: Evidence) -> np.ndarray:
        tables = table(evidence.features)[None]
        chances = sigmoid(log_odds(NUMPY, self.judge, tables)[0])
        # Examples that name no tags cannot have taught that a name counts for less than the formula says.
        if (untaught := 1 - self.sources.usage.counts[1].sum() / FEW_MENTIONS) > 0:
            return np.maximum(chances, untaught * sigmoid(tables[0, 0]) * evidence.features["named"])
        return chances


def _hold_out(
    sources: Sources, examples: Items, rng: np.random.Generator, progress: Progress
) -> tuple[np.ndarray, ...]:
    """Examples, each one's candidates and table without its fold, and which are fair to learn from.

    Where few right tags would be new to the sources, each fold forgets some, to show what that is worth.
    """
    mentions, tags = Mentions.find(sources.examples, sources.labels), examples.tags
    uses = column_sizes(tags)
    listed = _share_listed_unused(uses)
    is_listed = rng.random(len(uses)) < listed
    forgetting = (NEW - listed * (uses == 1).sum() / tags.nnz) * (uses > 0) * (uses < len(examples) / 4)
    asked = rng.permutation(len(examples))[:MOST_HELD_OUT]
    folds = np.array_split(asked, min(len(asked), -(-FOLDS * len(asked) // len(examples))))
    candidates, tables, fair = [], list[np.ndarray](), []
    for fold in folds:
        forgotten = rng.random(len(uses)) < forgetting
        rest = keep_entries(tags, ~np.isin(entry_rows(tags), fold) & ~forgotten[tags.indices])
        named = keep_entries(mentions.named, ~forgotten[mentions.named.indices])
        taught = sources.taught(rest, replace(mentions, named=named))
        is_fair = (column_sizes(rest) > 0) | forgotten | is_listed
        untagged = examples.take(fold).replace(tags=csr_array((len(fold), len(uses)), dtype=np.float32))
        for evidence in taught.gather(untagged):
            progress.step(len(tables) / len(asked), "Reading held-out items")
            candidates.append(evidence.candidates)
            tables.append(table(evidence.features))
            fair.append(is_fair.take(evidence.candidates))
    return asked, np.stack(candidates), np.stack(tables), np.stack(fair)


def _share_listed_unused(uses: np.ndarray) -> float:
    """The chance that a tag would be in the vocabulary even if nothing had it.

    Where tags come only from being used, one that only a held-out item has is sure to be right for it, which
    is no lesson for a tag that is added later. Chao's estimate tells how many tags are yet to be used.
    """
    unused, once, twice = np.bincount(uses, minlength=3)[:3]
    return min(1, unused / (1 + once * (once - 1) / (2 * (twice + 1))))
