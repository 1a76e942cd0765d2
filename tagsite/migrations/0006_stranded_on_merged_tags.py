"""A verdict, answer or label that arrived during a merge stayed on the merged tag, where nothing read it."""

from importlib import import_module
from typing import Any

from django.db import migrations
from django.db.models import Exists, OuterRef, Q

move_answers = import_module("tagsite.migrations.0005_turkish_case").move_answers


def follow_merges(apps: Any, schema_editor: object) -> None:
    tags, answers, verdicts = (
        apps.get_model(name).objects for name in ("catalog.Tag", "survey.Answer", "recommender.Feedback")
    )

    def merged_tags_of(rows: Any) -> Any:
        return tags.filter(Exists(rows.filter(tag=OuterRef("pk"))), merged_into__isnull=False).order_by("pk")

    for source in merged_tags_of(answers):
        move_answers(answers, source, source.merged_into)
    for source in merged_tags_of(verdicts):  # what was rejected under any of the names stays rejected
        rejected = verdicts.filter(tag=source, accepted=False).values("item")
        names = tags.filter(Q(pk=source.merged_into_id) | Q(merged_into=source.merged_into_id))
        verdicts.filter(tag__in=names, accepted=True, item__in=rejected).delete()
    for rows, unique_with in [
        (verdicts, "item"),
        (apps.get_model("survey.TagLabel").objects, "judge"),
        (apps.get_model("survey.QuestionPriority").objects, "item"),
        (apps.get_model("survey.Study").tags.through.objects, "study"),
    ]:
        for source in merged_tags_of(rows):
            twins = rows.filter(tag=source.merged_into_id, **{unique_with: OuterRef(unique_with)})
            rows.filter(Exists(twins), tag=source).delete()
            rows.filter(tag=source).update(tag=source.merged_into_id)


class Migration(migrations.Migration):
    dependencies = [("tagsite", "0005_turkish_case")]

    operations = [migrations.RunPython(follow_merges, migrations.RunPython.noop)]
