from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from catalog import tagging
from catalog.access import Right
from catalog.api import shapes
from catalog.api.base import CollectionAPIView, SiteAPIView
from catalog.items import ItemRecord, save_items
from catalog.labels import add_labels
from catalog.models import Batch, How, Item
from catalog.search import search_items, search_tags
from catalog.tags_by_item import autotags_of, tags_of, waiting_tags_of
from core.api.schema import query_parameters
from core.paging import Paging, page_of, page_response, paged_response, take_page


def _present(items: list[Item]) -> list[dict[str, Any]]:
    pks = [item.pk for item in items]
    tags, autotags, waiting = tags_of(pks), autotags_of(pks), waiting_tags_of(pks)
    return [
        {
            "id": item.external_id,
            "title": item.title,
            "description": item.description,
            "image_url": item.image_url,
            "tags": list(tags[item.pk]),
            "tag_counts": tags[item.pk],
            "autotags": autotags[item.pk],
        }
        | ({"waiting_tags": waiting[item.pk]} if waiting[item.pk] else {})
        for item in items
    ]


class Collections(SiteAPIView):
    @extend_schema("list_collections", query_parameters(Paging), responses=page_of(shapes.CollectionInfo))
    def get(self, request: Request) -> Response:
        """The collections that you may see."""
        return paged_response(
            request,
            self.collections(),
            self.query(Paging),
            lambda row: dict(shapes.CollectionInfo.model_validate(row)),
        )


class Tags(CollectionAPIView):
    @extend_schema("list_tags", query_parameters(shapes.Search), responses=page_of(shapes.TagInfo))
    def get(self, request: Request) -> Response:
        """Tags with the number of items that carry them, most used first."""
        search = self.query(shapes.Search)
        page = take_page(search_tags(self.collection, search.q), search.page, search.page_size)
        rows = [{"tag": t.name, "count": t.item_count} | ({"uri": t.uri} if t.uri else {}) for t in page.rows]
        add_labels(self.collection, search.language, rows)
        return page_response(request, page, rows)


class Items(CollectionAPIView):
    write_right = Right.EDIT_ITEMS

    @extend_schema("list_items", query_parameters(shapes.ItemSearch), responses=page_of(shapes.ItemInfo))
    def get(self, request: Request) -> Response:
        """Items, popular ones first."""
        search = self.query(shapes.ItemSearch)
        tag = self.collection.tags.named(search.tag) if search.tag else None
        page = take_page(
            search_items(self.collection, search.q, tag, search.narrower), search.page, search.page_size
        )
        return page_response(request, page, _present(page.rows))

    @extend_schema("write_items", request=shapes.ItemBatch, responses=shapes.Written)
    def post(self, request: Request) -> Response:
        """Adds or updates many items, all or none. Absent fields and stored tags are left alone."""
        counts = save_items(self.collection, self.body(shapes.ItemBatch).items, self.caller)
        return Response(dict(shapes.Written.model_validate(counts)))


class ItemView(CollectionAPIView):
    def shown(self, id: str, status: int = 200) -> Response:
        return Response(_present([self.collection.items.with_id(id)])[0], status)


class OneItem(ItemView):
    write_right, delete_right = Right.EDIT_ITEMS, Right.DELETE_ITEMS

    @extend_schema("get_item", responses=shapes.ItemInfo)
    def get(self, request: Request, id: str) -> Response:
        """An item with its tags and autotags."""
        return self.shown(id)

    @extend_schema(
        "write_item", request=shapes.GivenItem, responses={200: shapes.ItemInfo, 201: shapes.ItemInfo}
    )
    def put(self, request: Request, id: str) -> Response:
        """Adds or updates an item. Absent fields and stored tags are left alone."""
        record = ItemRecord(id=id, **dict(self.body(shapes.GivenItem)))
        return self.shown(record.id, 201 if save_items(self.collection, [record], self.caller).added else 200)

    @extend_schema("delete_item", responses={204: None})
    def delete(self, request: Request, id: str) -> Response:
        """Deletes an item, with its tags, ratings, reviews and survey answers."""
        tagging.delete_item(self.collection.items.with_id(id), self.caller)
        return Response(status=204)


class ItemTags(ItemView):
    @extend_schema("add_item_tags", request=shapes.NewTags, responses=shapes.ItemInfo)
    def post(self, request: Request, id: str) -> Response:
        """Puts tags on an item."""
        item, names = self.collection.items.with_id(id), self.body(shapes.NewTags).tags
        tagging.add_tags(item, names, Batch(collection=self.collection, how=How.HAND, by=self.caller))
        return self.shown(id)

    @extend_schema("remove_item_tag", query_parameters(shapes.OneTag), responses={200: shapes.ItemInfo})
    def delete(self, request: Request, id: str) -> Response:
        """Takes a tag off an item."""
        tag = self.collection.tags.named(self.query(shapes.OneTag).tag)
        tagging.remove_tag(self.collection.items.with_id(id), tag, self.caller)
        return self.shown(id)
