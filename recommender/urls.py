from django.urls import URLPattern, URLResolver, include, path

from recommender import views
from recommender.experiments import views as reports
from recommender.review import views as review
from recommender.suggestions import views as suggestions

in_a_collection: list[URLPattern | URLResolver] = [
    path("models/", views.models, name="models"),
    path("", include("recommender.relevance.urls")),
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
