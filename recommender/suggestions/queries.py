"""Queries, for described or stored items, and their answers as the API and the command spell them."""

from collections import defaultdict
from collections.abc import Container, Iterator, Sequence
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from catalog.api.shapes import GivenItem
from catalog.fields import ItemId
from catalog.labels import add_labels
from catalog.models import Collection, Item
from catalog.tags_by_item import autotags_of, tags_of
from catalog.vocabulary.concepts import Language
from core.downloads import ROWS_AT_ONCE
from core.errors import Missing, Refusal
from recommender.models import Feedback
from recommender.suggestions.blocks import BLOCKS, Subject
from recommender.suggestions.engine import SuggestionEngine, suggesters
from recommender.suggestions.reasons import add_reasons, new_tags
from recommender.vectors.texts import text_of

MOST_QUERIES = 1000
MOST_EXPLAINED = 50  # queries, and suggestions for each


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
    language: Language = Field(
        "", description="Gives each suggestion its `label` in this language, such as de."
    )
    explain: bool = Field(False, description="Give each suggestion its `reasons`.")
    new_tags: bool = Field(False, description="Also propose phrases of the text that are no tags yet.")


class SingleRequest(Query, AnswerOptions):
    model_config = ConfigDict(json_schema_extra={"examples": [{"tags": ["mafia"], "limit": 5}]})


class BatchRequest(AnswerOptions):
    model_config = ConfigDict(extra="forbid")

    queries: list[Query] = Field(max_length=MOST_QUERIES)


class SimilarItem(BaseModel):
    id: str
    title: str


class WeighedInput(BaseModel):
    name: str
    kind: Literal["tag", "autotag", "text"]
    gain: float = Field(description="How far the score falls without it.")


class Reasons(BaseModel):
    words: list[str] = Field(description="Of the text: those that name the tag, or that go with it.")
    similar_items: list[SimilarItem] = Field(description="The most similar items that have the tag.")
    inputs: list[WeighedInput]


class Suggestion(BaseModel):
    tag: str
    score: float
    uri: str | None = Field(None, description="If the tag has one.")
    label: str | None = Field(None, description="Only with `language`.")
    reasons: Reasons | None = Field(None, description="Only with `explain`.")


class SuggestionAnswer(BaseModel):
    id: str | None
    model: str
    version: int
    suggestions: list[Suggestion]
    unknown_tags: list[str] = Field(description="The query's tags that the model could not use.")
    new_tags: list[str] | None = Field(None, description="Only if asked for. Empty in a closed collection.")


class BatchAnswer(BaseModel):
    results: list[SuggestionAnswer]


def answer(collection: Collection, queries: Sequence[Query], options: AnswerOptions) -> list[dict[str, Any]]:
    if (options.explain or options.new_tags) and len(queries) > MOST_EXPLAINED:
        raise Refusal(f"With `explain` or `new_tags`, ask about {MOST_EXPLAINED} items at most.")
    if options.explain and options.limit > MOST_EXPLAINED:
        raise Refusal(f"With `explain`, the `limit` is {MOST_EXPLAINED} at most.")
    engine = suggesters.get(collection, options.model)
    stored = _stored(collection, engine, [query.item for query in queries if query.item is not None])
    subjects = [
        Subject(query.id, query.tags, query.autotags, text_of(query.title, query.description))
        if query.item is None
        else stored[query.item]
        for query in queries
    ]
    answers = list(engine.answers(subjects, options.limit, options.threshold))
    for subject, found in zip(subjects, answers, strict=True):
        if options.explain:
            add_reasons(engine, subject, found)
            for reasons in (suggestion["reasons"] for suggestion in found["suggestions"]):
                reasons["similar_items"] = [
                    SimilarItem(**item).model_dump() for item in reasons["similar_items"]
                ]
        if options.new_tags:
            found["new_tags"] = new_tags(engine, subject)
    if engine.tags.uris or options.language:
        suggestions = [suggestion for found in answers for suggestion in found["suggestions"]]
        for suggestion in suggestions:
            if uri := engine.tags.uris.get(suggestion["tag"]):
                suggestion["uri"] = uri
        add_labels(collection, options.language, suggestions)
    return answers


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
    for batch in collection.items.defer("extra", "title_key", "description_key").in_batches(ROWS_AT_ONCE):
        for item, answer in zip(batch, engine.answers(subjects_of(batch, engine.blocks), limit), strict=True):
            for rank, suggestion in enumerate(answer["suggestions"], 1):
                yield [item.external_id, item.title, rank, suggestion["tag"], suggestion["score"]]
