import shlex
from typing import Any

from django.core.management.base import CommandParser

from catalog.models import Collection
from core import commands
from recommender.experiments.options import TuningOptions
from recommender.experiments.tuning import tuning_run
from recommender.management.options import add_flags, add_run_options, queued, read_flags
from recommender.training import parse_settings
from runs.foreground import run_here
from runs.queueing import send


class Command(commands.Command):
    help = "Searches a model's parameters on development data. Those given with --set stay as they are."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("collection")
        parser.add_argument("model")
        parser.add_argument("--json", action="store_true", help="print every trial as JSON")
        add_run_options(parser)
        add_flags(parser, TuningOptions)

    def handle(
        self, *, collection: str, model: str, params: list, queue: bool, json: bool, **flags: Any
    ) -> None:
        found = Collection.objects.named(collection)
        run = tuning_run(found, model, read_flags(flags, TuningOptions), parse_settings(params))
        if queue:
            self.stdout.write(queued(send(run), json))
        elif json:
            self.print_json(run_here(run).result)
        else:
            result = run_here(run).result
            settings = [f"--set={name}={value}" for name, value in sorted(result["params"].items())]
            training = shlex.join(["tagsite", "train", found.name, model, *settings])
            self.stdout.write(f"{result['summary']}\nTo train with the best parameters:\n  {training}")
