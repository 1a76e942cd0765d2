"""Merging tags loses no answer. Where a rater has answered both, the later one counts."""

from django.db.models import Exists, OuterRef

from catalog import tags
from catalog.models import Tag
from survey.models import Answer, AnswerQuerySet, Question, QuestionPriority, Role, Study, TagLabel


def follow_merge(source: Tag, target: Tag) -> None:
    # First, so that an answer on its way is either stored by now or told that it was not.
    waiting = Question.objects.filter(tag__in=[source, target]).select_for_update()
    Question.objects.filter(pk__in=list(waiting.values_list("pk", flat=True))).delete()

    regular = Answer.objects.filter(role=Role.REGULAR, tag__in=[source, target])
    twins = regular.filter(rater=OuterRef("rater"), item=OuterRef("item")).exclude(pk=OuterRef("pk"))
    both = list(regular.filter(Exists(twins)).oldest_first().values_list("pk", "rater", "item"))
    later = {(rater, item): key for key, rater, item in both}
    earlier = {key for key, _, _ in both} - set(later.values())
    regular.filter(tag=source, asked_as="").update(asked_as=source.name)
    regular.filter(pk__in=earlier, asked_as="").update(asked_as=target.name)
    regular.filter(pk__in=earlier).update(role=Role.SUPERSEDED)
    source.answers.update(tag=target)

    tags.move_rows(TagLabel, source, target, unique_with=["judge"])
    tags.move_rows(QuestionPriority, source, target, unique_with=["item"])
    tags.move_rows(Study.tags.through, source, target, unique_with=["study"])


def remove_answers(answers: AnswerQuerySet) -> None:
    """An answer that one of these had superseded counts again."""
    removed = answers.filter(
        role=Role.REGULAR, rater=OuterRef("rater"), item=OuterRef("item"), tag=OuterRef("tag")
    )
    set_aside = Answer.objects.filter(
        Exists(removed), rater__in=answers.values("rater"), role=Role.SUPERSEDED
    )
    heirs = set_aside.exclude(pk__in=answers).oldest_first().values_list("pk", "rater", "item", "tag")
    latest = {(rater, item, tag): key for key, rater, item, tag in heirs}
    answers.delete()
    Answer.objects.filter(pk__in=latest.values()).update(role=Role.REGULAR)
