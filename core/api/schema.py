"""What the OpenAPI schema needs to know about our errors and query strings."""

from typing import Any

from drf_spectacular.openapi import AutoSchema
from drf_spectacular.utils import OpenApiParameter, OpenApiResponse
from pydantic import BaseModel

from core.api.problems import CONTENT_TYPE, Problem


class Schema(AutoSchema):
    def get_summary(self) -> str:
        """The docstring's first sentence, which the reference shows beside each address."""
        return self._docstring_parts()[0].removesuffix(".")

    def get_description(self) -> str:  # type: ignore[override]  # as drf-spectacular has it
        return self._docstring_parts()[2]

    def _docstring_parts(self) -> tuple[str, str, str]:
        return " ".join(super().get_description().split()).partition(". ")

    def _get_response_bodies(self, direction: Any = "response") -> Any:
        refusal = OpenApiResponse(Problem, description="`detail` says what is wrong.")
        problems = self._get_response_for_code(refusal, "4XX", [CONTENT_TYPE], direction)
        return {**super()._get_response_bodies(direction), "4XX": problems}


def query_parameters(model: type[BaseModel]) -> list[OpenApiParameter]:
    """For `extend_schema(parameters=…)`, from the model that the view passes to `self.query`."""
    schema = model.model_json_schema()
    return [
        OpenApiParameter(
            name, field, required=name in schema.get("required", ()), description=field.get("description", "")
        )
        for name, field in schema["properties"].items()
    ]
