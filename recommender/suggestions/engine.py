"""A live suggester: names in, names out, and the reasons for them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from math import inf
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from catalog.models import Collection
from catalog.names import key_among, key_of
from recommender.learning.registry import SUGGESTERS
from recommender.learning.suggesters.base import Items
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
                "unknown_tags": [
                    tag for tag in subject.tags if key_among(tag, self.tags.by_key) not in self.tags.by_key
                ],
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
        cells = [
            {column: 1.0 for name in row for column in known.get(key_among(name, known), ())} for row in rows
        ]
        return matrix_of(cells, len(self.tags.names))


suggesters = LiveModels(SUGGESTERS, "suggester", "suggester", SuggestionEngine)


MOST_INPUTS = 50
REASONS_SHOWN = 3
LEAST_SHARE = 0.05  # of the score; a smaller fall is noise


def with_reasons(engine: SuggestionEngine, subject: Subject, limit: int) -> dict[str, Any]:
    """Each suggestion also has `reasons`: the inputs without which its score falls most, strongest first."""
    answer = next(engine.answers([subject], limit))
    inputs = _each_left_out(subject)[:MOST_INPUTS]
    shown = [suggestion["tag"] for suggestion in answer["suggestions"]]
    others = np.delete(
        np.arange(len(engine.tags.names)), [n for tag in shown for n in engine.tags.by_key[key_of(tag)]]
    )
    scores = list(engine.best([subject, *(without for _, _, without in inputs)], limit, others))
    for suggestion in answer["suggestions"]:
        whole, *partial = (each.get(suggestion["tag"], 0.0) for each in scores)
        reasons: list[dict[str, Any]] = [
            {"name": name, "kind": kind, "gain": whole - score}
            for (name, kind, _), score in zip(inputs, partial, strict=True)
            if whole - score > LEAST_SHARE * abs(whole)
        ]
        suggestion["reasons"] = sorted(reasons, key=lambda reason: -reason["gain"])[:REASONS_SHOWN]
    return answer


def _each_left_out(subject: Subject) -> list[tuple[str, str, Subject]]:
    inputs = [("the text", "text", replace(subject, text=""))] if subject.text else []
    for name in subject.tags[:MOST_INPUTS]:
        inputs.append((name, "tag", replace(subject, tags=[tag for tag in subject.tags if tag != name])))
    for name in list(subject.autotags)[:MOST_INPUTS]:
        others = {other: value for other, value in subject.autotags.items() if other != name}
        inputs.append((name, "autotag", replace(subject, autotags=others)))
    return inputs
