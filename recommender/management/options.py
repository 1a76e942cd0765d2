"""What the commands that start runs share."""

from argparse import ArgumentTypeError

from django.core.management.base import CommandParser


def _setting(text: str) -> tuple[str, str]:
    key, equals, value = text.partition("=")
    if not equals:
        raise ArgumentTypeError(f"“{text}” is not KEY=VALUE")
    return key.strip(), value


def add_run_options(parser: CommandParser) -> None:
    parser.add_argument(
        "--set",
        type=_setting,
        action="append",
        default=[],
        dest="params",
        metavar="KEY=VALUE",
        help="a model's parameter",
    )
    parser.add_argument("--queue", action="store_true", help="hand it to a worker, and do not wait")
