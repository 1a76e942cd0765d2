"""Verdicts on suggestions, as a kind of record, so that exports hold them."""

from collections.abc import Iterator
from typing import Annotated, Any

from pydantic import AwareDatetime, Field

from catalog.fields import ItemId, Record, TagName, Text
from catalog.lookups import item_and_tag_pks
from catalog.models import Collection
from core.bulk import Counts, upsert, where_in
from recommender.models import Feedback
from transfer.records.kinds import Kind


class FeedbackRecord(Record):
    item: ItemId
    tag: TagName
    accepted: bool
    by: Annotated[Text, Field(max_length=200)]
    model: Annotated[Text, Field(max_length=30)] = ""
    version: int | None = Field(None, ge=0, lt=2**31)
    created: AwareDatetime


def write_feedback(collection: Collection, records: list[FeedbackRecord]) -> Counts:
    """An old file does not undo a newer verdict, nor the rejection that a merge kept."""
    pairs = item_and_tag_pks(collection, records)
    stored = Feedback.objects.values_list("item", "tag", "created")
    judged = {(item, tag): when for item, tag, when in where_in(stored, "item", {item for item, _ in pairs})}
    # Of two verdicts under names that are now one tag, the last row counts: so rejections go last.
    latest = dict(sorted(zip(pairs, records, strict=True), key=lambda entry: not entry[1].accepted))
    rows = [
        {"item_id": item, "tag_id": tag, **record.model_dump(exclude={"item", "tag"})}
        for (item, tag), record in latest.items()
        if record.created >= judged.get((item, tag), record.created)
    ]
    return upsert(Feedback.objects.all(), ["item_id", "tag_id"], rows) + Counts(
        skipped=len(records) - len(rows)
    )


def export_feedback(collection: Collection) -> Iterator[dict[str, Any]]:
    rows = Feedback.objects.filter(tag__collection=collection).order_by("item", "tag")
    sources = ("item__external_id", "tag__name", "accepted", "by", "model", "version", "created")
    for row in rows.values_list(*sources).iterator():
        yield dict(zip(FeedbackRecord.model_fields, row, strict=True))


VERDICTS = Kind("feedback", "verdicts", FeedbackRecord, write_feedback, export_feedback)
