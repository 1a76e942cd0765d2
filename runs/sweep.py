"""Finds runs whose message or worker was lost, and sets them going again."""

import socket
from datetime import timedelta

import psutil
from django.conf import settings
from django.db.models import F, Q
from django.utils import timezone

from runs.execution import check_children, tidy
from runs.models import Listener, Run, RunQuerySet, State
from runs.queueing import end, send

RESEND_AFTER = timedelta(seconds=10)


def sweep() -> None:
    requeue_dead()
    for run in _due_again():
        Run.objects.filter(pk=run.pk, state=State.QUEUED).update(heartbeat=timezone.now())
        send(run)


def _due_again() -> RunQuerySet:
    """Messages pile up on a queue that is busy or has no worker, so there each wait doubles the last."""
    now = timezone.now()
    busy = Run.objects.filter(state=State.RUNNING).values("queue")
    is_idle = Q(queue__in=Listener.objects.alive().values("queue")) & ~Q(queue__in=busy)
    silent = Run.objects.brief().filter(state=State.QUEUED, heartbeat__lt=now - RESEND_AFTER)
    waited = silent.alias(since_sent=now - F("heartbeat"), before_sent=F("heartbeat") - F("created"))
    return waited.filter(is_idle | Q(since_sent__gt=F("before_sent"))).order_by("pk")


def requeue_dead(blame: bool = True) -> None:
    """Without `blame`, the workers were stopped on purpose, which does not count against their runs."""
    for run in Run.objects.brief().filter(state=State.RUNNING):
        if _is_dead(run):
            _requeue(run, blame)
    for waiting in Run.objects.filter(state=State.WAITING).values_list("pk", flat=True):
        check_children(waiting)


def _is_dead(run: Run) -> bool:
    host, _, pid = run.worker.rpartition(":")
    has_exited = host == socket.gethostname() and not _is_alive(int(pid))
    return has_exited or run.heartbeat < timezone.now() - settings.RUN_SILENCE


def _is_alive(pid: int) -> bool:
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def _requeue(run: Run, blame: bool) -> None:
    row: RunQuerySet = Run.objects.filter(pk=run.pk, state=State.RUNNING, heartbeat=run.heartbeat)
    if blame and run.deaths + 1 >= settings.RUN_ATTEMPTS:
        message = f"Its worker stopped {settings.RUN_ATTEMPTS} times. It may have run out of memory."
        end(row, State.FAILED, message)
        tidy(run)
    elif row.update(
        state=State.QUEUED,
        deaths=F("deaths") + int(blame),
        message="Its worker stopped, so it will start again.",
        heartbeat=timezone.now(),
        progress=0,
        curves={},
    ):
        send(run)
