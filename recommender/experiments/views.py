import orjson
from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.http import require_GET

from catalog.access import Right, for_viewers, rights_of
from catalog.models import Collection
from core.downloads import csv_download, download
from core.paging import requested_page
from recommender.experiments.document import CSV_HEADER, Report, csv_rows, record_rows
from recommender.experiments.reports import listed, reports_of
from runs.jobs import EVALUATE, TUNE


@require_GET
@for_viewers
def reports(request: HttpRequest, collection: Collection) -> HttpResponse:
    runs = collection.runs.brief()
    context = {
        "collection": collection,
        "page": requested_page(request, listed(reports_of(collection)), size=20),
        "under_way": runs.filter(kind=EVALUATE).active() if rights_of(request).has(Right.TRAIN) else [],
        "tunings": runs.filter(kind=TUNE)[:8] if rights_of(request).has(Right.TRAIN) else [],
    }
    return render(request, "recommender/reports.html", context)


@require_GET
@for_viewers
def report(request: HttpRequest, collection: Collection, report: int) -> HttpResponse:
    run = get_object_or_404(reports_of(collection), pk=report)
    document = Report.model_validate(run.result)
    context = {"collection": collection, "run": run, "report": document, "record": record_rows(document)}
    return render(request, "recommender/report.html", {**context, "tab": "reports"})


@require_GET
@for_viewers
def report_json(request: HttpRequest, collection: Collection, report: int) -> StreamingHttpResponse:
    run = get_object_or_404(reports_of(collection), pk=report)
    content = orjson.dumps(run.result, option=orjson.OPT_INDENT_2)
    return download(f"{collection.name}-report-{run.pk}.json", [content], "application/json")


@require_GET
@for_viewers
def report_csv(request: HttpRequest, collection: Collection, report: int) -> StreamingHttpResponse:
    run = get_object_or_404(reports_of(collection), pk=report)
    rows = csv_rows(Report.model_validate(run.result))
    return csv_download(f"{collection.name}-report-{run.pk}.csv", CSV_HEADER, rows)
