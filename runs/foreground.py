"""Does a run in this process, as commands do without `--queue`."""

import sys
import time
from collections.abc import Callable

from django.db.models import Q

from core.commands import progress_bar
from core.errors import Refusal
from core.progress import Progress
from runs.execution import execute, imports_ahead_of
from runs.models import Listener, Run, RunQuerySet, State
from runs.queueing import cancel, end
from runs.sweep import requeue_dead

GIVEN_UP = "Its process stopped before it was done. Import its files again if you want them."


class TerminalProgress(Progress):
    def __init__(self, show: Callable[[float, str], None]) -> None:
        self.show = show

    def step(self, done: float, message: str = "") -> None:
        self.show(done, message)

    def log(self, message: str) -> None:
        print(message, file=sys.stderr)


def run_here(run: Run) -> Run:
    """Returns the run when it is done, or raises with its message. Workers may take some of its children."""
    try:
        with progress_bar() as show:
            while run.is_active:
                if not _execute_next(run, TerminalProgress(show)):
                    show(run.progress, run.message)
                    requeue_dead()
                    time.sleep(0.2)
                run.refresh_from_db()
    except KeyboardInterrupt:
        cancel(run)
        raise
    if run.state != State.DONE:
        raise Refusal(run.message)
    return run


def _execute_next(run: Run, onlooker: Progress) -> bool:
    # An interrupted import that is in the way may have no worker to finish it.
    ahead = imports_ahead_of(run).filter(state=State.QUEUED)
    risky = _likely_to_crash(ahead)
    if end(risky.exclude(queue__in=Listener.objects.alive().values("queue")), State.FAILED, GIVEN_UP):
        onlooker.log(f"An earlier import was given up. {GIVEN_UP}")
    ours = Run.objects.filter(
        Q(pk=run.pk) | Q(parent=run) | Q(pk__in=ahead.exclude(pk__in=risky)), state=State.QUEUED
    )
    return any(execute(pk, onlooker) for pk in list(ours.order_by("pk").values_list("pk", flat=True)))


def _likely_to_crash(imports: RunQuerySet) -> RunQuerySet:
    """What killed them may kill this process too. One that had begun to store is worth one more try."""
    return imports.filter(Q(deaths__gt=1) | Q(deaths=1, collection__import_unfinished=False))
