from typing import Any

from django.db import migrations, models


def mark_tagged(apps: Any, schema_editor: Any) -> None:
    shown = apps.get_model("catalog", "ItemTag").objects.filter(
        item=models.OuterRef("pk"), tag__blocked=False
    )
    apps.get_model("catalog", "Item").objects.filter(models.Exists(shown)).update(is_untagged=False)


class Migration(migrations.Migration):
    dependencies = [
        ("catalog", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="item",
            name="is_untagged",
            field=models.BooleanField(default=True, editable=False),
        ),
        migrations.AddIndex(
            model_name="item",
            index=models.Index(
                condition=models.Q(("is_untagged", True)),
                fields=["collection", "-popularity", "id"],
                name="untagged_items",
            ),
        ),
        migrations.RunPython(mark_tagged, migrations.RunPython.noop),
    ]
