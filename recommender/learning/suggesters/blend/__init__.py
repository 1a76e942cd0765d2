"""Joins what an item's text says to what its tags and autotags go with, as probabilities."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from core.progress import Progress
from recommender.learning.model import Arrays, NotEnoughData, nest, unnest
from recommender.learning.suggesters.base import Corpus, DenseSuggester, Items, Speaker
from recommender.learning.suggesters.blend.associations import Associations, BlendParams, place_the_rest
from recommender.learning.suggesters.blend.reading import Reader, is_readable
from recommender.learning.suggesters.blend.reading.evidence import SPACES, Evidence
from recommender.learning.suggesters.blend.reading.wording import Wording
from recommender.learning.suggesters.glossary import Glossary
from recommender.learning.suggesters.matrices import column_sizes, row_sizes

COMMON = 1 / 3  # of the items: a tag on more is often suggested for that alone
PLAINLY_NAMED = 3  # tags at most, which are put before it
TRUSTED = 0.2  # unless they are applied to less than this share of the items that name them


@dataclass
class Blend(DenseSuggester):
    params_type = BlendParams
    reads = tuple[str, ...](("autotags", "texts", *SPACES))
    reads_glossary = True

    associations: Associations | None  # unless too few tags were in use
    reader: Reader | None  # unless there were no texts

    def __post_init__(self) -> None:
        self.reads = ("autotags", "texts", *(self.reader.sources.spaces if self.reader else ()))
        self.reads_glossary = self.reader is not None

    @classmethod
    def train(cls, corpus: Corpus, params: BlendParams, progress: Progress) -> Self:
        """With texts to read and names to find in them, no item need be tagged."""
        if _can_read(corpus):
            return cls.fit(corpus, params, progress)
        try:
            return super().train(corpus, params, progress)
        except NotEnoughData as error:
            hint = "Given a list of tags and items with titles or descriptions, blend needs none tagged."
            raise NotEnoughData(f"{error} {hint}") from error

    @classmethod
    def fit(cls, corpus: Corpus, params: BlendParams, progress: Progress) -> Self:
        reader = rehearsal = associations = None
        if _can_read(corpus):
            rng = np.random.default_rng([params.seed, 1])
            reader, rehearsal = Reader.fit(corpus.items, _glossary(corpus), rng, progress.part(0, 0.5))
            progress = progress.part(0.5, 1)
        if np.count_nonzero(column_sizes(corpus.items.tags)) >= 2:
            associations = Associations.fit(corpus, rehearsal, params, progress)
        return cls(associations, reader)

    def with_labels(self, glossary: Glossary, columns: np.ndarray) -> Self:
        return replace(self, reader=self.reader and self.reader.with_labels(glossary, columns))

    def speaker(self) -> Speaker | None:
        return Wording(self.reader.sources) if self.reader else None

    def remembered(self) -> np.ndarray:
        parts = [part.example_rows for part in (self.reader, self.associations) if part]
        return np.concatenate([super().remembered(), *(rows for rows in parts if rows is not None)])

    def similar(self, item: Items) -> np.ndarray:
        if self.reader and is_readable(item)[0]:
            return next(self.reader.sources.gather(item)).nearest.rows
        if self.associations:
            return self.associations.similar(item) + (len(self.reader.example_rows) if self.reader else 0)
        return super().similar(item)

    def score(self, items: Items) -> np.ndarray:
        """The chance that an item which lacks some of its tags lacks this one."""
        if self.reader is None:
            assert self.associations
            return self.associations.score(items)
        scores = np.zeros((len(items), self.reader.sources.tag_count), dtype=np.float32)
        readable = is_readable(items) | (self.associations is None)
        rows = np.flatnonzero(readable)
        read = list(self.reader.sources.gather(items if readable.all() else items.take(rows)))
        for row, evidence in zip(rows.tolist(), read, strict=True):
            scores[row] = evidence.rough
            place_the_rest(scores[row, None], evidence.candidates[None], self.reader.chances(evidence)[None])
        carrying = np.flatnonzero(row_sizes(items.tags) + row_sizes(items["autotags"]) + ~readable)
        if self.associations and len(carrying):
            known = scores[carrying, : self.associations.tag_count]
            scores[carrying, : known.shape[1]] = self.associations.score(items.take(carrying), known)
        common = self.reader.sources.usage.counts[0] > COMMON * self.reader.sources.usage.examples
        if common.any():
            for row, evidence in zip(rows.tolist(), read, strict=True):
                _put_named_first(scores[row], evidence, common, items.tags[[row]])
        return scores[:, : items.tags.shape[1]]

    def save(self) -> Arrays:
        """The associations' parts are stored at the top, where a version with no reader has them."""
        state = self.associations.save() if self.associations else {}
        return state | (nest("reader", self.reader.save()) if self.reader else {})

    @classmethod
    def load(cls, state: Arrays) -> Self:
        reader = unnest("reader", state)
        associations = Associations.load(state) if len(state) > len(reader) else None
        return cls(associations, Reader.load(reader) if reader else None)


def _glossary(corpus: Corpus) -> Glossary:
    return corpus.glossary or Glossary.of_names(corpus.names["tags"])


def _can_read(corpus: Corpus) -> bool:
    if not len(corpus.items):
        return len(corpus.glossary or ()) >= 2
    return len(_glossary(corpus)) >= 2 and bool(is_readable(corpus.items).any())


def _put_named_first(scores: np.ndarray, evidence: Evidence, common: np.ndarray, held: csr_array) -> None:
    """Where a common tag is ahead of tags that the text names, they all get the mean of their chances."""
    named = evidence.candidates[evidence.features["named"]]
    ahead = np.setdiff1d(np.flatnonzero(common), [*named, *held.indices])
    trusted = evidence.features["named"] & (evidence.features["right_when_named"] ** 2 > TRUSTED)
    behind = np.setdiff1d(evidence.candidates[trusted], held.indices)
    behind = behind[(-scores[behind]).argsort()[:PLAINLY_NAMED]]
    behind = behind[scores[behind] <= scores[ahead].max(initial=-1)]
    if len(behind):
        ahead = ahead[scores[ahead] >= scores[behind].min()]
        mean = scores[[*ahead, *behind]].mean()
        scores[ahead] = mean - 1e-3 * mean * (1 - scores[ahead])
        scores[behind] = mean + 1e-3 * mean * scores[behind]
