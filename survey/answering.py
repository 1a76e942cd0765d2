"""Storing an answer and taking it back. Both are safe to send twice."""

from django.db import transaction
from django.db.models import Min
from django.utils import timezone

from survey.merging import remove_answers
from survey.models import Answer, Role, Sitting


@transaction.atomic
def save_answer(sitting: Sitting, question_number: int, score: int, seconds: float | None = None) -> bool:
    """Whether this score is now the stored answer to that question."""
    sitting.rater.lock()
    question = sitting.questions.select_for_update().filter(pk=question_number).first()
    if question is None:
        return sitting.answers.filter(question_number=question_number, score=score).exists()
    answer = Answer(
        rater_id=sitting.rater_id,
        item_id=question.item_id,
        tag_id=question.tag.merged_into_id or question.tag_id,
        score=score,
        role=question.role,
        study_id=sitting.study_id,
        sitting=sitting,
        question_number=question_number,
        expected=question.expected,
        seconds=seconds,
        answered=timezone.now(),
    )
    if question.role != Role.CHECK:
        earlier = Answer.objects.filter(rater=answer.rater_id, item=answer.item_id, tag=answer.tag_id)
        answer.expected = earlier.filter(role=Role.REGULAR).values_list("score", flat=True).first()
        # A merge or an import can bring an answer to a question that is already waiting.
        if answer.expected is not None:
            answer.role = Role.REPEAT
    answer.save()
    question.delete()
    return True


@transaction.atomic
def undo(sitting: Sitting, answer_key: int) -> None:
    """Deletes this sitting's last answer and asks its question again, under a new number."""
    sitting.rater.lock()
    answer = sitting.answers.oldest_first().last()
    if answer is None or answer.pk != answer_key or not (answer.item_id and answer.tag_id):
        return
    sitting.questions.create(
        position=(sitting.questions.aggregate(first=Min("position"))["first"] or 0) - 1,
        item_id=answer.item_id,
        tag_id=answer.tag_id,
        role=Role.REGULAR if answer.role == Role.SUPERSEDED else answer.role,
        expected=answer.expected if answer.role == Role.CHECK else None,
    )
    remove_answers(sitting.answers.filter(pk=answer_key))
    sitting.finished = None
    sitting.in_any_browser.update(finished=None)
