"""The Celery app. Its one task looks at a run's row, so a lost or repeated message does no harm."""

import os
from typing import Any

from celery import Celery, bootsteps, signals

from runs.jobs import TASK

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "tagsite.settings")


app = Celery("tagsite")
app.config_from_object("django.conf:settings", namespace="CELERY")
app.conf.update(
    task_default_queue="default",
    task_ignore_result=True,
    # Take one message at a time, and acknowledge it at once: Redis would deliver a long run again.
    worker_prefetch_multiplier=1,
    worker_enable_remote_control=False,
    worker_max_memory_per_child=1_000_000,  # KiB; a process that has grown past this is replaced
    broker_connection_retry_on_startup=True,
    broker_connection_max_retries=None,
)


@app.task(name=TASK)
def execute_run(run_id: int) -> None:
    from runs.execution import execute

    execute(run_id)


class ReportListening(bootsteps.StartStopStep):
    requires = {"celery.worker.components:Timer"}

    def start(self, worker: Any) -> None:
        from runs import listening

        queues = list(app.amqp.queues.consume_from)
        listening.report(worker.hostname, queues)
        worker.timer.call_repeatedly(listening.SECONDS, listening.report, (worker.hostname, queues))

    def stop(self, worker: Any) -> None:
        from runs import listening

        listening.report(worker.hostname, [])


app.steps["worker"].add(ReportListening)


@signals.setup_logging.connect
def keep_djangos_logging(**_: Any) -> None:
    """Celery leaves logging alone when this signal has a receiver."""
