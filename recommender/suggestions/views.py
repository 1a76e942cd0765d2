"""Pages that show suggestions."""

from typing import Any

from django.http import HttpRequest, HttpResponse, HttpResponseBase, QueryDict
from django.shortcuts import render
from django.views.decorators.http import require_GET

from catalog.access import for_viewers
from catalog.models import Collection
from catalog.names import key_of
from catalog.search import search_tags
from catalog.tags import valid_name
from core.downloads import csv_download
from core.errors import NotReady, Refusal
from recommender.suggestions.blocks import Subject
from recommender.suggestions.engine import suggesters
from recommender.suggestions.queries import all_suggestions
from recommender.suggestions.reasons import MOST_INPUTS, add_reasons, new_tags

SHOWN = 10


@require_GET
@for_viewers
def playground(request: HttpRequest, collection: Collection) -> HttpResponse:
    """Its whole state is in the address, so it can be shared, and works without JavaScript."""
    tags, autotags = _chosen(request.GET, "tag"), _chosen(request.GET, "autotag")
    text = request.GET.get("text", "")
    context: dict[str, Any] = {
        "collection": collection,
        "tags": tags,
        "autotags": autotags,
        "text": text,
        "has_autotags": collection.autotags.exists(),
        "models": suggesters.trained_names(collection),
        "starters": [] if tags else search_tags(collection)[:12],
    }
    try:
        engine = suggesters.get(collection, request.GET.get("model"))
        subject = Subject(tags=tags, autotags=dict.fromkeys(autotags, 1.0), text=text)
        context["answer"] = answer = next(engine.answers([subject], SHOWN))
        add_reasons(engine, subject, answer)
        context["new_tags"] = new_tags(engine, subject)
    except NotReady as error:
        context["not_ready"] = error
    return render(request, "recommender/playground.html", context)


def _chosen(asked: QueryDict, kind: str) -> list[str]:
    names = [*asked.getlist(kind), asked.get(f"add_{kind}", "")]
    by_key = {key_of(name): valid_name(name) for name in names if name.strip()}
    by_key.pop(key_of(asked.get(f"drop_{kind}", "")), None)
    if len(by_key) > MOST_INPUTS:
        raise Refusal(f"The playground takes up to {MOST_INPUTS} {kind}s. The API takes more.")
    return list(by_key.values())


@require_GET
@for_viewers
def download_suggestions(request: HttpRequest, collection: Collection) -> HttpResponseBase:
    rows = all_suggestions(collection, suggesters.get(collection, request.GET.get("model")), SHOWN)
    # Not "tag", or importing this file would accept every suggestion.
    header = ["item", "title", "rank", "suggestion", "score"]
    return csv_download(f"{collection.name}-suggestions.csv", header, rows)
