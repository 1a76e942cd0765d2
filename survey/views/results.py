"""A collection's studies, its raters' disagreement, and the answers as a file."""

from typing import Any

from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import render
from django.views.decorators.http import require_GET

from catalog.access import Right, for_viewers, needs, rights_of
from catalog.models import Collection
from core.downloads import csv_download, rows_of
from core.errors import Missing
from core.paging import requested_page
from survey.disagreement import showing
from survey.disagreement.raters import rater_figures, sorted_raters
from survey.disagreement.report import disagreement, selected_table
from survey.models import Answer, Study
from survey.progress import with_progress
from survey.records.answers import SOURCES, answer_rows
from survey.selection import Selection

RATER_COLUMNS = ["answers", "compared", "bias", "spread", "distance", "agreement"]


@require_GET
@for_viewers
def studies(request: HttpRequest, collection: Collection) -> HttpResponse:
    context: dict[str, Any] = {
        "collection": collection,
        "offered": collection.studies.filter(status=Study.Status.OPEN, listed=True).order_by("title"),
        "has_answers": Answer.objects.of(collection).exists(),
    }
    if rights_of(request).has(Right.RUN_STUDIES):
        context["studies"] = with_progress(collection.studies.order_by("-pk"))
    return render(request, "survey/studies.html", context)


@require_GET
@for_viewers
def disagreement_page(request: HttpRequest, collection: Collection) -> HttpResponse:
    selection = Selection.model_validate(request.GET.dict())
    studies = collection.studies.exclude(status=Study.Status.DRAFT).order_by("title")
    if not any(map(rights_of(request).has, [Right.RUN_STUDIES, Right.SEE_RATERS])):
        studies = studies.filter(listed=True)
    context: dict[str, Any] = {"collection": collection, "selection": selection, "studies": studies}
    try:
        table = selected_table(collection, selection)
    except Missing as error:
        return render(request, "survey/disagreement.html", context | {"missing": error}, status=error.status)
    report = disagreement(collection, table, sees_raters=rights_of(request).has(Right.SEE_RATERS))
    context |= {
        "report": report,
        "simulated": showing.simulated_notice(report),
        "headlines": showing.headlines(report),
        "kinds": [(kind, one.pairs, showing.with_interval(one)) for kind, one in report.by_kind.items()],
        "verdict": showing.kind_verdict(report),
        "charts": showing.charts(report),
    }
    if rights_of(request).has(Right.SEE_RATERS):
        order = request.GET.get("order", "")
        order = order if order.removeprefix("-") in RATER_COLUMNS else "-answers"
        raters = sorted_raters(rater_figures(collection, table), order)
        context |= {"page": requested_page(request, raters, 20), "order": order, "columns": RATER_COLUMNS}
    return render(request, "survey/disagreement.html", context)


@require_GET
@needs(Right.SEE_RATERS)
def download_answers(request: HttpRequest, collection: Collection) -> HttpResponseBase:
    """All of them, with columns that say which count."""
    selection = Selection.model_validate(request.GET.dict())
    answers = selection.narrow(collection, Answer.objects.of(collection))
    return csv_download(
        f"{collection.name}-answers.csv", list(SOURCES), rows_of(answer_rows(answers), SOURCES.values())
    )
