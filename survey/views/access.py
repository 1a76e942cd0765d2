"""Guards for a study's own pages. Its link opens these, and nothing else of the collection."""

from collections.abc import Callable
from functools import wraps
from typing import Annotated, Any

from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import redirect
from django.views.decorators.cache import never_cache
from pydantic import Field

from core.errors import Missing, NotReady
from survey.joining import find_sitting
from survey.models import Sitting, Study

View = Callable[..., HttpResponseBase]
Key = Annotated[int, Field(ge=1, lt=2**63)]  # a primary key in a form

COOKIE = "sitting"  # one for each study, under the study's path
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


def sitting_of(request: HttpRequest, study: Study) -> Sitting | None:
    return find_sitting(study, user_of(request), request.COOKIES.get(COOKIE, ""))


def require_open(study: Study) -> None:
    if not study.is_open:
        raise NotReady(WHY_NOT_OPEN[study.status])


def for_raters(view: View) -> View:
    """Turns the URL's `key` into the visitor's sitting."""

    @never_cache
    @wraps(view)
    def guarded(request: HttpRequest, key: str) -> HttpResponseBase:
        study = study_at(key)
        if sitting := sitting_of(request, study):
            return view(request, sitting)
        if request.method == "POST":
            raise Missing("This browser is not taking part in the study. Open the study’s link to join.")
        return redirect(study)

    return guarded
