"""Claims a run, does its job and records how it ended."""

import logging
import os
import socket
import traceback
from dataclasses import asdict
from pkgutil import resolve_name
from typing import Any

from django.db import InterfaceError, OperationalError, transaction
from django.db.models import Count, F, Q, Value
from django.db.models.functions import Coalesce
from django.utils import timezone

from core.errors import Refusal
from core.progress import Progress
from runs.jobs import IMPORT, Child
from runs.models import Run, RunQuerySet, State
from runs.progress import ClaimLost, RunProgress
from runs.queueing import end, send

logger = logging.getLogger(__name__)


def imports_ahead_of(run: Run) -> RunQuerySet:
    """Imports take turns, and everything else waits for them."""
    imports = Run.objects.active().filter(collection=run.collection_id, kind=IMPORT)
    return imports.filter(pk__lt=run.pk) if run.kind == IMPORT else imports


def claim(run_id: int) -> Run | None:
    """Of all who try, one gets the run."""
    run = Run.objects.select_related("collection").filter(pk=run_id, state=State.QUEUED).first()
    if run is None:
        return None
    row = Run.objects.filter(pk=run_id, state=State.QUEUED, claim=run.claim)
    if imports_ahead_of(run).exists():
        # The heartbeat keeps a waiting command's run from workers, which may not have its files.
        row.update(message="Waiting for an import to finish.", heartbeat=timezone.now())
        return None
    now = timezone.now()
    if not row.update(
        state=State.RUNNING,
        claim=F("claim") + 1,
        worker=f"{socket.gethostname()}:{os.getpid()}",
        heartbeat=now,
        started=Coalesce("started", Value(now)),
        message="",
    ):
        return None
    run.claim += 1
    return run


def execute(run_id: int, onlooker: Progress | None = None) -> bool:
    """False if the run was not there to be taken."""
    run = claim(run_id)
    if run is None:
        return False
    progress = RunProgress(run, onlooker or Progress())
    try:
        with progress.beating():
            outcome = resolve_name(run.job.path)(run, progress)
        _record(outcome, progress)
    except ClaimLost:
        pass
    except (OperationalError, InterfaceError):
        raise  # the database is away; the heartbeat has stopped, so the sweep will retry
    except Refusal as error:
        progress.write(state=State.FAILED, message=str(error), finished=timezone.now())
    except Exception as error:
        logger.exception("Run %s failed", run.pk)
        progress.lines.append(traceback.format_exc())
        message = f"{type(error).__name__}: {error}"
        progress.write(state=State.FAILED, message=message, finished=timezone.now())
    if run.parent_id:
        check_children(run.parent_id)
    else:
        tidy(run)
    return True


def tidy(run: Run) -> None:
    """What cannot be deleted now, the scheduler deletes later."""
    if run.job.tidy and (ended := Run.objects.brief().filter(pk=run.pk, finished__isnull=False).first()):
        try:
            resolve_name(run.job.tidy)(ended)
        except Exception as error:  # each storage has its own errors
            logger.warning("Run %s left files behind: %s", run.pk, error)


def _record(outcome: dict[str, Any] | list[Child], progress: RunProgress) -> None:
    if isinstance(outcome, dict):
        progress.write(state=State.DONE, result=outcome, progress=1, message="", finished=timezone.now())
        return
    run = progress.run
    with progress.while_ours():
        progress.write(state=State.WAITING)
        for child in outcome:
            send(Run.objects.create(collection=run.collection, parent=run, **asdict(child)))


@transaction.atomic
def check_children(parent_id: int) -> None:
    """Queues a waiting run again when its children are done, and fails it when one has failed."""
    parent = Run.objects.select_for_update().filter(pk=parent_id, state=State.WAITING).first()
    if parent is None:
        return
    if failed := parent.children.filter(state__in=[State.FAILED, State.CANCELLED]).first():
        end(parent.children.all(), State.CANCELLED, "Another part failed.")
        end(Run.objects.filter(pk=parent_id), State.FAILED, f"{failed}: {failed.message}")
        return
    parts = parent.children.aggregate(all=Count("pk"), done=Count("pk", filter=Q(state=State.DONE)))
    # A job that makes its children in rounds says how many to expect in all, as the fact "parts".
    expected = max(parts["all"], parent.facts.get("parts", 1))
    parent.message = f"{parts['done']} of {expected} parts are done."
    parent.progress = max(parent.progress, parts["done"] / (expected + 1))
    if parts["done"] == parts["all"]:
        parent.state, parent.heartbeat = State.QUEUED, timezone.now()
        send(parent)
    parent.save(update_fields=["message", "progress", "state", "heartbeat"])
