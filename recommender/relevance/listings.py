"""An item's strongest tags and a tag's strongest items, for pages and the API alike."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from catalog.models import Item, Tag
from recommender.relevance.engine import Engine
from survey.pairs import PairAnswers, visible_answers

PLACES = 4


@dataclass(frozen=True)
class Listed:
    item: Item
    tag_id: int
    tag: str
    relevance: float
    rating: float
    disagreement: float | None
    basis: str
    answers: PairAnswers | None


def rounded(values: np.ndarray | None, count: int) -> list:
    """For JSON. None for each, where the model gives no such figure."""
    return [None] * count if values is None else values.astype(np.float64).round(PLACES).tolist()


def best_rows(engine: Engine, scores: np.ndarray, part: slice) -> tuple[np.ndarray, list[Item]]:
    """That part of the items by falling score, the better known first among equals. NaN rules one out."""
    while True:
        rows = np.flatnonzero(engine.present & ~np.isnan(scores))
        if part.stop < len(rows):
            rows = rows[scores[rows] >= np.partition(scores[rows], -part.stop)[-part.stop]]
        rows = rows[np.lexsort((-engine.tuner.fame[rows], -scores[rows]))][part]
        keys = engine.item_ids[rows].tolist()
        items = Item.objects.only("external_id", "title").in_bulk(keys)
        if len(items) == len(keys):
            return rows, [items[pk] for pk in keys]
        engine.notice_deletions()


@dataclass(frozen=True)
class TagsOfItem:
    """Strongest first. Slice it."""

    engine: Engine
    item: Item
    sees_raters: bool

    def __getitem__(self, part: slice) -> list[Listed]:
        relevance = self.engine.of_item(self.item.pk)
        top = np.argsort(-relevance, kind="stable")[part]
        tags = [(pk, self.engine.names[pk]) for pk in self.engine.genome_tags[top].tolist()]
        return _listed(self.engine, [self.item] * len(top), tags, relevance[top], self.sees_raters)


@dataclass(frozen=True)
class ItemsForTag:
    """Strongest first. Slice it."""

    engine: Engine
    tag: Tag
    sees_raters: bool

    def __getitem__(self, part: slice) -> list[Listed]:
        relevance = self.engine.of_tag(self.tag.pk)
        rows, items = best_rows(self.engine, relevance, part)
        tags = [(self.tag.pk, self.tag.name)] * len(rows)
        return _listed(self.engine, items, tags, relevance[rows], self.sees_raters)


def _listed(
    engine: Engine,
    items: Sequence[Item],
    tags: Sequence[tuple[int, str]],
    relevance: np.ndarray,
    sees_raters: bool,
) -> list[Listed]:
    item_ids, tag_ids = [item.pk for item in items], [pk for pk, _ in tags]
    prediction = engine.predict(item_ids, tag_ids)
    answers = visible_answers(engine.collection, sees_raters=sees_raters, items={*item_ids}, tags={*tag_ids})
    figures = [rounded(each, len(items)) for each in (relevance, prediction.rating, prediction.disagreement)]
    return [
        Listed(item, pk, name, strength, rating, disagreement, basis, answers.get((item.pk, pk)))
        for item, (pk, name), strength, rating, disagreement, basis in zip(
            items, tags, *figures, engine.bases(item_ids, tag_ids), strict=True
        )
    ]
