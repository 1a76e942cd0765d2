"""One tag on one item: who applied it, how many others did, or how sure a machine is of it."""

from collections import Counter
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

from django.db.models import Count, F, OuterRef, Q, Subquery
from django.db.models.functions import Coalesce
from pydantic import Field, field_validator

from catalog.changes import Edit, change_tags
from catalog.fields import ItemId, Person, Record, TagName
from catalog.items import Confidence
from catalog.lookups import autotag_pks, item_and_tag_pks, item_pks
from catalog.models import Application, Collection, ItemAutotag, ItemTag
from core.bulk import Counts, upsert
from transfer.records.kinds import ITEM_COLUMNS, PERSON_COLUMNS, TAG_COLUMNS, Kind
from transfer.records.running import running_import


class ApplicationRecord(Record):
    item: ItemId
    tag: TagName
    tagger: Person
    applied_at: datetime | None = None

    @field_validator("applied_at")
    @classmethod
    def _in_utc(cls, at: datetime | None) -> datetime | None:
        try:
            return at and (at if at.tzinfo else at.replace(tzinfo=UTC)).astimezone(UTC)
        except OverflowError as error:
            raise ValueError("is out of range") from error


def write_applications(collection: Collection, records: list[ApplicationRecord]) -> Counts:
    pairs = item_and_tag_pks(collection, records)
    taggers: dict[tuple[int, int], dict[str, datetime | None]] = {}
    for pair, record in zip(pairs, records, strict=True):
        known = taggers.setdefault(pair, {})
        known[record.tagger] = known.get(record.tagger) or record.applied_at
    outcome = change_tags(
        running_import(collection).batch, [Edit(*pair, taggers=named) for pair, named in taggers.items()]
    )
    given, skipped = (sum(len(taggers[pair]) for pair in some) for some in (taggers, outcome.left_off))
    return Counts(outcome.new_taggers, unchanged=given - skipped - outcome.new_taggers, skipped=skipped)


def export_applications(collection: Collection) -> Iterator[dict[str, Any]]:
    rows = Application.objects.filter(tag__collection=collection).order_by("item", "tag", "tagger")
    columns = ("item__external_id", "tag__name", "tagger", "applied_at")
    for item, tag, tagger, at in rows.values_list(*columns).iterator():
        yield {"item": item, "tag": tag, "tagger": tagger} | ({"applied_at": at} if at else {})


class ItemTagRecord(Record):
    item: ItemId
    tag: TagName
    # Taggers who are known by name come on top, so a new count does not undo what people have added.
    count: int | None = Field(None, ge=1, le=10**9)
    confirmed: bool = True  # or a machine applied it, and nobody has looked since


def write_item_tags(collection: Collection, records: list[ItemTagRecord]) -> Counts:
    pairs = item_and_tag_pks(collection, records)
    # A later row replaces an earlier one, but the counts of two names for one tag add up, as in a merge.
    by_name = {(pair, r.tag): r.count for pair, r in zip(pairs, records, strict=True) if r.count}
    totals = Counter[tuple[int, int]]()
    for (pair, _), count in by_name.items():
        totals[pair] += count
    confirmed = {pair for pair, record in zip(pairs, records, strict=True) if record.confirmed}
    edits = [
        Edit(*pair, unnamed=totals.get(pair), confirmed=pair in confirmed) for pair in dict.fromkeys(pairs)
    ]
    running = running_import(collection)
    outcome = change_tags(running.batch, edits)
    running.left_off += len(outcome.left_off)
    added, changed = len(outcome.added), len(outcome.changed)
    return Counts(added, changed, len(edits) - added - changed - len(outcome.left_off))


def export_item_tags(collection: Collection) -> Iterator[dict[str, Any]]:
    """The unconfirmed tags, and the counts that do not follow from the items' tags and the applications."""
    same = Application.objects.filter(item=OuterRef("item"), tag=OuterRef("tag"))
    known = Coalesce(Subquery(same.values("item").annotate(n=Count("*")).values("n")), 0)
    unconfirmed = Q(is_confirmed=False)
    uses = ItemTag.objects.filter(unconfirmed | Q(count__gt=1), tag__collection=collection)
    rows = uses.annotate(unnamed=F("count") - known).filter(unconfirmed | Q(unnamed__gt=0))
    columns = ("item__external_id", "tag__name", "unnamed", "is_confirmed")
    for item, tag, count, confirmed in rows.order_by("item", "tag").values_list(*columns).iterator():
        yield {"item": item, "tag": tag, "count": count or None} | ({} if confirmed else {"confirmed": False})


class ItemAutotagRecord(Record):
    item: ItemId
    autotag: TagName
    confidence: Confidence = 1.0


def write_item_autotags(collection: Collection, records: list[ItemAutotagRecord]) -> Counts:
    items = item_pks(collection, (record.item for record in records))
    autotags = autotag_pks(collection, (record.autotag for record in records))
    rows = [
        {"item_id": items[r.item], "autotag_id": autotags[r.autotag], "confidence": r.confidence}
        for r in records
    ]
    return upsert(ItemAutotag.objects.all(), ["item_id", "autotag_id"], rows)


APPLICATIONS = Kind(
    "application",
    "tag applications",
    ApplicationRecord,
    write_applications,
    export_applications,
    columns={
        "item": ITEM_COLUMNS,
        "tag": TAG_COLUMNS,
        "tagger": (*PERSON_COLUMNS, "tagged by"),
        "applied_at": (),
    },
    adds_items=True,
)
ITEM_TAGS = Kind(
    "item_tag",
    "item tags",
    ItemTagRecord,
    write_item_tags,
    export_item_tags,
    columns={
        "item": ITEM_COLUMNS,
        "tag": (*TAG_COLUMNS, "label"),
        "count": ("num", "n", "frequency"),
        "confirmed": (),
    },
    adds_items=True,
)
ITEM_AUTOTAGS = Kind(
    "item_autotag",
    "item autotags",
    ItemAutotagRecord,
    write_item_autotags,
    lambda collection: (),  # the items' records hold them
    columns={"item": ITEM_COLUMNS, "autotag": ("machine tag",), "confidence": ("score", "probability")},
    adds_items=True,
)
