"""The admin's forms that start a report or a tuning, and train with what a tuning found."""

from typing import Any, get_origin

from django import forms
from django.contrib import admin
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import path
from django.views.decorators.http import require_POST
from pydantic import ValidationError
from pydantic.fields import FieldInfo

from catalog.access import Right, rights_of
from catalog.models import Collection
from core.admin_pages import admin_page
from core.errors import Refusal, describe
from recommender.experiments.options import ExperimentOptions, ReportOptions, TuningOptions
from recommender.experiments.reports import report_run
from recommender.experiments.tuning import tuning_run
from recommender.learning.registry import MODELS, RELEVANCE_MODELS, SUGGESTERS
from recommender.training import parse_settings, searches, training_run
from runs.admin import run_to_repeat
from runs.jobs import EVALUATE, TUNE
from runs.models import Run, State
from runs.queueing import send


class Lines(forms.CharField):
    widget = forms.Textarea({"rows": 2})

    def clean(self, value: Any) -> list[str]:
        return [line.strip() for line in super().clean(value).splitlines() if line.strip()]


class OptionsForm(forms.Form):
    """An empty field keeps its default. The options' own types do the checking."""

    options_type: type[ExperimentOptions]
    kind: str  # of run
    title: str
    button: str

    collection = forms.ModelChoiceField(Collection.objects.all(), empty_label=None)

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields |= {name: _field_for(field) for name, field in self.options_type.model_fields.items()}

    def create(self) -> Run:
        raise NotImplementedError

    def options(self) -> Any:
        given = {name: self.cleaned_data[name] for name in self.options_type.model_fields}
        return self.options_type.model_validate({name: value for name, value in given.items() if value})

    def groups(self) -> list[tuple[str, list[forms.BoundField]]]:
        """The fields for all models, with no heading, and then those for each family."""
        special = {f"For {family.name} models": names for family, names in self.options_type.only_for.items()}
        common = [name for name in self.fields if not any(name in names for names in special.values())]
        groups = {"": common, **special}
        return [(heading, [self[name] for name in names]) for heading, names in groups.items() if names]


def _field_for(field: FieldInfo) -> forms.Field:
    if field.annotation is bool:
        return forms.BooleanField(required=False, help_text=str(field.description))
    if get_origin(field.annotation) is list:
        return Lines(required=False, help_text=f"{field.description} One a line.")
    widget = forms.TextInput({"placeholder": "" if field.default is None else field.default})
    return forms.CharField(required=False, help_text=str(field.description), widget=widget)


def _as_typed(run: Run) -> dict[str, Any]:
    """The form as it would be filled in to ask for this run."""
    options, models = run.spec["options"], run.spec.get("models")
    parameters = [
        f"{model}.{name}={value}" if models else f"{name}={value}"
        for model, params in run.spec["params"].items()
        for name, value in params.items()
        if value is not None and (name, value) != ("seed", options["seed"])
    ]
    fields = {**options, "parameters": parameters}
    typed = {name: "\n".join(value) if isinstance(value, list) else value for name, value in fields.items()}
    return {**typed, "collection": run.collection_id, "model": run.model, "models": models}


def start_view(request: HttpRequest, form_type: type[OptionsForm]) -> HttpResponse:
    runs = admin.site.get_model_admin(Run)
    rights_of(request).require(Right.TRAIN)
    initial = {**request.GET.dict(), "models": request.GET.getlist("models")}
    if earlier := run_to_repeat(request, form_type.kind):
        initial = _as_typed(earlier)
    form = form_type(request.POST or None, initial=initial)
    if form.is_valid():
        try:
            return redirect(send(form.create()))
        except Refusal as error:
            form.add_error(None, str(error))
        except ValidationError as error:
            form.add_error(None, describe(error))
    return admin_page(runs, request, "admin/recommender/start.html", form.title, form=form)


class ReportForm(OptionsForm):
    options_type, kind = ReportOptions, EVALUATE
    title, button = "Compare models in a report", "Make the report"

    models = forms.MultipleChoiceField(
        choices=[
            (heading, [(name, name) for name in family])
            for heading, family in [("Suggestion", SUGGESTERS), ("Relevance", RELEVANCE_MODELS)]
        ],
        widget=forms.CheckboxSelectMultiple,
        help_text="Choose from one group. Each is trained afresh, and nothing goes live.",
    )
    parameters = Lines(required=False, help_text="KEY=VALUE, or MODEL.KEY=VALUE for one model. One a line.")

    def create(self) -> Run:
        given = self.cleaned_data
        settings = parse_settings(given["parameters"])
        return report_run(given["collection"], given["models"], self.options(), settings)


def _tunable() -> list[tuple[str, str]]:
    return [(model, f"{model}: {', '.join(searches(model))}") for model in MODELS if searches(model)]


class TuningForm(OptionsForm):
    options_type, kind = TuningOptions, TUNE
    title, button = "Tune a model", "Tune"

    model = forms.ChoiceField(choices=_tunable, help_text="With the parameters that are searched.")
    parameters = Lines(required=False, help_text="KEY=VALUE, one a line. These stay as they are.")

    def create(self) -> Run:
        given = self.cleaned_data
        settings = parse_settings(given["parameters"])
        return tuning_run(given["collection"], given["model"], self.options(), settings)


@require_POST
def train_best(request: HttpRequest, pk: int) -> HttpResponse:
    rights_of(request).require(Right.TRAIN)
    tuning = get_object_or_404(Run, pk=pk, kind=TUNE, state=State.DONE)
    return redirect(send(training_run(tuning.collection, tuning.model, tuning.result["params"])))


urls = [
    path("report/", admin.site.admin_view(start_view), {"form_type": ReportForm}, name="start_report"),
    path("tune/", admin.site.admin_view(start_view), {"form_type": TuningForm}, name="start_tuning"),
    path("<int:pk>/train-best/", admin.site.admin_view(train_best), name="train_best"),
]
