"""Withdrawing. A browser deletes what it gave; a participant's other answers wait for staff, uncounted."""

from pkgutil import resolve_name

from django.conf import settings
from django.db import transaction
from django.db.models import Min, Q
from django.utils import timezone

from survey.merging import remove_answers
from survey.models import Answer, AnswerQuerySet, Exclusion, Question, Rater, Role, Sitting, SittingQuerySet


@transaction.atomic
def withdraw_here(sitting: Sitting) -> None:
    """As its browser asks."""
    if not sitting.lock():
        return
    if not sitting.hidden_answers.exists():
        withdraw(sitting)
        return
    if sitting.answers.exists():
        _delete_answers(sitting.rater, sitting.answers.all())
    _end(Sitting.objects.filter(pk=sitting.pk))
    Question.objects.filter(sitting__in=sitting.in_any_browser).delete()
    Exclusion.objects.update_or_create(
        study=sitting.study, rater=sitting.rater, defaults={"withdrawal_waits": True}
    )


@transaction.atomic
def withdraw(sitting: Sitting) -> None:
    """All that its rater gave in its study. What stays is that someone joined and withdrew."""
    _withdraw(sitting.rater, sitting.person)


@transaction.atomic
def withdraw_rater(rater: Rater) -> None:
    """Everything that they have answered, in any study or file."""
    _withdraw(rater, Q(rater=rater))


def reverse_withdrawal(sitting: Sitting) -> bool:
    """The answers that were waiting count again. False if none were."""
    waiting = Exclusion.objects.filter(sitting.person, withdrawal_waits=True)
    return bool(waiting.update(withdrawal_waits=False))


def _withdraw(rater: Rater, theirs: Q) -> None:
    rater.lock()
    _delete_answers(rater, Answer.objects.filter(theirs))
    _end(Sitting.objects.filter(theirs).standing())
    Exclusion.objects.filter(theirs).update(withdrawal_waits=False)


def _end(sittings: SittingQuerySet) -> None:
    Question.objects.filter(sitting__in=sittings).delete()
    Sitting.picks.through.objects.filter(sitting__in=sittings).delete()
    sittings.update(withdrawn=timezone.now())


def _delete_answers(rater: Rater, answers: AnswerQuerySet) -> None:
    learnable = answers.filter(role__in=[Role.REGULAR, Role.SUPERSEDED])
    # Nothing tells when an answer from a file came in.
    is_undated = learnable.filter(sitting=None).exists()
    since = learnable.aggregate(first=Min("sitting__consented"))["first"]
    remove_answers(answers)
    Rater.objects.filter(pk=rater.pk).update(has_withdrawn=True)
    if is_undated or since:
        for path in settings.WITHDRAWAL_FOLLOWERS:
            resolve_name(path)(rater.collection, None if is_undated else since)
