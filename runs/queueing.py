"""Asking for runs, and calling them off."""

import hashlib
import logging
from functools import partial
from pkgutil import resolve_name
from typing import Any

import orjson
from django.conf import settings
from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from catalog.models import Collection
from core.errors import NotReady
from runs.jobs import TASK
from runs.models import Run, RunQuerySet, State

logger = logging.getLogger(__name__)


def create(
    collection: Collection,
    kind: str,
    model: str = "",
    spec: dict[str, Any] | None = None,
    queue: str = "default",
) -> Run:
    """A new run, or the same one if it is already under way. Pass it to `send` or to `run_here`."""
    request = orjson.dumps([collection.pk, kind, model, spec], option=orjson.OPT_SORT_KEYS)
    run, _ = (
        Run.objects.active()
        .top_level()
        .get_or_create(
            fingerprint=hashlib.sha256(request).hexdigest(),
            defaults={
                "collection": collection,
                "kind": kind,
                "model": model,
                "spec": spec or {},
                "queue": queue,
            },
        )
    )
    return run


def send(run: Run) -> Run:
    """Tells the workers, once the row is committed."""
    transaction.on_commit(partial(_publish, run.pk, run.queue))
    return run


def _publish(run_id: int, queue: str) -> None:
    app = resolve_name(settings.TASK_APP)  # only here, so that other commands start without Celery

    try:
        with app.connection_for_write(connect_timeout=2) as broker:
            broker.ensure_connection(max_retries=0)
            app.send_task(TASK, [run_id], queue=queue, connection=broker, retry=False)
    except Exception as error:  # each broker has its own errors, and none of them loses the run
        logger.warning("Run %s will be sent again, as the broker failed: %s", run_id, error)


def end(runs: RunQuerySet, state: State, message: str) -> int:
    """A worker that is busy with one of them finds out at its next heartbeat."""
    return runs.active().update(state=state, message=message, finished=timezone.now())


def cancel(run: Run) -> None:
    """Cancels the run together with its parent or children, which are no use without it."""
    if run.job.is_owed and run.is_active:
        raise NotReady(f"“{run}” cannot be cancelled.")
    root = run.parent_id or run.pk
    end(Run.objects.filter(Q(pk=root) | Q(parent=root)), State.CANCELLED, "Cancelled.")
    run.refresh_from_db()
