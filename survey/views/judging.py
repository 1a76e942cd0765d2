"""Editors judge tags subjective or objective, and settle their differences."""

from bisect import bisect_left
from typing import Any, Literal

from django.contrib import messages
from django.db import transaction
from django.db.models import Exists, OuterRef
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.template.defaultfilters import pluralize
from django.views.decorators.http import require_GET, require_http_methods
from pydantic import BaseModel

from catalog.access import for_editors
from catalog.models import Collection, TagQuerySet
from core.downloads import csv_download
from core.stale_forms import REFUSAL
from survey.labels import Labels, judge_agreements, judge_name, kind_of, labels_by_tag
from survey.models import Answer, Study, TagKind, TagLabel
from survey.records.labels import LabelRecord, export_labels
from survey.views.access import Key

LISTS = {"open": "To label", "done": "Labelled by you", "differences": "Differences", "settled": "Settled"}
TAGS_A_PAGE = 50


class Listing(BaseModel):
    show: Literal["open", "done", "differences", "settled"] = "open"
    # A tag's key and not a page's number, since saving a page takes its tags off the list.
    start: str = ""


class Verdicts(BaseModel):
    kinds: dict[Key, TagKind]
    seen: dict[Key, TagKind | Literal[""]]  # what was stored when the page was made

    def stale(self, stored: dict[int, str]) -> list[int]:
        """The tags for which saving would undo a label that the judge has not seen."""
        seen = self.seen.items()
        return [
            tag
            for tag, was in seen
            if tag in self.kinds and stored.get(tag, "") not in (was, self.kinds[tag])
        ]


@require_http_methods(["GET", "POST"])
@for_editors
def tag_labels(request: HttpRequest, collection: Collection) -> HttpResponse:
    listing, own_name = Listing.model_validate(request.GET.dict()), judge_name(collection, request.user)
    judge = TagLabel.SETTLED if listing.show in ("differences", "settled") else own_name
    given, stale = Verdicts(kinds={}, seen={}), list[int]()
    if request.method == "POST":
        given = Verdicts.model_validate({"kinds": _by_tag(request, "tag-"), "seen": _by_tag(request, "was-")})
        saved, stale = _store(collection, judge, given)
        if saved:
            messages.success(request, f"Saved {saved} label{pluralize(saved)}.")
        if not stale:
            return redirect(request.get_full_path())

    labels = labels_by_tag(collection)
    lists: dict[str, list[tuple[str, int, str]]] = {name: [] for name in LISTS}
    surveyed = sorted(_surveyed(collection).values_list("key", "pk", "name"))
    for tag in surveyed:
        for name in _lists_of(labels.get(tag[1], {}), own_name):
            lists[name].append(tag)
    tags = lists[listing.show]
    first = bisect_left(tags, (listing.start,))
    if tags and first == len(tags) and not stale:  # the last page is labelled, and some before it are not
        return redirect(f"{request.path}?show={listing.show}")
    end = first + TAGS_A_PAGE
    # A refused form comes back with its own rows, though some have moved to another list.
    page = [tag for tag in surveyed if tag[1] in given.seen] if stale else tags[first:end]
    rows = [_row(key, name, labels.get(key, {}), judge, own_name) for _, key, name in page]
    for row in rows:
        typed = given.kinds.get(row["key"])
        row["is_stale"] = row["key"] in stale
        row["chosen"] = typed if typed and typed != given.seen.get(row["key"]) else row["stored"]
    kinds = [kind_of(of_tag) for of_tag in labels.values()]
    context = {
        "collection": collection,
        "tab": "studies",
        "show": listing.show,
        "settling": judge == TagLabel.SETTLED,
        "lists": [(name, label, len(lists[name])) for name, label in LISTS.items()],
        "back": tags[max(0, first - TAGS_A_PAGE)][0] if first else None,
        "more": tags[end][0] if end < len(tags) else None,
        "rows": rows,
        "refusal": REFUSAL if stale else "",
        "own_name": own_name,
        "kinds": TagKind.values,
        "totals": {kind or "unsettled": kinds.count(kind) for kind in [*TagKind.values, None]},
        "agreements": judge_agreements(labels),
        "judges": sorted({name for of_tag in labels.values() for name in of_tag}),
    }
    return render(request, "survey/labels.html", context)


def _by_tag(request: HttpRequest, prefix: str) -> dict[str, object]:
    fields = request.POST.dict().items()
    return {name.removeprefix(prefix): value for name, value in fields if name.startswith(prefix)}


def _lists_of(labels: Labels, own_name: str) -> list[str]:
    if own_name not in labels:
        return ["open"]
    names = ["done"]
    if len(set(labels.values())) > 1:
        names.append("settled" if TagLabel.SETTLED in labels else "differences")
    return names


def _row(key: int, name: str, labels: Labels, judge: str, own_name: str) -> dict[str, Any]:
    # A judge sees what others said only when settling, and after their own label, so that it is independent.
    others = sorted(label for label in labels.items() if judge == TagLabel.SETTLED != label[0])
    return {
        "key": key,
        "name": name,
        "stored": labels.get(judge),
        "others": others if own_name in labels else [],
    }


def _surveyed(collection: Collection) -> TagQuerySet:
    answered, asked, labelled = (
        Exists(rows.filter(tag=OuterRef("pk")))
        for rows in (Answer.objects, Study.tags.through.objects, TagLabel.objects)
    )
    return collection.tags.in_use().filter(answered | asked | labelled)


@transaction.atomic
def _store(collection: Collection, judge: str, given: Verdicts) -> tuple[int, list[int]]:
    """How many were saved, or else the stale tags that kept them all from it."""
    kinds = given.kinds
    tags = list(collection.tags.in_use().filter(pk__in=kinds).order_by("pk").select_for_update(no_key=True))
    stored = dict(TagLabel.objects.filter(tag__in=tags, judge=judge).values_list("tag", "kind"))
    if stale := [tag for tag in given.stale(stored) if tag in stored]:
        return 0, stale
    TagLabel.objects.bulk_create(
        [TagLabel(tag=tag, judge=judge, kind=kinds[tag.pk]) for tag in tags],
        update_conflicts=True,
        update_fields=["kind"],
        unique_fields=["tag", "judge"],
    )
    return len(tags), []


@require_GET
@for_editors
def download_labels(request: HttpRequest, collection: Collection) -> HttpResponseBase:
    rows = [list(label.values()) for label in export_labels(collection)]
    return csv_download(f"{collection.name}-tag-labels.csv", list(LabelRecord.model_fields), rows)
