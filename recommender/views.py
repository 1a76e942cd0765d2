from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_GET

from catalog.access import Right, for_viewers, rights_of
from catalog.models import Collection
from recommender.learning.registry import MODELS, SUGGESTERS
from recommender.relevance.engine import relevance_models
from recommender.review.verdicts import acceptance
from recommender.suggestions.engine import suggesters


@require_GET
@for_viewers
def models(request: HttpRequest, collection: Collection) -> HttpResponse:
    live = {version.model: version for version in collection.versions.filter(is_live=True)}
    context = {
        "collection": collection,
        "models": [
            {
                "name": name,
                "summary": entry.summary,
                "suggests": name in SUGGESTERS,
                "version": live.get(name),
            }
            for name, entry in MODELS.items()
        ],
        "answering": [
            name for family in (suggesters, relevance_models) for name in family.trained_names(collection)[:1]
        ],
        "acceptance": acceptance(collection),
        "runs": collection.runs.top_level().brief()[:8] if rights_of(request).has(Right.TRAIN) else [],
    }
    return render(request, "recommender/models.html", context)
