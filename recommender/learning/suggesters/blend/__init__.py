"""Several models propose tags, and a reranker turns what they know into probabilities."""

from dataclasses import dataclass
from functools import partial
from typing import Annotated, Self

import numpy as np
from pydantic import Field
from scipy.sparse import csr_array

from core.progress import Progress
from recommender.learning.model import Arrays, Params, Search, nest
from recommender.learning.processor import side_by_side
from recommender.learning.suggesters.base import Corpus, DenseSuggester, Items, batch_size
from recommender.learning.suggesters.blend.first_stage import (
    ROUGH,
    SHRINKAGE,
    CandidateFeatures,
    FirstStage,
    Network,
    Pairs,
)
from recommender.learning.suggesters.blend.neighbours import Neighbours
from recommender.learning.suggesters.blend.reranker import NUMPY, logits
from recommender.learning.suggesters.blend.words import Names, Vocabulary
from recommender.learning.suggesters.linear import Linear, LinearParams
from recommender.learning.suggesters.matrices import entry_rows, keep_entries, rank_in_row, row_sizes, sigmoid

AT_ONCE = 32  # items in the reranker, whose layers then stay in the processor's cache
FALL_OFF = 30  # How fast scores fall below the weakest candidate's, by rough score.
QUERIES_AN_ITEM = 5  # at most
COLD = 0.25  # the share of queries that keep no tag
BARE = 0.05  # and that keep no content


class BlendParams(Params):
    folds: int = Field(
        4, ge=2, le=10, description="How many set networks are trained, each without one part of the items."
    )
    width: Annotated[int, Search(64, 512, log=True)] = Field(
        320, ge=8, le=1024, description="The hidden units of each set network."
    )
    epochs: Annotated[int, Search(5, 40, log=True)] = Field(
        14, ge=1, le=200, description="How often each set network sees the items."
    )
    queries: int = Field(
        40_000, ge=100, le=100_000, description="The most held-out queries that the reranker learns from."
    )


