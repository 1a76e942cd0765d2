"""The questions. A plain form gets a redirect; survey.js asks for JSON and gets the next few questions."""

import time
from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_GET, require_POST
from pydantic import BaseModel, FiniteFloat

from survey import answering, joining, queueing
from survey.choosing import has_questions, has_work
from survey.models import SCORES, Question, Role, Sitting
from survey.records.fields import Score
from survey.views.access import (
    NO_QUESTIONS,
    WHY_NOT_OPEN,
    WITHDRAWAL_WAITS,
    Key,
    for_raters,
    require_no_withdrawal,
    require_open,
)

NOT_SAVED = "Your last answer was not saved: that question had been answered already, or was taken away."


@require_GET
@for_raters
def rate(request: HttpRequest, sitting: Sitting) -> HttpResponse:
    study = sitting.study
    context: dict[str, Any] = {"study": study, "sitting": sitting}
    if sitting.withdrawal_waits:
        return render(request, "survey/welcome.html", context | {"waits": WITHDRAWAL_WAITS})
    if not (study.is_open or sitting.finished):
        return render(request, "survey/welcome.html", context | {"not_open": WHY_NOT_OPEN[study.status]})
    if not (sitting.finished or has_questions(study)):
        return render(request, "survey/welcome.html", context | {"not_open": NO_QUESTIONS})
    if _must_pick(sitting):
        return redirect(sitting.address("pick"))
    state = context["state"] = _state(sitting)
    if sitting.finished:
        return render(request, "survey/finished.html", context)
    if not state["questions"]:
        return render(request, "survey/nothing_left.html", context | {"has_work": has_work(study)})
    return render(request, "survey/rate.html", context | {"scores": SCORES, "shown": f"{time.time():.3f}"})


def _must_pick(sitting: Sitting) -> bool:
    return not sitting.finished and sitting.picked.count() < joining.picks_needed(sitting.study)


def _state(sitting: Sitting) -> dict[str, Any]:
    progress = queueing.progress_of(sitting)
    return {
        "questions": [_present(question) for question in progress.questions],
        "answered": progress.answered,
        "rated": progress.rated,
        "length": max(sitting.study.length, progress.answered + len(progress.questions)),
        "last_answer": progress.last_answer,
    }


def _present(question: Question) -> dict[str, Any]:
    if question.role == Role.CHECK and question.expected:
        words = SCORES[question.expected]
        shown = {"item": "Attention check", "lead": "To show that you are reading, choose", "tag": words}
        return shown | {"number": question.pk, "is_check": True, "picture": "", "is_titled": True}
    item = question.item
    shown = {"item": str(item), "lead": "How strongly does this tag apply?", "tag": question.tag.name}
    return shown | {
        "number": question.pk,
        "is_check": False,
        "picture": item.image_url,
        "is_titled": bool(item.title),
    }


class Given(BaseModel):
    question: Key
    score: Score
    seconds: FiniteFloat | None = None  # from the script's clock
    shown: FiniteFloat | None = None  # without the script: when the server sent the question

    def time_taken(self) -> float | None:
        taken = time.time() - self.shown if self.seconds is None and self.shown else self.seconds
        return round(taken, 2) if taken is not None and 0 <= taken < 10**7 else None


@require_POST
@for_raters
def answer(request: HttpRequest, sitting: Sitting) -> HttpResponse:
    require_open(sitting.study)
    given = Given.model_validate(request.POST.dict())
    saved = answering.save_answer(sitting, given.question, given.score, given.time_taken())
    if not saved:
        require_no_withdrawal(sitting)
    return _move_on(request, sitting, "" if saved else NOT_SAVED)


class Undone(BaseModel):
    answer: Key


@require_POST
@for_raters
def undo(request: HttpRequest, sitting: Sitting) -> HttpResponse:
    require_open(sitting.study)
    require_no_withdrawal(sitting)
    answering.undo(sitting, Undone.model_validate(request.POST.dict()).answer)
    return _move_on(request, sitting)


@require_POST
@for_raters
def finish_early(request: HttpRequest, sitting: Sitting) -> HttpResponse:
    """Only for a rater who has rated something, and whose picks hold no more work."""
    require_open(sitting.study)
    require_no_withdrawal(sitting)
    if not (sitting.finished or _must_pick(sitting)):
        progress = queueing.progress_of(sitting)
        if progress.rated and not progress.questions:
            queueing.finish(sitting)
    return _move_on(request, sitting)


def _move_on(request: HttpRequest, sitting: Sitting, warning: str = "") -> HttpResponse:
    if request.get_preferred_type(["text/html", "application/json"]) == "application/json":
        return JsonResponse(_state(sitting) | {"warning": warning})
    if warning:
        messages.warning(request, warning)
    return redirect(sitting.address("rate"))
