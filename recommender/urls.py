from django.urls import include, path

from recommender import views
from recommender.suggestions import views as suggestions

in_a_collection = [
    path("models/", views.models, name="models"),
    path("playground/", suggestions.playground, name="playground"),
    path("suggestions.csv", suggestions.download_suggestions, name="download-suggestions"),
    path("items/<int:item>/verdict/", suggestions.judge, name="judge"),
    path(
        "items/<int:item>/rejections/<int:tag>/forget/", suggestions.forget_rejection, name="forget-rejection"
    ),
]

urlpatterns = [path("collections/<str:collection>/", include(in_a_collection))]
