from datetime import datetime
from typing import Any

from drf_spectacular.utils import extend_schema
from pydantic import BaseModel, ConfigDict, Field
from rest_framework.request import Request
from rest_framework.response import Response

from recommender.learning.registry import MODELS
from recommender.models import Run, State
from recommender.runs.queueing import cancel, send
from recommender.training import params_type_of, training_run
from tagsite.api.paging import Paging, page_of, paged_response
from tagsite.api.schema import query_parameters
from tagsite.api.views import CollectionAPIView
from tagsite.errors import Missing
from tagsite.models import Scope


class NewRun(BaseModel):
    model_config = ConfigDict(extra="forbid", json_schema_extra={"examples": [{"model": "linear"}]})

    model: str = Field(description=f"One of {', '.join(MODELS)}.")
    params: dict[str, Any] = Field({}, description="`models/` lists each model's parameters.")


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


class ModelInfo(BaseModel):
    model: str
    summary: str
    version: int | None = Field(description="The live one, if it has been trained.")
    params: dict[str, Any] = Field(description="A JSON schema for each parameter.")


def run_response(run: Run, status: int = 200) -> Response:
    return Response(dict(RunInfo.model_validate(run)), status)


class Models(CollectionAPIView):
    @extend_schema("list_models", query_parameters(Paging), responses=page_of(ModelInfo))
    def get(self, request: Request) -> Response:
        """Every model, with its parameters and its live version."""
        live = dict(self.collection.versions.filter(is_live=True).values_list("model", "number"))

        def present(name: str) -> dict[str, Any]:
            params = params_type_of(name).model_json_schema()["properties"]
            return {
                "model": name,
                "summary": MODELS[name].summary,
                "version": live.get(name),
                "params": params,
            }

        return paged_response(request, list(MODELS), self.query(Paging), present)


class RunView(CollectionAPIView):
    read_scope = write_scope = Scope.TRAIN

    def find(self, run: int) -> Run:
        if found := self.collection.runs.filter(pk=run).first():
            return found
        raise Missing(f"This collection has no run {run}.")


class Runs(RunView):
    @extend_schema("list_runs", query_parameters(Paging), responses=page_of(RunSummary))
    def get(self, request: Request) -> Response:
        """Runs, newest first."""
        runs = self.collection.runs.top_level().brief()
        return paged_response(
            request, runs, self.query(Paging), lambda run: dict(RunSummary.model_validate(run))
        )

    @extend_schema("start_run", request=NewRun, responses={202: RunInfo})
    def post(self, request: Request) -> Response:
        """Trains a model on a worker. If the same run is already under way, this returns that one."""
        asked = self.body(NewRun)
        return run_response(send(training_run(self.collection, asked.model, asked.params)), 202)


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
