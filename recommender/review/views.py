"""Verdicts on an item's page."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.views.decorators.http import require_POST

from catalog.access import for_editors
from catalog.models import Collection
from catalog.views import item_changed
from recommender.review.verdicts import Verdict, give_verdict


@require_POST
@for_editors
def judge(request: HttpRequest, collection: Collection, item: int) -> HttpResponse:
    found = get_object_or_404(collection.items, pk=item)
    verdict = give_verdict(found, Verdict.model_validate(request.POST.dict()), request.user.get_username())
    return item_changed(request, found, f"{'Accepted' if verdict.accepted else 'Rejected'} {verdict.tag}.")


@require_POST
@for_editors
def forget_rejection(request: HttpRequest, collection: Collection, item: int, tag: int) -> HttpResponse:
    found = get_object_or_404(collection.items, pk=item)
    found.feedback.filter(tag=tag, accepted=False).delete()
    return item_changed(request, found, "The tag can be suggested again.")
