"""What `evaluate` and `tune` share: options made from a pydantic model, and the answer to `--queue`."""

import json
from argparse import SUPPRESS
from typing import Any, TypeVar, get_origin

from django.core.management.base import CommandParser
from pydantic import BaseModel

from recommender.models import Run

Shape = TypeVar("Shape", bound=BaseModel)


def add_flags(parser: CommandParser, shape: type[BaseModel]) -> None:
    for name, field in shape.model_fields.items():
        how: dict[str, Any] = {"metavar": "N"}
        if field.annotation is bool:
            how = {"action": "store_true"}
        elif get_origin(field.annotation) is list:
            how = {"action": "extend", "nargs": "+", "metavar": "TAG"}
        words = f"{field.description} (default: {field.default})" if field.default else field.description
        parser.add_argument(
            f"--{name.replace('_', '-')}", default=SUPPRESS, help=str(words).replace("%", "%%"), **how
        )


def read_flags(given: dict[str, Any], shape: type[Shape]) -> Shape:
    return shape.model_validate({name: given[name] for name in shape.model_fields if name in given})


def queued(run: Run, as_json: bool) -> str:
    if as_json:
        return json.dumps({"run": run.pk, "status": run.status})
    return f"Run {run.pk} is queued. {run.status}".strip()
