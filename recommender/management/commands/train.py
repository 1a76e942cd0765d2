from typing import Any

from django.core.management.base import CommandParser

from catalog.models import Collection
from core import commands
from recommender.learning.registry import MODELS
from recommender.management.options import add_run_options
from recommender.training import params_by_model, parse_settings, training_run
from runs.foreground import run_here
from runs.queueing import send


class Command(commands.Command):
    help = "Trains models. Each new version goes live under its model's name."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("collection")
        parser.add_argument("models", nargs="+", metavar="model", help=", ".join(MODELS))
        parser.add_argument(
            "--keep-params",
            action="store_true",
            help="start from the live version's parameters, not the defaults",
        )
        add_run_options(parser)

    def handle(
        self, *, collection: str, models: list[str], params: list, queue: bool, **options: Any
    ) -> None:
        found = Collection.objects.named(collection)
        for model, its_params in params_by_model(models, parse_settings(params)).items():
            run = training_run(found, model, its_params, keep_params=options["keep_params"])
            if queue:
                self.stdout.write(f"{model}: run {send(run).pk} is queued. {run.status}".strip())
            else:
                run_here(run)
                self.stdout.write(
                    f"{model}: version {run.result['version']} is live, after {run.seconds:.1f} s"
                )
