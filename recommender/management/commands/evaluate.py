from typing import Any

from django.core.management.base import CommandParser
from django.urls import reverse

from catalog.models import Collection
from core import commands
from recommender.experiments.document import Report, as_text
from recommender.experiments.options import ReportOptions
from recommender.experiments.reports import report_run
from recommender.learning.registry import MODELS
from recommender.management.options import add_flags, add_run_options, queued, read_flags
from recommender.training import parse_settings
from runs.foreground import run_here
from runs.queueing import send


class Command(commands.Command):
    help = "Compares suggesters, or relevance models, in a report. `--set MODEL.KEY=VALUE` is for one model."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("collection")
        parser.add_argument("models", nargs="+", metavar="model", help=", ".join(MODELS))
        parser.add_argument("--json", action="store_true", help="print the whole report as JSON")
        add_run_options(parser)
        add_flags(parser, ReportOptions)

    def handle(
        self, *, collection: str, models: list[str], params: list, queue: bool, json: bool, **flags: Any
    ) -> None:
        found = Collection.objects.named(collection)
        run = report_run(found, models, read_flags(flags, ReportOptions), parse_settings(params))
        if queue:
            self.stdout.write(queued(send(run), json))
            return
        run_here(run)
        if json:
            self.print_json(run.result)
        else:
            self.stdout.write(as_text(Report.model_validate(run.result)))
        self.say(f"The report's page is {reverse('report', args=[found.name, run.pk])}")
