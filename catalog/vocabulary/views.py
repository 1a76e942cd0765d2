from collections.abc import Callable
from typing import Any

from django import forms
from django.contrib import messages
from django.db import transaction
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_GET, require_POST

from catalog import tags
from catalog.access import Right, for_viewers, needs
from catalog.models import Collection, Relation, Standing, Tag, WordingRole
from catalog.vocabulary import browsing, closing, editing
from catalog.vocabulary.duplicates import likely_duplicates, look_alikes
from catalog.vocabulary.languages import languages_of, set_language
from catalog.vocabulary.skos_export import SYNTAXES, as_skos
from core.downloads import download
from core.errors import Refusal
from core.paging import requested_page
from core.stale_forms import FreshForm

LEVEL = 100  # terms shown at once
ROLES = {
    WordingRole.SYNONYM: "Synonym",
    WordingRole.PREFERRED: "Label",
    WordingRole.HIDDEN: "Hidden synonym",
    WordingRole.DESCRIPTION: "Description",
    WordingRole.NOTATION: "Notation",
}
NARROWER = "narrower"


class TermForm(FreshForm, forms.Form):
    name = forms.CharField(required=False)
    uri = forms.CharField(label="URI", required=False)
    never_suggested = forms.BooleanField(required=False)
    deprecated = forms.BooleanField(required=False)

    def __init__(self, term: Tag, data: Any = None) -> None:
        stored = {name: getattr(term, name) for name in ("name", "uri", "never_suggested")}
        super().__init__(data, initial=stored | {"deprecated": term.standing == Standing.DEPRECATED})


def _page(request: HttpRequest, collection: Collection, name: str, **context: Any) -> HttpResponse:
    context |= {"collection": collection, "tab": "tags"}
    return render(request, f"catalog/vocabulary/{name}.html", context)


@require_GET
@for_viewers
def tree(request: HttpRequest, collection: Collection) -> HttpResponse:
    text = request.GET.get("q", "").strip()
    terms = browsing.found_terms(collection, text) if text else browsing.top_terms(collection)
    page = requested_page(request, terms, LEVEL)
    return _page(request, collection, "tree", text=text, page=page, has_terms=closing.has_terms(collection))


@require_GET
@for_viewers
def narrower(request: HttpRequest, collection: Collection, tag: int) -> HttpResponse:
    parent = get_object_or_404(collection.tags, pk=tag, blocked=False)
    page = requested_page(request, browsing.narrower_terms(parent), LEVEL)
    return _page(request, collection, "level", parent=parent, page=page, has_terms=True)


@require_GET
@for_viewers
def term(request: HttpRequest, collection: Collection, tag: int) -> HttpResponse:
    found = get_object_or_404(collection.tags, pk=tag, blocked=False)
    if found.merged_into_id:
        return redirect("term", collection.name, found.merged_into_id)
    return _term_page(request, collection, found, TermForm(found))


def _term_page(request: HttpRequest, collection: Collection, found: Tag, form: TermForm) -> HttpResponse:
    wordings = found.wordings.order_by("language", "text")
    relations = [("Broader", Relation.BROADER), ("Related", Relation.RELATED)]
    if found.standing == Standing.DEPRECATED:
        relations.insert(0, ("Use instead", Relation.SUCCESSOR))
    return _page(
        request,
        collection,
        "term",
        term=found,
        form=form,
        parent=found,
        path=browsing.way_down(found),
        wordings=[(title, [one for one in wordings if one.role == role]) for role, title in ROLES.items()],
        roles=ROLES,
        aliases=found.aliases.order_by("key")[:LEVEL],
        links=[(title, relation, browsing.linked(found, relation)) for title, relation in relations],
        page=requested_page(request, browsing.narrower_terms(found), LEVEL),
        has_terms=True,
    )


@require_GET
@needs(Right.TIDY_TAGS)
def unsettled(request: HttpRequest, collection: Collection) -> HttpResponse:
    waiting = closing.unsettled(collection)
    page = requested_page(request, waiting)
    choices = closing.candidates(collection, page.rows)
    alike = look_alikes(collection, [tag.name for tag in page.rows if not choices[tag.pk]])
    rows = [(tag, choices[tag.pk], alike.get(tag.name)) for tag in page.rows]
    return _page(request, collection, "unsettled", page=page, rows=rows, count=waiting.count())


@require_GET
@needs(Right.TIDY_TAGS)
def duplicates(request: HttpRequest, collection: Collection) -> HttpResponse:
    pairs = likely_duplicates(collection)
    return _page(request, collection, "duplicates", page=requested_page(request, pairs), count=len(pairs))


@require_GET
@needs(Right.CONFIGURE)
def settings(request: HttpRequest, collection: Collection) -> HttpResponse:
    context = {"has_terms": closing.has_terms(collection), "loose": closing.loose_tags(collection).count()}
    return _page(request, collection, "settings", languages=languages_of(collection), **context)


