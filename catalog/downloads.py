"""A collection's items and tags as CSV."""

from collections.abc import Iterator

from django.http import HttpRequest, HttpResponseBase
from django.views.decorators.http import require_GET

from catalog.access import Right, for_viewers, rights_of
from catalog.columns import KEPT, READ_BACK, as_cell, column_names
from catalog.models import Collection, Item
from catalog.tags_by_item import tags_of
from core.downloads import ROWS_AT_ONCE, csv_download


@require_GET
@for_viewers
def download_items(request: HttpRequest, collection: Collection) -> HttpResponseBase:
    names = column_names(collection, private_too=rights_of(request).has(Right.TAG))
    taken = READ_BACK | {"all tags", "times applied"}
    others = [name + KEPT if name in taken else name for name in names]
    items = _with_tags_and_cells(collection, names)
    if request.GET.get("rows") == "items":
        mark = " | " if collection.tags.in_use().filter(name__contains=";").exists() else "; "
        joined = ([one.external_id, one.title, mark.join(tags), *cells] for one, tags, cells in items)
        # Not "tags", which an import would split unasked, even inside a tag that has a bar.
        return csv_download(f"{collection.name}-items.csv", ["item", "title", "all tags", *others], joined)
    rows = (
        [one.external_id, one.title, name, count, *cells]
        for one, tags, cells in items
        for name, count in tags.items() or [("", "")]
    )
    # Not "count", to which an import would add the known taggers a second time.
    return csv_download(
        f"{collection.name}-tags.csv", ["item", "title", "tag", "times applied", *others], rows
    )


def _with_tags_and_cells(
    collection: Collection, columns: list[str]
) -> Iterator[tuple[Item, dict[str, int], list[str]]]:
    items = collection.items.only("collection", "external_id", "title", *["extra"] if columns else [])
    for batch in items.in_batches(ROWS_AT_ONCE):
        by_item = tags_of([one.pk for one in batch])
        for one in batch:
            yield one, by_item[one.pk], [as_cell(one.extra.get(name)) for name in columns]
