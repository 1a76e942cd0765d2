"""The form that trains any model."""

from typing import Any

from django import forms
from django.contrib import admin
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from catalog.models import Collection
from core.admin_pages import admin_page
from core.errors import Refusal
from recommender.learning.registry import MODELS, RELEVANCE_MODELS, SUGGESTERS
from recommender.training import checked_params, params_type_of, training_run
from runs.queueing import send


class ParamsForm(forms.Form):
    """An empty field keeps the model's default. The model's own types do the checking."""

    prefix = "params"

    def __init__(self, model: str, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.model = model
        for name, schema in params_type_of(model).model_json_schema()["properties"].items():
            self.fields[name] = forms.CharField(
                label=name, required=False, help_text=schema.get("description", ""), widget=_widget(schema)
            )

    def clean(self) -> dict[str, Any]:
        try:
            return checked_params(
                self.model, {name: text for name, text in self.cleaned_data.items() if text}
            )
        except Refusal as error:
            raise forms.ValidationError(str(error)) from error


def _widget(schema: dict[str, Any]) -> forms.Widget:
    default = "automatic" if schema.get("default") is None else str(schema["default"])
    if choices := [True, False] if schema.get("type") == "boolean" else schema.get("enum"):
        return forms.Select(
            choices=[("", f"{default} (default)"), *((one, one) for one in map(str, choices))]
        )
    return forms.TextInput({"placeholder": default})


MODEL_CHOICES = [
    (heading, [(name, f"{name}: {entry.summary}") for name, entry in family.items()])
    for heading, family in [("Tag suggestion", SUGGESTERS), ("Tag relevance", RELEVANCE_MODELS)]
]


class TrainForm(forms.Form):
    collection = forms.ModelChoiceField(Collection.objects.all(), empty_label=None)
    model = forms.ChoiceField(choices=MODEL_CHOICES)


def train_view(runs: admin.ModelAdmin, request: HttpRequest) -> HttpResponse:
    if not runs.has_add_permission(request):
        raise PermissionDenied
    posted = request.POST or None
    model = (posted or request.GET).get("model", "")
    model = model if model in MODELS else next(iter(MODELS))
    form, params = TrainForm(posted, initial=request.GET.dict()), ParamsForm(model, posted)
    if form.is_valid() and params.is_valid():
        return redirect(send(training_run(form.cleaned_data["collection"], model, params.cleaned_data)))
    return admin_page(
        runs, request, "admin/recommender/train.html", "Train a model", form=form, params=params
    )
