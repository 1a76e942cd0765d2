"""Joins the higher apps' admin pages to those of the lower ones."""

from typing import Any

from django.contrib import admin
from django.contrib.auth.admin import GroupAdmin, UserAdmin
from django.http import HttpRequest, HttpResponse
from django.urls import URLPattern

from catalog.admin import CollectionAdmin
from recommender.admin import ModelSettingsInline, train_view
from recommender.experiments import forms as experiments
from runs.admin import RunAdmin
from runs.models import Run
from transfer.uploads import views as uploads

# Django's two-pane chooser and split date fields have parts that a screen reader cannot name.
GroupAdmin.filter_horizontal = UserAdmin.filter_horizontal = ()
UserAdmin.readonly_fields = ["last_login", "date_joined"]
CollectionAdmin.inlines = [ModelSettingsInline]


@admin.register(Run)
class StartingRunAdmin(RunAdmin):
    def get_urls(self) -> list[URLPattern]:
        return [*uploads.urls, *experiments.urls, *super().get_urls()]

    def add_view(self, request: HttpRequest, form_url: str = "", extra_context: Any = None) -> HttpResponse:
        return train_view(self, request)
