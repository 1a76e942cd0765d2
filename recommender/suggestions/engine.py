"""A live suggester: names in, names out."""

from collections.abc import Iterator, Sequence
from itertools import islice
from math import inf
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from catalog.models import Collection
from catalog.names import key_of
from recommender.learning.registry import SUGGESTERS
from recommender.learning.suggesters.blocks import Items
from recommender.learning.suggesters.matrices import matrix_of
from recommender.models import ModelVersion
from recommender.suggestions.blocks import BLOCKS, Subject
from recommender.versions.files import Trained
from recommender.versions.live import LiveModels
from recommender.versions.tag_columns import TagColumns


class SuggestionEngine:
    def __init__(self, collection: Collection, version: ModelVersion, trained: Trained) -> None:
        self.version, self.model = version, trained.model
        self.tags = TagColumns(collection, trained.context["tag_ids"])
        self.blocks = {name: BLOCKS[name](collection, trained.context) for name in self.model.reads}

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
                "unknown_tags": [tag for tag in subject.tags if key_of(tag) not in self.tags.by_key],
            }

    def best(self, subjects: Sequence[Subject], limit: int, banned: np.ndarray) -> Iterator[dict[str, float]]:
        """Scores by name, best first: `limit` or more, if the columns that are not banned have as many."""
        blocks = {name: block.rows(subjects) for name, block in self.blocks.items()}
        items = Items(self._tag_matrix([subject.tags for subject in subjects]), **blocks)
        rejections = [subject.rejected for subject in subjects]
        rejected = self._tag_matrix(rejections) if any(rejections) else None
        columns, scores = self.model.suggest(items, self.tags.columns_for(limit), banned, rejected)
        for top, values in zip(columns.tolist(), scores.astype(np.float64).round(6).tolist(), strict=True):
            found: dict[str, float] = {}
            for column, score in zip(top, values, strict=True):
                if score > -inf:
                    found.setdefault(self.tags.names[column], score)  # merged tags keep their best score
            yield found

    def _tag_matrix(self, rows: Sequence[Sequence[str]]) -> csr_array:
        known = self.tags.by_key
        cells = [{column: 1.0 for name in row for column in known.get(key_of(name), ())} for row in rows]
        return matrix_of(cells, len(self.tags.names))


suggesters = LiveModels(SUGGESTERS, "suggester", "suggester", SuggestionEngine)
