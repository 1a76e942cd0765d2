"""The part of `blend` that knows which tags go with which tags, autotags and words."""

from dataclasses import dataclass
from functools import partial
from typing import Annotated, Self

import numpy as np
from pydantic import Field
from scipy.sparse import csr_array

from core.progress import Progress
from recommender.learning.model import Arrays, Params, Search, Storable, nest
from recommender.learning.processor import side_by_side
from recommender.learning.suggesters.base import Corpus, Items, batch_size
from recommender.learning.suggesters.blend.arrays import query
from recommender.learning.suggesters.blend.first_stage import (
    SHRINKAGE,
    TAG_FEATURES,
    CandidateFeatures,
    FirstStage,
    Network,
    Pairs,
)
from recommender.learning.suggesters.blend.neighbours import Neighbours, remembered
from recommender.learning.suggesters.blend.reading import Rehearsal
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
class Associations(Storable):
    """Several models propose tags, and a reranker turns what they know into probabilities."""

    vocabulary: Vocabulary
    stage: FirstStage
    reranker: Arrays
    example_rows: np.ndarray | None  # of the neighbours, among the items that it was trained on

    @classmethod
    def fit(
        cls, corpus: Corpus, rehearsal: Rehearsal | None, params: BlendParams, progress: Progress
    ) -> Self:
        """First stages on folds, the reranker on what they say of held-out items, then the whole."""
        from recommender.learning.suggesters.blend.training import fit_network, fit_reranker  # torch

        rng = np.random.default_rng(params.seed)
        # An untagged item is no evidence that a tag does not apply.
        tagged = np.flatnonzero(row_sizes(corpus.items.tags))
        items = Items(corpus.items.tags, autotags=corpus.items["autotags"], texts=corpus.items["texts"])
        items = items.take(tagged)
        vocabulary = Vocabulary.fit(items["texts"], corpus.names["tags"])
        items, names = vocabulary.extend(items, progress.part(0, 0.02)), Names.fit(corpus, vocabulary)

        askable, read = np.ones(len(items), dtype=bool), None
        if rehearsal:
            askable, read = rehearsal.is_typical[tagged], rehearsal.chances[tagged][:, : items.tags.shape[1]]
        folds, examples = _folds(askable, params, rng), []
        jobs = [
            partial(fit_network, items.take(seen), params.width, params.epochs, own_rng)
            for (seen, _), own_rng in zip(folds, rng.spawn(len(folds)), strict=True)
        ]
        networks = side_by_side(jobs, progress.part(0.02, 0.35))
        del jobs
        for number, (seen, unseen) in enumerate(folds):
            part = progress.part(0.35, 0.65).part(number / len(folds), (number + 1) / len(folds))
            stage, _ = _first_stage(items.take(seen), networks[number], names, rng, part.part(0, 0.4))
            owners = np.resize(unseen, min(QUERIES_AN_ITEM * len(unseen), params.queries // len(folds)))
            examples += _reranker_examples(stage, items, read, owners, rng, part.part(0.4, 1))

        *evidence, labels, owners = map(np.concatenate, zip(*examples, strict=True))
        del examples, stage  # They hold half of the memory.
        reranker = fit_reranker(CandidateFeatures(*evidence), labels, owners, rng, progress.part(0.65, 0.95))
        stage, rows = _first_stage(items, Network.average(networks), names, rng, progress.part(0.95, 1))
        return cls(vocabulary, stage, reranker, tagged[rows])

    @property
    def tag_count(self) -> int:
        return len(self.stage.linear.shares)

    def score(self, items: Items, read: np.ndarray | None = None) -> np.ndarray:
        """`read` has the reader's chances. A reranker that never saw any lets the higher chance stand."""
        items, learnt = self._inputs(items), len(self.reranker["tag_scale"]) > 2 * TAG_FEATURES
        scores = self.stage.linear.score(items)
        for start in range(0, len(items), AT_ONCE):
            part = slice(start, start + AT_ONCE)
            self._rerank(items, start, scores[part], read[part] if read is not None and learnt else None)
        return scores if read is None or learnt else np.maximum(scores, read)

    def similar(self, item: Items) -> np.ndarray:
        nearest = self.stage.neighbours.nearest(query(self._inputs(item), 0))
        return nearest[:0] if self.example_rows is None else nearest

    def _inputs(self, items: Items) -> Items:
        if items.tags.shape[1] > self.tag_count:
            items = items.replace(tags=items.tags[:, : self.tag_count])
        return self.vocabulary.extend(items)

    def _rerank(self, items: Items, start: int, scores: np.ndarray, read: np.ndarray | None) -> None:
        """Turns the linear scores of the items from `start` into the answer, in place."""
        about_tags, about_neighbours, links, candidates = self.stage.gather(items, start, scores, read)
        odds = logits(NUMPY, self.reranker, about_tags, about_neighbours, links.astype(np.float32))
        place_the_rest(scores, candidates, sigmoid(odds))

    def save(self) -> Arrays:
        """The first stage's parts are stored beside the others."""
        return {name.removeprefix("stage."): array for name, array in super().save().items()}

    @classmethod
    def load(cls, state: Arrays) -> Self:
        return super().load(state | nest("stage", state))


def place_the_rest(scores: np.ndarray, candidates: np.ndarray, chances: np.ndarray) -> None:
    """Turns rough scores into the answer, in place. The other tags follow the candidates, in their order."""
    cells = np.arange(len(scores))[:, None], candidates
    scores -= scores[cells].min(axis=1, keepdims=True)
    np.minimum(scores, 0, out=scores)
    scores *= -FALL_OFF
    scores += 1
    np.divide(chances.min(axis=1, keepdims=True), scores, out=scores)
    scores[cells] = chances


def _folds(
    askable: np.ndarray, params: BlendParams, rng: np.random.Generator
) -> list[tuple[np.ndarray, np.ndarray]]:
    """Rows to learn from, and rows to ask about. Only as many are held out as the queries need."""
    count = len(askable)
    rows = np.arange(count)
    if count == 1:
        return [(rows, rows)]
    wanted = np.clip(count // 10, params.queries // QUERIES_AN_ITEM, params.queries)
    order = rng.permutation(count)
    held_out = np.array_split(order[askable[order]][:wanted], min(params.folds, askable.sum()))
    return [(np.delete(rows, unseen), unseen) for unseen in held_out]


def _first_stage(
    items: Items, network: Network, names: Names, rng: np.random.Generator, progress: Progress
) -> tuple[FirstStage, np.ndarray]:
    """And the rows that it remembers as neighbours."""
    linear = Linear.fit(Corpus(items, {}), LinearParams(), progress)
    rows = remembered(items.tags, rng)
    return FirstStage(linear, network, Neighbours.fit(items.take(rows)), Pairs.fit(items), names), rows


def _reranker_examples(
    stage: FirstStage,
    items: Items,
    read: csr_array | None,
    owners: np.ndarray,
    rng: np.random.Generator,
    progress: Progress,
) -> list[tuple[np.ndarray, ...]]:
    """Batches of evidence about queries made from the items in `owners`, with the right answers."""
    examples: list[tuple[np.ndarray, ...]] = []
    size = min(500, batch_size(items.tags.shape[1]))
    for start in range(0, len(owners), size):
        progress.step(start / len(owners), "Asking about held-out items")
        rows = owners[start : start + size]
        queries, withheld = _withhold(items.take(rows), rng)
        # A query that has lost its words has nothing to read.
        has_words = (row_sizes(queries["autotags"]) >= row_sizes(items["autotags"])[rows])[:, None]
        chances = None if read is None else read[rows].toarray() * has_words
        evidence = stage.gather(queries, 0, stage.linear.score(queries), chances)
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
