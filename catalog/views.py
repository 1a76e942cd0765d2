from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.http import urlencode
from django.views.decorators.http import require_GET, require_POST

from catalog import tagging
from catalog.access import for_editors, for_viewers, visible_collections
from catalog.models import Collection, Item, ItemQuerySet, Relation
from catalog.names import fold
from catalog.search import search_autotags, search_items, search_tags, untagged
from catalog.tags_by_item import tags_of, waiting_tags_of
from core.paging import requested_page

COMPLETIONS = 12


@require_GET
def collections(request: HttpRequest) -> HttpResponse:
    return render(request, "catalog/collections.html", {"collections": visible_collections(request.user)})


@require_GET
@for_viewers
def items(request: HttpRequest, collection: Collection) -> HttpResponse:
    text = request.GET.get("q", "")
    page = requested_page(request, _listed(request, collection), 30)
    by_item = tags_of([one.pk for one in page.rows])
    context = {
        "collection": collection,
        "text": text,
        "page": page,
        "rows": [(one, list(by_item[one.pk])) for one in page.rows],
        "listing": _listing(request),
        "tag_match": collection.tags.find(text) if text else None,
    }
    return render(request, "catalog/items.html", context)


def _listed(request: HttpRequest, collection: Collection, or_tagged_by: str = "") -> ItemQuerySet:
    found = search_items(collection, request.GET.get("q", ""))
    return untagged(found, or_tagged_by) if request.GET.get("untagged") else found


def _listing(request: HttpRequest) -> str:
    """The query that an item's page passes on, so that Next and Previous stay within the list."""
    asked = {name: request.GET[name] for name in ("q", "untagged") if request.GET.get(name)}
    return f"?{urlencode(asked)}" if asked else ""


@require_GET
@for_viewers
def item(request: HttpRequest, collection: Collection, item: int) -> HttpResponse:
    return render(
        request, "catalog/item.html", _item_context(request, get_object_or_404(collection.items, pk=item))
    )


def item_changed(request: HttpRequest, item: Item, message: str) -> HttpResponse:
    """The reply to a form on an item's page."""
    if request.headers.get("HX-Request"):
        return render(request, "catalog/item_tagging.html", {**_item_context(request, item), "news": message})
    return redirect(item)


def _item_context(request: HttpRequest, item: Item) -> dict[str, Any]:
    return {
        "collection": item.collection,
        "item": item,
        "tab": "items",
        "listing": _listing(request),
        "user_tags": item.user_tags.shown(),
        "waiting_tags": waiting_tags_of([item.pk] if item.collection.is_closed else [])[item.pk],
        "autotags": item.autotags.strongest_first(),
    }


@require_GET
@for_viewers
def neighbour(request: HttpRequest, collection: Collection, item: int, forward: bool) -> HttpResponse:
    current = get_object_or_404(collection.items, pk=item)
    # The way back leads through items that have just left the list of untagged ones.
    reviewer = "" if forward else request.user.get_username()
    found = _listed(request, collection, reviewer).beside(current, forward)
    if not found:
        messages.info(request, f"This is the {'last' if forward else 'first'} item of the list.")
    return redirect((found or current).get_absolute_url() + _listing(request))


@require_POST
@for_editors
def add_item_tag(request: HttpRequest, collection: Collection, item: int) -> HttpResponse:
    found = get_object_or_404(collection.items, pk=item)
    tag = tagging.add_tag(found, request.POST.get("tag", ""), request.user.get_username())
    waits = f"{tag} is not in the vocabulary. It waits for someone to map or add it."
    return item_changed(request, found, waits if tag.blocked else f"Added {tag}.")


@require_POST
@for_editors
def remove_item_tag(request: HttpRequest, collection: Collection, item: int, tag: int) -> HttpResponse:
    found, removed = get_object_or_404(collection.items, pk=item), get_object_or_404(collection.tags, pk=tag)
    tagging.remove_tag(found, removed, request.user.get_username())
    return item_changed(request, found, f"Removed {removed}.")


@require_GET
@for_viewers
def tags(request: HttpRequest, collection: Collection) -> HttpResponse:
    text = request.GET.get("q", "")
    page = requested_page(request, search_tags(collection, text))
    return render(request, "catalog/tags.html", {"collection": collection, "text": text, "page": page})


@require_GET
@for_viewers
def tag(request: HttpRequest, collection: Collection, tag: int) -> HttpResponse:
    found = get_object_or_404(collection.tags, pk=tag, blocked=False)
    if found.merged_into:
        return redirect(found.merged_into)
    narrower = bool(request.GET.get("narrower"))
    context = {
        "collection": collection,
        "tag": found,
        "page": requested_page(request, search_items(collection, tag=found, narrower=narrower), 30),
        "tab": "tags",
        "narrower": narrower,
        "has_narrower": found.backlinks.filter(relation=Relation.BROADER).exists(),
    }
    return render(request, "catalog/tag.html", context)


@require_GET
@for_viewers
def completions(request: HttpRequest, collection: Collection) -> HttpResponse:
    """The options of a datalist, for what has been typed into a field called `tag` or `autotag`."""
    if "autotag" in request.GET:
        terms: Any = search_autotags(collection, request.GET["autotag"])
    else:
        terms = search_tags(collection, request.GET.get("tag", ""))
    context = {"terms": terms[:COMPLETIONS], "typed": fold(request.GET.get("tag", ""))}
    return render(request, "catalog/completions.html", context)
