"""Joins the tags and autotags that are one Turkish word in two cases. It spans the apps that point at tags."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable
from typing import Any

from django.db import migrations
from django.db.models import Exists, F, OuterRef, Q


def key_of(name: str) -> str:
    lower = re.sub("i\u0307+", "i", unicodedata.normalize("NFKC", name).casefold())
    return " ".join(unicodedata.normalize("NFKC", lower).split())


def turkish_key(name: str) -> str:
    return key_of(unicodedata.normalize("NFKC", name).replace("I", "ı"))


def join_all(apps: Any, schema_editor: object) -> None:
    for model, join in ("Tag", join_tags), ("Autotag", join_autotags):
        terms = apps.get_model("catalog", model).objects
        turkish = terms.filter(Q(key__contains="\u0307") | Q(key__contains="ı"))
        for collection in set(turkish.values_list("collection", flat=True)):
            for word in key_of, turkish_key:
                join_words(apps, terms.filter(collection=collection).exclude(key__startswith=" "), word, join)


def join_words(apps: Any, terms: Any, word: Callable[[str], str], join: Callable[..., None]) -> None:
    groups = defaultdict(list)
    for pk, name, key in terms.order_by("pk").values_list("pk", "name", "key"):
        groups[word(name)].append((pk, key != key_of(name)))
    for group in groups.values():
        if len(group) > 1 or group[0][1]:
            kept, *others = sorted(terms.filter(pk__in=[pk for pk, _ in group]), key=precedence)
            for other in others:
                join(apps, other, kept)
            terms.filter(pk=kept.pk).update(key=key_of(kept.name))


def precedence(term: Any) -> tuple[bool, int, int, int]:
    """A tag before another's old name, then the spelling that is in no doubt, then the most used."""
    return bool(getattr(term, "merged_into_id", None)), term.name.count("I"), -term.uses.count(), term.pk


def join_autotags(apps: Any, source: Any, target: Any) -> None:
    for use in source.uses.all():
        kept, _ = target.uses.get_or_create(item_id=use.item_id, defaults={"confidence": use.confidence})
        target.uses.filter(pk=kept.pk, confidence__lt=use.confidence).update(confidence=use.confidence)
    source.delete()


def join_tags(apps: Any, source: Any, target: Any) -> None:
    """The source stays as an alias, as stored models know it by its id, and gives up its key."""
    tags = type(source).objects
    tags.filter(pk=source.pk).update(key=f" {source.pk}")
    if source.merged_into_id:
        return
    move_uses(apps, source, target)
    move_answers(apps.get_model("survey", "Answer").objects, source, target)
    apps.get_model("survey", "Question").objects.filter(tag=source).delete()
    verdicts = apps.get_model("recommender", "Feedback")
    rejected = verdicts.objects.filter(tag=source, accepted=False).values("item")
    verdicts.objects.filter(tag=target, accepted=True, item__in=rejected).delete()
    for model, unique_with in [
        (apps.get_model("catalog", "Application"), ["item", "tagger"]),
        (apps.get_model("survey", "TagLabel"), ["judge"]),
        (apps.get_model("survey", "QuestionPriority"), ["item"]),
        (apps.get_model("survey", "Study").tags.through, ["study"]),
        (verdicts, ["item"]),
    ]:
        twins = model.objects.filter(tag=target, **{field: OuterRef(field) for field in unique_with})
        model.objects.filter(Exists(twins), tag=source).delete()
        model.objects.filter(tag=source).update(tag=target)
    tags.filter(Q(pk=source.pk) | Q(merged_into=source)).update(
        merged_into=target, blocked=False, item_count=0
    )
    tags.filter(pk=target.pk).update(item_count=target.uses.count())
    shown = apps.get_model("catalog", "ItemTag").objects.filter(item=OuterRef("pk"), tag__blocked=False)
    carriers = apps.get_model("catalog", "Item").objects.filter(pk__in=target.uses.values("item"))
    carriers.update(is_untagged=~Exists(shown))


def move_uses(apps: Any, source: Any, target: Any) -> None:
    for use in source.uses.all():
        if target.uses.filter(item=use.item_id).update(count=F("count") + use.count):
            use.delete()
    source.uses.update(tag=target)


def move_answers(answers: Any, source: Any, target: Any) -> None:
    """Where a rater has answered both, the later one counts, and the other is kept aside."""
    regular = answers.filter(role="regular", tag__in=[source, target])
    rows = list(
        regular.order_by(F("answered").asc(nulls_first=True), "pk").values_list("pk", "rater", "item")
    )
    later = {(rater, item): pk for pk, rater, item in rows}
    regular.filter(tag=source, asked_as="").update(asked_as=source.name)
    for pk, rater, item in rows:
        if later[rater, item] != pk:
            answers.filter(pk=pk, asked_as="").update(asked_as=target.name)
            answers.filter(pk=pk).update(role="superseded")
    answers.filter(tag=source).update(tag=target)


class Migration(migrations.Migration):
    dependencies = [
        ("tagsite", "0004_last_ids"),
        ("catalog", "0007_history"),
        ("survey", "0001_initial"),
        ("recommender", "0002_runs_move_out"),
    ]

    operations = [migrations.RunPython(join_all, migrations.RunPython.noop)]
