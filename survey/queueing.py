"""Keeps a few questions ready for each rater, with attention checks and repeats among them."""

import random
from collections import Counter
from dataclasses import dataclass

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from survey.choosing import Chooser, Pair
from survey.models import SCALE, Question, Role, Sitting

# The page shows the next question before the last answer has reached the server.
FEWEST_READY, MOST_READY = 3, 8
BEFORE_A_REPEAT = 2  # other questions, or it would test only the memory
EXTRAS = [Role.CHECK, Role.REPEAT]


@dataclass(frozen=True)
class Progress:
    questions: list[Question]  # empty when the rater has finished, or their picks hold no more work
    answered: int  # in any browser
    rated: int  # of those, without checks and repeats
    last_answer: int | None  # the one that undo would take back


def progress_of(sitting: Sitting) -> Progress:
    """Refills the queue when it runs low, and marks the sitting finished when nothing is owed."""
    study = sitting.study
    waiting = _askable(sitting).select_related("item", "tag")
    questions = [] if sitting.finished else list(waiting)
    given = list(sitting.answers_in_any_browser.oldest_first().values_list("pk", "role", "sitting"))
    rated = sum(role not in EXTRAS for _, role, _ in given)
    is_planned = questions and len(given) + len(questions) >= study.length
    if len(questions) < FEWEST_READY and not (is_planned or sitting.finished):
        _refill(sitting)
        questions = list(waiting.all())
        if not questions and rated >= study.questions_per_rater:
            finish(sitting)
    own = [key for key, _, given_in in given if given_in == sitting.pk]
    return Progress(questions, len(given), rated, own[-1] if own else None)


def finish(sitting: Sitting) -> None:
    sitting.finished = timezone.now()
    sitting.in_any_browser.filter(finished=None).update(finished=sitting.finished)


def _askable(sitting: Sitting) -> QuerySet[Question]:
    return sitting.questions.filter(tag__blocked=False, item__in=sitting.picked).order_by("position")


@transaction.atomic
def _refill(sitting: Sitting) -> None:
    study = sitting.study
    study.lock()
    if not sitting.lock() or sitting.withdrawal_waits:
        return
    waiting = list(_askable(sitting))
    # One browser has the queue at a time, or together they would be asked too much.
    theirs = Question.objects.filter(sitting__in=sitting.in_any_browser)
    theirs.exclude(pk__in=[one.pk for one in waiting]).delete()
    plan, chooser = _Plan(sitting, waiting), Chooser(sitting)
    first = waiting[-1].position + 1 if waiting else 0
    new: list[Question] = []
    while len(waiting) + len(new) < MOST_READY:
        role, pair = plan.extra_due() or (Role.REGULAR, None)
        if pair is None and plan.counts[Role.REGULAR] < study.questions_per_rater:
            pair = chooser.next_pair() or (None if waiting or new else chooser.held_pair())
        if pair is None:
            break
        plan.add(role, pair)
        question = Question(
            sitting=sitting, position=first + len(new), item_id=pair[0], tag_id=pair[1], role=role
        )
        question.expected = random.choice(list(SCALE)) if role == Role.CHECK else None
        new.append(question)
    Question.objects.bulk_create(new)


class _Plan:
    """What a rater has been asked or soon will be, and so when a check or a repeat is due."""

    def __init__(self, sitting: Sitting, waiting: list[Question]) -> None:
        self.study, self.seed = sitting.study, f"{sitting.study_id} {sitting.rater_id}"
        self.items = set(sitting.picked.values_list("pk", flat=True))
        self.tags = set(self.study.tags.in_use().values_list("pk", flat=True))
        self.counts: Counter[str] = Counter()
        self.repeatable: list[Pair] = []  # earliest first, which the rater is least likely to remember
        given = sitting.answers_in_any_browser.oldest_first().values_list("role", "item", "tag", "sitting")
        for role, item, tag, given_in in given:
            self.add(role, (item, tag), is_here=given_in == sitting.pk)
        for one in waiting:
            self.add(one.role, (one.item_id, one.tag_id))

    def add(self, role: str, pair: Pair, is_here: bool = True) -> None:
        self.counts[role if role in EXTRAS else Role.REGULAR] += 1
        # Repeating another browser's question would tell this one what was picked there.
        if role not in EXTRAS and is_here and pair[0] in self.items and pair[1] in self.tags:
            self.repeatable.append(pair)
        elif role == Role.REPEAT and pair in self.repeatable:
            self.repeatable.remove(pair)

    def extra_due(self) -> tuple[Role, Pair] | None:
        """Checks are spread over the whole study, and repeats over its second half."""
        study, checks = self.study, self.counts[Role.CHECK]
        done = min(1, self.counts[Role.REGULAR] / study.questions_per_rater)
        # Each rater meets the checks at places of their own.
        offset = random.Random(f"{self.seed} {checks}").uniform(0.1, 0.9)
        if checks + offset <= done * study.attention_checks and self.items and self.tags:
            return Role.CHECK, (min(self.items), min(self.tags))  # it shows neither
        is_ripe = len(self.repeatable) > (BEFORE_A_REPEAT if done < 1 else 0)
        if self.counts[Role.REPEAT] + 1 <= (2 * done - 1) * study.repeats and is_ripe:
            return Role.REPEAT, self.repeatable[0]
        return None
