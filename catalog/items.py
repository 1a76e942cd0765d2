"""Items, with their tags and autotags."""

from collections.abc import Sequence
from typing import Annotated, Any

import orjson
from django.db import transaction
from pydantic import Field, field_validator

from catalog.changes import Edit, change_tags
from catalog.columns import merged_columns
from catalog.counts import count_items
from catalog.fields import LONGEST_TEXT, ItemId, Record, TagName, Text, Title, integer_as_text
from catalog.lookups import autotag_pks, item_pks, tag_pks
from catalog.models import Batch, Collection, How, ItemAutotag
from catalog.text_index import items_changed
from catalog.words import text_key
from core.bulk import Counts, Row, upsert_keys

MOST_TAGS = 10_000
DEEPEST_EXTRA = 20
# What else people call an item's `tags`, the likeliest first.
TAG_LIST_NAMES = (
    *("user tags", "keywords", "subjects", "subject", "subject terms", "subject headings"),
    *("subject keywords", "index terms", "labels", "tag list"),
)
Confidence = Annotated[float, Field(ge=0, le=1)]
OWN_COLUMNS = ("title", "description", "image_url", "extra", "popularity")


def storable_json(given: dict[str, Any] | None) -> dict[str, Any] | None:
    try:
        text = orjson.dumps(given, option=orjson.OPT_INDENT_2)
    except TypeError as error:
        raise ValueError(str(error)) from error
    if len(text) > LONGEST_TEXT or b"\n" + b"  " * (DEEPEST_EXTRA + 1) in text:
        raise ValueError(f"can have at most {LONGEST_TEXT:,} bytes and {DEEPEST_EXTRA} levels")
    if rb"\u0000" in text.replace(rb"\\", b""):
        raise ValueError("cannot hold a NUL character")
    return given


class ItemFields(Record):
    """What there is to know about an item. A text that is None was not given."""

    title: Title | None = None
    description: Text | None = None
    image_url: Text | None = None
    tags: list[TagName] = Field(default_factory=list, max_length=MOST_TAGS)
    autotags: dict[TagName, Confidence] = Field(
        default_factory=dict, max_length=MOST_TAGS, description="With confidences, or as a plain list."
    )

    @field_validator("tags", mode="before")
    @classmethod
    def _null_is_none(cls, tags: Any) -> Any:
        return [] if tags is None else tags

    @field_validator(
        "autotags", mode="before", json_schema_input_type=dict[str, Confidence] | list[str] | None
    )
    @classmethod
    def _plain_list_is_certain(cls, autotags: Any) -> Any:
        if isinstance(autotags, list) and all(isinstance(name, str | int) for name in autotags):
            return dict.fromkeys(map(integer_as_text, autotags), 1.0)
        return {} if autotags is None else autotags

    @field_validator("image_url")
    @classmethod
    def _web_address(cls, url: str | None) -> str | None:
        if url and (len(url) > 2000 or not url.lower().startswith(("http://", "https://"))):
            raise ValueError("must start with http:// or https:// and have at most 2,000 characters")
        return url


class ItemRecord(ItemFields):
    """What is absent leaves the stored value alone, and tags are only ever added."""

    id: ItemId
    extra: dict[str, Any] | None = Field(None, description="Other fields, such as a film's director.")
    popularity: int | None = Field(None, ge=0, lt=2**31)

    _storable = field_validator("extra")(storable_json)


def save_items(collection: Collection, records: Sequence[ItemRecord], by: str = "") -> Counts:
    """Adds or updates a few thousand items at most."""
    return write_items(Batch(collection=collection, how=How.API, by=by), records)[0]


@transaction.atomic
def write_items(batch: Batch, records: Sequence[ItemRecord]) -> tuple[Counts, int]:
    """Returns what became of the items, and how many tags were left off as someone had removed them."""
    collection = batch.collection
    collection.lock()
    rows = [_row(collection, record) for record in records]
    written = upsert_keys(
        collection.items.all(), ["external_id"], rows, {"extra": merged_columns, "is_untagged": _as_stored}
    )
    count_items(collection, len(written.added))
    items = written.pks | item_pks(collection, (id_ for id_ in written.added if id_ not in written.pks))
    new = {*written.added, *written.changed}
    if said := [
        row for row in rows if row["external_id"] in new and ("title" in row or "description" in row)
    ]:
        pks = list({items[row["external_id"]] for row in said})
        items_changed(collection.pk, pks, (row.get("title_key", "") for row in said))
    tags = tag_pks(collection, (name for record in records for name in record.tags))
    autotags = autotag_pks(collection, (name for record in records for name in record.autotags))
    all_new = len(written.added) == written.total
    uses = change_tags(
        batch, [Edit(items[record.id], tags[name]) for record in records for name in record.tags]
    )
    autotag_uses = upsert_keys(
        ItemAutotag.objects.none() if all_new else ItemAutotag.objects.all(),
        ["item_id", "autotag_id"],
        [
            {"item_id": items[record.id], "autotag_id": autotags[name], "confidence": confidence}
            for record in records
            for name, confidence in record.autotags.items()
        ],
    )
    if all_new:
        return written.counts, 0
    touched = {item for item, _ in uses.added + autotag_uses.added + autotag_uses.changed}
    touched.update(items[id_] for id_ in written.changed)
    changed = len(touched.difference(items[id_] for id_ in written.added))
    return Counts(len(written.added), changed, written.total - len(written.added) - changed), len(
        uses.left_off
    )


def _as_stored(stored: Any, given: Any) -> Any:
    return stored


def _row(collection: Collection, record: ItemRecord) -> Row:
    row: Row = {"collection_id": collection.pk, "external_id": record.id}
    if record.tags:  # Right for nearly every new item, which spares `change_tags` writing it again.
        row["is_untagged"] = False
    for name in OWN_COLUMNS:
        if (value := getattr(record, name)) is not None:
            row[name] = value
    if record.title is not None:
        row["title_key"] = text_key(record.title)
    if record.description is not None:
        row["description_key"] = text_key(record.description)
    return row
