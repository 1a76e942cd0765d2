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
from recommender.training import checked_params, chosen_params, params_type_of, training_run
from recommender.unlearning import UNLEARN
from recommender.versions.files import Unreadable
from recommender.versions.publishing import restore
from runs.admin import run_to_repeat
from runs.jobs import TRAIN
from runs.queueing import send

MODEL_CHOICES = [
    (heading, [(name, f"{name}: {entry.summary}") for name, entry in family.items()])
    for heading, family in [("Tag suggestion", SUGGESTERS), ("Tag relevance", RELEVANCE_MODELS)]
]


@admin.register(ModelVersion)
class ModelVersionAdmin(admin.ModelAdmin):
    list_display = ["__str__", "collection", "created", "file_size"]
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

    def has_change_permission(self, request: HttpRequest, obj: ModelVersion | None = None) -> bool:
        return obj is None and super().has_change_permission(request)  # a version has nothing to save

    def get_list_display(self, request: HttpRequest) -> list[Any]:
        return [*self.list_display, "serving" if rights_of(request).has(Right.RESTORE) else "is_live"]

    def has_delete_permission(self, request: HttpRequest, obj: ModelVersion | None = None) -> bool:
        return super().has_delete_permission(request, obj) and not (obj and obj.is_live)

    def get_urls(self) -> list[URLPattern]:
        view = self.admin_site.admin_view(require_POST(self.restore_view))
        return [path("<int:pk>/restore/", view, name="restore_version"), *super().get_urls()]

    def file_size(self, version: ModelVersion) -> str:
        return filesizeformat(version.size)

    def serving(self, version: ModelVersion) -> str:
        if version.is_live:
            return "Live, restored" if version.is_held else "Live"
        address = reverse("admin:restore_version", args=[version.pk])
        return format_html(
            '<button class="button" formaction="{}">Restore v{}</button>', address, version.number
        )

    def restore_view(self, request: HttpRequest, pk: int) -> HttpResponse:
        rights_of(request).require(Right.RESTORE)
        version = get_object_or_404(ModelVersion, pk=pk)
        try:
            restore(version)
            held = " Scheduled retraining leaves it alone until you train this model by hand."
            messages.success(request, f"{version} is live again.{held if version.is_held else ''}")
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

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return rights_of(request).has(Right.CONFIGURE)

    def has_add_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return self.has_change_permission(request)

    def get_formset(self, request: HttpRequest, obj: Any = None, **kwargs: Any) -> Any:
        if obj:  # or two open forms would each add the row, and the second could never be saved
            ModelSettings.objects.get_or_create(collection=obj)
        return super().get_formset(request, obj, **kwargs)


class ParamsForm(forms.Form):
    """An empty field means the model's default. The model's own types do the checking."""

    prefix = "params"

    def __init__(self, model: str, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.model = model
        for name, schema in params_type_of(model).model_json_schema()["properties"].items():
            self.fields[name] = forms.CharField(
                label=name, required=False, help_text=schema.get("description", ""), widget=_widget(schema)
            )

    def clean(self) -> dict[str, Any]:
        unsent = {
            name: value for name, value in self.initial.items() if self.add_prefix(name) not in self.data
        }
        try:
            return checked_params(
                self.model, unsent | {name: text for name, text in self.cleaned_data.items() if text}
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
    again = run_to_repeat(request, TRAIN, UNLEARN)
    asked = {"collection": again.collection_id, "model": again.model} if again else {}
    asked |= (request.POST or request.GET).dict()
    collection, model = _shown_choice(asked)
    if again and (again.collection, again.model) != (collection, model):
        again = None
    kept = again.spec["params"] if again else chosen_params(collection, model) if collection else {}
    params_for = f"{collection and collection.pk} {model}"
    # Train may be pressed before the fields have followed the choice of collection and model.
    typed = request.POST if request.POST.get("params_for", params_for) == params_for else None
    form, params = (
        TrainForm(request.POST or None, initial=asked),
        ParamsForm(model, typed or None, initial=kept),
    )
    if collection and form.is_valid() and not params.errors:
        chosen = params.cleaned_data if typed else kept
        return redirect(send(training_run(collection, model, chosen)))
    context = {"form": form, "params": params, "params_for": params_for, "again": bool(again)}
    return admin_page(runs, request, "admin/recommender/train.html", "Train a model", **context)


def _shown_choice(asked: dict[str, Any]) -> tuple[Collection | None, str]:
    """Where there is no valid choice, the form shows the first."""
    form = TrainForm(asked)
    form.is_valid()
    valid = form.cleaned_data
    return valid.get("collection") or Collection.objects.first(), valid.get("model", next(iter(MODELS)))
