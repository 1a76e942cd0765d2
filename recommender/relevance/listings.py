"""An item's strongest tags and a tag's strongest items, for pages and the API alike."""

from dataclasses import dataclass

import numpy as np

from catalog.models import Item, Tag
from recommender.relevance.engine import RelevanceEngine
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


def best_rows(engine: RelevanceEngine, scores: np.ndarray, part: slice) -> tuple[np.ndarray, list[Item]]:
    """That part of the items by falling score, the better known first among equals. NaN rules one out."""
    while True:
        rows = np.flatnonzero(engine.present & ~np.isnan(scores))
        if part.stop < len(rows):  # Sort only those that can make it, ties included.
            rows = rows[scores[rows] >= np.partition(scores[rows], -part.stop)[-part.stop]]
        rows = rows[np.lexsort((-engine.navigator.fame[rows], -scores[rows]))][part]
        keys = engine.item_ids[rows].tolist()
        items = Item.objects.only("external_id", "title").in_bulk(keys)
        if len(items) == len(keys):
            return rows, [items[pk] for pk in keys]
        engine.notice_deletions()


@dataclass(frozen=True)
class Strongest:
    """An item's tags or a tag's items, strongest first. Paging slices it, as it would a QuerySet."""

    engine: RelevanceEngine
    subject: Item | Tag
    sees_raters: bool

    def __getitem__(self, part: slice) -> list[Listed]:
        engine, subject = self.engine, self.subject
        if isinstance(subject, Item):
            relevance = engine.of_item(subject.pk)
            top = np.argsort(-relevance, kind="stable")[part]
            items, tag_ids = [subject] * len(top), engine.genome_tags[top].tolist()
            names = [engine.names[pk] for pk in tag_ids]
        else:
            relevance = engine.of_tag(subject.pk)
            top, items = best_rows(engine, relevance, part)
            tag_ids, names = [subject.pk] * len(top), [subject.name] * len(top)

        item_ids = [item.pk for item in items]
        prediction = engine.predict(item_ids, tag_ids)
        figures = [rounded(f, len(top)) for f in (relevance[top], prediction.rating, prediction.disagreement)]
        given = visible_answers(
            engine.collection, sees_raters=self.sees_raters, items={*item_ids}, tags={*tag_ids}
        )
        answers = map(given.get, zip(item_ids, tag_ids, strict=True))
        columns = (items, tag_ids, names, *figures, engine.bases(item_ids, tag_ids), answers)
        return [Listed(*fields) for fields in zip(*columns, strict=True)]
