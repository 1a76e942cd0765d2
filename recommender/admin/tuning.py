"""Starting a tuning, and training with what it found."""

from django import forms
from django.contrib import admin
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import path
from django.views.decorators.http import require_POST

from recommender.admin.options import Lines, OptionsForm, start_view
from recommender.learning.registry import MODELS
from recommender.models import Run, State
from recommender.runs.jobs import TUNE
from recommender.runs.queueing import send
from recommender.training import parse_settings, training_run
from recommender.tuning.starting import TuningOptions, searches, tuning_run


def _tunable() -> list[tuple[str, str]]:
    return [(model, f"{model}: {', '.join(searches(model))}") for model in MODELS if searches(model)]


class TuningForm(OptionsForm):
    options_type, title, button = TuningOptions, "Tune a model", "Tune"

    model = forms.ChoiceField(choices=_tunable, help_text="With the parameters that are searched.")
    parameters = Lines(required=False, help_text="KEY=VALUE, one a line. These stay as they are.")

    def create(self) -> Run:
        given = self.cleaned_data
        settings = parse_settings(given["parameters"])
        return tuning_run(given["collection"], given["model"], self.options(), settings)


@require_POST
def train_best(request: HttpRequest, pk: int) -> HttpResponse:
    if not admin.site.get_model_admin(Run).has_add_permission(request):
        raise PermissionDenied
    tuning = get_object_or_404(Run, pk=pk, kind=TUNE, state=State.DONE)
    return redirect(send(training_run(tuning.collection, tuning.model, tuning.result["params"])))


urls = [
    path("tune/", admin.site.admin_view(start_view), {"form_type": TuningForm}, name="start_tuning"),
    path("<int:pk>/train-best/", admin.site.admin_view(train_best), name="train_best"),
]
