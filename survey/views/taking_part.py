"""A rater's pages before and after the questions: consent, picking, and their own answers."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET, require_http_methods, require_POST
from pydantic import BaseModel, Field

from catalog.models import digest_of
from catalog.search import LONGEST_QUERY, search_titles
from core.downloads import csv_download
from core.errors import NotReady, Refusal
from core.limits import Limit, client_address
from core.paging import requested_page
from survey import joining, withdrawing
from survey.models import SCALE, SCORES, Answer, Exclusion, Role, Sitting, Study
from survey.views import access
from survey.views.access import Key, for_raters

JOINS_AN_ADDRESS = "600/hour"  # a lecture hall behind one address, with room to spare
ITEMS_A_PAGE = 24


class TooManyJoins(Refusal):
    status = 429


@never_cache
@require_http_methods(["GET", "HEAD", "POST"])
def welcome(request: HttpRequest, key: str) -> HttpResponse:
    study = access.study_at(key)
    sitting, rater_id = access.sitting_of(request, study), access.rater_id_in(request, study)
    if sitting and not sitting.withdrawn:
        return redirect(sitting.address("rate"))
    begun = joining.begun_by(study, rater_id) if rater_id else None
    if request.method == "POST":
        return _join(request, study, rater_id, is_returning=bool(begun))
    person = sitting.rater.external_id if sitting else rater_id
    waiting = Exclusion.objects.filter(study=study, rater__external_id=person, withdrawal_waits=True)
    context = {
        "study": study,
        "begun": begun,
        "by_account": access.user_of(request) and not rater_id,
        "by_id": rater_id,
        "ticket": joining.new_secret(),
        "withdrew_here": sitting,
        "others_stay": sitting and sitting.hidden_answers.exists(),
        "waits": waiting.exists() and access.WITHDRAWAL_WAITS,
        "not_open": access.WHY_NOT_OPEN.get(study.status) or ("" if begun else access.why_no_work(study)),
    }
    return render(request, "survey/welcome.html", context)


def _join(request: HttpRequest, study: Study, rater_id: str, is_returning: bool) -> HttpResponse:
    if not is_returning:  # who has begun can fetch their code, and withdraw, at any time
        access.require_open(study)
        if reason := access.why_no_work(study):
            raise NotReady(reason)
    if not request.POST.get("consent"):
        raise Refusal("Taking part needs your consent.")
    if not Limit(f"join:{client_address(request)}", JOINS_AN_ADDRESS).allows(request):
        raise TooManyJoins("Too many people have joined from your network. Try again in a while.")
    sitting, secret = joining.join(study, access.user_of(request), rater_id, request.POST.get("ticket", ""))
    response = redirect(sitting.address("pick"))
    if not sitting.rater.user_id:  # signing out must end an account's access
        access.keep_secrets(response, study, [secret, *access.secrets_in(request)])
    return response


class Picks(BaseModel):
    items: list[Key]
    page: int = Field(ge=1)


class Tick(BaseModel):
    item: Key
    ticked: bool


@require_http_methods(["GET", "POST"])
@for_raters
def pick(request: HttpRequest, sitting: Sitting) -> HttpResponse:
    study = sitting.study
    if "ticked" in request.POST:  # the script sends each tick at once
        tick = Tick.model_validate(request.POST.dict())
        joining.tick(sitting, tick.item, tick.ticked)
        return HttpResponse(status=204)
    if request.method == "POST":
        return _save_picks(request, sitting)
    if sitting.finished or not study.is_open or sitting.withdrawal_waits:
        return redirect(sitting.address("rate"))
    text = request.GET.get("q", "")
    page = requested_page(request, study.shown(search_titles(study.collection, text)), ITEMS_A_PAGE)
    picked = list(sitting.picked.popular_first())
    context = {"study": study, "sitting": sitting, "text": text, "page": page, "picked": picked}
    context |= {
        "needed": joining.picks_needed(study),
        "earlier": [item for item in picked if item not in page.rows],
    }
    return render(request, "survey/pick.html", context)


def _save_picks(request: HttpRequest, sitting: Sitting) -> HttpResponse:
    """Every button sends all the ticks, so that without the script too none is lost."""
    study = sitting.study
    form = Picks.model_validate({"items": request.POST.getlist("item"), "page": request.POST.get("page", 1)})
    joining.set_picks(sitting, set(form.items))
    if "own-answers" in request.POST:
        return redirect(sitting.address("own-answers"))
    if "start" in request.POST:
        if (short := joining.picks_needed(study) - sitting.picked.count()) <= 0:
            return redirect(sitting.address("rate"))
        messages.warning(request, f"Pick {short} more to start.")
    query = {"q": request.POST.get("q", "")[:LONGEST_QUERY].replace("\0", ""), "page": form.page}
    if participant := sitting.rater.participant_id:
        query[study.participant_parameter] = participant
    return redirect(reverse("study-pick", args=[study.link_key], query=query))


@require_GET
@for_raters
def own_answers(request: HttpRequest, sitting: Sitting) -> HttpResponse:
    context = {
        "study": sitting.study,
        "sitting": sitting,
        "count": sitting.answers.count(),
        "elsewhere": sitting.hidden_answers.count(),
        "waits": sitting.withdrawal_waits and access.WITHDRAWAL_WAITS,
    }
    return render(request, "survey/own_answers.html", context)


@require_GET
@for_raters
def download_own(request: HttpRequest, sitting: Sitting) -> HttpResponseBase:
    header = ["item", "title", "tag", "score", "answer", "answer_role", "seconds", "answered_at"]
    answers = sitting.answers.oldest_first().select_related("item", "tag")
    return csv_download("my-answers.csv", header, [_own_row(answer) for answer in answers])


def _own_row(answer: Answer) -> list[object]:
    item, tag = answer.item, answer.tag
    about = (
        [item.external_id, item.title, tag.name] if item and tag and answer.role != Role.CHECK else [""] * 3
    )
    score = answer.score if answer.score in SCALE else ""
    return [*about, score, SCORES[answer.score], answer.role, answer.seconds, answer.answered]


@require_POST
@access.for_raters_past_and_present
def withdraw(request: HttpRequest, sitting: Sitting) -> HttpResponse:
    """The browser keeps its secret, so that the study's link can say what became of the answers."""
    if not request.POST.get("sure"):
        raise Refusal("Tick the box to confirm that your answers should be deleted.")
    withdrawing.withdraw_here(sitting)
    return redirect(sitting.address())


@never_cache
@require_POST
def leave(request: HttpRequest, key: str) -> HttpResponse:
    study = access.study_at(key)
    response = redirect(access.link_of(request, study))
    if sitting := access.sitting_of(request, study):  # not at a second press
        theirs = set(Sitting.objects.filter(sitting.person).values_list("digest", flat=True))
        others = [secret for secret in access.secrets_in(request) if digest_of(secret) not in theirs]
        access.keep_secrets(response, study, others)
    return response
