"""The collection's own description and its two vocabularies, with the tags that nothing carries."""

from collections.abc import Iterator
from typing import Annotated, Any

from django.db.models import BooleanField, ExpressionWrapper, Q
from pydantic import Field

from catalog import tags
from catalog.fields import Record, TagName, Text
from catalog.lookups import autotag_pks, tag_pks
from catalog.models import Collection, Standing
from catalog.names import key_of
from core.bulk import Counts, upsert, where_in
from transfer.records.kinds import Kind
from transfer.records.running import running_import


class CollectionRecord(Record):
    """Who may see it is not in here: an import never makes a collection public."""

    title: Annotated[Text, Field(max_length=200)] | None = None
    description: Text | None = None


def write_collection(collection: Collection, records: list[CollectionRecord]) -> Counts:
    rows = [{"id": collection.pk, **record.model_dump(exclude_none=True)} for record in records]
    return upsert(Collection.objects.all(), ["id"], rows)


def export_collection(collection: Collection) -> Iterator[dict[str, Any]]:
    if collection.title or collection.description:
        yield {"title": collection.title, "description": collection.description}


class TagRecord(Record):
    """It can block and merge, and can undo neither."""

    name: TagName
    blocked: bool = False
    merged_into: TagName | None = None


def write_tags(collection: Collection, records: list[TagRecord]) -> Counts:
    keys = {key_of(record.name) for record in records}
    known = set(where_in(collection.tags.values_list("key", flat=True), "key", keys))
    pks = tag_pks(collection, (record.name for record in records))
    changed = set()
    for record in records:
        if record.blocked and (tag := collection.tags.filter(pk=pks[record.name], blocked=False).first()):
            tags.set_blocked(tag, True)
            changed.add(key_of(record.name))
        if record.merged_into:
            source, target = (
                collection.tags.named(record.name),
                tags.get_or_create(collection, record.merged_into),
            )
            if source != target and source.key == key_of(record.name):
                tags.merge(source, target, running_import(collection).batch.by)
                changed.add(source.key)
    return Counts(len(keys - known), len(known & changed), len(known - changed))


def export_tags(collection: Collection) -> Iterator[dict[str, Any]]:
    # One that waits outside a closed vocabulary may become a term, which this export must not block.
    by_choice = ExpressionWrapper(Q(blocked=True) & ~Q(standing=Standing.OUTSIDE), BooleanField())
    rows = collection.tags.order_by("pk").values_list("name", by_choice, "merged_into__name")
    for row in rows.iterator():
        yield {name: value for name, value in zip(TagRecord.model_fields, row, strict=True) if value}


class AutotagRecord(Record):
    name: TagName


def write_autotags(collection: Collection, records: list[AutotagRecord]) -> Counts:
    keys = {key_of(record.name) for record in records}
    known = len(list(where_in(collection.autotags.values_list("key"), "key", keys)))
    autotag_pks(collection, (record.name for record in records))
    return Counts(added=len(keys) - known, unchanged=known)


def export_autotags(collection: Collection) -> Iterator[dict[str, Any]]:
    yield from map(dict, collection.autotags.order_by("pk").values("name").iterator())


COLLECTION = Kind("collection", "collection details", CollectionRecord, write_collection, export_collection)
TAGS = Kind("tag", "tags", TagRecord, write_tags, export_tags)
AUTOTAGS = Kind("autotag", "autotags", AutotagRecord, write_autotags, export_autotags)
