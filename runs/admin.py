"""Following any run. The site adds the pages that start them."""

from typing import Any

from django.contrib import admin
from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect

from catalog.access import Right, rights_of
from core.admin_pages import admin_page
from core.charts import Chart, Series
from runs.models import Run
from runs.queueing import cancel

PARTS_SHOWN = 8


class RunAdmin(admin.ModelAdmin):
    list_display = ["__str__", "collection", "shown_state", "percent", "created"]
    list_select_related = ["collection"]
    list_filter = ["state", "kind", "collection"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Run]:
        return Run.objects.top_level().brief()

    def has_change_permission(self, request: HttpRequest, obj: Run | None = None) -> bool:
        """To follow and to cancel."""
        return rights_of(request).has(Right.TRAIN)

    def has_delete_permission(self, request: HttpRequest, obj: Run | None = None) -> bool:
        return super().has_delete_permission(request, obj) and not (obj and obj.is_active)

    @admin.display(description="state", ordering="state")
    def shown_state(self, run: Run) -> str:
        return run.shown_state.capitalize()

    @admin.display(description="progress")
    def percent(self, run: Run) -> str:
        return f"{run.progress:.0%}"

    def change_view(
        self, request: HttpRequest, object_id: str, form_url: str = "", extra_context: Any = None
    ) -> HttpResponse:
        may_cancel = self.has_change_permission(request)
        if not (may_cancel if request.method == "POST" else self.has_view_or_change_permission(request)):
            raise PermissionDenied
        run = get_object_or_404(Run, pk=object_id if object_id.isdecimal() else 0)
        if request.method == "POST":
            cancel(run)
            return redirect(run)
        return admin_page(
            self,
            request,
            "admin/runs/run.html",
            f"{run} · {run.collection}",
            run=run,
            may_cancel=may_cancel,
            result_template=run.job.result_template,
            charts=[_curve(run, name, points) for name, points in run.curves.items()],
            children=run.children.brief().active().order_by("-state", "pk")[:PARTS_SHOWN],
        )


def run_to_repeat(request: HttpRequest, *kinds: str) -> Run | None:
    """The one whose “Try again” led here."""
    pk = request.GET.get("again", "")
    return get_object_or_404(Run, pk=pk if pk.isdecimal() else 0, kind__in=kinds) if pk else None


def _curve(run: Run, name: str, points: list[list[float]]) -> Chart:
    xs, ys = zip(*points, strict=True)
    return Chart(name.capitalize(), run.job.curves_by, name, [Series(name, xs, ys)])
