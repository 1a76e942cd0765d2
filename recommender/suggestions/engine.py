"""A live suggester: names in, names out."""

from collections.abc import Iterator, Sequence
from itertools import islice
from math import inf
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from catalog.models import Collection
from catalog.names import key_among
from catalog.vocabulary.terms import terms_of
from recommender.learning.model import Arrays
from recommender.learning.registry import SUGGESTERS
from recommender.learning.suggesters.base import Items
from recommender.learning.suggesters.matrices import matrix_of
from recommender.models import ModelVersion
from recommender.suggestions.blocks import BLOCKS, Subject, Vectors
from recommender.suggestions.glossary import glossary_of, label_digests
from recommender.versions.files import Trained
from recommender.versions.live import LiveModels
from recommender.versions.tag_columns import TagColumns

MOST_ADDED = (
    2000  # names since the training. Each is encoded while a request waits; the rest wait for training.
)


class SuggestionEngine:
    def __init__(self, collection: Collection, version: ModelVersion, trained: Trained) -> None:
        self.collection, self.version, self.model = collection, version, trained.model
        self.blocks = {name: BLOCKS[name](collection, trained.context) for name in self.model.reads}
        self.example_ids = trained.context.get("example_ids", np.zeros(0, np.int64))
        tag_ids = self._learn_new_names(trained.context) if self.model.reads_glossary else None
        self.tags = TagColumns(collection, trained.context["tag_ids"] if tag_ids is None else tag_ids)

    def _learn_new_names(self, context: Arrays) -> np.ndarray:
        """Of the tags and synonyms that have come since the training. Returns every column's tag."""
        vocabulary, ids = terms_of(self.collection), context["term_ids"].tolist()
        trained = dict(zip(ids, context["labels"].tolist(), strict=True))
        terms = [term for term in vocabulary.values() if term.suggestible]
        digests = zip(terms, label_digests(terms).tolist(), strict=True)
        changed = [term for term, digest in digests if trained.get(term.pk) != digest][-MOST_ADDED:]
        if changed:
            ids += [term.pk for term in changed if term.pk not in trained]
            columns, glossary = {pk: column for column, pk in enumerate(ids)}, glossary_of(changed)
            for name, block in self.blocks.items():
                if isinstance(block, Vectors):
                    glossary.vectors[name] = block.meanings(changed, vocabulary)
            self.model = self.model.with_labels(glossary, np.array([columns[term.pk] for term in changed]))
        return np.array(ids, dtype=np.int64)

    def answers(
        self, subjects: Sequence[Subject], limit: int, threshold: float | None = None
    ) -> Iterator[dict[str, Any]]:
        for subject, scores in zip(subjects, self.best(subjects, limit, self.tags.retired), strict=True):
            yield {
                "id": subject.id,
                "model": self.version.model,
                "version": self.version.number,
                "suggestions": [
                    {"tag": name, "score": score}
                    for name, score in islice(scores.items(), limit)
                    if threshold is None or score >= threshold
                ],
                "unknown_tags": [
                    tag for tag in subject.tags if key_among(tag, self.tags.by_key) not in self.tags.by_key
                ],
            }

    def best(self, subjects: Sequence[Subject], limit: int, banned: np.ndarray) -> Iterator[dict[str, float]]:
        """Scores by name, best first: `limit` or more, if the columns that are not banned have as many."""
        items = self._items(subjects)
        rejections = [subject.rejected for subject in subjects]
        rejected = self._tag_matrix(rejections) if any(rejections) else None
        columns, scores = self.model.suggest(items, self.tags.columns_for(limit), banned, rejected)
        for top, values in zip(columns.tolist(), scores.astype(np.float64).round(6).tolist(), strict=True):
            found: dict[str, float] = {}
            for column, score in zip(top, values, strict=True):
                if score > -inf:
                    found.setdefault(self.tags.names[column], score)  # merged tags keep their best score
            yield found

    def similar(self, subject: Subject) -> list[int]:
        """The primary keys of the tagged items that were most like it in training, nearest first."""
        return self.example_ids[self.model.similar(self._items([subject]))].tolist()

    def _items(self, subjects: Sequence[Subject]) -> Items:
        blocks = {name: block.rows(subjects) for name, block in self.blocks.items()}
        return Items(self._tag_matrix([subject.tags for subject in subjects]), **blocks)

    def _tag_matrix(self, rows: Sequence[Sequence[str]]) -> csr_array:
        known = self.tags.by_key
        cells = [
            {column: 1.0 for name in row for column in known.get(key_among(name, known), ())} for row in rows
        ]
        return matrix_of(cells, len(self.tags.names))


suggesters = LiveModels(SUGGESTERS, "suggester", "suggester", SuggestionEngine)
