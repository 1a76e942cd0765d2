import re
import sys
from pathlib import Path
from typing import Any

from django.conf import settings
from django.contrib.auth.models import User
from django.core.management import call_command
from django.core.management.base import CommandParser

from catalog.models import Collection
from core import commands
from core.errors import Refusal
from recommender.experiments.options import ReportOptions
from recommender.experiments.reports import report_run
from recommender.training import training_run
from runs.foreground import run_here
from runs.queueing import send
from survey.models import Answer
from survey.sample import add_sample_study

SAMPLE = "sample"
ABOUT_THE_SAMPLE = (
    "A sample to try things on: well-known films with model-labelled tags. "
    "Its ready-made survey answers are simulated."
)


class Command(commands.Command):
    help = "Loads the given data, or on first use the sample; trains linear, and queues the slower models."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("data", nargs="?", help="a file or folder, which also names the collection")

    def handle(self, *, data: str | None, **options: Any) -> None:
        if data:
            name = re.sub(r"[^\w-]+", "-", Path(data).resolve().name.split(".")[0]).strip("-") or "data"
            self.train(self.load(name, data), genome={})
        # The first account is made when the site first serves.
        elif not User.objects.exists() and not Collection.objects.exclude(name=SAMPLE).exists():
            sample = self.load(SAMPLE, *sorted((settings.PACKAGE / "sample").iterdir()))
            sample.title, sample.description, sample.is_public = "Sample films", ABOUT_THE_SAMPLE, True
            sample.save()
            add_sample_study(sample)
            self.train(sample, genome={"use_encoder": False})  # so that a first start downloads nothing
            send(report_run(sample, ["linear", "hybrid"], ReportOptions(), {}))

    def load(self, name: str, *paths: str | Path) -> Collection:
        call_command("import_data", name, *paths, stdout=sys.stderr)
        return Collection.objects.named(name)

    def train(self, collection: Collection, genome: dict[str, Any]) -> None:
        try:
            run_here(training_run(collection, "linear", keep_params=True, only_if_changed=True))
        except Refusal as error:
            return self.say(f"Nothing was trained. {error}")
        send(training_run(collection, "blend", keep_params=True, only_if_changed=True))
        if Answer.objects.filter(rater__collection=collection).exists():
            send(training_run(collection, "genome", genome, keep_params=True, only_if_changed=True))
