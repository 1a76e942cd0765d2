from django.urls import include, path

from recommender.api import runs, suggestions

in_a_collection = [
    path("suggest/", suggestions.Suggest.as_view(), name="api-suggest"),
    path("suggest/batch/", suggestions.SuggestBatch.as_view(), name="api-suggest-batch"),
    path("items/<path:id>/suggestions/", suggestions.ItemSuggestions.as_view(), name="api-item-suggestions"),
    path("items/<path:id>/feedback/", suggestions.ItemFeedback.as_view(), name="api-item-feedback"),
    path("models/", runs.Models.as_view(), name="api-models"),
    path("runs/", runs.Runs.as_view(), name="api-runs"),
    path("runs/<int:run>/", runs.OneRun.as_view(), name="api-run"),
    path("runs/<int:run>/cancel/", runs.CancelRun.as_view(), name="api-run-cancel"),
]

urlpatterns = [path("collections/<str:collection>/", include(in_a_collection))]
