import django.core.validators
import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models

import catalog.models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Collection",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "name",
                    models.CharField(
                        help_text="As commands and addresses spell it.",
                        max_length=100,
                        unique=True,
                        validators=[
                            django.core.validators.RegexValidator(
                                "\\A\\w[\\w.-]*\\Z", "Use letters, digits, dots, hyphens and underscores."
                            )
                        ],
                    ),
                ),
                ("title", models.CharField(blank=True, max_length=200)),
                (
                    "description",
                    models.TextField(blank=True, help_text="What it is, and whom its data is credited to."),
                ),
                (
                    "is_public",
                    models.BooleanField(
                        default=False,
                        help_text="Anyone can browse a public collection.",
                        verbose_name="public",
                    ),
                ),
                ("item_count", models.PositiveIntegerField(default=0, editable=False, verbose_name="items")),
                ("import_unfinished", models.BooleanField(default=False, editable=False)),
                (
                    "revision",
                    models.PositiveBigIntegerField(default=catalog.models.new_revision, editable=False),
                ),
                (
                    "editors",
                    models.ManyToManyField(
                        blank=True, related_name="edited_collections", to=settings.AUTH_USER_MODEL
                    ),
                ),
                (
                    "viewers",
                    models.ManyToManyField(
                        blank=True, related_name="viewed_collections", to=settings.AUTH_USER_MODEL
                    ),
                ),
            ],
            options={
                "ordering": ["name"],
            },
        ),
        migrations.CreateModel(
            name="Autotag",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=255)),
                ("key", models.CharField(editable=False, max_length=255)),
                (
                    "collection",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="autotags",
                        to="catalog.collection",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Item",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("external_id", models.CharField(max_length=500, verbose_name="id")),
                ("title", models.TextField(blank=True, default="")),
                ("title_key", models.TextField(default="", editable=False)),
                ("description", models.TextField(blank=True, default="")),
                ("image_url", models.URLField(blank=True, default="", max_length=2000)),
                (
                    "extra",
                    models.JSONField(
                        blank=True, default=dict, help_text="Other fields, such as a film's director."
                    ),
                ),
                (
                    "popularity",
                    models.PositiveIntegerField(
                        default=0, help_text="The number of star ratings, where known."
                    ),
                ),
                (
                    "collection",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="items",
                        to="catalog.collection",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="ItemAutotag",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("confidence", models.FloatField(default=1.0)),
                (
                    "autotag",
                    models.ForeignKey(
                        db_constraint=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="uses",
                        to="catalog.autotag",
                    ),
                ),
                (
                    "item",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="autotags",
                        to="catalog.item",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Review",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("text", models.TextField()),
                ("digest", models.CharField(max_length=32)),
                (
                    "item",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="reviews",
                        to="catalog.item",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="StarRating",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("user", models.CharField(max_length=200)),
                ("stars", models.FloatField()),
                (
                    "item",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="star_ratings",
                        to="catalog.item",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Tag",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=255)),
                ("key", models.CharField(editable=False, max_length=255)),
                (
                    "blocked",
                    models.BooleanField(
                        default=False, help_text="Hidden, and never suggested. Nothing is deleted."
                    ),
                ),
                ("item_count", models.PositiveIntegerField(default=0, editable=False, verbose_name="items")),
                (
                    "collection",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="tags",
                        to="catalog.collection",
                    ),
                ),
                (
                    "merged_into",
                    models.ForeignKey(
                        editable=False,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="aliases",
                        to="catalog.tag",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="ItemTag",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("count", models.PositiveIntegerField(default=1)),
                (
                    "item",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="user_tags",
                        to="catalog.item",
                    ),
                ),
                (
                    "tag",
                    models.ForeignKey(
                        db_constraint=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="uses",
                        to="catalog.tag",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Application",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("tagger", models.CharField(max_length=200)),
                (
                    "item",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="applications",
                        to="catalog.item",
                    ),
                ),
                (
                    "tag",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="applications",
                        to="catalog.tag",
                    ),
                ),
            ],
        ),
        migrations.AddConstraint(
            model_name="autotag",
            constraint=models.UniqueConstraint(fields=("collection", "key"), name="one_autotag_a_key"),
        ),
        migrations.AddIndex(
            model_name="item",
            index=models.Index(fields=["collection", "-popularity", "id"], name="popular_items"),
        ),
        migrations.AddIndex(
            model_name="item",
            index=models.Index(
                condition=models.Q(("title_key__gt", "")), fields=["collection"], name="titled_items"
            ),
        ),
        migrations.AddConstraint(
            model_name="item",
            constraint=models.UniqueConstraint(fields=("collection", "external_id"), name="one_item_an_id"),
        ),
        migrations.AddConstraint(
            model_name="itemautotag",
            constraint=models.UniqueConstraint(fields=("item", "autotag"), name="one_use_an_autotag"),
        ),
        migrations.AddConstraint(
            model_name="review",
            constraint=models.UniqueConstraint(fields=("item", "digest"), name="one_review_a_text"),
        ),
        migrations.AddConstraint(
            model_name="starrating",
            constraint=models.UniqueConstraint(fields=("item", "user"), name="one_rating_a_user"),
        ),
        migrations.AddIndex(
            model_name="tag",
            index=models.Index(fields=["collection", "-item_count", "key"], name="popular_tags"),
        ),
        migrations.AddConstraint(
            model_name="tag",
            constraint=models.UniqueConstraint(fields=("collection", "key"), name="one_tag_a_key"),
        ),
        migrations.AddConstraint(
            model_name="itemtag",
            constraint=models.UniqueConstraint(fields=("item", "tag"), name="one_use_a_tag"),
        ),
        migrations.AddConstraint(
            model_name="application",
            constraint=models.UniqueConstraint(fields=("item", "tag", "tagger"), name="one_application"),
        ),
    ]
