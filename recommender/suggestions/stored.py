"""Stored items, with their tags as they are now."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from catalog.models import Collection, Item
from catalog.tags_by_item import autotags_of, tags_of
from recommender.models import Feedback
from recommender.suggestions.engine import Subject, SuggestionEngine
from recommender.suggestions.snapshot import text_of


def subjects_of(items: Sequence[Item]) -> list[Subject]:
    ids = [item.pk for item in items]
    tags, autotags, rejected = tags_of(ids), autotags_of(ids), defaultdict(list)
    for pk, name in Feedback.objects.filter(item__in=ids, accepted=False).values_list("item", "tag__name"):
        rejected[pk].append(name)
    return [
        Subject(
            item.external_id,
            list(tags[item.pk]),
            autotags[item.pk],
            text_of(item.title, item.description),
            rejected[item.pk],
        )
        for item in items
    ]


def all_suggestions(collection: Collection, engine: SuggestionEngine, limit: int) -> Iterator[list[Any]]:
    """A row of item, title, rank, tag and score for each suggestion for each item."""
    for batch in collection.items.defer("extra").in_batches():
        for item, answer in zip(batch, engine.answers(subjects_of(batch), limit), strict=True):
            for rank, suggestion in enumerate(answer["suggestions"], 1):
                yield [item.external_id, item.title, rank, suggestion["tag"], suggestion["score"]]
