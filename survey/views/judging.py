"""Editors judge tags subjective or objective, and settle their differences."""

from bisect import bisect_left
from typing import Literal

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
from survey.labels import Labels, judge_agreements, kind_of, labels_by_tag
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


@require_http_methods(["GET", "POST"])
@for_editors
def tag_labels(request: HttpRequest, collection: Collection) -> HttpResponse:
    listing, own_name = Listing.model_validate(request.GET.dict()), request.user.get_username()
    judge = TagLabel.SETTLED if listing.show in ("differences", "settled") else own_name
    if request.method == "POST":
        given = {name[4:]: kind for name, kind in request.POST.dict().items() if name.startswith("tag-")}
        if saved := _store(collection, judge, Verdicts.model_validate({"kinds": given}).kinds):
            messages.success(request, f"Saved {saved} label{pluralize(saved)}.")
        return redirect(request.get_full_path())

    labels = labels_by_tag(collection)
    lists: dict[str, list[tuple[str, int, str]]] = {name: [] for name in LISTS}
    for tag in sorted(_surveyed(collection).values_list("key", "pk", "name")):
        for name in _lists_of(labels.get(tag[1], {}), own_name):
            lists[name].append(tag)
    tags = lists[listing.show]
    first = bisect_left(tags, (listing.start,))
    if tags and first == len(tags):  # the last page is labelled, and some before it are not
        return redirect(f"{request.path}?show={listing.show}")
    end = first + TAGS_A_PAGE
    kinds = [kind_of(given) for given in labels.values()]
    context = {
        "collection": collection,
        "tab": "studies",
        "show": listing.show,
        "settling": judge == TagLabel.SETTLED,
        "lists": [(name, label, len(lists[name])) for name, label in LISTS.items()],
        "back": tags[max(0, first - TAGS_A_PAGE)][0] if first else None,
        "more": tags[end][0] if end < len(tags) else None,
        "rows": [_row(key, name, labels.get(key, {}), judge) for _, key, name in tags[first:end]],
        "kinds": TagKind.values,
        "totals": {kind or "unsettled": kinds.count(kind) for kind in [*TagKind.values, None]},
        "agreements": judge_agreements(labels),
        "judges": sorted({name for given in labels.values() for name in given}),
    }
    return render(request, "survey/labels.html", context)


def _lists_of(labels: Labels, own_name: str) -> list[str]:
    names = ["done" if own_name in labels else "open"]
    if len(set(labels.values())) > 1:
        names.append("settled" if TagLabel.SETTLED in labels else "differences")
    return names


def _row(key: int, name: str, labels: Labels, judge: str) -> dict[str, object]:
    # A judge sees what others said only when settling, so that their own labels are independent.
    others = sorted(label for label in labels.items() if judge == TagLabel.SETTLED != label[0])
    return {"key": key, "name": name, "chosen": labels.get(judge), "others": others}


def _surveyed(collection: Collection) -> TagQuerySet:
    answered, asked, labelled = (
        Exists(rows.filter(tag=OuterRef("pk")))
        for rows in (Answer.objects, Study.tags.through.objects, TagLabel.objects)
    )
    return collection.tags.in_use().filter(answered | asked | labelled)


@transaction.atomic
def _store(collection: Collection, judge: str, kinds: dict[int, TagKind]) -> int:
    tags = collection.tags.in_use().filter(pk__in=kinds)
    TagLabel.objects.bulk_create(
        [TagLabel(tag=tag, judge=judge, kind=kinds[tag.pk]) for tag in tags],
        update_conflicts=True,
        update_fields=["kind"],
        unique_fields=["tag", "judge"],
    )
    return len(tags)


@require_GET
@for_editors
def download_labels(request: HttpRequest, collection: Collection) -> HttpResponseBase:
    rows = [list(label.values()) for label in export_labels(collection)]
    return csv_download(f"{collection.name}-tag-labels.csv", list(LabelRecord.model_fields), rows)
