"""Model versions, and each collection's choice of model."""

from typing import Any

from django import forms
from django.contrib import admin, messages
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.template.defaultfilters import filesizeformat
from django.urls import URLPattern, path, reverse
from django.utils.html import format_html
from django.views.decorators.http import require_POST

from recommender.learning.registry import RELEVANCE_MODELS, SUGGESTERS
from recommender.models import ModelSettings, ModelVersion
from recommender.versions.files import Unreadable
from recommender.versions.publishing import restore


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
        if not self.has_change_permission(request):
            raise PermissionDenied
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
