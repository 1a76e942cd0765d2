"""What a run's page offers once the run has ended."""

from django import template
from django.urls import reverse

from recommender.experiments.tuning import starting_point
from recommender.learning.registry import SUGGESTERS
from recommender.models import ModelVersion
from runs.models import Run

register = template.Library()
register.filter(starting_point)


@register.filter
def at_work(version: ModelVersion) -> str:
    """A page on which this very model answers, whichever is the collection's default."""
    collection, query = version.collection, {"model": version.model}
    if version.model in SUGGESTERS:
        return reverse("playground", args=[collection.name], query=query)
    item = collection.items.popular_first().first()
    return reverse("item-relevance", args=[collection.name, item.pk], query=query) if item else ""


@register.filter
def best_settings(tuning: Run) -> str:
    """As the report's form takes them."""
    return "\n".join(f"{tuning.model}.{name}={value}" for name, value in tuning.result["params"].items())
