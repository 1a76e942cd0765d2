"""Stored items, with their tags as they are now."""

from collections import defaultdict
from collections.abc import Container, Iterator, Sequence
from typing import Any

from catalog.models import Collection, Item
from catalog.tags_by_item import autotags_of, tags_of
from recommender.models import Feedback
from recommender.suggestions.blocks import BLOCKS, Subject, text_of
from recommender.suggestions.engine import SuggestionEngine


def subjects_of(items: Sequence[Item], blocks: Container[str] = BLOCKS) -> list[Subject]:
    ids = [item.pk for item in items]
    tags, rejected = tags_of(ids), defaultdict(list)
    autotags = autotags_of(ids if "autotags" in blocks else [])
    for pk, name in Feedback.objects.filter(item__in=ids, accepted=False).values_list("item", "tag__name"):
        rejected[pk].append(name)
    return [
        Subject(
            item.external_id,
            list(tags[item.pk]),
            autotags[item.pk],
            text_of(item.title, item.description),
            rejected[item.pk],
            item.pk,
        )
        for item in items
    ]


def all_suggestions(collection: Collection, engine: SuggestionEngine, limit: int) -> Iterator[list[Any]]:
    """A row of item, title, rank, tag and score for each suggestion for each item."""
    for batch in collection.items.defer("extra").in_batches():
        for item, answer in zip(batch, engine.answers(subjects_of(batch, engine.blocks), limit), strict=True):
            for rank, suggestion in enumerate(answer["suggestions"], 1):
                yield [item.external_id, item.title, rank, suggestion["tag"], suggestion["score"]]
