from django.db import models
from django.db.models import Q
from django.utils import timezone

from catalog.models import Collection, Item, Tag
from core.json_fields import Decoder
from runs.models import Run


class ModelVersion(models.Model):
    """A trained model. Its file never changes."""

    collection = models.ForeignKey(Collection, models.CASCADE, "versions")
    model = models.CharField(max_length=30)
    number = models.PositiveIntegerField()
    is_live = models.BooleanField("live", default=False)
    # It was restored over a newer one, so no automatic retraining replaces it.
    is_held = models.BooleanField(default=False, editable=False)
    run = models.OneToOneField(Run, models.SET_NULL, related_name="version", null=True)
    params = models.JSONField(default=dict, decoder=Decoder)
    chosen_params = models.JSONField(
        default=dict, decoder=Decoder
    )  # those that were not left to their defaults
    facts = models.JSONField(default=dict, decoder=Decoder)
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


class VersionCount(models.Model):
    """The last number given to a version of a model, which may since have been deleted."""

    collection = models.ForeignKey(Collection, models.CASCADE, "+", db_index=False)
    model = models.CharField(max_length=30)
    last = models.PositiveIntegerField(default=0)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["collection", "model"], name="one_count_a_model")]

    def __str__(self) -> str:
        return f"{self.model} has reached v{self.last}"


class ModelSettings(models.Model):
    """What an admin has chosen for a collection."""

    collection = models.OneToOneField(Collection, models.CASCADE, related_name="model_settings")
    suggester = models.CharField(max_length=30, blank=True)
    relevance_model = models.CharField(max_length=30, blank=True)
    text_encoder = models.CharField(
        max_length=500,
        blank=True,
        help_text="A sentence encoder's name on Hugging Face, its folder, or “none”. "
        "Leave empty to have it picked from the text. It applies from the next training.",
    )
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


class StoredEncoder(models.Model):
    """A converted text encoder in the site's storage. Collections share it."""

    key = models.CharField(max_length=100, unique=True)
    file = models.CharField(max_length=200)
    width = models.PositiveIntegerField()

    def __str__(self) -> str:
        return self.file


class Space(models.Model):
    """The vectors that one encoder gives one kind of a collection's content."""

    collection = models.ForeignKey(Collection, models.CASCADE, "spaces", db_index=False)
    kind = models.CharField(max_length=30)  # a key of VECTOR_KINDS
    encoder = models.CharField(max_length=100)  # a key that changes with its weights
    name = models.CharField(max_length=500)  # the encoder's, as people know it
    width = models.PositiveIntegerField()
    chosen = models.DateTimeField(default=timezone.now)  # of a kind, the latest is the one in use
    shards = models.JSONField(
        default=dict, decoder=Decoder
    )  # the index's files, by a fingerprint of what they hold
    # The index is brought up to date when the first is ahead.
    changes = models.PositiveBigIntegerField(default=1)
    changes_seen = models.PositiveBigIntegerField(default=0)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["collection", "kind", "encoder"], name="one_space_an_encoder")
        ]

    def __str__(self) -> str:
        return f"{self.kind} of {self.collection}, by {self.name}"

    @property
    def folder(self) -> str:
        return f"vectors/{self.pk}-{self.encoder}"


class Vector(models.Model):
    space = models.ForeignKey(Space, models.CASCADE, "vectors", db_index=False)
    digest = models.BigIntegerField()  # of the content
    values = models.BinaryField()  # little-endian float16

    class Meta:
        constraints = [models.UniqueConstraint(fields=["space", "digest"], name="one_vector_a_content")]

    def __str__(self) -> str:
        return f"A vector in {self.space}"
