"""Guards for a study's own pages. Its link opens these, and nothing else of the collection."""

from collections.abc import Callable
from functools import wraps
from typing import Annotated, Any

from django.conf import settings
from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import redirect
from django.urls import reverse
from django.views.decorators.cache import never_cache
from pydantic import Field

from core.errors import Missing, NotReady
from survey.choosing import has_questions, has_work
from survey.joining import find_sitting, participant_rater_id
from survey.models import Sitting, Study

View = Callable[..., HttpResponseBase]
Key = Annotated[int, Field(ge=1, lt=2**63)]  # a primary key in a form

COOKIE = "sitting"  # under each study's path: the secrets of those who joined in this browser, newest first
MOST_SECRETS = 50  # a cookie holds 4 KB
A_YEAR = 365 * 24 * 3600
WITHDRAWAL_WAITS = (
    "Your participant id has withdrawn from this study, so none of its answers count. Those that are "
    "still stored wait for staff to confirm their deletion or to reverse the withdrawal. "
    "If you did not ask for this, tell the researcher."
)
NO_WORK = (
    "This study has all the answers that it needs, so there is nothing left to do. Thank you for coming."
)
NO_QUESTIONS = "This study has no items or no tags to ask about. Tell the researcher, and come back later."
WHY_NOT_OPEN: dict[str, str] = {
    Study.Status.DRAFT: "This study has not opened yet.",
    Study.Status.PAUSED: "This study is paused. Come back later with the same link.",
    Study.Status.CLOSED: "This study is closed and takes no more answers.",
}


def study_at(key: str) -> Study:
    study = Study.objects.select_related("collection").filter(link_key=key).first()
    if study is None:
        raise Missing("No study has this link. Check that you have all of it.")
    return study


def user_of(request: HttpRequest) -> Any:
    return request.user if request.user.is_authenticated else None


def rater_id_in(request: HttpRequest, study: Study) -> str:
    participant = request.GET.get(study.participant_parameter, "").strip()
    # Everyone who follows a link with its placeholder still in it would otherwise be one rater.
    return participant_rater_id(participant) if participant and "{{" not in participant else ""


def link_of(request: HttpRequest, study: Study) -> str:
    """The study's link, with the participant id that the visitor came with."""
    name = study.participant_parameter
    query = {name: request.GET[name]} if rater_id_in(request, study) else None
    return reverse("study", args=[study.link_key], query=query)


def secrets_in(request: HttpRequest) -> list[str]:
    return [secret for secret in request.COOKIES.get(COOKIE, "").split(".") if secret][:MOST_SECRETS]


def keep_secrets(response: HttpResponseBase, study: Study, secrets: list[str]) -> None:
    response.set_cookie(
        COOKIE,
        ".".join(list(dict.fromkeys(secrets))[:MOST_SECRETS]),
        max_age=A_YEAR if secrets else 0,
        path=study.get_absolute_url(),
        secure=settings.SESSION_COOKIE_SECURE,
        httponly=True,
        samesite="Lax",
    )


def sitting_of(request: HttpRequest, study: Study) -> Sitting | None:
    return find_sitting(study, user_of(request), secrets_in(request), rater_id_in(request, study))


def require_open(study: Study) -> None:
    if not study.is_open:
        raise NotReady(WHY_NOT_OPEN[study.status])


def why_no_work(study: Study) -> str:
    if has_work(study):
        return ""
    return NO_WORK if has_questions(study) else NO_QUESTIONS


def require_no_withdrawal(sitting: Sitting) -> None:
    if sitting.withdrawal_waits:
        raise NotReady(WITHDRAWAL_WAITS)


def for_raters(view: View, *, may_have_left: bool = False) -> View:
    """Turns the URL's `key` into the visitor's sitting."""

    @never_cache
    @wraps(view)
    def guarded(request: HttpRequest, key: str) -> HttpResponseBase:
        study = study_at(key)
        sitting = sitting_of(request, study)
        if sitting and (may_have_left or not sitting.withdrawn):
            return view(request, sitting)
        if request.method != "POST":
            return redirect(link_of(request, study))
        if sitting:
            raise NotReady("You have withdrawn from this study.")
        raise Missing("This browser is not taking part in the study. Open the study’s link to join.")

    return guarded


def for_raters_past_and_present(view: View) -> View:
    return for_raters(view, may_have_left=True)
