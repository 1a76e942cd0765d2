"""An item's other columns, which are its `extra`. They may be private, so each is published on purpose."""

from collections.abc import Mapping
from typing import Any

import orjson
from django.db import transaction

from catalog.models import Collection
from core.downloads import rows_of

# In our own downloads an import reads only such names, and keeps every other column as it is.
READ_BACK = {"item", "title", "description", "image_url", "tags", "autotags", "tag", "count", "tagger"}
KEPT = " (kept)"  # marks a column there that would be mistaken for one of them


def as_cell(value: Any) -> str:
    return value if isinstance(value, str) else "" if value is None else orjson.dumps(value).decode()


def merged_columns(stored: Mapping[str, Any], given: Mapping[str, Any]) -> dict[str, Any]:
    """A number or a list that comes back from a download, as text, is no change."""
    changed = {name: new for name, new in given.items() if name not in stored or new != as_cell(stored[name])}
    return {**stored, **changed}


def column_names(collection: Collection, private_too: bool) -> list[str]:
    if not private_too:
        return sorted(collection.published_columns, key=str.casefold)
    filled = rows_of(collection.items.exclude(extra={}), ["extra"], key="external_id")
    return sorted({name for (extra,) in filled for name in extra}, key=str.casefold)


@transaction.atomic
def set_published(collection: Collection, name: str, is_published: bool) -> bool:
    """Returns whether that changed anything."""
    collection.lock()
    row = Collection.objects.filter(pk=collection.pk)
    before = row.values_list("published_columns", flat=True).get()
    collection.published_columns = sorted({*before, name} if is_published else {*before} - {name})
    row.update(published_columns=collection.published_columns)
    return (name in before) != is_published
