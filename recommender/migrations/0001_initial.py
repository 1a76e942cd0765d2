import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("catalog", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Listener",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("worker", models.CharField(max_length=300)),
                ("queue", models.CharField(max_length=20)),
                ("seen", models.DateTimeField()),
            ],
        ),
        migrations.CreateModel(
            name="ModelSettings",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("suggester", models.CharField(blank=True, max_length=30)),
                ("relevance_model", models.CharField(blank=True, max_length=30)),
                (
                    "retrain_every_hours",
                    models.PositiveSmallIntegerField(
                        blank=True,
                        help_text="Retrains every live model, unless the data is unchanged.",
                        null=True,
                    ),
                ),
                ("retrained", models.DateTimeField(editable=False, null=True)),
                (
                    "collection",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="model_settings",
                        to="catalog.collection",
                    ),
                ),
            ],
            options={
                "verbose_name": "model settings",
                "verbose_name_plural": "model settings",
            },
        ),
        migrations.CreateModel(
            name="Run",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("kind", models.CharField(max_length=30)),
                ("model", models.CharField(blank=True, max_length=200)),
                ("spec", models.JSONField(default=dict)),
                ("queue", models.CharField(default="default", max_length=20)),
                ("fingerprint", models.CharField(blank=True, max_length=64)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("queued", "Queued"),
                            ("running", "Running"),
                            ("waiting", "Waiting"),
                            ("done", "Done"),
                            ("failed", "Failed"),
                            ("cancelled", "Cancelled"),
                        ],
                        db_index=True,
                        default="queued",
                        max_length=10,
                    ),
                ),
                ("claim", models.PositiveIntegerField(default=0)),
                ("deaths", models.PositiveIntegerField(default=0)),
                ("worker", models.CharField(blank=True, max_length=300)),
                ("heartbeat", models.DateTimeField(default=django.utils.timezone.now)),
                ("progress", models.FloatField(default=0)),
                ("message", models.TextField(blank=True)),
                ("log", models.TextField(blank=True)),
                ("curves", models.JSONField(default=dict)),
                ("facts", models.JSONField(default=dict)),
                ("result", models.JSONField(default=dict)),
                ("created", models.DateTimeField(auto_now_add=True)),
                ("started", models.DateTimeField(null=True)),
                ("finished", models.DateTimeField(null=True)),
                (
                    "collection",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="runs",
                        to="catalog.collection",
                    ),
                ),
                (
                    "parent",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="children",
                        to="recommender.run",
                    ),
                ),
            ],
            options={
                "ordering": ["-pk"],
            },
        ),
        migrations.CreateModel(
            name="ModelVersion",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("model", models.CharField(max_length=30)),
                ("number", models.PositiveIntegerField()),
                ("is_live", models.BooleanField(default=False, verbose_name="live")),
                ("params", models.JSONField(default=dict)),
                ("facts", models.JSONField(default=dict)),
                ("data_fingerprint", models.CharField(max_length=64)),
                ("file", models.CharField(max_length=200)),
                ("digest", models.CharField(max_length=64)),
                ("size", models.PositiveBigIntegerField()),
                ("created", models.DateTimeField(auto_now_add=True)),
                (
                    "collection",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="versions",
                        to="catalog.collection",
                    ),
                ),
                (
                    "run",
                    models.OneToOneField(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="version",
                        to="recommender.run",
                    ),
                ),
            ],
            options={
                "ordering": ["-pk"],
            },
        ),
        migrations.CreateModel(
            name="Feedback",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("accepted", models.BooleanField()),
                ("by", models.CharField(max_length=200)),
                ("model", models.CharField(blank=True, max_length=30)),
                ("version", models.PositiveIntegerField(null=True)),
                ("created", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "item",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="feedback",
                        to="catalog.item",
                    ),
                ),
                (
                    "tag",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="feedback", to="catalog.tag"
                    ),
                ),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("item", "tag"), name="one_verdict")],
            },
        ),
        migrations.AddConstraint(
            model_name="run",
            constraint=models.UniqueConstraint(
                condition=models.Q(("parent", None), ("state__in", ["queued", "running", "waiting"])),
                fields=("fingerprint",),
                name="one_run_a_request",
            ),
        ),
        migrations.AddConstraint(
            model_name="modelversion",
            constraint=models.UniqueConstraint(
                fields=("collection", "model", "number"), name="one_version_a_number"
            ),
        ),
        migrations.AddConstraint(
            model_name="modelversion",
            constraint=models.UniqueConstraint(
                condition=models.Q(("is_live", True)), fields=("collection", "model"), name="one_live_version"
            ),
        ),
    ]
