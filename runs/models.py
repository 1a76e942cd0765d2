import uuid
from datetime import timedelta

from django.conf import settings
from django.db import models
from django.db.models import Q
from django.urls import reverse
from django.utils import timezone

from catalog.models import Collection
from core.json_fields import Decoder
from runs.jobs import Job


class State(models.TextChoices):
    QUEUED = "queued"
    RUNNING = "running"
    WAITING = "waiting"  # for its child runs
    DONE = "done"
    FAILED = "failed"
    CANCELLED = "cancelled"


ACTIVE = [State.QUEUED, State.RUNNING, State.WAITING]


class RunQuerySet(models.QuerySet["Run"]):
    def active(self) -> "RunQuerySet":
        return self.filter(state__in=ACTIVE)

    def top_level(self) -> "RunQuerySet":
        return self.filter(parent=None)

    def brief(self) -> "RunQuerySet":
        """For lists: without the fields that can be large."""
        return self.defer("log", "curves", "result")


class Run(models.Model):
    """Long work. This row is the truth about it; a Celery message only tells a worker to look."""

    collection = models.ForeignKey(Collection, models.CASCADE, "runs")
    kind = models.CharField(max_length=30)  # a key of JOBS
    model = models.CharField(max_length=200, blank=True)
    spec = models.JSONField(default=dict, decoder=Decoder)
    parent = models.ForeignKey("self", models.CASCADE, "children", null=True)
    queue = models.CharField(max_length=20, default="default")
    fingerprint = models.CharField(max_length=64, blank=True)  # the same for the same request

    state = models.CharField(max_length=10, choices=State, default=State.QUEUED, db_index=True)
    claim = models.PositiveIntegerField(default=0)  # a worker may write only while this is its number
    deaths = models.PositiveIntegerField(default=0)
    worker = models.CharField(max_length=300, blank=True)  # host:pid
    # The last sign of life while running, and the last message sent while queued.
    heartbeat = models.DateTimeField(default=timezone.now)

    progress = models.FloatField(default=0)
    message = models.TextField(blank=True)
    log = models.TextField(blank=True)
    curves = models.JSONField(default=dict, decoder=Decoder)
    facts = models.JSONField(default=dict, decoder=Decoder)
    result = models.JSONField(default=dict, decoder=Decoder)
    created = models.DateTimeField(auto_now_add=True)
    started = models.DateTimeField(null=True)
    finished = models.DateTimeField(null=True)

    objects = RunQuerySet.as_manager()

    class Meta:
        db_table = "recommender_run"
        ordering = ["-pk"]
        constraints = [
            models.UniqueConstraint(
                fields=["fingerprint"], condition=Q(state__in=ACTIVE, parent=None), name="one_run_a_request"
            )
        ]

    def __str__(self) -> str:
        return f"{self.job.label} {self.model}".strip()

    def get_absolute_url(self) -> str:
        return reverse("admin:runs_run_change", args=[self.pk])

    @property
    def job(self) -> Job:
        return settings.JOBS[self.kind]

    @property
    def is_active(self) -> bool:
        return self.state in ACTIVE

    @property
    def seconds(self) -> float | None:
        return ((self.finished or timezone.now()) - self.started).total_seconds() if self.started else None

    @property
    def seconds_left(self) -> float | None:
        if not self.is_active or not self.seconds or self.progress < 0.02:
            return None
        return self.seconds * (1 - self.progress) / self.progress

    @property
    def shown_state(self) -> str:
        """To people, a run that waits for its parts, or is queued again after them, is still running."""
        is_under_way = self.state == State.WAITING or (self.state == State.QUEUED and self.progress > 0)
        return State.RUNNING.value if is_under_way else self.state

    @property
    def status(self) -> str:
        if queue := self._unheard_queue():
            return f"No worker is listening on the {queue} queue. Start one with `tagsite worker`."
        return self.message

    def _unheard_queue(self) -> str | None:
        """One that holds up this run, or its parts."""
        family = Run.objects.filter(Q(pk=self.pk) | Q(parent=self))
        if not self.is_active or family.filter(state=State.RUNNING).exists():
            return None
        unheard = family.filter(state=State.QUEUED).exclude(
            queue__in=Listener.objects.alive().values("queue")
        )
        return unheard.values_list("queue", flat=True).first()


class ListenerQuerySet(models.QuerySet["Listener"]):
    def alive(self) -> "ListenerQuerySet":
        return self.filter(seen__gt=timezone.now() - 3 * Listener.REPORTS_EVERY)


class Listener(models.Model):
    """A worker that listens on a queue."""

    REPORTS_EVERY = timedelta(seconds=10)

    worker = models.CharField(max_length=300)
    queue = models.CharField(max_length=20)
    seen = models.DateTimeField()

    objects = ListenerQuerySet.as_manager()

    class Meta:
        db_table = "recommender_listener"

    def __str__(self) -> str:
        return f"{self.worker} on {self.queue}"


class Installation(models.Model):
    """One row, which tells this site from others."""

    key = models.UUIDField(default=uuid.uuid4)

    def __str__(self) -> str:
        return str(self.key)
