from django.urls import path

from catalog.vocabulary import views

urlpatterns = [
    path("", views.tree, name="vocabulary"),
    path("add/", views.add_term, name="add-term"),
    path("skos.ttl", views.skos, {"syntax": "ttl"}, name="download-turtle"),
    path("skos.rdf", views.skos, {"syntax": "rdf"}, name="download-rdf"),
    path("outside/", views.unsettled, name="unsettled-tags"),
    path("duplicates/", views.duplicates, name="duplicate-tags"),
    path("settings/", views.settings, name="vocabulary-settings"),
    path("settings/save/", views.configure, name="configure-vocabulary"),
    path("<int:tag>/", views.term, name="term"),
    path("<int:tag>/narrower/", views.narrower, name="narrower-terms"),
    path("<int:tag>/change/", views.change_term, name="change-term"),
    path("<int:tag>/settle/", views.settle, name="settle-tag"),
    path("<int:tag>/and/<int:other>/", views.judge_pair, name="judge-pair"),
]
