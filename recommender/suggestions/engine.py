"""A live suggester: names in, names out."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, chain
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from catalog.models import Collection
from catalog.names import key_of
from recommender.learning.registry import SUGGESTERS
from recommender.learning.suggesters.base import Items
from recommender.learning.suggesters.ranking import batch_size, best, strike_out
from recommender.models import ModelVersion
from recommender.versions.files import Trained
from recommender.versions.live import LiveModels
from recommender.versions.tag_columns import TagColumns

LOWEST_SCORE = float(np.finfo(np.float32).min)


@dataclass(frozen=True)
class Subject:
    """What is known of an item that wants suggestions."""

    id: str | None = None
    tags: Sequence[str] = ()
    autotags: Mapping[str, float] = field(default_factory=dict)
    text: str = ""
    rejected: Sequence[str] = ()


class SuggestionEngine:
    def __init__(self, collection: Collection, version: ModelVersion, trained: Trained) -> None:
        self.version, self.model = version, trained.model
        self.tags = TagColumns(collection, trained.context["tag_ids"])
        keys = dict(collection.autotags.values_list("pk", "key"))
        autotag_ids = trained.context["autotag_ids"].tolist()
        self.autotag_columns = {keys[pk]: column for column, pk in enumerate(autotag_ids) if pk in keys}
        self.autotag_count = len(autotag_ids)

    def answers(
        self, subjects: Sequence[Subject], limit: int, threshold: float | None = None
    ) -> Iterator[dict[str, Any]]:
        names, floor = self.tags.names, LOWEST_SCORE if threshold is None else threshold
        size = batch_size(len(names))
        for start in range(0, len(subjects), size):
            batch = subjects[start : start + size]
            columns, scores = best(self.scores(batch), limit)
            rounded = scores.astype(np.float64).round(6).tolist()
            for subject, top, values in zip(batch, columns.tolist(), rounded, strict=True):
                yield {
                    "id": subject.id,
                    "model": self.version.model,
                    "version": self.version.number,
                    "suggestions": [
                        {"tag": names[column], "score": score}
                        for column, score in zip(top, values, strict=True)
                        if score >= floor
                    ],
                    "unknown_tags": [tag for tag in subject.tags if key_of(tag) not in self.tags.by_key],
                }

    def scores(self, subjects: Sequence[Subject]) -> np.ndarray:
        """Every column's score, with -inf for a tag that must not be suggested."""
        items = Items(
            tags=self._tag_matrix([subject.tags for subject in subjects]),
            autotags=_matrix([self._autotag_cells(subject) for subject in subjects], self.autotag_count),
            texts=[subject.text for subject in subjects],
        )
        scores = self.model.score(items)
        self.tags.apply_to(scores)
        strike_out(scores, items.tags)
        if any(subject.rejected for subject in subjects):
            strike_out(scores, self._tag_matrix([subject.rejected for subject in subjects]))
        return scores

    def _tag_matrix(self, rows: Sequence[Sequence[str]]) -> csr_array:
        known = self.tags.by_key
        cells = [{column: 1.0 for name in row for column in known.get(key_of(name), ())} for row in rows]
        return _matrix(cells, len(self.tags.names))

    def _autotag_cells(self, subject: Subject) -> dict[int, float]:
        known = self.autotag_columns
        return {
            known[key]: value for name, value in subject.autotags.items() if (key := key_of(name)) in known
        }


def _matrix(rows: Sequence[dict[int, float]], width: int) -> csr_array:
    values = np.array([*chain.from_iterable(row.values() for row in rows)], np.float32)
    columns = np.array([*chain.from_iterable(rows)], np.int32)
    starts = np.array([*accumulate(map(len, rows), initial=0)], np.int32)
    return csr_array((values, columns, starts), shape=(len(rows), width))


suggesters = LiveModels(SUGGESTERS, "suggester", "suggester", SuggestionEngine)
