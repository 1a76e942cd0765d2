"""Training any model, its versions, and each collection's choice of model."""

from typing import Any

from django import forms
from django.contrib import admin, messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.template.defaultfilters import filesizeformat
from django.urls import URLPattern, path, reverse
from django.utils.html import format_html
from django.views.decorators.http import require_POST

from catalog.access import Right, rights_of
from catalog.models import Collection
from core.admin_pages import admin_page
from core.errors import Refusal
from recommender.learning.registry import MODELS, RELEVANCE_MODELS, SUGGESTERS
from recommender.models import ModelSettings, ModelVersion
from recommender.training import checked_params, params_type_of, training_run
from recommender.versions.files import Unreadable
from recommender.versions.publishing import restore
from runs.queueing import send

MODEL_CHOICES = [
    (heading, [(name, f"{name}: {entry.summary}") for name, entry in family.items()])
    for heading, family in [("Tag suggestion", SUGGESTERS), ("Tag relevance", RELEVANCE_MODELS)]
]


@admin.register(ModelVersion)
class ModelVersionAdmin(admin.ModelAdmin):
    list_display = ["__str__", "collection", "created", "file_size", "serving"]
    list_select_related = ["collection"]
    list_filter = ["collection", "model", "is_live"]
    fields = readonly_fields = (
        "collection",
        "model",
        "number",
        "is_live",
        "run",
        "params",
        "facts",
        "created",
    )

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: ModelVersion | None = None) -> bool:
        return super().has_delete_permission(request, obj) and not (obj and obj.is_live)

    def get_urls(self) -> list[URLPattern]:
        view = self.admin_site.admin_view(require_POST(self.restore_view))
        return [path("<int:pk>/restore/", view, name="restore_version"), *super().get_urls()]

    def file_size(self, version: ModelVersion) -> str:
        return filesizeformat(version.size)

    def serving(self, version: ModelVersion) -> str:
        if version.is_live:
            return "Live"
        address = reverse("admin:restore_version", args=[version.pk])
        return format_html(
            '<button class="button" formaction="{}">Restore v{}</button>', address, version.number
        )

    def restore_view(self, request: HttpRequest, pk: int) -> HttpResponse:
        rights_of(request).require(Right.RESTORE)
        version = get_object_or_404(ModelVersion, pk=pk)
        try:
            restore(version)
            messages.success(request, f"{version} is live again.")
        except Unreadable as error:
            messages.error(request, str(error))
        return redirect("admin:recommender_modelversion_changelist")


def _one_of(family: dict[str, Any]) -> forms.ChoiceField:
    choices = [("", "The strongest that has been trained"), *((name, name) for name in family)]
    return forms.ChoiceField(choices=choices, required=False)


class ModelSettingsForm(forms.ModelForm):
    suggester = _one_of(SUGGESTERS)
    relevance_model = _one_of(RELEVANCE_MODELS)

    def save(self, commit: bool = True) -> ModelSettings:
        self.instance.collection.revise()
        return super().save(commit)


class ModelSettingsInline(admin.StackedInline):
    model = ModelSettings
    form = ModelSettingsForm
    can_delete = False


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


class TrainForm(forms.Form):
    collection = forms.ModelChoiceField(Collection.objects.all(), empty_label=None)
    model = forms.ChoiceField(choices=MODEL_CHOICES)


def train_view(runs: admin.ModelAdmin, request: HttpRequest) -> HttpResponse:
    rights_of(request).require(Right.TRAIN)
    posted = request.POST or None
    model = (posted or request.GET).get("model", "")
    model = model if model in MODELS else next(iter(MODELS))
    form, params = TrainForm(posted, initial=request.GET.dict()), ParamsForm(model, posted)
    if form.is_valid() and params.is_valid():
        return redirect(send(training_run(form.cleaned_data["collection"], model, params.cleaned_data)))
    return admin_page(
        runs, request, "admin/recommender/train.html", "Train a model", form=form, params=params
    )
