from typing import Any

from drf_spectacular.utils import extend_schema
from pydantic import BaseModel, ConfigDict, Field
from rest_framework.request import Request
from rest_framework.response import Response

from catalog.api.base import CollectionAPIView
from core.api.schema import query_parameters
from core.paging import Paging, page_of, paged_response
from recommender.learning.registry import MODELS
from recommender.training import params_type_of, training_run
from runs.api import RunInfo, RunSummary, RunView, run_response
from runs.queueing import send


class NewRun(BaseModel):
    model_config = ConfigDict(extra="forbid", json_schema_extra={"examples": [{"model": "linear"}]})

    model: str = Field(description=f"One of {', '.join(MODELS)}.")
    params: dict[str, Any] = Field({}, description="`models/` lists each model's parameters.")
    keep_params: bool = Field(
        False, description="Start from the live version's parameters, not the defaults."
    )


class ModelInfo(BaseModel):
    model: str
    summary: str
    version: int | None = Field(description="The live one, if it has been trained.")
    params: dict[str, Any] = Field(description="A JSON schema for each parameter.")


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
        run = training_run(self.collection, asked.model, asked.params, keep_params=asked.keep_params)
        return run_response(send(run), 202)
