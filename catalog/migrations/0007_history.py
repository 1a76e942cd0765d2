import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models

import catalog.models


class Migration(migrations.Migration):
    dependencies = [
        ("catalog", "0006_repair_drift"),
    ]

    operations = [
        migrations.AddField(
            model_name="application",
            name="applied_at",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="itemtag",
            name="is_confirmed",
            field=models.BooleanField(default=True),
        ),
        migrations.AlterField(
            model_name="itemautotag",
            name="autotag",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="uses", to="catalog.autotag"
            ),
        ),
        migrations.AlterField(
            model_name="itemautotag",
            name="item",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="autotags",
                to="catalog.item",
            ),
        ),
        migrations.AlterField(
            model_name="itemtag",
            name="item",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="user_tags",
                to="catalog.item",
            ),
        ),
        migrations.AlterField(
            model_name="itemtag",
            name="tag",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="uses", to="catalog.tag"
            ),
        ),
        migrations.CreateModel(
            name="Batch",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("key", models.CharField(default=catalog.models.new_batch_key, max_length=12)),
                (
                    "how",
                    models.CharField(
                        choices=[
                            ("hand", "By hand"),
                            ("suggestion", "An accepted suggestion"),
                            ("machine", "Applied by a model"),
                            ("import", "Imported"),
                            ("api", "Written through the API"),
                            ("merge", "Tags were merged"),
                            ("tag deletion", "The tag was deleted"),
                            ("item deletion", "The item was deleted"),
                            ("undo", "Undone"),
                        ],
                        max_length=20,
                    ),
                ),
                ("by", models.CharField(blank=True, max_length=200)),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
                ("model", models.CharField(blank=True, max_length=30)),
                ("version", models.PositiveIntegerField(null=True)),
                ("details", models.JSONField(default=dict)),
                (
                    "collection",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="batches",
                        to="catalog.collection",
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "batches",
            },
        ),
        migrations.AddField(
            model_name="itemtag",
            name="imported_in",
            field=models.ForeignKey(
                editable=False,
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="imported",
                to="catalog.batch",
            ),
        ),
        migrations.CreateModel(
            name="Change",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "action",
                    models.CharField(
                        choices=[
                            ("added", "Added"),
                            ("removed", "Removed"),
                            ("confirmed", "Confirmed"),
                            ("counted", "Counted"),
                        ],
                        max_length=10,
                    ),
                ),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
                ("item_name", models.CharField(max_length=500)),
                ("tag_name", models.CharField(max_length=255)),
                ("score", models.FloatField(null=True)),
                ("before", models.JSONField(null=True)),
                (
                    "batch",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="changes",
                        to="catalog.batch",
                    ),
                ),
                (
                    "item",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="changes",
                        to="catalog.item",
                    ),
                ),
                (
                    "tag",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="changes",
                        to="catalog.tag",
                    ),
                ),
            ],
        ),
        migrations.AddConstraint(
            model_name="batch",
            constraint=models.UniqueConstraint(fields=("collection", "key"), name="one_batch_a_key"),
        ),
    ]
