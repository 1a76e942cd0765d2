import django.core.validators
import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models

import survey.models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("catalog", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Rater",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("external_id", models.CharField(max_length=200, verbose_name="id")),
                (
                    "excluded",
                    models.BooleanField(default=False, help_text="Left out of statistics and training."),
                ),
                (
                    "simulated",
                    models.BooleanField(default=False, help_text="Its answers come from a program."),
                ),
                ("has_withdrawn", models.BooleanField(default=False, editable=False)),
                (
                    "collection",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="raters",
                        to="catalog.collection",
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        editable=False,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Sitting",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("digest", models.CharField(editable=False, max_length=64)),
                ("code", models.CharField(default=survey.models.new_code, editable=False, max_length=20)),
                ("consented", models.DateTimeField(default=django.utils.timezone.now)),
                ("finished", models.DateTimeField(null=True)),
                ("withdrawn", models.DateTimeField(null=True)),
                ("picks", models.ManyToManyField(related_name="+", to="catalog.item")),
                (
                    "rater",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="sittings",
                        to="survey.rater",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Question",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("position", models.IntegerField()),
                (
                    "role",
                    models.CharField(
                        choices=[
                            ("regular", "Regular"),
                            ("check", "Attention check"),
                            ("repeat", "Repeat"),
                            ("superseded", "Superseded in a merge"),
                        ],
                        default="regular",
                        max_length=10,
                    ),
                ),
                ("expected", models.SmallIntegerField(null=True)),
                ("assigned", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "item",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="catalog.item"
                    ),
                ),
                (
                    "tag",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="catalog.tag"
                    ),
                ),
                (
                    "sitting",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="questions",
                        to="survey.sitting",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Study",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "name",
                    models.SlugField(
                        allow_unicode=True,
                        db_index=False,
                        help_text="As commands and files spell it.",
                        max_length=100,
                    ),
                ),
                ("title", models.CharField(help_text="As raters see it.", max_length=200)),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("draft", "Draft"),
                            ("open", "Open"),
                            ("paused", "Paused"),
                            ("closed", "Closed"),
                        ],
                        default="draft",
                        max_length=6,
                    ),
                ),
                (
                    "listed",
                    models.BooleanField(
                        default=False,
                        help_text="Offer it to everyone who can see the collection. Otherwise it takes the link.",
                    ),
                ),
                (
                    "consent",
                    models.TextField(
                        help_text="Raters agree to this first. Plain text.", verbose_name="consent text"
                    ),
                ),
                ("pick_prompt", models.CharField(default="Pick movies that you have seen", max_length=200)),
                (
                    "fewest_picks",
                    models.PositiveSmallIntegerField(
                        default=3,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(200),
                        ],
                        verbose_name="fewest items to pick",
                    ),
                ),
                (
                    "questions_per_rater",
                    models.PositiveIntegerField(
                        default=30,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(10000),
                        ],
                    ),
                ),
                (
                    "raters_per_pair",
                    models.PositiveIntegerField(
                        default=3,
                        help_text="How many raters each item and tag should get.",
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(10000),
                        ],
                    ),
                ),
                (
                    "attention_checks",
                    models.PositiveSmallIntegerField(
                        default=0,
                        help_text="Extra questions that say which answer to choose.",
                        validators=[
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(100),
                        ],
                    ),
                ),
                (
                    "repeats",
                    models.PositiveSmallIntegerField(
                        default=0,
                        help_text="Extra questions that ask an earlier one again.",
                        validators=[
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(100),
                        ],
                    ),
                ),
                (
                    "ask_by_priority",
                    models.BooleanField(
                        default=False,
                        help_text="Ask first about the pairs that should teach the relevance model most.",
                    ),
                ),
                (
                    "participant_parameter",
                    models.SlugField(
                        db_index=False,
                        default="PROLIFIC_PID",
                        help_text="The part of the link that holds a participant id.",
                    ),
                ),
                (
                    "completion_code",
                    models.CharField(
                        blank=True,
                        help_text="Leave empty to give each rater a code of their own.",
                        max_length=100,
                    ),
                ),
                (
                    "completion_url",
                    models.CharField(
                        blank=True,
                        help_text="The finish page links to it.",
                        max_length=2000,
                        validators=[django.core.validators.URLValidator(["http", "https"])],
                        verbose_name="completion URL",
                    ),
                ),
                (
                    "link_key",
                    models.CharField(
                        default=survey.models.new_link_key, editable=False, max_length=40, unique=True
                    ),
                ),
                (
                    "collection",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="studies",
                        to="catalog.collection",
                    ),
                ),
                ("tags", models.ManyToManyField(related_name="studies", to="catalog.tag")),
            ],
            options={
                "verbose_name_plural": "studies",
            },
        ),
        migrations.AddField(
            model_name="sitting",
            name="study",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="sittings",
                to="survey.study",
            ),
        ),
        migrations.CreateModel(
            name="Answer",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "score",
                    models.SmallIntegerField(
                        choices=[
                            (1, "Not at all"),
                            (2, "Slightly"),
                            (3, "Moderately"),
                            (4, "Strongly"),
                            (5, "Very strongly"),
                            (-1, "Not sure"),
                        ]
                    ),
                ),
                (
                    "role",
                    models.CharField(
                        choices=[
                            ("regular", "Regular"),
                            ("check", "Attention check"),
                            ("repeat", "Repeat"),
                            ("superseded", "Superseded in a merge"),
                        ],
                        default="regular",
                        max_length=10,
                    ),
                ),
                ("question_number", models.BigIntegerField(editable=False, null=True)),
                ("expected", models.SmallIntegerField(null=True)),
                ("asked_as", models.TextField(blank=True, default="", help_text="Its tag before a merge.")),
                ("seconds", models.FloatField(null=True)),
                ("answered", models.DateTimeField(null=True)),
                (
                    "item",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="answers", to="catalog.item"
                    ),
                ),
                (
                    "tag",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="answers", to="catalog.tag"
                    ),
                ),
                (
                    "rater",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="answers",
                        to="survey.rater",
                    ),
                ),
                (
                    "sitting",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="answers",
                        to="survey.sitting",
                    ),
                ),
                (
                    "study",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="answers",
                        to="survey.study",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="TagLabel",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("judge", models.CharField(max_length=200)),
                (
                    "kind",
                    models.CharField(
                        choices=[("subjective", "Subjective"), ("objective", "Objective")], max_length=10
                    ),
                ),
                (
                    "tag",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="labels",
                        to="catalog.tag",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="QuestionPriority",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("priority", models.FloatField()),
                ("likelihood", models.FloatField()),
                (
                    "item",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="catalog.item",
                    ),
                ),
                (
                    "tag",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="catalog.tag"
                    ),
                ),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("item", "tag"), name="one_priority_a_pair")],
            },
        ),
        migrations.AddConstraint(
            model_name="rater",
            constraint=models.UniqueConstraint(fields=("collection", "external_id"), name="one_rater_an_id"),
        ),
        migrations.AddConstraint(
            model_name="rater",
            constraint=models.UniqueConstraint(fields=("collection", "user"), name="one_rater_a_user"),
        ),
        migrations.AddConstraint(
            model_name="study",
            constraint=models.UniqueConstraint(fields=("collection", "name"), name="one_study_a_name"),
        ),
        migrations.AddConstraint(
            model_name="sitting",
            constraint=models.UniqueConstraint(fields=("study", "digest"), name="one_sitting_a_secret"),
        ),
        migrations.AddIndex(
            model_name="answer",
            index=models.Index(
                fields=["rater", "role", "item", "tag", "score", "study"], name="answers_by_rater"
            ),
        ),
        migrations.AddIndex(
            model_name="answer",
            index=models.Index(fields=["study", "item"], name="answers_by_study"),
        ),
        migrations.AddConstraint(
            model_name="answer",
            constraint=models.UniqueConstraint(
                condition=models.Q(("role", "regular")),
                fields=("rater", "item", "tag"),
                name="one_answer_a_pair",
            ),
        ),
        migrations.AddConstraint(
            model_name="taglabel",
            constraint=models.UniqueConstraint(fields=("tag", "judge"), name="one_label_a_judge"),
        ),
    ]
