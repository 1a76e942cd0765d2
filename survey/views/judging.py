"""Editors judge tags subjective or objective, and settle their differences."""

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
from survey.labels import Labels, judge_agreements, kind_of, labels_by_tag
from survey.models import Answer, Study, TagKind, TagLabel
from survey.records.labels import LabelRecord, export_labels
from survey.views.access import Key
from tagsite.api.paging import requested_page
from tagsite.downloads import csv_download

LISTS = {"open": "To label", "differences": "Differences", "done": "Labelled by you"}


class Listing(BaseModel):
    show: Literal["open", "differences", "done"] = "open"


class Verdicts(BaseModel):
    kinds: dict[Key, TagKind]


@require_http_methods(["GET", "POST"])
@for_editors
def tag_labels(request: HttpRequest, collection: Collection) -> HttpResponse:
    show, own_name = Listing.model_validate(request.GET.dict()).show, request.user.get_username()
    judge = TagLabel.SETTLED if show == "differences" else own_name
    if request.method == "POST":
        given = {name[4:]: kind for name, kind in request.POST.dict().items() if name.startswith("tag-")}
        if saved := _store(collection, judge, Verdicts.model_validate({"kinds": given}).kinds):
            messages.success(request, f"Saved {saved} label{pluralize(saved)}.")
        return redirect(request.get_full_path())

    labels = labels_by_tag(collection)
    tags = list(_surveyed(collection).order_by("key").values_list("pk", "name"))
    # A judge sees what others said only on the page for settling, so that their own labels are independent.
    differences = [tag for tag in tags if len(set(labels.get(tag[0], {}).values())) > 1]
    lists = {
        "open": [tag for tag in tags if own_name not in labels.get(tag[0], {})],
        "differences": sorted(differences, key=lambda tag: TagLabel.SETTLED in labels[tag[0]]),
        "done": [tag for tag in tags if own_name in labels.get(tag[0], {})],
    }
    page = requested_page(request, lists[show])
    if lists[show] and not page.rows:  # labelling shortens the list
        return redirect(f"{request.path}?show={show}")
    kinds = [kind_of(given) for given in labels.values()]
    context = {
        "collection": collection,
        "tab": "studies",
        "show": show,
        "lists": [(name, label, len(lists[name])) for name, label in LISTS.items()],
        "page": page,
        "rows": [_row(key, name, labels.get(key, {}), judge) for key, name in page.rows],
        "kinds": TagKind.values,
        "totals": {kind or "unsettled": kinds.count(kind) for kind in [*TagKind.values, None]},
        "agreements": judge_agreements(labels),
        "judges": sorted({name for given in labels.values() for name in given}),
    }
    return render(request, "survey/labels.html", context)


def _row(key: int, name: str, labels: Labels, judge: str) -> dict[str, object]:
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