@require_GET
@for_viewers
def skos(request: HttpRequest, collection: Collection, syntax: str) -> HttpResponseBase:
    media_type = SYNTAXES[syntax].media_type
    return download(f"{collection.name}.{syntax}", [as_skos(collection, syntax)], media_type)


def _act(request: HttpRequest, back: str, change: Callable[[], str]) -> HttpResponse:
    """Goes back to the page with the news or the refusal. A row that htmx sent gets just its own news."""
    try:
        with transaction.atomic():
            news = change()
    except Refusal as refusal:
        if request.headers.get("HX-Request"):
            raise
        messages.error(request, str(refusal))
    else:
        if request.headers.get("HX-Request"):
            return render(request, "catalog/vocabulary/settled.html", {"news": news})
        messages.success(request, news)
    return redirect(back)


def _chosen(request: HttpRequest, collection: Collection) -> Tag:
    """The other tag of a form: a button's, or the one that was typed."""
    if (pk := request.POST.get("other", "")[:18]).isdecimal():
        found = get_object_or_404(collection.tags, pk=pk)
        return found.merged_into or found
    return editing.existing(collection, request.POST.get("tag", ""))


@require_POST
@needs(Right.TIDY_TAGS)
def add_term(request: HttpRequest, collection: Collection) -> HttpResponse:
    def change() -> str:
        return f"“{editing.add_term(collection, request.POST.get('name', ''))}” is in the vocabulary."

    return _act(request, reverse("vocabulary", args=[collection.name]), change)


@require_POST
@needs(Right.TIDY_TAGS)
def change_term(request: HttpRequest, collection: Collection, tag: int) -> HttpResponse:
    found, form = get_object_or_404(collection.tags, pk=tag), request.POST
    if form.get("do") == "describe" and not (described := TermForm(found, form)).is_valid():
        return _term_page(request, collection, found, described)

    def change() -> str:
        match form.get("do"):
            case "describe":
                tags.rename(found, form.get("name", ""))
                editing.describe(found, form.get("uri", ""), "never_suggested" in form, "deprecated" in form)
            case "add wording" if form.get("role") in ROLES:
                editing.add_wording(found, form["role"], form.get("language", ""), form.get("text", ""))
            case "remove wording" if form.get("wording", "")[:18].isdecimal():
                editing.remove_wording(found, int(form["wording"][:18]))
            case "link" if form.get("relation") == NARROWER:
                editing.add_term(collection, form.get("tag", ""), broader=found)
            case "link" if form.get("relation") in Relation.values:
                editing.link(found, form["relation"], _chosen(request, collection))
            case "unlink" if form.get("relation") in Relation.values:
                editing.unlink(found, form["relation"], _chosen(request, collection))
            case "merge":
                tags.merge(found, target := _chosen(request, collection), request.user.get_username())
                return f"“{found}” is merged into “{target}”."
            case _:
                raise Refusal("The form does not say what to do.")
        return "Saved."

    return _act(request, reverse("term", args=[collection.name, found.pk]), change)


@require_POST
@needs(Right.TIDY_TAGS)
def settle(request: HttpRequest, collection: Collection, tag: int) -> HttpResponse:
    found = get_object_or_404(collection.tags, pk=tag)

    def change() -> str:
        match request.POST.get("do", "map"):
            case "add":
                editing.add_term(collection, found.name)
                return f"“{found}” is in the vocabulary."
            case "dismiss":
                closing.dismiss(found)
                return f"“{found}” is blocked."
        closing.map_to(found, target := _chosen(request, collection), request.user.get_username())
        return f"“{found}” now gives “{target}”."

    return _act(request, reverse("unsettled-tags", args=[collection.name]), change)


@require_POST
@needs(Right.TIDY_TAGS)
def judge_pair(request: HttpRequest, collection: Collection, tag: int, other: int) -> HttpResponse:
    # An earlier row of the list may have merged either.
    found = [get_object_or_404(collection.tags, pk=pk) for pk in (tag, other)]
    source, target = (one.merged_into or one for one in found)

    def change() -> str:
        if source == target:
            return f"Both are already “{target}”."
        if request.POST.get("do") not in ("merge", "merge back"):
            editing.link(source, Relation.DISTINCT, target)
            return f"“{source}” and “{target}” stay apart."
        gone, kept = (source, target) if request.POST["do"] == "merge" else (target, source)
        tags.merge(gone, kept, request.user.get_username())
        return f"“{gone}” is merged into “{kept}”."

    return _act(request, reverse("duplicate-tags", args=[collection.name]), change)


@require_POST
@needs(Right.CONFIGURE)
def configure(request: HttpRequest, collection: Collection) -> HttpResponse:
    def change() -> str:
        match request.POST.get("do"):
            case "close":
                closing.close(collection)
            case "open":
                closing.reopen(collection)
            case "add all":
                closing.add_all(collection)
            case "language":
                set_language(collection, request.POST.get("language", ""), request.user.get_username())
            case _:
                raise Refusal("The form does not say what to do.")
        return "Saved."

    return _act(request, reverse("vocabulary-settings", args=[collection.name]), change)
