"""Pages that show the genome."""

from typing import Any

from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_GET

from catalog.access import Right, for_viewers, rights_of
from catalog.models import Collection, Tag
from catalog.search import search_items
from core.downloads import download
from core.errors import NotReady
from core.paging import requested_page
from recommender.relevance.engine import RelevanceEngine, ranking_engine, relevance_models
from recommender.relevance.exploring import LESS, MORE, Critique, Step, address, explore, read_steps
from recommender.relevance.export import FILES
from recommender.relevance.listings import Strongest

MATCHES_SHOWN = 15
STARTERS_SHOWN = 24
WANTS = {"more": MORE, "less": LESS}


@require_GET
@for_viewers
def ranking(request: HttpRequest, collection: Collection, item: int = 0, tag: int = 0) -> HttpResponse:
    """The whole of the list that an item's or a tag's page begins."""
    subject: Any = get_object_or_404(collection.items if item else collection.tags.in_use(), pk=item or tag)
    engine = ranking_engine(collection, request.GET.get("model"))
    context = {
        "collection": collection,
        "subject": subject,
        "of_item": bool(item),
        "engine": engine,
        "page": requested_page(request, Strongest(engine, subject, rights_of(request).has(Right.SEE_RATERS))),
        "tab": "items" if item else "tags",
    }
    return render(request, "recommender/genome/ranking.html", context)


@require_GET
@for_viewers
def explorer(request: HttpRequest, collection: Collection) -> HttpResponse:
    """Its whole state is in the address, so it can be shared, and works without JavaScript."""
    try:
        engine = ranking_engine(collection)
    except NotReady as error:
        return render(
            request, "recommender/genome/start.html", {"collection": collection, "not_ready": error}
        )
    if "step" not in request.GET:
        text = request.GET.get("q", "")
        page = requested_page(request, search_items(collection, text), STARTERS_SHOWN)
        context = {"collection": collection, "engine": engine, "text": text, "page": page, "files": FILES}
        context["pairs"] = len(engine.item_ids) * len(engine.genome_tags)
        return render(request, "recommender/genome/start.html", context)
    *earlier, step = read_steps(collection, request.GET.getlist("step"))
    typed = request.GET.get("tag", "").strip()
    if wish := _typed_wish(collection, typed, request.GET.get("want", "more")):
        return redirect(request.path + address([*earlier, step.wishing(wish.tag, wish.sign)]))
    context = {"collection": collection, "typed": typed, **_explored(engine, earlier, step)}
    return render(request, "recommender/genome/explore.html", context)


def _typed_wish(collection: Collection, typed: str, button: str) -> Critique | None:
    """The words "less violent" say their own direction, unless together they are a tag."""
    first_word, _, rest = typed.partition(" ")
    for want, name in (button, typed), (first_word.lower(), rest):
        if want in WANTS and name and (tag := collection.tags.find(name)) and not tag.blocked:
            return Critique(tag, WANTS[want])
    return None


def _explored(engine: RelevanceEngine, earlier: list[Step], step: Step) -> dict[str, Any]:
    found = explore(engine, step.item, step.critiques, MATCHES_SHOWN)
    wished = {critique.tag.pk: critique.sign for critique in step.critiques}

    def toggled(tag: int, sign: int) -> str:
        return address([*earlier, step.wishing(Tag(pk=tag), None if wished.get(tag) == sign else sign)])

    return {
        "engine": engine,
        "item": step.item,
        "is_new": engine.rows([step.item.pk])[0] < 0,
        "is_whole": len(found.matches) < MATCHES_SHOWN,
        "steps": [*earlier, step],
        "trail": [(past, address(earlier[:number])) for number, past in enumerate(earlier, 1)],
        "wishes": [
            (critique, own, toggled(critique.tag.pk, critique.sign))
            for critique, own in zip(step.critiques, found.relevance, strict=True)
        ],
        "offers": [
            (offer, wished.get(offer.tag_id), toggled(offer.tag_id, LESS), toggled(offer.tag_id, MORE))
            for offer in found.offers
        ],
        "matches": [
            (
                match,
                zip(step.critiques, match.relevance, strict=True),
                address([*earlier, step, Step(match.item)]),
            )
            for match in found.matches
        ],
    }


@require_GET
@for_viewers
def download_genome(request: HttpRequest, collection: Collection, name: str) -> HttpResponseBase:
    engine = relevance_models.get(collection, request.GET.get("model"))
    filename = f"simulated-{name}" if engine.simulated else name
    return download(filename, FILES[name](engine), "text/csv; charset=utf-8")
