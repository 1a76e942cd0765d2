"""Joining a study, picking items, and withdrawing."""

import secrets
from collections.abc import Collection
from typing import Any

from django.db import transaction
from django.utils import timezone

from catalog.models import digest_of
from core.errors import Refusal
from survey.merging import remove_answers
from survey.models import MOST_PICKS, Rater, Sitting, Study

LONGEST_PARTICIPANT_ID = 100


def participant_rater_id(participant: str) -> str:
    """Prefixed, so that a link cannot name a rater who came from a file or an account."""
    if len(participant) > LONGEST_PARTICIPANT_ID or not participant.isprintable():
        raise Refusal(f"A participant id is at most {LONGEST_PARTICIPANT_ID} printable characters.")
    return f"participant-{participant}"


@transaction.atomic
def join(study: Study, user: Any = None, rater_id: str = "") -> tuple[Sitting, str]:
    """Returns the sitting and the secret that opens it."""
    raters = study.collection.raters
    if rater_id:
        rater, _ = raters.get_or_create(external_id=rater_id)
    elif user:
        rater, _ = raters.get_or_create(user=user, defaults={"external_id": f"member-{secrets.token_hex(6)}"})
    else:
        rater = raters.create(external_id=f"guest-{secrets.token_hex(6)}")
    secret = secrets.token_urlsafe(32)
    return study.sittings.create(rater=rater, digest=digest_of(secret)), secret


def find_sitting(study: Study, user: Any, secret: str) -> Sitting | None:
    standing = study.sittings.filter(withdrawn=None)
    by_secret = standing.filter(digest=digest_of(secret)).first() if secret else None
    return by_secret or (standing.filter(rater__user=user).order_by("pk").last() if user else None)


def picks_needed(study: Study) -> int:
    return len(study.collection.items.values("pk")[: study.fewest_picks])


@transaction.atomic
def set_picks(sitting: Sitting, keys: Collection[int]) -> None:
    if len(keys) > MOST_PICKS:
        raise Refusal(f"Pick at most {MOST_PICKS}. Go back and untick some.")
    if sitting.lock():
        items = list(sitting.study.collection.items.filter(pk__in=keys).values_list("pk", flat=True))
        sitting.picks.set(items)
        sitting.questions.exclude(item__in=items).delete()


@transaction.atomic
def withdraw(sitting: Sitting) -> None:
    """Deletes the sitting's answers and picks. What stays is that someone joined and withdrew."""
    if sitting.lock():
        remove_answers(sitting.answers.all())
        sitting.questions.all().delete()
        sitting.picks.clear()
        sitting.withdrawn = timezone.now()
        sitting.save(update_fields=["withdrawn"])
        Rater.objects.filter(pk=sitting.rater_id).update(has_withdrawn=True)


@transaction.atomic
def withdraw_rater(rater: Rater) -> None:
    """Everything that they have answered, in any study or file."""
    for sitting in rater.sittings.all():
        withdraw(sitting)
    rater.answers.all().delete()
    rater.has_withdrawn = True
    rater.save(update_fields=["has_withdrawn"])
