"""The history of items' tags. Importing it adds to the history, and changes no item's tags."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby
from typing import Annotated, Any

from django.db.models import Exists, OuterRef
from pydantic import AwareDatetime, Field, field_validator

from catalog.changes import IN_BULK
from catalog.fields import ItemId, Person, Record, TagName, Text
from catalog.items import storable_json
from catalog.lookups import item_pks
from catalog.models import Action, Change, Collection, How, ItemTag
from catalog.names import key_of
from core.bulk import Counts, among, insert, upsert, where_in
from transfer.records.kinds import Kind
from transfer.records.running import running_import

BatchKey = Annotated[str, Field(pattern=r"^[0-9a-z]{1,12}$")]


class BatchRecord(Record):
    key: BatchKey
    how: How
    by: Annotated[Text, Field(max_length=200)] = ""
    at: AwareDatetime
    model: Annotated[Text, Field(max_length=30)] = ""
    version: int | None = Field(None, ge=0, lt=2**31)
    details: dict[str, Any] = Field(default_factory=dict)

    _storable = field_validator("details")(storable_json)


def write_batches(collection: Collection, records: list[BatchRecord]) -> Counts:
    """One that is stored is never rewritten."""
    known = _batches(collection, [record.key for record in records])
    rows = [
        {**record.model_dump(), "how": record.how.value, "collection_id": collection.pk}
        for record in records
        if record.key not in known
    ]
    return upsert(collection.batches.all(), ["key"], rows) + Counts(unchanged=len(records) - len(rows))


def export_batches(collection: Collection) -> Iterator[dict[str, Any]]:
    """Not the import of an export, whose tags have got their first origins back."""
    has_changes = Exists(Change.objects.filter(batch=OuterRef("pk")))
    has_uses = Exists(ItemTag.objects.filter(imported_in=OuterRef("pk")))
    batches = collection.batches.exclude(~has_changes & ~has_uses, how=How.IMPORT).order_by("at", "key")
    yield from map(dict, batches.values(*BatchRecord.model_fields).iterator())


class UseRecord(Record):
    count: int = Field(ge=1, lt=2**31)
    confirmed: bool
    taggers: dict[Person, AwareDatetime | None]


class ChangeRecord(Record):
    batch: BatchKey
    action: Action
    at: AwareDatetime
    # As they are called now, unless they have been deleted; and as they were called then.
    item: ItemId | None = None
    tag: TagName | None = None
    item_name: ItemId
    tag_name: TagName
    score: float | None = None
    before: UseRecord | None = None

    def identity(self, batch: int) -> tuple[int, str, str, str]:
        return batch, self.item_name, self.tag_name, self.action


def write_changes(collection: Collection, records: list[ChangeRecord]) -> Counts:
    batches = _batches(collection, [record.batch for record in records])
    items = item_pks(collection, (record.item for record in records if record.item))
    tags = _tags(collection, [record.tag for record in records if record.tag])
    stored = Change.objects.values_list("batch", "item_name", "tag_name", "action")
    of_deleted = among(stored.filter(item=None), "item_name", (record.item_name for record in records))
    known = {*where_in(stored, "item", items.values()), *where_in(of_deleted, "batch", batches.values())}
    placed = [record for record in records if record.batch in batches]
    rows = [
        {
            **record.model_dump(include={"at", "item_name", "tag_name", "score"}),
            "batch_id": batches[record.batch],
            "action": record.action.value,
            "item_id": items.get(record.item or ""),
            "tag_id": tags.get(record.tag or ""),
            "before": record.before and record.before.model_dump(mode="json"),
        }
        for record in placed
        if record.identity(batches[record.batch]) not in known
    ]
    insert(Change, rows)
    # These records explain the uses that this import seemed to bring.
    added = {(row["item_id"], row["tag_id"]) for row in rows if row["action"] == Action.ADDED}
    uses = _just_imported(collection, [item for item, _ in added if item])
    among(ItemTag.objects.all(), "pk", (uses[pair] for pair in added & uses.keys())).update(imported_in=None)
    return Counts(len(rows), unchanged=len(placed) - len(rows), skipped=len(records) - len(placed))


def export_changes(collection: Collection) -> Iterator[dict[str, Any]]:
    rows = Change.objects.filter(batch__collection=collection).order_by("item_name", "at", "pk")
    sources = {"batch": "batch__key", "item": "item__external_id", "tag": "tag__name"}
    for row in rows.values_list(*(sources.get(name, name) for name in ChangeRecord.model_fields)).iterator():
        yield {
            name: value
            for name, value in zip(ChangeRecord.model_fields, row, strict=True)
            if value is not None
        }


class OriginRecord(Record):
    """The import that brought these tags to an item."""

    item: ItemId
    batch: BatchKey
    tags: list[TagName]


def write_origins(collection: Collection, records: list[OriginRecord]) -> Counts:
    batches = _batches(collection, [record.batch for record in records])
    items = item_pks(collection, (record.item for record in records))
    tags = _tags(collection, [name for record in records for name in record.tags])
    uses = _just_imported(collection, list(items.values()))
    # A removal writes the origin down, so a use that stands in spite of it has come since.
    additions = Change.objects.filter(action=Action.ADDED).values_list("item", "tag", "batch")
    ended = set(where_in(additions, "item", items.values()))
    moves: dict[int, list[int]] = defaultdict(list)
    changed = 0
    for record in records:
        if batch := batches.get(record.batch):
            pairs = [(items[record.item], tags.get(name)) for name in record.tags]
            found = [uses[pair] for pair in pairs if pair in uses and (*pair, batch) not in ended]
            moves[batch] += found
            changed += bool(found)
    for batch, pks in moves.items():
        among(ItemTag.objects.all(), "pk", pks).update(imported_in=batch)
    return Counts(added=changed, unchanged=len(records) - changed)


def export_origins(collection: Collection) -> Iterator[dict[str, Any]]:
    keys = dict(collection.batches.filter(how__in=IN_BULK).values_list("pk", "key"))
    names = dict(collection.tags.values_list("pk", "name"))
    items, last = collection.items.order_by("pk").values_list("pk", "external_id"), 0
    while page := dict(items.filter(pk__gt=last)[:2000]):
        uses = where_in(ItemTag.objects.values_list("item", "imported_in", "tag"), "item", page)
        origins = sorted((item, keys[batch], names[tag]) for item, batch, tag in uses if batch in keys)
        for (item, key), rows in groupby(origins, lambda row: row[:2]):
            yield {"item": page[item], "batch": key, "tags": [name for _, _, name in rows]}
        last = max(page)


def _batches(collection: Collection, keys: list[str]) -> dict[str, int]:
    return dict(where_in(collection.batches.values_list("key", "pk"), "key", keys))


def _tags(collection: Collection, names: list[str]) -> dict[str, int]:
    """A merged tag stands for itself here, and none is created."""
    pks = dict(where_in(collection.tags.values_list("key", "pk"), "key", map(key_of, names)))
    return {name: pks[key_of(name)] for name in names if key_of(name) in pks}


def _just_imported(collection: Collection, items: list[int]) -> dict[tuple[Any, Any], int]:
    """The uses of these items that the running import has brought."""
    batch = running_import(collection).batch.pk
    uses = where_in(ItemTag.objects.values_list("item", "tag", "pk", "imported_in"), "item", items)
    return {(item, tag): pk for item, tag, pk, origin in uses if origin and origin == batch}


BATCHES = Kind("batch", "batches", BatchRecord, write_batches, export_batches)
ORIGINS = Kind("origin", "tag origins", OriginRecord, write_origins, export_origins)
CHANGES = Kind("change", "tag changes", ChangeRecord, write_changes, export_changes)
