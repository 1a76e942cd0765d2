"""Joining a study, finding one's sitting again, and picking items."""

import secrets
from collections.abc import Collection, Sequence
from datetime import timedelta
from typing import Any

from django.db import transaction
from django.db.models import Q
from django.utils import timezone
from django.utils.crypto import salted_hmac

from catalog.models import digest_of
from core.errors import Refusal
from survey.models import MOST_PICKS, PARTICIPANT, Rater, Sitting, Study

LONGEST_PARTICIPANT_ID = 100
SAME_PRESS = timedelta(minutes=1)


def participant_rater_id(participant: str) -> str:
    if len(participant) > LONGEST_PARTICIPANT_ID or not participant.isprintable():
        raise Refusal(f"A participant id is at most {LONGEST_PARTICIPANT_ID} printable characters.")
    return PARTICIPANT + participant


def new_secret() -> str:
    return secrets.token_urlsafe(32)


@transaction.atomic
def join(study: Study, user: Any = None, rater_id: str = "", ticket: str = "") -> tuple[Sitting, str]:
    """Returns the sitting and the secret that opens it. A form's `ticket`, sent twice, joins once."""
    study.lock()
    secret = salted_hmac("sitting", f"{ticket or new_secret()} {rater_id}", algorithm="sha256").hexdigest()
    if twin := study.sittings.filter(digest=digest_of(secret)).first():
        if not twin.withdrawn and twin.consented > timezone.now() - SAME_PRESS:
            return twin, secret
        secret = new_secret()
    rater = _rater(study, user, rater_id)
    rater.lock()
    earlier = begun_by(study, rater.external_id)
    finished = earlier.finished if earlier else None
    return study.sittings.create(rater=rater, digest=digest_of(secret), finished=finished), secret


def _rater(study: Study, user: Any, rater_id: str) -> Rater:
    raters, chance = study.collection.raters, secrets.token_hex(6)
    if rater_id:
        return raters.get_or_create(external_id=rater_id)[0]
    if user:
        return raters.get_or_create(user=user, defaults={"external_id": f"member-{chance}"})[0]
    return raters.create(external_id=f"guest-{chance}")


def begun_by(study: Study, rater_id: str) -> Sitting | None:
    """In any browser. Knowing the id earns its progress and its code, and nothing else of it."""
    theirs = study.sittings.filter(rater__collection=study.collection_id, rater__external_id=rater_id)
    return theirs.standing().furthest_first().first()


def find_sitting(study: Study, user: Any, held: Sequence[str], rater_id: str = "") -> Sitting | None:
    """The one that a browser's secrets, newest first, or its account open. It may be withdrawn."""
    age = {digest_of(secret): number for number, secret in enumerate(held)}
    opened = Q(digest__in=age) | Q(rater__in=Rater.objects.filter(user=user)) if user else Q(digest__in=age)
    found = sorted(
        study.sittings.filter(opened).select_related("rater"),
        key=lambda one: (age.get(one.digest, len(age)), -one.pk),
    )
    if rater_id:
        return next((one for one in found if one.rater.external_id == rater_id), None)
    own = sorted((one for one in found if not one.rater.participant_id), key=lambda one: bool(one.withdrawn))
    return next(iter(own + found), None)


def picks_needed(study: Study) -> int:
    return len(study.shown_items.values("pk")[: study.fewest_picks])


@transaction.atomic
def set_picks(sitting: Sitting, keys: Collection[int]) -> None:
    if len(keys) > MOST_PICKS:
        raise Refusal(f"Pick at most {MOST_PICKS}. Go back and untick some.")
    if sitting.lock():
        items = list(sitting.study.shown_items.filter(pk__in=keys).values_list("pk", flat=True))
        sitting.picks.set(items)
        sitting.questions.exclude(item__in=items).delete()


@transaction.atomic
def tick(sitting: Sitting, key: int, is_ticked: bool) -> None:
    sitting.rater.lock()
    picks = set(sitting.picks.values_list("pk", flat=True))
    set_picks(sitting, picks | {key} if is_ticked else picks - {key})
