from django.db import migrations, models
from django.utils import timezone

from core.migrating import move_content_types

ID = ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID"))
STATES = [(name, name.title()) for name in ("queued", "running", "waiting", "done", "failed", "cancelled")]
ACTIVE = models.Q(parent=None, state__in=["queued", "running", "waiting"])

# Only Django's picture of the tables changes.
STATE = [
    migrations.CreateModel(
        "Listener",
        [
            ID,
            ("worker", models.CharField(max_length=300)),
            ("queue", models.CharField(max_length=20)),
            ("seen", models.DateTimeField()),
        ],
        {"db_table": "recommender_listener"},
    ),
    migrations.CreateModel(
        "Run",
        [
            ID,
            ("collection", models.ForeignKey("catalog.collection", models.CASCADE, "runs")),
            ("kind", models.CharField(max_length=30)),
            ("model", models.CharField(blank=True, max_length=200)),
            ("spec", models.JSONField(default=dict)),
            ("parent", models.ForeignKey("runs.run", models.CASCADE, "children", null=True)),
            ("queue", models.CharField(default="default", max_length=20)),
            ("fingerprint", models.CharField(blank=True, max_length=64)),
            ("state", models.CharField(choices=STATES, db_index=True, default="queued", max_length=10)),
            ("claim", models.PositiveIntegerField(default=0)),
            ("deaths", models.PositiveIntegerField(default=0)),
            ("worker", models.CharField(blank=True, max_length=300)),
            ("heartbeat", models.DateTimeField(default=timezone.now)),
            ("progress", models.FloatField(default=0)),
            ("message", models.TextField(blank=True)),
            ("log", models.TextField(blank=True)),
            ("curves", models.JSONField(default=dict)),
            ("facts", models.JSONField(default=dict)),
            ("result", models.JSONField(default=dict)),
            ("created", models.DateTimeField(auto_now_add=True)),
            ("started", models.DateTimeField(null=True)),
            ("finished", models.DateTimeField(null=True)),
        ],
        {
            "db_table": "recommender_run",
            "ordering": ["-pk"],
            "constraints": [
                models.UniqueConstraint(fields=["fingerprint"], condition=ACTIVE, name="one_run_a_request")
            ],
        },
    ),
]


class Migration(migrations.Migration):
    dependencies = [("recommender", "0001_initial"), ("contenttypes", "0002_remove_content_type_name")]
    operations = [
        migrations.SeparateDatabaseAndState(state_operations=STATE),
        move_content_types("recommender", "runs", "run", "listener"),
    ]
