"""Raters, their sittings and their answers. An admin can exclude and withdraw, but can edit no answer."""

from typing import Any

from django.contrib import admin, messages
from django.db.models import Avg, Count, F, OuterRef, Q, QuerySet, Subquery
from django.db.models.functions import Abs
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.urls import reverse
from django.utils.html import format_html

from core.admin_pages import admin_page
from core.downloads import csv_download
from survey import joining
from survey.models import NOT_SURE, Answer, Rater, Role, Sitting
from survey.progress import in_state

CHECKS = Q(role=Role.CHECK)
COMPARABLE_REPEATS = Q(role=Role.REPEAT, expected__gt=NOT_SURE, score__gt=NOT_SURE)
QUALITY = {
    "answer_count": Count("pk"),
    "check_count": Count("pk", filter=CHECKS),
    "failed_count": Count("pk", filter=CHECKS & ~Q(score=F("expected"))),
    "repeat_count": Count("pk", filter=COMPARABLE_REPEATS),
    "repeat_gap": Avg(Abs(F("score") - F("expected")), filter=COMPARABLE_REPEATS),
    "mean_seconds": Avg("seconds"),
}
QUALITY_COLUMNS = ["answers_given", "checks_failed", "gap_on_repeats", "seconds_an_answer"]
NOT_MEASURED = "-"  # on a rater's page, None would read as “Failed checks: None”


class NoAddingOrDeleting(admin.ModelAdmin):
    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False


class WithQuality(NoAddingOrDeleting):
    """For a model that answers point at, and that stands for a rater."""

    actions = ["exclude_raters", "include_raters", "withdraw"]

    def raters(self, chosen: QuerySet[Any]) -> QuerySet[Rater]:
        raise NotImplementedError

    def withdraw_one(self, one: Any) -> None:
        raise NotImplementedError

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        link = str(self.opts.model_name)
        own = Answer.objects.filter(**{link: OuterRef("pk")}).values(link)
        figures = {name: Subquery(own.annotate(it=figure).values("it")) for name, figure in QUALITY.items()}
        return super().get_queryset(request).annotate(**figures)

    @admin.display(description="Answers", ordering="answer_count")
    def answers_given(self, one: Any) -> str:
        address = reverse("admin:survey_answer_changelist", query={str(self.opts.model_name): one.pk})
        return format_html('<a href="{}">{}</a>', address, one.answer_count or 0)

    @admin.display(description="Failed checks", ordering="failed_count")
    def checks_failed(self, one: Any) -> str:
        return f"{one.failed_count} of {one.check_count}" if one.check_count else NOT_MEASURED

    @admin.display(description="Repeat gap", ordering="repeat_gap")
    def gap_on_repeats(self, one: Any) -> str:
        return f"{one.repeat_gap:.2f} over {one.repeat_count}" if one.repeat_count else NOT_MEASURED

    @admin.display(description="Seconds", ordering="mean_seconds")
    def seconds_an_answer(self, one: Any) -> str:
        return NOT_MEASURED if one.mean_seconds is None else f"{one.mean_seconds:.1f}"

    @admin.action(description="Exclude from statistics and training", permissions=["change"])
    def exclude_raters(self, request: HttpRequest, chosen: QuerySet[Any]) -> None:
        messages.success(
            request, f"Raters excluded: {self.raters(chosen).update(excluded=True)}. Nothing is deleted."
        )

    @admin.action(description="Include again", permissions=["change"])
    def include_raters(self, request: HttpRequest, chosen: QuerySet[Any]) -> None:
        messages.success(request, f"Raters included: {self.raters(chosen).update(excluded=False)}.")

    @admin.action(description="Withdraw, deleting their answers", permissions=["change"])
    def withdraw(self, request: HttpRequest, chosen: QuerySet[Any]) -> HttpResponse | None:
        if "sure" not in request.POST:
            return admin_page(self, request, "admin/survey/withdraw.html", "Withdraw answers", chosen=chosen)
        for one in chosen:
            self.withdraw_one(one)
        messages.success(request, "Their answers are deleted.")
        return None


@admin.register(Rater)
class RaterAdmin(WithQuality):
    list_display = ["__str__", "included", *QUALITY_COLUMNS, "collection"]
    list_select_related = ["collection"]
    list_filter = ["collection", "excluded", "simulated", "has_withdrawn"]
    search_fields = ["external_id", "user__username"]
    readonly_fields = ["collection", "external_id", "user", "simulated", "has_withdrawn", *QUALITY_COLUMNS]

    def raters(self, chosen: QuerySet[Any]) -> QuerySet[Rater]:
        return Rater.objects.filter(pk__in=chosen.values("pk"))

    def withdraw_one(self, one: Rater) -> None:
        joining.withdraw_rater(one)

    def save_model(self, request: HttpRequest, obj: Rater, form: Any, change: bool) -> None:
        obj.save(update_fields=["excluded"])

    @admin.display(boolean=True, ordering="-excluded")
    def included(self, rater: Rater) -> bool:
        return not rater.excluded


class StateFilter(admin.SimpleListFilter):
    title = parameter_name = "state"

    def lookups(self, request: HttpRequest, model_admin: Any) -> Any:
        return Sitting.State.choices

    def queryset(self, request: HttpRequest, queryset: QuerySet[Sitting]) -> QuerySet[Sitting]:
        state = str(self.value())
        return queryset.filter(in_state(state)) if state in Sitting.State.values else queryset


@admin.register(Sitting)
class SittingAdmin(WithQuality):
    list_display = ["rater", "state", *QUALITY_COLUMNS, "code", "study", "finished"]
    actions = ["download", *WithQuality.actions]
    list_display_links = None
    list_select_related = ["rater", "study"]
    list_filter = ["study", StateFilter]
    search_fields = ["code", "rater__external_id"]
    readonly_fields = ["study", "rater", "code", "consented", "finished", "withdrawn"]
    exclude = ["picks"]

    def raters(self, chosen: QuerySet[Any]) -> QuerySet[Rater]:
        return Rater.objects.filter(pk__in=chosen.values("rater"))

    def withdraw_one(self, one: Sitting) -> None:
        joining.withdraw(one)

    def state(self, sitting: Sitting) -> str:
        return sitting.state.label + (", excluded" if sitting.rater.excluded else "")

    @admin.action(description="Download as CSV", permissions=["view"])
    def download(self, request: HttpRequest, chosen: QuerySet[Sitting]) -> HttpResponseBase:
        names = {"study": "study__name", "rater": "rater__external_id", "rater_excluded": "rater__excluded"}
        header = [*names, "code", "consented", "finished", "withdrawn", *QUALITY]
        rows = chosen.values_list(*(names.get(column, column) for column in header))
        return csv_download("sittings.csv", header, list(rows))


@admin.register(Answer)
class AnswerAdmin(NoAddingOrDeleting):
    list_display = ["about", "given", "tag", "rater", "role", "expected", "study", "seconds", "answered"]
    list_select_related = ["item", "tag", "rater", "study"]
    list_filter = ["rater__collection", "study", "role"]
    sortable_by = ()
    show_full_result_count = False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    @admin.display(description="Item")
    def about(self, answer: Answer) -> str:
        """As text, which wraps. A related row does not, and a long title would hide the scores."""
        return str(answer.item)

    @admin.display(description="Score")
    def given(self, answer: Answer) -> str:
        return "Not sure" if answer.score == NOT_SURE else str(answer.score)
