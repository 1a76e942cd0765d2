"""The genome on an item's page and a tag's, which themselves belong to the catalogue."""

from typing import Any

from django import template

from catalog.access import Right
from catalog.models import Item, Tag
from core.errors import NotReady
from core.paging import take_page
from recommender.relevance.engine import ranking_engine
from recommender.relevance.listings import Strongest
from survey.models import SCALE
from survey.pairs import PairAnswers

register = template.Library()

TAGS_SHOWN, ITEMS_SHOWN = 15, 30


@register.inclusion_tag("recommender/genome/card.html", takes_context=True)
def strongest(context: template.Context, subject: Item | Tag) -> dict[str, Any]:
    collection, may, of_item = context["collection"], context["may"], isinstance(subject, Item)
    shown = {"collection": collection, "may": may, "subject": subject, "of_item": of_item}
    try:
        engine = ranking_engine(collection)
    except NotReady as error:
        # A collection that has never had a survey is spared the empty card.
        return {**shown, "not_ready": error if collection.raters.exists() else None}
    ranking = Strongest(engine, subject, may.has(Right.SEE_RATERS))
    page = take_page(ranking, 1, TAGS_SHOWN if of_item else ITEMS_SHOWN)
    return {**shown, "engine": engine, "page": page}


@register.inclusion_tag("recommender/genome/answers.html")
def answers_given(answers: PairAnswers) -> dict[str, Any]:
    """A histogram as high as a line of text, and the same in words."""
    counts = {**dict(zip(SCALE.values(), answers.counts, strict=True)), "Not sure": answers.not_sure}
    most = max(*answers.counts, 1)
    return {
        "answers": answers,
        "words": ", ".join(f"{name}: {count}" for name, count in counts.items() if count),
        # Each bar's middle and top, in the 34 by 14 units of the template's drawing.
        "bars": [(3 + 7 * place, 13 - 13 * count // most) for place, count in enumerate(answers.counts)],
    }
