"""Joins the higher apps' admin pages to those of the lower ones."""

from typing import Any

from django.contrib import admin
from django.contrib.auth.models import Group, User
from django.http import HttpRequest, HttpResponse
from django.urls import URLPattern

from catalog.admin import CollectionAdmin
from recommender.admin import ModelSettingsInline, train_view
from recommender.experiments import forms as experiments
from runs.admin import RunAdmin
from runs.jobs import EVALUATE, TUNE
from runs.models import Run, State
from tagsite.accounts import GroupAdmin, UserAdmin
from transfer.uploads import views as uploads

admin.site.unregister([Group, User])
admin.site.register(Group, GroupAdmin)
admin.site.register(User, UserAdmin)
CollectionAdmin.inlines = [ModelSettingsInline]

# These are stored nowhere but in the run that made them.
RESULTS = {EVALUATE: ("reports", "The report on"), TUNE: ("tunings", "The trials and best parameters of")}


@admin.register(Run)
class StartingRunAdmin(RunAdmin):
    def get_urls(self) -> list[URLPattern]:
        return [*uploads.urls, *experiments.urls, *super().get_urls()]

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        deleted, counts, lacking, protected = super().get_deleted_objects(objs, request)
        for run in objs:
            if run.kind in RESULTS and run.state == State.DONE:
                kind, words = RESULTS[run.kind]
                counts[kind] = counts.get(kind, 0) + 1
                deleted.insert(0, f"{words} {run.model} in {run.collection}")
        return deleted, counts, lacking, protected

    def add_view(self, request: HttpRequest, form_url: str = "", extra_context: Any = None) -> HttpResponse:
        return train_view(self, request)
