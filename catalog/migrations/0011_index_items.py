from typing import Any

from django.db import migrations

from catalog.words import spaced_words, text_key
from core.bulk import insert, update


def index_items(apps: Any, schema_editor: Any) -> None:
    items, title_words = apps.get_model("catalog", "Item"), apps.get_model("catalog", "TitleWord")
    for collection in apps.get_model("catalog", "Collection").objects.values_list("pk", flat=True):
        described = items.objects.filter(collection=collection).exclude(title="", description="")
        rows, last, words = described.order_by("pk").values_list("pk", "title", "description"), 0, set()
        while batch := list(rows.filter(pk__gt=last)[:2000]):
            keys = {
                pk: {"title_key": text_key(title), "description_key": text_key(text)}
                for pk, title, text in batch
            }
            update(items, keys)
            words |= spaced_words(key["title_key"] for key in keys.values())
            last = batch[-1][0]
        insert(title_words, [{"collection_id": collection, "word": word} for word in words])
    if schema_editor.connection.vendor == "sqlite":
        schema_editor.execute(
            "INSERT OR REPLACE INTO catalog_item_words (rowid, words)"
            " SELECT id, title_key || description_key FROM catalog_item WHERE title_key || description_key > ''"
        )


class Migration(migrations.Migration):
    dependencies = [("catalog", "0010_text_index")]

    operations = [migrations.RunPython(index_items, migrations.RunPython.noop)]
