"""Queries, for described or stored items, and their answers as the API and the command spell them."""

from collections import defaultdict
from collections.abc import Container, Iterator, Sequence
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from catalog.api.shapes import GivenItem
from catalog.fields import ItemId
from catalog.models import Collection, Item
from catalog.tags_by_item import autotags_of, tags_of
from core.errors import Missing
from recommender.models import Feedback
from recommender.suggestions.blocks import BLOCKS, Subject, text_of
from recommender.suggestions.engine import SuggestionEngine, suggesters

MOST_QUERIES = 1000


class Query(GivenItem):
    """An item's own fields, or `item` alone for a stored one."""

    id: ItemId | None = Field(None, description="Only repeated in the answer.")
    item: ItemId | None = Field(None, description="The id of a stored item.")

    @model_validator(mode="after")
    def _stored_or_described(self) -> Self:
        if self.item is not None and (self.tags or self.autotags or self.title or self.description):
            raise ValueError("give either `item`, for a stored item, or an item's own fields")
        return self


class AnswerOptions(BaseModel):
    limit: int = Field(10, ge=1, le=1000)
    threshold: float | None = Field(None, allow_inf_nan=False, description="The lowest score to give.")
    model: str | None = Field(None, max_length=30, description="By default, the collection's own choice.")


class SingleRequest(Query, AnswerOptions):
    model_config = ConfigDict(json_schema_extra={"examples": [{"tags": ["mafia"], "limit": 5}]})


class BatchRequest(AnswerOptions):
    model_config = ConfigDict(extra="forbid")

    queries: list[Query] = Field(max_length=MOST_QUERIES)


class Suggestion(BaseModel):
    tag: str
    score: float


class SuggestionAnswer(BaseModel):
    id: str | None
    model: str
    version: int
    suggestions: list[Suggestion]
    unknown_tags: list[str] = Field(description="The query's tags that the model could not use.")


class BatchAnswer(BaseModel):
    results: list[SuggestionAnswer]


def answer(collection: Collection, queries: Sequence[Query], options: AnswerOptions) -> list[dict[str, Any]]:
    engine = suggesters.get(collection, options.model)
    stored = _stored(collection, engine, [query.item for query in queries if query.item is not None])
    subjects = [
        Subject(query.id, query.tags, query.autotags, text_of(query.title, query.description))
        if query.item is None
        else stored[query.item]
        for query in queries
    ]
    return list(engine.answers(subjects, options.limit, options.threshold))


def _stored(collection: Collection, engine: SuggestionEngine, ids: list[str]) -> dict[str | None, Subject]:
    if not ids:
        return {}
    items = list(collection.items.filter(external_id__in=ids))
    found = {subject.id: subject for subject in subjects_of(items, engine.blocks)}
    if unknown := [id_ for id_ in ids if id_ not in found]:
        raise Missing(f"There is no item with the id “{unknown[0]}”.")
    return found


def subjects_of(items: Sequence[Item], blocks: Container[str] = BLOCKS) -> list[Subject]:
    """Stored items, with their tags as they are now."""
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
