"""Starting a training run, and following any run."""

from typing import Any

from django import forms
from django.contrib import admin
from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import URLPattern

from catalog.models import Collection
from recommender.admin import imports, reports, tuning
from recommender.admin.parameters import ParamsForm
from recommender.learning.registry import MODELS, RELEVANCE_MODELS, SUGGESTERS
from recommender.models import Run
from recommender.runs.jobs import JOBS
from recommender.runs.queueing import cancel, send
from recommender.training import training_run
from tagsite.admin_pages import admin_page
from tagsite.charts import Chart, Series

PARTS_SHOWN = 8
MODEL_CHOICES = [
    (heading, [(name, f"{name}: {entry.summary}") for name, entry in family.items()])
    for heading, family in [("Tag suggestion", SUGGESTERS), ("Tag relevance", RELEVANCE_MODELS)]
]


class TrainForm(forms.Form):
    collection = forms.ModelChoiceField(Collection.objects.all(), empty_label=None)
    model = forms.ChoiceField(choices=MODEL_CHOICES)


@admin.register(Run)
class RunAdmin(admin.ModelAdmin):
    list_display = ["__str__", "collection", "shown_state", "percent", "created"]
    list_select_related = ["collection"]
    list_filter = ["state", "kind", "collection"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Run]:
        return Run.objects.top_level().brief()

    def get_urls(self) -> list[URLPattern]:
        return [*imports.urls, *reports.urls, *tuning.urls, *super().get_urls()]

    def has_delete_permission(self, request: HttpRequest, obj: Run | None = None) -> bool:
        return super().has_delete_permission(request, obj) and not (obj and obj.is_active)

    @admin.display(description="state", ordering="state")
    def shown_state(self, run: Run) -> str:
        return run.shown_state.capitalize()

    @admin.display(description="progress")
    def percent(self, run: Run) -> str:
        return f"{run.progress:.0%}"

    def add_view(self, request: HttpRequest, form_url: str = "", extra_context: Any = None) -> HttpResponse:
        if not self.has_add_permission(request):
            raise PermissionDenied
        posted = request.POST or None
        model = (posted or request.GET).get("model", "")
        model = model if model in MODELS else next(iter(MODELS))
        form, params = TrainForm(posted, initial=request.GET.dict()), ParamsForm(model, posted)
        if form.is_valid() and params.is_valid():
            return redirect(send(training_run(form.cleaned_data["collection"], model, params.cleaned_data)))
        return admin_page(
            self, request, "admin/recommender/train.html", "Train a model", form=form, params=params
        )

    def change_view(
        self, request: HttpRequest, object_id: str, form_url: str = "", extra_context: Any = None
    ) -> HttpResponse:
        may_cancel = self.has_change_permission(request)
        if not (may_cancel if request.method == "POST" else self.has_view_permission(request)):
            raise PermissionDenied
        run = get_object_or_404(Run, pk=object_id if object_id.isdecimal() else 0)
        if request.method == "POST":
            cancel(run)
            return redirect(run)
        return admin_page(
            self,
            request,
            "admin/recommender/run.html",
            f"{run} · {run.collection}",
            run=run,
            may_cancel=may_cancel,
            result_template=JOBS[run.kind].result_template,
            charts=[_curve(run, name, points) for name, points in run.curves.items()],
            children=run.children.brief().active().order_by("-state", "pk")[:PARTS_SHOWN],
        )


def _curve(run: Run, name: str, points: list[list[float]]) -> Chart:
    xs, ys = zip(*points, strict=True)
    return Chart(name.capitalize(), JOBS[run.kind].curves_by, name, [Series(name, xs, ys)])
