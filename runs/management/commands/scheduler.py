import logging
import os
import socket
import time
from collections.abc import Callable
from functools import partial
from pkgutil import resolve_name
from typing import Any

from django.conf import settings
from django.db import close_old_connections

from core import commands
from core.commands import stop_requests
from runs import listening
from runs.sweep import sweep

logger = logging.getLogger(__name__)


class Command(commands.Command):
    # A loop and not Celery beat, since the sweep is needed most when the broker or the workers are not well.
    help = "Sets lost runs going again, starts scheduled retraining and clears away stray files."

    def handle(self, **options: Any) -> None:
        report = partial(listening.report, f"{os.getpid()}@{socket.gethostname()}", ["schedule"])
        seconds_between: dict[Callable[[], None], float] = {
            report: listening.SECONDS,
            sweep: 2,
            **{resolve_name(path): seconds for path, seconds in settings.CHORES.items()},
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
