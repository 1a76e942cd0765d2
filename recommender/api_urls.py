from django.urls import include, path

from recommender import api as training
from recommender.experiments import api as reports
from recommender.relevance import api as relevance
from recommender.review import api as review
from recommender.suggestions import api as suggestions
from recommender.vectors import api as meaning

in_a_collection = [
    path("suggest/batch/", suggestions.SuggestBatch.as_view(), name="api-suggest-batch"),
    path("items/<path:id>/suggestions/", suggestions.ItemSuggestions.as_view(), name="api-item-suggestions"),
    path("items/<path:id>/feedback/", review.ItemFeedback.as_view(), name="api-item-feedback"),
    path("search/", meaning.SearchByMeaning.as_view(), name="api-search"),
    path("items/<path:id>/nearest/", meaning.NearestItems.as_view(), name="api-item-nearest"),
    path("relevance/", relevance.Relevance.as_view(), name="api-relevance"),
    path("items/<path:id>/relevance/", relevance.ItemRelevance.as_view(), name="api-item-relevance"),
    path("items/<path:id>/similar/", relevance.Similar.as_view(), name="api-item-similar"),
    path("tags/<path:tag>/items/", relevance.TagRelevance.as_view(), name="api-tag-items"),
    path("models/", training.Models.as_view(), name="api-models"),
    path("reports/", reports.Reports.as_view(), name="api-reports"),
    path("reports/<int:report>/", reports.OneReport.as_view(), name="api-report"),
    path("runs/", training.Runs.as_view(), name="api-runs"),
]

urlpatterns = [
    # Apart, since each `include` adds to the time of the busiest call.
    path("collections/<str:collection>/suggest/", suggestions.Suggest.as_view(), name="api-suggest"),
    path("collections/<str:collection>/", include(in_a_collection)),
]
