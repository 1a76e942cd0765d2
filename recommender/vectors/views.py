from collections.abc import Callable
from functools import partial
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_GET, require_POST

from catalog.access import Right, for_viewers, needs
from catalog.models import Collection
from catalog.tags_by_item import tags_of
from core.paging import requested_page
from recommender.vectors.encoding import ENCODE, encoding_run
from recommender.vectors.finding import MOST_FOUND, Found, by_meaning, indexed_space, similar_to
from runs.queueing import send

ON_A_PAGE, ON_A_CARD = 30, 8


class _Ranking:
    """Finds no more than a page asks for."""

    def __init__(self, find: Callable[[int], list[Found]]) -> None:
        self.find = find

    def __getitem__(self, rows: slice) -> list[Found]:
        return self.find(min(rows.stop, MOST_FOUND))[rows]


@require_GET
@for_viewers
def search(request: HttpRequest, collection: Collection) -> HttpResponse:
    text = request.GET.get("q", "")
    return _page(request, collection, partial(by_meaning, collection, text), text=text)


@require_GET
@for_viewers
def similar(request: HttpRequest, collection: Collection, item: int) -> HttpResponse:
    found = get_object_or_404(collection.items, pk=item)
    if request.GET.get("card"):
        rows = similar_to(found, ON_A_CARD) if indexed_space(collection) else []
        return render(
            request, "recommender/meaning/card.html", _with_tags(collection, rows) | {"item": found}
        )
    return _page(request, collection, partial(similar_to, found), item=found)


def _page(
    request: HttpRequest, collection: Collection, find: Callable[[int], list[Found]], **context: Any
) -> HttpResponse:
    context |= {"collection": collection, "tab": "items"}
    if indexed_space(collection):
        page = requested_page(request, _Ranking(find), ON_A_PAGE)
        context |= {"page": page, **_with_tags(collection, page.rows)}
    else:
        context["last_run"] = collection.runs.brief().filter(kind=ENCODE).first()
    return render(request, "recommender/meaning/page.html", context)


def _with_tags(collection: Collection, rows: list[Found]) -> dict[str, Any]:
    by_item = tags_of([one.item.pk for one in rows])
    return {"collection": collection, "rows": [(one, list(by_item[one.item.pk])) for one in rows]}


@require_POST
@needs(Right.TRAIN)
def encode(request: HttpRequest, collection: Collection) -> HttpResponse:
    return redirect(send(encoding_run(collection)))
