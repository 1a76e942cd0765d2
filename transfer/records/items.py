"""Items, with their tags and autotags."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from catalog.items import OWN_COLUMNS, TAG_LIST_NAMES, ItemRecord, write_items
from catalog.models import Collection, ItemTag
from catalog.tags_by_item import autotags_of
from core.bulk import Counts
from transfer.records.kinds import ITEM_COLUMNS, Kind
from transfer.records.running import running_import


def import_items(collection: Collection, records: list[ItemRecord]) -> Counts:
    running = running_import(collection)
    counts, left_off = write_items(running.batch, records)
    running.left_off += left_off
    return counts


def export_items(collection: Collection) -> Iterator[dict[str, Any]]:
    rows = collection.items.order_by("pk").values_list("pk", "external_id", *OWN_COLUMNS)
    last = 0
    while page := list(rows.filter(pk__gt=last)[:2000]):
        pks, last = [row[0] for row in page], page[-1][0]
        tags, autotags = defaultdict(list), autotags_of(pks)
        # The unconfirmed ones are in `item_tags.jsonl`, which can say so.
        uses = ItemTag.objects.filter(item__in=pks, is_confirmed=True).order_by("item", "tag")
        for item, name in uses.values_list("item", "tag__name"):
            tags[item].append(name)
        for pk, id_, *values in page:
            record = dict(zip(OWN_COLUMNS, values, strict=True), tags=tags[pk], autotags=autotags[pk])
            yield {"id": id_} | {name: value for name, value in record.items() if value}


COLUMNS = {
    "id": ("item", *ITEM_COLUMNS, "file name", "file"),
    "title": (
        *("name", "movie title", "film title", "item title", "object title", "headline", "book title"),
        *("article title", "document title", "product title", "product name", "post title", "primary title"),
    ),
    "description": (
        *("summary", "abstract", "overview", "plot", "synopsis", "caption", "scope and content"),
        *("abstract note", "excerpt", "body", "body html"),
    ),
    "image_url": ("thumbnail url", "poster url", "photo url", "picture url"),
    "tags": (
        *TAG_LIST_NAMES,
        *("manual tags", "author keywords", "tag names", "hashtags", "product tags", "post tags"),
        *("bookshelves", "shelves", "topics", "repository topics"),
    ),
    "autotags": ("machine tags", "automatic tags", "genres", "genre", "categories"),
}
ITEMS = Kind("item", "items", ItemRecord, import_items, export_items, columns=COLUMNS)
