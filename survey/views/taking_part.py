"""A rater's pages before and after the questions: consent, picking, and their own answers."""

from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET, require_http_methods, require_POST
from pydantic import BaseModel, Field

from catalog.search import LONGEST_QUERY, search_items
from core.downloads import csv_download
from core.errors import Refusal
from core.limits import Limit, client_address
from core.paging import requested_page
from survey import joining
from survey.models import Sitting, Study
from survey.views.access import (
    COOKIE,
    WHY_NOT_OPEN,
    Key,
    for_raters,
    require_open,
    sitting_of,
    study_at,
    user_of,
)

JOINS_AN_ADDRESS = "600/hour"  # a lecture hall behind one address, with room to spare
A_YEAR = 365 * 24 * 3600
ITEMS_A_PAGE = 24


class TooManyJoins(Refusal):
    status = 429


@never_cache
@require_http_methods(["GET", "HEAD", "POST"])
def welcome(request: HttpRequest, key: str) -> HttpResponse:
    study = study_at(key)
    participant = request.GET.get(study.participant_parameter, "").strip()
    # Everyone who follows a link with its placeholder still in it would otherwise be one rater.
    rater_id = joining.participant_rater_id(participant) if participant and "{{" not in participant else ""
    sitting = sitting_of(request, study)
    if sitting and rater_id in ("", sitting.rater.external_id):
        return redirect("study-rate", key)
    if request.method == "POST":
        return _join(request, study, rater_id)
    return render(
        request, "survey/welcome.html", {"study": study, "not_open": WHY_NOT_OPEN.get(study.status)}
    )


def _join(request: HttpRequest, study: Study, rater_id: str) -> HttpResponse:
    require_open(study)
    if not request.POST.get("consent"):
        raise Refusal("Taking part needs your consent.")
    if not Limit(f"join:{client_address(request)}", JOINS_AN_ADDRESS).allows(request):
        raise TooManyJoins("Too many people have joined from your network. Try again in a while.")
    sitting, secret = joining.join(study, user_of(request), rater_id)
    response = redirect("study-pick", study.link_key)
    if sitting.rater.user_id:  # signing out must end their access
        response.delete_cookie(COOKIE, study.get_absolute_url())
    else:
        response.set_cookie(
            COOKIE,
            secret,
            max_age=A_YEAR,
            path=study.get_absolute_url(),
            secure=settings.SESSION_COOKIE_SECURE,
            httponly=True,
            samesite="Lax",
        )
    return response


class Picks(BaseModel):
    items: list[Key]
    page: int = Field(ge=1)


@require_http_methods(["GET", "POST"])
@for_raters
def pick(request: HttpRequest, sitting: Sitting) -> HttpResponse:
    study = sitting.study
    if sitting.finished or not study.is_open:
        return redirect("study-rate", study.link_key)
    needed = joining.picks_needed(study)
    if request.method == "GET":
        text = request.GET.get("q", "")
        page = requested_page(request, search_items(study.collection, text), ITEMS_A_PAGE)
        picked = list(sitting.picks.popular_first())
        context = {"study": study, "sitting": sitting, "needed": needed, "text": text, "page": page}
        context |= {"picked": picked, "earlier": [item for item in picked if item not in page.rows]}
        return render(request, "survey/pick.html", context)
    # Every button sends all the ticks, so that searching loses none.
    form = Picks.model_validate({"items": request.POST.getlist("item"), "page": request.POST.get("page", 1)})
    joining.set_picks(sitting, set(form.items))
    query = {"q": request.POST.get("q", "")[:LONGEST_QUERY].replace("\0", ""), "page": form.page}
    if "start" in request.POST:
        if (short := needed - sitting.picks.count()) <= 0:
            return redirect("study-rate", study.link_key)
        messages.warning(request, f"Pick {short} more to start.")
    return redirect(reverse("study-pick", args=[study.link_key], query=query))


@require_GET
@for_raters
def own_answers(request: HttpRequest, sitting: Sitting) -> HttpResponse:
    context = {"study": sitting.study, "sitting": sitting, "count": sitting.answers.count()}
    return render(request, "survey/own_answers.html", context)


@require_GET
@for_raters
def download_own(request: HttpRequest, sitting: Sitting) -> HttpResponseBase:
    rows = sitting.answers.oldest_first().values_list(
        "item__external_id", "item__title", "tag__name", "score", "role", "seconds", "answered"
    )
    header = ["item", "title", "tag", "score", "answer_role", "seconds", "answered_at"]
    return csv_download("my-answers.csv", header, list(rows))


@require_POST
@for_raters
def withdraw(request: HttpRequest, sitting: Sitting) -> HttpResponse:
    if not request.POST.get("sure"):
        raise Refusal("Tick the box to confirm that your answers should be deleted.")
    joining.withdraw(sitting)
    messages.success(request, "You have withdrawn, and your answers are deleted.")
    return _forget(sitting.study)


@require_POST
@for_raters
def leave(request: HttpRequest, sitting: Sitting) -> HttpResponse:
    return _forget(sitting.study)


def _forget(study: Study) -> HttpResponse:
    response = redirect(study)
    response.delete_cookie(COOKIE, study.get_absolute_url())
    return response
