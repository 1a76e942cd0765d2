from django.urls import include, path

from recommender import views
from recommender.experiments import views as reports
from recommender.relevance import views as relevance
from recommender.relevance.export import FILES
from recommender.review import views as review
from recommender.suggestions import views as suggestions
from recommender.vectors import views as meaning

in_a_collection = [
    path("models/", views.models, name="models"),
    path("meaning/", meaning.search, name="by-meaning"),
    path("items/<int:item>/similar/", meaning.similar, name="similar-items"),
    path("encode/", meaning.encode, name="encode"),
    path("explore/", relevance.explorer, name="explore"),
    path("items/<int:item>/relevance/", relevance.ranking, name="item-relevance"),
    path("tags/<int:tag>/relevance/", relevance.ranking, name="tag-relevance"),
    *(path(name, relevance.download_genome, {"name": name}, name=name) for name in FILES),
    path("reports/", reports.reports, name="reports"),
    path("reports/<int:report>/", reports.report, name="report"),
    path("reports/<int:report>.json", reports.report_json, name="report-json"),
    path("reports/<int:report>.csv", reports.report_csv, name="report-csv"),
    path("playground/", suggestions.playground, name="playground"),
    path("suggestions.csv", suggestions.download_suggestions, name="download-suggestions"),
    path("items/<int:item>/verdict/", review.judge, name="judge"),
    path("items/<int:item>/rejections/<int:tag>/forget/", review.forget_rejection, name="forget-rejection"),
]

urlpatterns = [path("collections/<str:collection>/", include(in_a_collection))]
