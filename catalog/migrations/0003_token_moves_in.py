from django.core.validators import MinValueValidator
from django.db import migrations, models

from core.migrating import move_content_types

SCOPES = [("read", "Read"), ("write", "Write"), ("train", "Train")]
FIELDS: list = [
    ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
    ("name", models.CharField(help_text="Who or what uses it.", max_length=100)),
    (
        "scope",
        models.CharField(
            choices=SCOPES,
            default="read",
            help_text="Write can also change items and tags; train can do that and start runs.",
            max_length=5,
        ),
    ),
    (
        "collection",
        models.ForeignKey(
            "catalog.collection",
            models.CASCADE,
            null=True,
            blank=True,
            help_text="Leave empty for all of them.",
        ),
    ),
    (
        "sees_raters",
        models.BooleanField(
            default=False, help_text="Lets it see single raters and their answers, as staff do."
        ),
    ),
    (
        "requests_a_minute",
        models.PositiveIntegerField(
            blank=True, help_text="Leave empty for no limit.", null=True, validators=[MinValueValidator(1)]
        ),
    ),
    ("revoked", models.BooleanField(default=False)),
    ("digest", models.CharField(editable=False, max_length=64, unique=True)),
    ("created", models.DateTimeField(auto_now_add=True)),
]

# Only Django's picture of the tables changes.
STATE = [migrations.CreateModel("Token", FIELDS, {"db_table": "tagsite_token"})]


class Migration(migrations.Migration):
    dependencies = [
        ("catalog", "0002_untagged_items"),
        ("tagsite", "0001_initial"),
        ("contenttypes", "0002_remove_content_type_name"),
    ]
    operations = [
        migrations.SeparateDatabaseAndState(state_operations=STATE),
        move_content_types("tagsite", "catalog", "token"),
    ]
