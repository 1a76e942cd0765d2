import os
import warnings
from pkgutil import resolve_name
from typing import Any

from celery.exceptions import SecurityWarning
from django.conf import settings
from django.core.management.base import CommandParser
from django.db import connections

from core import commands


class Command(commands.Command):
    help = "Runs a Celery worker, which does imports, training, tuning and reports."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "--queues", default="default,gpu", help="neural models train on `gpu` (default: both)"
        )
        parser.add_argument(
            "--concurrency",
            type=commands.whole_number(1, 256),
            default=1,
            help="runs at once; each uses every core",
        )
        parser.add_argument("--name", default=f"{os.getpid()}@%h", help="its name in Celery")

    def handle(self, *, queues: str, concurrency: int, name: str, **options: Any) -> None:
        connections.close_all()
        os.environ["CELERY_SKIP_CHECKS"] = "1"
        # Celery's warning about root is there for pickled messages, and this app accepts only JSON.
        warnings.simplefilter("ignore", SecurityWarning)
        chosen = [f"--queues={queues}", f"--concurrency={concurrency}", f"--hostname={name}"]
        resolve_name(settings.TASK_APP).worker_main(
            ["--quiet", "worker", *chosen, "--without-gossip", "--without-mingle", "--without-heartbeat"]
        )
