"""What the product's commands share."""

import signal
import threading
from argparse import ArgumentTypeError
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import orjson
from django.core.management.base import BaseCommand, CommandError
from pydantic import ValidationError
from rich import progress
from rich.console import Console

from core.errors import Refusal, describe


class Command(BaseCommand):
    """Results go to standard output; progress and messages go to standard error."""

    requires_system_checks = []
    suppressed_base_arguments = {
        *("--version", "--verbosity", "--settings", "--pythonpath"),
        *("--traceback", "--no-color", "--force-color"),
    }

    def execute(self, *args: Any, **options: Any) -> Any:
        try:
            return super().execute(*args, **options)
        except Refusal as error:
            raise CommandError(str(error)) from error
        except ValidationError as error:
            raise CommandError(describe(error)) from error

    def say(self, message: str) -> None:
        self.stderr.write(message, style_func=str)

    def print_json(self, value: Any) -> None:
        self.stdout.write(
            orjson.dumps(value, option=orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_INDENT_2).decode()
        )


def whole_number(least: int, most: int) -> Callable[[str], int]:
    """A type for an option."""

    def parse(text: str) -> int:
        if not (text.isdecimal() and least <= int(text) <= most):
            raise ArgumentTypeError(f"must be a whole number from {least} to {most}")
        return int(text)

    return parse


@contextmanager
def progress_bar() -> Iterator[Callable[[float, str], None]]:
    """Yields `step(done, message)`, with `done` from 0 to 1. Shows only on a terminal."""
    console = Console(stderr=True)
    with progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeRemainingColumn(),
        console=console,
        transient=True,
        redirect_stdout=False,
        disable=not console.is_terminal,
    ) as bar:
        task = bar.add_task("", total=1)
        yield lambda done, message: bar.update(task, completed=done, description=message)


@contextmanager
def stop_requests() -> Iterator[threading.Event]:
    """An event that Ctrl-C, a closed terminal or a `kill` sets."""
    stop = threading.Event()
    numbers = [signal.SIGINT, signal.SIGTERM, signal.SIGHUP]
    before = [signal.signal(number, lambda *_: stop.set()) for number in numbers]
    try:
        yield stop
    finally:
        for number, handler in zip(numbers, before, strict=True):
            signal.signal(number, handler)
