"""What an import would do to a collection's items, found without writing anything."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from catalog.changes import removed_by_hand
from catalog.columns import merged_columns
from catalog.items import OWN_COLUMNS, ItemRecord
from catalog.labels import terms_meant
from catalog.models import Collection, ItemAutotag, ItemTag
from catalog.names import key_of
from core.bulk import where_in
from core.errors import listed
from transfer.importing.spool import Spool
from transfer.records.kinds import kinds

EXAMPLES = 5


@dataclass
class Changes:
    new: int = 0
    changed: int = 0
    untouched: int = 0
    absent: int = 0  # stored, and not in the files
    replaced: int = 0  # of the changed ones, those that lose a value
    examples: list[dict[str, Any]] = field(default_factory=list)
    others: dict[str, int] = field(default_factory=dict)  # the number of records of each other kind


def changes_to(collection: Collection, spool: Spool) -> Changes:
    """The collection need not be saved."""
    given = [kind for kind in kinds().values() if spool.counts[kind.name]]
    found = Changes(others={kind.plural: spool.counts[kind.name] for kind in given if kind.name != "item"})
    about_items = ["item", *(kind.name for kind in given if kind.adds_items)]
    losses: list[dict[str, Any]] = []
    gains: list[dict[str, Any]] = []
    for ids in spool.ids(about_items):
        rows = collection.items.values("pk", "external_id", *OWN_COLUMNS) if collection.pk else None
        stored = (
            {row["external_id"]: row for row in where_in(rows, "external_id", ids)}
            if rows is not None
            else {}
        )
        found.new += len(ids) - len(stored)
        found.untouched += len(stored)
        for item, replaced, added in _compared(collection, stored, _records(spool, about_items, stored)):
            found.changed, found.untouched = found.changed + 1, found.untouched - 1
            found.replaced += bool(replaced)
            if len(examples := losses if replaced else gains) < EXAMPLES:
                examples.append({"id": item, "changes": replaced + added})
    found.absent = max(collection.item_count - found.changed - found.untouched, 0)
    found.examples = (losses + gains)[:EXAMPLES]
    return found


def _records(spool: Spool, names: list[str], ids: dict[str, Any]) -> dict[str, ItemRecord]:
    """All that the files say of each item, as one record."""
    found = {item: ItemRecord(id=item) for item in ids}
    for name in names:
        for item, as_json in spool.records_of(name, ids):
            record: Any = kinds()[name].model.model_validate_json(as_json)
            whole = found[item]
            if name == "item":
                given = {column: getattr(record, column) for column in OWN_COLUMNS}
                found[item] = whole.model_copy(update={k: v for k, v in given.items() if v is not None})
                whole.tags.extend(record.tags)
                whole.autotags.update(record.autotags)
            elif hasattr(record, "autotag"):
                whole.autotags[record.autotag] = record.confidence
            else:
                whole.tags.append(record.tag)
    return found


def _compared(
    collection: Collection, stored: dict[str, dict[str, Any]], records: dict[str, ItemRecord]
) -> Iterator[tuple[str, list[str], list[str]]]:
    """Each item that would change, with what would be replaced and what would be added, in words."""
    if not (pks := [row["pk"] for row in stored.values()]):
        return
    keys = {key_of(tag) for record in records.values() for tag in record.tags}
    terms = where_in(collection.tags.values_list("key", "pk", "merged_into"), "key", keys)
    tag_pks = {key: merged_into or pk for key, pk, merged_into in terms}
    tag_pks |= terms_meant(collection, keys - tag_pks.keys())
    settled = {*where_in(ItemTag.objects.values_list("item", "tag"), "item", pks), *removed_by_hand(pks)}
    confidences: dict[int, dict[str, float]] = defaultdict(dict)
    for pk, key, confidence in where_in(
        ItemAutotag.objects.values_list("item", "autotag__key", "confidence"), "item", pks
    ):
        confidences[pk][key] = confidence
    for item, record in records.items():
        row = stored[item]
        replaced, added = [], []
        for name, old, new in _differences(row, record):
            if old in (None, "", 0):
                added.append(f"{name} becomes {listed([str(new)])}")
            else:
                replaced.append(f"{name} {listed([str(old)])} becomes {listed([str(new)])}")
        tags = {
            key_of(tag): tag for tag in record.tags if (row["pk"], tag_pks.get(key_of(tag))) not in settled
        }
        if tags:
            added.append(f"gains {listed(list(tags.values()))}")
        known = confidences[row["pk"]]
        if autotags := [name for name, sure in record.autotags.items() if known.get(key_of(name)) != sure]:
            added.append(f"gets the autotags {listed(autotags)}")
        if replaced or added:
            yield item, replaced, added


def _differences(row: dict[str, Any], record: ItemRecord) -> Iterator[tuple[str, Any, Any]]:
    for name in OWN_COLUMNS:
        if name != "extra" and getattr(record, name) not in (None, row[name]):
            yield name, row[name], getattr(record, name)
    for name, value in merged_columns(row["extra"], record.extra or {}).items():
        if name not in row["extra"] or value != row["extra"][name]:
            yield name, row["extra"].get(name), value