@dataclass
class Blend(DenseSuggester):
    params_type = BlendParams
    reads = ("autotags", "texts")

    vocabulary: Vocabulary
    stage: FirstStage
    reranker: Arrays

    @classmethod
    def fit(cls, corpus: Corpus, params: BlendParams, progress: Progress) -> Self:
        """First stages on folds, the reranker on what they say of held-out items, then the whole."""
        from recommender.learning.suggesters.blend.training import fit_network, fit_reranker  # torch

        rng = np.random.default_rng(params.seed)
        # An untagged item is no evidence that a tag does not apply.
        items = corpus.items.take(np.flatnonzero(row_sizes(corpus.items.tags)))
        vocabulary = Vocabulary.fit(items["texts"], corpus.names["tags"])
        items, names = vocabulary.extend(items, progress.part(0, 0.02)), Names.fit(corpus, vocabulary)

        folds, examples = _folds(len(items), params, rng), []
        jobs = [
            partial(fit_network, items.take(seen), params.width, params.epochs, own_rng)
            for (seen, _), own_rng in zip(folds, rng.spawn(len(folds)), strict=True)
        ]
        networks = side_by_side(jobs, progress.part(0.02, 0.35))
        del jobs
        for number, (seen, unseen) in enumerate(folds):
            part = progress.part(0.35, 0.65).part(number / len(folds), (number + 1) / len(folds))
            stage = _first_stage(items.take(seen), networks[number], names, rng, part.part(0, 0.4))
            owners = np.resize(unseen, min(QUERIES_AN_ITEM * len(unseen), params.queries // len(folds)))
            examples += _reranker_examples(stage, items, owners, rng, part.part(0.4, 1))

        *evidence, labels, owners = map(np.concatenate, zip(*examples, strict=True))
        del examples, stage  # They hold half of the memory.
        reranker = fit_reranker(CandidateFeatures(*evidence), labels, owners, rng, progress.part(0.65, 0.95))
        stage = _first_stage(items, Network.average(networks), names, rng, progress.part(0.95, 1))
        return cls(vocabulary, stage, reranker)

    def score(self, items: Items) -> np.ndarray:
        """The chance that an item which lacks some of its tags lacks this one."""
        items = self.vocabulary.extend(items)
        scores = self.stage.linear.score(items)
        for start in range(0, len(items), AT_ONCE):
            self._rerank(items, start, scores[start : start + AT_ONCE])
        return scores

    def _rerank(self, items: Items, start: int, scores: np.ndarray) -> None:
        """Turns the linear scores of the items from `start` into the answer, in place."""
        about_tags, about_neighbours, links, candidates = self.stage.gather(items, start, scores)
        odds = logits(NUMPY, self.reranker, about_tags, about_neighbours, links.astype(np.float32))
        chances = sigmoid(odds)
        # The other tags follow the candidates, in the order of their rough scores.
        scores -= about_tags[:, ROUGH].min(axis=1, keepdims=True)
        np.minimum(scores, 0, out=scores)
        scores *= -FALL_OFF
        scores += 1
        np.divide(chances.min(axis=1, keepdims=True), scores, out=scores)
        scores[np.arange(len(scores))[:, None], candidates] = chances

    def save(self) -> Arrays:
        """The first stage's parts are stored beside the others."""
        return {name.removeprefix("stage."): array for name, array in super().save().items()}

    @classmethod
    def load(cls, state: Arrays) -> Self:
        return super().load(state | nest("stage", state))


def _folds(count: int, params: BlendParams, rng: np.random.Generator) -> list[tuple[np.ndarray, np.ndarray]]:
    """Rows to learn from, and rows to ask about. Only as many are held out as the queries need."""
    rows = np.arange(count)
    if count == 1:
        return [(rows, rows)]
    wanted = np.clip(count // 10, params.queries // QUERIES_AN_ITEM, params.queries)
    held_out = np.array_split(rng.permutation(count)[:wanted], min(params.folds, count))
    return [(np.delete(rows, unseen), unseen) for unseen in held_out]


def _first_stage(
    items: Items, network: Network, names: Names, rng: np.random.Generator, progress: Progress
) -> FirstStage:
    linear = Linear.fit(Corpus(items, {}), LinearParams(), progress)
    return FirstStage(linear, network, Neighbours.fit(items, rng), Pairs.fit(items), names)


def _reranker_examples(
    stage: FirstStage, items: Items, owners: np.ndarray, rng: np.random.Generator, progress: Progress
) -> list[tuple[np.ndarray, ...]]:
    """Batches of evidence about queries made from the items in `owners`, with the right answers."""
    examples: list[tuple[np.ndarray, ...]] = []
    size = min(500, batch_size(items.tags.shape[1]))
    for start in range(0, len(owners), size):
        progress.step(start / len(owners), "Asking about held-out items")
        rows = owners[start : start + size]
        queries, withheld = _withhold(items.take(rows), rng)
        evidence = stage.gather(queries, 0, stage.linear.score(queries))
        # That a tag which this stage never saw has a column at all gives away that a held-out item has it.
        answers = withheld.astype(bool).toarray() & (stage.pairs.uses[: withheld.shape[1]] > SHRINKAGE)
        labels = np.take_along_axis(answers, evidence.candidates, axis=1)
        examples.append((*evidence, labels, rows))
    return examples


def _withhold(items: Items, rng: np.random.Generator) -> tuple[Items, csr_array]:
    """Queries that keep from none to all but one of their tags, most often few; and the rest of the tags."""
    sizes = row_sizes(items.tags)
    counts = np.minimum(1 + (rng.random(len(items)) ** 1.5 * (sizes - 1)).astype(int), sizes - 1)
    counts[rng.random(len(items)) < COLD] = 0
    kept = rank_in_row(items.tags, rng.random(items.tags.nnz)) < counts[entry_rows(items.tags)]
    with_content = (rng.random(len(items)) > BARE)[entry_rows(items["autotags"])]
    queries = Items(keep_entries(items.tags, kept), autotags=keep_entries(items["autotags"], with_content))
    return queries, keep_entries(items.tags, ~kept)
