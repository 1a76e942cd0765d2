from datetime import timedelta

from django.db import models
from django.db.models import Q
from django.urls import reverse
from django.utils import timezone

from catalog.models import Collection, Item, Tag
from recommender.runs.jobs import JOBS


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
    spec = models.JSONField(default=dict)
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
    curves = models.JSONField(default=dict)
    facts = models.JSONField(default=dict)
    result = models.JSONField(default=dict)
    created = models.DateTimeField(auto_now_add=True)
    started = models.DateTimeField(null=True)
    finished = models.DateTimeField(null=True)

    objects = RunQuerySet.as_manager()

    class Meta:
        ordering = ["-pk"]
        constraints = [
            models.UniqueConstraint(
                fields=["fingerprint"], condition=Q(state__in=ACTIVE, parent=None), name="one_run_a_request"
            )
        ]

    def __str__(self) -> str:
        return f"{JOBS[self.kind].label} {self.model}".strip()

    def get_absolute_url(self) -> str:
        return reverse("admin:recommender_run_change", args=[self.pk])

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

    def __str__(self) -> str:
        return f"{self.worker} on {self.queue}"


class ModelVersion(models.Model):
    """A trained model. Its file never changes."""

    collection = models.ForeignKey(Collection, models.CASCADE, "versions")
    model = models.CharField(max_length=30)
    number = models.PositiveIntegerField()
    is_live = models.BooleanField("live", default=False)
    run = models.OneToOneField(Run, models.SET_NULL, related_name="version", null=True)
    params = models.JSONField(default=dict)
    facts = models.JSONField(default=dict)
    data_fingerprint = models.CharField(max_length=64)
    file = models.CharField(max_length=200)
    digest = models.CharField(max_length=64)
    size = models.PositiveBigIntegerField()
    created = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-pk"]
        constraints = [
            models.UniqueConstraint(fields=["collection", "model", "number"], name="one_version_a_number"),
            models.UniqueConstraint(
                fields=["collection", "model"], condition=Q(is_live=True), name="one_live_version"
            ),
        ]

    def __str__(self) -> str:
        return f"{self.model} v{self.number}"


class ModelSettings(models.Model):
    """What an admin has chosen for a collection."""

    collection = models.OneToOneField(Collection, models.CASCADE, related_name="model_settings")
    suggester = models.CharField(max_length=30, blank=True)
    relevance_model = models.CharField(max_length=30, blank=True)
    retrain_every_hours = models.PositiveSmallIntegerField(
        null=True, blank=True, help_text="Retrains every live model, unless the data is unchanged."
    )
    retrained = models.DateTimeField(null=True, editable=False)

    class Meta:
        verbose_name = verbose_name_plural = "model settings"

    def __str__(self) -> str:
        return f"Models of {self.collection}"


class Feedback(models.Model):
    """The latest verdict on a suggestion. A rejected tag is not offered for that item again."""

    item = models.ForeignKey(Item, models.CASCADE, "feedback", db_index=False)
    tag = models.ForeignKey(Tag, models.CASCADE, "feedback")
    accepted = models.BooleanField()
    by = models.CharField(max_length=200)
    # By name and number, to outlast the version.
    model = models.CharField(max_length=30, blank=True)
    version = models.PositiveIntegerField(null=True)
    created = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["item", "tag"], name="one_verdict")]

    def __str__(self) -> str:
        return f"{self.tag} {'accepted' if self.accepted else 'rejected'} for {self.item}"
