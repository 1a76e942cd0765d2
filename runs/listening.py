"""Workers note which queues they listen on, so that a run which nobody will take can say so."""

import logging

from django.db import Error, connection, transaction
from django.db.models import Q
from django.utils import timezone

from runs.models import Listener

logger = logging.getLogger(__name__)

SECONDS = Listener.REPORTS_EVERY.total_seconds()


def report(worker: str, queues: list[str]) -> None:
    try:
        with transaction.atomic():
            Listener.objects.filter(Q(worker=worker) | ~Q(pk__in=Listener.objects.alive())).delete()
            Listener.objects.bulk_create(
                Listener(worker=worker, queue=q, seen=timezone.now()) for q in queues
            )
    except Error as error:
        logger.warning("The worker could not report to the database: %s", error)
    finally:
        connection.close()  # this process forks, and a connection must not be shared
