"""The suggestions on an item's page, which itself belongs to the catalogue."""

from typing import Any

from django import template

from catalog.access import Right
from catalog.models import Item
from core.errors import NotReady
from recommender.suggestions.engine import suggesters
from recommender.suggestions.queries import subjects_of
from recommender.suggestions.reasons import add_reasons, new_tags
from recommender.suggestions.views import SHOWN

register = template.Library()


@register.inclusion_tag("recommender/item_suggestions.html", takes_context=True)
def item_suggestions(context: template.Context, item: Item) -> dict[str, Any]:
    shown = {name: context[name] for name in ("collection", "item", "may")}
    try:
        engine, (subject,) = suggesters.get(item.collection), subjects_of([item])
        answer = next(engine.answers([subject], SHOWN))
    except NotReady as error:
        return {**shown, "not_ready": error}
    add_reasons(engine, subject, answer, weigh_inputs=False)
    return {
        **shown,
        "new_tags": new_tags(engine, subject) if shown["may"].has(Right.TAG) else [],
        "answer": answer,
        "rejections": item.feedback.filter(accepted=False).select_related("tag"),
    }
