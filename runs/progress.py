"""Writes a running job's progress, and its heartbeat, to its row."""

import logging
import math
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.db import Error, connection, transaction
from django.utils import timezone

from core.progress import Progress
from runs.models import Run, RunQuerySet, State

logger = logging.getLogger(__name__)

BEAT_SECONDS = 1
LOG_LINES_KEPT = 2000


class ClaimLost(BaseException):
    """The run was cancelled, or given to another worker. Not an Exception, so no library swallows it."""


class RunProgress(Progress):
    """Jobs only set attributes here; a thread does the writing, so a busy job still has a heartbeat."""

    def __init__(self, run: Run, onlooker: Progress) -> None:
        self.run, self.onlooker = run, onlooker
        self.done, self.message = run.progress, ""
        self.lines = run.log.splitlines()
        self.curves: dict[str, list[list[float]]] = dict(run.curves)
        self.facts: dict[str, Any] = dict(run.facts)
        self.lost = False

    def step(self, done: float, message: str = "") -> None:
        if self.lost:
            raise ClaimLost
        self.done, self.message = min(float(done), 1), message or self.message
        self.onlooker.step(self.done, self.message)

    def log(self, message: str) -> None:
        self.lines.append(f"{timezone.localtime():%H:%M:%S} {message}")
        self.onlooker.log(message)

    def curve(self, name: str, x: float, y: float) -> None:
        if math.isfinite(y):  # a loss that has blown up has no place in JSON
            self.curves[name] = [*self.curves.get(name, []), [float(x), float(y)]]

    def fact(self, name: str, value: Any) -> None:
        self.facts[name] = value

    def own_row(self) -> RunQuerySet:
        return Run.objects.filter(pk=self.run.pk, state=State.RUNNING, claim=self.run.claim)

    def write(self, **changes: Any) -> bool:
        """False if the run is no longer ours."""
        fields = {
            "heartbeat": timezone.now(),
            "progress": self.done,
            "message": self.message,
            "log": "\n".join(self.lines[-LOG_LINES_KEPT:]),
            "curves": dict(self.curves),
            "facts": dict(self.facts),
        }
        return bool(self.own_row().update(**fields | changes))

    @contextmanager
    def while_ours(self) -> Iterator[None]:
        """A transaction that happens only if the run has not been cancelled or given away."""
        with transaction.atomic():
            if not self.write():
                raise ClaimLost
            yield

    @contextmanager
    def beating(self) -> Iterator[None]:
        stop = threading.Event()
        thread = threading.Thread(target=self._beat, args=[stop], daemon=True)
        thread.start()
        try:
            yield
        finally:
            stop.set()
            thread.join()

    def _beat(self, stop: threading.Event) -> None:
        while not self.lost and not stop.wait(BEAT_SECONDS):
            try:
                self.lost = not self.write()
            except Error as error:
                logger.warning("Run %s missed a heartbeat: %s", self.run.pk, error)
                connection.close()
        connection.close()
