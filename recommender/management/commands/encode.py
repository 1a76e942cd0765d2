from typing import Any

from django.core.management.base import CommandParser

from catalog.models import Collection
from core import commands
from recommender.vectors.encoding import encoding_run
from runs.foreground import run_here
from runs.queueing import send


class Command(commands.Command):
    help = "Encodes the items that are new or changed, for search by meaning and similar items."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("collection")
        parser.add_argument(
            "--queue", action="store_true", help="leave it to the workers, and return at once"
        )

    def handle(self, *, collection: str, queue: bool, **options: Any) -> None:
        run = encoding_run(Collection.objects.named(collection))
        if queue:
            self.stdout.write(f"Run {send(run).pk} is queued. {run.status}".strip())
        else:
            result = run_here(run).result
            self.stdout.write(
                f"{result['searchable']:,} items can be found by meaning; {result['encoded']:,} encoded now."
            )
