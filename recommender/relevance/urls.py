from django.urls import path

from recommender.relevance import views
from recommender.relevance.export import FILES

urlpatterns = [
    path("explore/", views.explorer, name="explore"),
    path("items/<int:item>/relevance/", views.ranking, name="item-relevance"),
    path("tags/<int:tag>/relevance/", views.ranking, name="tag-relevance"),
    *(path(name, views.download_genome, {"name": name}, name=name) for name in FILES),
]
