import logging
import os
import socket
import time
from collections.abc import Callable
from functools import partial
from typing import Any

from django.db import close_old_connections

from recommender.imports import uploads
from recommender.runs import listening
from recommender.runs.sweep import sweep
from recommender.schedule import delete_stray_files, retrain_due
from tagsite import commands
from tagsite.supervisor import stop_requests

logger = logging.getLogger(__name__)


class Command(commands.Command):
    # A loop and not Celery beat, since the sweep is needed most when the broker or the workers are not well.
    help = "Sets lost runs going again, starts scheduled retraining and clears away stray files."

    def handle(self, **options: Any) -> None:
        report = partial(listening.report, f"{os.getpid()}@{socket.gethostname()}", ["schedule"])
        seconds_between: dict[Callable[[], None], float] = {
            report: listening.SECONDS,
            sweep: 2,
            retrain_due: 30,
            delete_stray_files: 3600,
            uploads.delete_stale: 3600,
        }
        due = dict.fromkeys(seconds_between, 0.0)
        with stop_requests() as stop:
            while not stop.wait(0.5):
                for chore in [chore for chore, when in due.items() if when <= time.monotonic()]:
                    due[chore] = time.monotonic() + seconds_between[chore]
                    try:
                        close_old_connections()
                        chore()
                    except Exception:
                        logger.exception("A chore failed, and will be tried again")
