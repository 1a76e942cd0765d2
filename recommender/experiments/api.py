from datetime import datetime
from typing import Any

from drf_spectacular.utils import extend_schema
from pydantic import BaseModel, ConfigDict, Field
from rest_framework.generics import get_object_or_404
from rest_framework.request import Request
from rest_framework.response import Response

from catalog.access import Right
from catalog.api.base import CollectionAPIView
from core.api.schema import query_parameters
from core.paging import Paging, page_of, paged_response
from recommender.experiments.document import Report
from recommender.experiments.options import ReportOptions
from recommender.experiments.reports import listed, report_run, reports_of
from runs.api import RunInfo, run_response
from runs.queueing import send


class NewReport(BaseModel):
    model_config = ConfigDict(
        extra="forbid", json_schema_extra={"examples": [{"models": ["linear", "hybrid"]}]}
    )

    models: list[str] = Field(min_length=1, max_length=50, description="Suggesters, or relevance models.")
    params: dict[str, Any] = Field(
        {}, description="A key is a parameter, for every model that has it, or `model.parameter`."
    )
    options: ReportOptions = ReportOptions()


class ReportSummary(BaseModel):
    id: int = Field(description="That of the run which made it.")
    title: str
    model: str = Field(description="The models that it compares.")
    summary: str
    finished: datetime


class Reports(CollectionAPIView):
    write_right = Right.TRAIN

    @extend_schema("list_reports", query_parameters(Paging), responses=page_of(ReportSummary))
    def get(self, request: Request) -> Response:
        """Finished reports, newest first."""
        return paged_response(request, listed(reports_of(self.collection)), self.query(Paging), dict)

    @extend_schema("start_report", request=NewReport, responses={202: RunInfo})
    def post(self, request: Request) -> Response:
        """Starts a report on the workers. When the run is done, the report has the run's `id`."""
        asked = self.body(NewReport)
        return run_response(send(report_run(self.collection, asked.models, asked.options, asked.params)), 202)


class OneReport(CollectionAPIView):
    @extend_schema("get_report", responses=Report)
    def get(self, request: Request, report: int) -> Response:
        """A whole report."""
        return Response(get_object_or_404(reports_of(self.collection), pk=report).result)
