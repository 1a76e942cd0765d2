from typing import Any

from django.db import migrations, models


def publish_directors(apps: Any, schema_editor: Any) -> None:
    """The one key of `extra` that an item's page showed to everyone."""
    directed = apps.get_model("catalog", "Item").objects.filter(extra__has_key="directedBy")
    collections = apps.get_model("catalog", "Collection").objects
    collections.filter(pk__in=directed.values("collection")).update(published_columns=["directedBy"])


class Migration(migrations.Migration):
    dependencies = [("catalog", "0008_deleted_collections")]

    operations = [
        migrations.AddField(
            "collection", "published_columns", models.JSONField(default=list, editable=False)
        ),
        migrations.RunPython(publish_directors, migrations.RunPython.noop),
    ]
