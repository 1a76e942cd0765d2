from django.urls import path

from survey.api import views

urlpatterns = [
    path("collections/<str:collection>/answers/", views.Answers.as_view(), name="api-answers"),
    path("collections/<str:collection>/disagreement/", views.Report.as_view(), name="api-disagreement"),
    path("collections/<str:collection>/disagreement/raters/", views.Raters.as_view(), name="api-raters"),
]
