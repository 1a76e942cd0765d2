"""Keeps a few questions ready for each rater, with attention checks and repeats among them."""

import random
from dataclasses import dataclass

from django.db import transaction
from django.utils import timezone

from survey.choosing import Chooser, Pair
from survey.models import SCALE, Question, Role, Sitting, Study

# The page shows the next question before the last answer has reached the server.
FEWEST_READY, MOST_READY = 3, 8
EXTRAS = [Role.CHECK, Role.REPEAT]


@dataclass(frozen=True)
class Progress:
    questions: list[Question]  # empty when the rater has finished, or their picks hold no more work
    answered: int
    last_answer: int | None  # the one that undo would take back


def progress_of(sitting: Sitting) -> Progress:
    """Refills the queue when it runs low, and marks the sitting finished when nothing is owed."""
    study = sitting.study
    waiting = sitting.questions.select_related("item", "tag").filter(tag__blocked=False).order_by("position")
    questions = [] if sitting.finished else list(waiting)
    given = list(sitting.answers.oldest_first().values_list("pk", "role"))
    is_planned = questions and len(given) + len(questions) >= study.length
    if len(questions) < FEWEST_READY and not (is_planned or sitting.finished):
        _refill(sitting)
        questions = list(waiting.all())
        if not questions and sum(role not in EXTRAS for _, role in given) >= study.questions_per_rater:
            finish(sitting)
    return Progress(questions, len(given), given[-1][0] if given else None)


def finish(sitting: Sitting) -> None:
    sitting.finished = timezone.now()
    sitting.save(update_fields=["finished"])


@transaction.atomic
def _refill(sitting: Sitting) -> None:
    study = Study.objects.select_for_update(no_key=True).get(pk=sitting.study_id)
    if not sitting.lock():
        return
    sitting.questions.filter(tag__blocked=True).delete()
    waiting = list(sitting.questions.order_by("position"))
    asked: dict[str, list[Pair]] = {role: [] for role in Role.values}
    given = list(sitting.answers.oldest_first().values_list("role", "item", "tag"))
    for role, item, tag in given + [(one.role, one.item_id, one.tag_id) for one in waiting]:
        asked[role if role in EXTRAS else Role.REGULAR].append((item, tag))

    chooser, first = Chooser(sitting), waiting[-1].position + 1 if waiting else 0
    new: list[Question] = []
    while len(waiting) + len(new) < MOST_READY:
        role, pair = _extra_due(sitting, study, asked) or (Role.REGULAR, None)
        if pair is None and len(asked[Role.REGULAR]) < study.questions_per_rater:
            pair = chooser.next_pair() or (None if waiting or new else chooser.held_pair())
        if pair is None:
            break
        asked[role].append(pair)
        question = Question(
            sitting=sitting, position=first + len(new), item_id=pair[0], tag_id=pair[1], role=role
        )
        question.expected = random.choice(list(SCALE)) if role == Role.CHECK else None
        new.append(question)
    Question.objects.bulk_create(new)


def _extra_due(sitting: Sitting, study: Study, asked: dict[str, list[Pair]]) -> tuple[Role, Pair] | None:
    """Checks are spread over the whole sitting, and repeats over its second half."""
    regular, checks, repeats = asked[Role.REGULAR], asked[Role.CHECK], asked[Role.REPEAT]
    done = min(1, len(regular) / study.questions_per_rater)
    # Each rater meets the checks at places of their own.
    offset = random.Random(f"{sitting.pk} {len(checks)}").uniform(0.1, 0.9)
    if len(checks) + offset <= done * study.attention_checks:
        return Role.CHECK, random.choice(regular)
    if len(repeats) + 1 <= (2 * done - 1) * study.repeats:
        # The earliest, which the rater is least likely to remember.
        repeated, in_use = set(repeats), set(study.tags.in_use().values_list("pk", flat=True))
        for pair in regular:
            if pair not in repeated and pair[1] in in_use:
                return Role.REPEAT, pair
    return None
