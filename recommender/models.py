from django.db import models
from django.db.models import Q
from django.utils import timezone

from catalog.models import Collection, Item, Tag
from runs.models import Run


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
