"""Reading what happened to items' tags."""

from collections.abc import Collection as Several
from datetime import datetime
from typing import Any, NamedTuple

from catalog.models import Action, Batch, Change, ItemTag
from core.bulk import where_in


class Entry(NamedTuple):
    item: int
    at: datetime
    action: str
    tag_name: str  # as it was called then
    tag: int | None  # None once it has been deleted
    batch: Batch
    score: float | None = None
    before: dict[str, Any] | None = None
    is_stored: bool = True  # as a `Change`; otherwise it is an imported use that still stands


def history_of(items: Several[int]) -> list[Entry]:
    """By item, and oldest first."""
    changes = sorted(where_in(Change.objects.all(), "item", items), key=lambda change: change.pk)
    uses = ItemTag.objects.values_list("item", "tag__name", "tag", "imported_in")
    imported = sorted(use for use in where_in(uses, "item", items) if use[-1])
    pks = [*(change.batch_id for change in changes), *(use[-1] for use in imported)]
    batches = {batch.pk: batch for batch in where_in(Batch.objects.all(), "pk", pks)}
    entries = [
        Entry(item, batches[batch].at, Action.ADDED.value, name, tag, batches[batch], is_stored=False)
        for item, name, tag, batch in imported
    ]
    entries += [
        Entry(c.item_id, c.at, c.action, c.tag_name, c.tag_id, batches[c.batch_id], c.score, c.before)
        for c in changes
    ]
    return sorted(entries, key=lambda entry: (entry.item, entry.at))
