"""One tag on one item: who applied it, how many others did, or how sure a machine is of it."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

from django.db.models import Count, F, OuterRef, Subquery
from django.db.models.functions import Coalesce
from pydantic import Field

from catalog.fields import ItemId, Person, Record, TagName
from catalog.items import Confidence
from catalog.lookups import autotag_pks, item_and_tag_pks, item_pks
from catalog.models import Application, Collection, ItemAutotag, ItemTag
from core.bulk import Counts, Row, upsert, where_in
from transfer.records.kinds import ITEM_COLUMNS, PERSON_COLUMNS, TAG_COLUMNS, Kind

PAIR = ["item_id", "tag_id"]


class ApplicationRecord(Record):
    item: ItemId
    tag: TagName
    tagger: Person


def write_applications(collection: Collection, records: list[ApplicationRecord]) -> Counts:
    pairs = item_and_tag_pks(collection, records)
    rows = [
        {"item_id": item, "tag_id": tag, "tagger": record.tagger}
        for (item, tag), record in zip(pairs, records, strict=True)
    ]
    counts = upsert(Application.objects.all(), [*PAIR, "tagger"], rows)
    known = _known_taggers(pairs)
    uses = [{"item_id": item, "tag_id": tag, "count": known[item, tag]} for item, tag in pairs]
    upsert(ItemTag.objects.all(), PAIR, uses, {"count": max})
    return counts


def _known_taggers(pairs: Iterable[tuple[int, int]]) -> Counter[tuple[int, int]]:
    return Counter(where_in(Application.objects.values_list(*PAIR), "item_id", {item for item, _ in pairs}))


def export_applications(collection: Collection) -> Iterator[dict[str, Any]]:
    rows = Application.objects.filter(tag__collection=collection).order_by("item", "tag", "tagger")
    for item, tag, tagger in rows.values_list("item__external_id", "tag__name", "tagger").iterator():
        yield {"item": item, "tag": tag, "tagger": tagger}


class ItemTagRecord(Record):
    item: ItemId
    tag: TagName
    # Taggers who are known by name come on top, so a new count does not undo what people have added.
    count: int | None = Field(None, ge=1, le=10**9)


def write_item_tags(collection: Collection, records: list[ItemTagRecord]) -> Counts:
    pairs = item_and_tag_pks(collection, records)
    # A later row replaces an earlier one, but the counts of two names for one tag add up, as in a merge.
    by_name = {(pair, r.tag): r.count for pair, r in zip(pairs, records, strict=True) if r.count}
    totals, known = Counter[tuple[int, int]](), _known_taggers(pairs)
    for (pair, _), count in by_name.items():
        totals[pair] += count
    rows: list[Row] = [{"item_id": item, "tag_id": tag} for item, tag in pairs]
    for row, pair in zip(rows, pairs, strict=True):
        if pair in totals:
            row["count"] = min(totals[pair] + known[pair], 2**31 - 1)
    return upsert(ItemTag.objects.all(), PAIR, rows)


def export_item_tags(collection: Collection) -> Iterator[dict[str, Any]]:
    """Only the counts that do not follow from the items' tags and the applications."""
    same = Application.objects.filter(item=OuterRef("item"), tag=OuterRef("tag"))
    known = Coalesce(Subquery(same.values("item").annotate(n=Count("*")).values("n")), 0)
    uses = ItemTag.objects.filter(tag__collection=collection, count__gt=1).order_by("item", "tag")
    rows = uses.annotate(unnamed=F("count") - known).filter(unnamed__gt=0)
    for item, tag, count in rows.values_list("item__external_id", "tag__name", "unnamed").iterator():
        yield {"item": item, "tag": tag, "count": count}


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
    columns={"item": ITEM_COLUMNS, "tag": TAG_COLUMNS, "tagger": (*PERSON_COLUMNS, "tagged by")},
    adds_items=True,
)
ITEM_TAGS = Kind(
    "item_tag",
    "item tags",
    ItemTagRecord,
    write_item_tags,
    export_item_tags,
    columns={"item": ITEM_COLUMNS, "tag": (*TAG_COLUMNS, "label"), "count": ("num", "n", "frequency")},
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
