"""Which of the items' other columns everyone sees."""

from collections.abc import Iterator
from typing import Any

from catalog.columns import set_published
from catalog.fields import Record, Text
from catalog.models import Collection
from core.bulk import Counts
from transfer.records.kinds import Kind


class PublishedColumnRecord(Record):
    name: Text


def write_published_columns(collection: Collection, records: list[PublishedColumnRecord]) -> Counts:
    """Only in an empty collection, so that a file never publishes what was there before it."""
    names = {record.name for record in records}
    if collection.items.exists():
        known = len(names.intersection(collection.published_columns))
        return Counts(unchanged=known, skipped=len(names) - known)
    added = sum(set_published(collection, name, True) for name in names)
    return Counts(added=added, unchanged=len(names) - added)


def export_published_columns(collection: Collection) -> Iterator[dict[str, Any]]:
    return ({"name": name} for name in collection.published_columns)


PUBLISHED_COLUMNS = Kind(
    "published_column",
    "published columns",
    PublishedColumnRecord,
    write_published_columns,
    export_published_columns,
)
