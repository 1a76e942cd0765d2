from django.urls import include, path

from survey.views import judging, rating, results, taking_part

in_a_study = [
    path("answer/", rating.answer, name="study-answer"),
    path("", taking_part.welcome, name="study"),
    path("pick/", taking_part.pick, name="study-pick"),
    path("rate/", rating.rate, name="study-rate"),
    path("undo/", rating.undo, name="study-undo"),
    path("finish/", rating.finish_early, name="study-finish"),
    path("mine/", taking_part.own_answers, name="study-own-answers"),
    path("mine.csv", taking_part.download_own, name="study-download"),
    path("withdraw/", taking_part.withdraw, name="study-withdraw"),
    path("leave/", taking_part.leave, name="study-leave"),
]
in_a_collection = [
    path("survey/", results.studies, name="studies"),
    path("survey/answers.csv", results.download_answers, name="download-answers"),
    path("survey/labels/", judging.tag_labels, name="tag-labels"),
    path("survey/labels.csv", judging.download_labels, name="download-labels"),
    path("disagreement/", results.disagreement_page, name="disagreement"),
]

urlpatterns = [
    path("study/<slug:key>/", include(in_a_study)),
    path("collections/<str:collection>/", include(in_a_collection)),
]
