from datetime import datetime
from typing import Any

from django.urls import path
from drf_spectacular.utils import extend_schema
from pydantic import BaseModel, ConfigDict, Field
from rest_framework.request import Request
from rest_framework.response import Response

from catalog.access import Right
from catalog.api.base import CollectionAPIView
from core.errors import Missing
from runs.models import Run, State
from runs.queueing import cancel


class RunSummary(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    id: int
    kind: str
    model: str
    state: State = Field(description="A report or tuning is `waiting` for its parts, then `queued` again.")
    progress: float = Field(description="From 0 to 1.")
    created: datetime
    started: datetime | None
    finished: datetime | None


class RunInfo(RunSummary):
    status: str = Field(description="What it is doing, or why it failed.")
    seconds_left: float | None
    log: str
    curves: dict[str, list[list[float]]]
    facts: dict[str, Any]
    result: dict[str, Any] = Field(description="For training, the new `version`.")


def run_response(run: Run, status: int = 200) -> Response:
    return Response(dict(RunInfo.model_validate(run)), status)


class RunView(CollectionAPIView):
    read_right = write_right = Right.TRAIN

    def find(self, run: int) -> Run:
        if found := self.collection.runs.filter(pk=run).first():
            return found
        raise Missing(f"This collection has no run {run}.")


class OneRun(RunView):
    @extend_schema("get_run", responses=RunInfo)
    def get(self, request: Request, run: int) -> Response:
        """A run's state, progress and log. Ask again until `finished` is set."""
        return run_response(self.find(run))


class CancelRun(RunView):
    @extend_schema("cancel_run", request=None, responses=RunInfo)
    def post(self, request: Request, run: int) -> Response:
        """Stops a run. The live version keeps serving."""
        found = self.find(run)
        cancel(found)
        return run_response(found)


urlpatterns = [
    path("collections/<str:collection>/runs/<int:run>/", OneRun.as_view(), name="api-run"),
    path("collections/<str:collection>/runs/<int:run>/cancel/", CancelRun.as_view(), name="api-run-cancel"),
]
