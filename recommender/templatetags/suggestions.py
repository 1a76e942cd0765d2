"""The suggestions on an item's page, which itself belongs to the catalogue."""

from typing import Any

from django import template

from catalog.models import Item
from core.errors import NotReady
from recommender.suggestions.engine import suggesters
from recommender.suggestions.queries import subjects_of
from recommender.suggestions.views import SHOWN

register = template.Library()


@register.inclusion_tag("recommender/item_suggestions.html", takes_context=True)
def item_suggestions(context: template.Context, item: Item) -> dict[str, Any]:
    shown = {name: context[name] for name in ("collection", "item", "may")}
    try:
        answer = next(suggesters.get(item.collection).answers(subjects_of([item]), SHOWN))
    except NotReady as error:
        return {**shown, "not_ready": error}
    return {
        **shown,
        "answer": answer,
        "rejections": item.feedback.filter(accepted=False).select_related("tag"),
    }
