import logging
from typing import Any

from django.db import close_old_connections

from recommender.runs.sweep import sweep
from recommender.schedule import retrain_due
from tagsite import commands
from tagsite.supervisor import stop_requests

logger = logging.getLogger(__name__)

SECONDS = 2


class Command(commands.Command):
    help = "Sets lost runs going again, and starts scheduled retraining. It needs no free worker, unlike Celery beat."

    def handle(self, **options: Any) -> None:
        with stop_requests() as stop:
            while not stop.is_set():
                for chore in (sweep, retrain_due):
                    try:
                        close_old_connections()
                        chore()
                    except Exception:
                        logger.exception("%s failed, and will be tried again", chore.__name__)
                stop.wait(SECONDS)
