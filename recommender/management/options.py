"""What the commands that start runs share."""

import json
from argparse import SUPPRESS
from typing import Any, TypeVar, get_origin

from django.core.management.base import CommandParser
from pydantic import BaseModel

from runs.models import Run

Shape = TypeVar("Shape", bound=BaseModel)


def add_run_options(parser: CommandParser) -> None:
    parser.add_argument(
        "--set", action="append", default=[], dest="params", metavar="KEY=VALUE", help="a model's parameter"
    )
    parser.add_argument("--queue", action="store_true", help="hand it to a worker, and do not wait")


def add_flags(parser: CommandParser, shape: type[BaseModel]) -> None:
    """One for each of the shape's fields."""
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
