from typing import Any

import django.db.models.deletion
from django.db import migrations, models

CREATE = {
    "sqlite": "CREATE VIRTUAL TABLE catalog_item_words USING fts5"
    """(words, detail=none, columnsize=0, tokenize="ascii tokenchars '+#'")""",
    "postgresql": "CREATE INDEX item_words ON catalog_item USING gin"
    " (array_to_tsvector(array_remove(string_to_array(title_key || description_key, ' '), '')))"
    " WITH (gin_pending_list_limit = 1024) WHERE title_key > '' OR description_key > ''",
}
DROP = {
    "sqlite": ["DROP TRIGGER IF EXISTS forget_item_words", "DROP TABLE catalog_item_words"],
    "postgresql": ["DROP INDEX item_words"],
}


def create_index(apps: Any, schema_editor: Any) -> None:
    schema_editor.execute(CREATE[schema_editor.connection.vendor])


def drop_index(apps: Any, schema_editor: Any) -> None:
    for statement in DROP[schema_editor.connection.vendor]:
        schema_editor.execute(statement)


class Migration(migrations.Migration):
    dependencies = [
        ("catalog", "0009_published_columns"),
    ]

    operations = [
        migrations.CreateModel(
            name="TitleWord",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("word", models.TextField()),
            ],
        ),
        migrations.RemoveIndex(
            model_name="item",
            name="titled_items",
        ),
        migrations.AddField(
            model_name="item",
            name="description_key",
            field=models.TextField(default="", editable=False),
        ),
        migrations.AddField(
            model_name="titleword",
            name="collection",
            field=models.ForeignKey(
                db_constraint=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="title_words",
                to="catalog.collection",
            ),
        ),
        migrations.AddConstraint(
            model_name="titleword",
            constraint=models.UniqueConstraint(fields=("word", "collection"), name="one_title_word"),
        ),
        migrations.RunPython(create_index, drop_index),
    ]
