"""Raters, their sittings and their answers. An admin can exclude and withdraw, but can edit no answer."""

from typing import Any

from django.contrib import admin, messages
from django.db.models import Avg, Count, Exists, F, OuterRef, Q, QuerySet, Subquery
from django.db.models.functions import Abs
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.urls import reverse
from django.utils.html import format_html

from core.admin_pages import admin_page
from core.downloads import csv_download
from core.stale_forms import RefusesStaleForms
from survey import withdrawing
from survey.models import NOT_SURE, Answer, Exclusion, Rater, Role, Sitting, same_person
from survey.progress import with_state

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


class NoAddingOrDeleting(RefusesStaleForms):
    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False


class WithQuality(NoAddingOrDeleting):
    """For a model that answers point at, and that stands for a rater."""

    actions = ["exclude_raters", "include_raters", "withdraw"]
    answers_by: dict[str, str]  # a row's answers are those whose fields have the values of these of its own
    reach: str  # of its actions, in words

    def set_excluded(self, chosen: QuerySet[Any], excluded: bool) -> int:
        raise NotImplementedError

    def withdraw_one(self, one: Any) -> None:
        raise NotImplementedError

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        own = Answer.objects.filter(**{name: OuterRef(own) for name, own in self.answers_by.items()})
        figures = {
            name: Subquery(own.values("rater").annotate(it=figure).values("it"))
            for name, figure in QUALITY.items()
        }
        return super().get_queryset(request).annotate(**figures)

    @admin.display(description="Answers", ordering="answer_count")
    def answers_given(self, one: Any) -> str:
        query = {name: getattr(one, own) for name, own in self.answers_by.items()}
        address = reverse("admin:survey_answer_changelist", query=query)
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

    def get_action_choices(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        choices = super().get_action_choices(request, *args, **kwargs)
        return [(name, label.replace("REACH", self.reach)) for name, label in choices]

    @admin.action(description="Exclude from statistics and training, in REACH", permissions=["change"])
    def exclude_raters(self, request: HttpRequest, chosen: QuerySet[Any]) -> None:
        count = self.set_excluded(chosen, True)
        messages.success(request, f"Raters excluded in {self.reach}: {count}. Nothing is deleted.")

    @admin.action(description="Include again, in REACH", permissions=["change"])
    def include_raters(self, request: HttpRequest, chosen: QuerySet[Any]) -> None:
        messages.success(request, f"Raters included in {self.reach}: {self.set_excluded(chosen, False)}.")

    @admin.action(description="Withdraw, deleting their answers in REACH", permissions=["change"])
    def withdraw(self, request: HttpRequest, chosen: QuerySet[Any]) -> HttpResponse | None:
        if "sure" not in request.POST:
            template = "admin/survey/withdraw.html"
            return admin_page(self, request, template, "Withdraw answers", chosen=chosen, reach=self.reach)
        for one in list(chosen):
            self.withdraw_one(one)
        messages.success(request, f"Their answers in {self.reach} are deleted.")
        return None


@admin.register(Rater)
class RaterAdmin(WithQuality):
    list_display = ["__str__", "included", *QUALITY_COLUMNS, "collection"]
    list_select_related = ["collection"]
    list_filter = ["collection", "excluded", "simulated", "has_withdrawn"]
    search_fields = ["external_id", "user__username"]
    readonly_fields = ["collection", "external_id", "user", "simulated", "has_withdrawn", *QUALITY_COLUMNS]
    answers_by = {"rater": "pk"}
    reach = "every study"

    def set_excluded(self, chosen: QuerySet[Any], excluded: bool) -> int:
        return Rater.objects.filter(pk__in=chosen.values("pk")).update(excluded=excluded)

    def withdraw_one(self, one: Rater) -> None:
        withdrawing.withdraw_rater(one)

    def save_model(self, request: HttpRequest, obj: Rater, form: Any, change: bool) -> None:
        obj.save(update_fields=["excluded"])

    @admin.display(boolean=True, ordering="-excluded")
    def included(self, rater: Rater) -> bool:
        return not rater.excluded


class StateFilter(admin.SimpleListFilter):
    title = parameter_name = "state"

    def lookups(self, request: HttpRequest, model_admin: Any) -> Any:
        return Sitting.State.choices

    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        state = str(self.value())
        return queryset.filter(state=state) if state in Sitting.State.values else queryset


@admin.register(Sitting)
class SittingAdmin(WithQuality):
    """A row for each person in a study, whatever browsers they used."""

    list_display = ["rater", "shown_state", *QUALITY_COLUMNS, "code", "study", "finished"]
    actions = ["download", *WithQuality.actions, "reverse_withdrawal"]
    list_display_links = None
    list_select_related = ["rater", "study"]
    list_filter = ["study", StateFilter]
    search_fields = ["code", "rater__external_id"]
    readonly_fields = ["study", "rater", "code", "consented", "finished", "withdrawn"]
    exclude = ["picks"]
    answers_by = {"rater": "rater_id", "study": "study_id"}
    reach = "that study"

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        sittings: Any = super().get_queryset(request)
        return with_state(sittings)

    def get_search_results(self, request: HttpRequest, queryset: Any, search_term: str) -> tuple[Any, bool]:
        """The code of any of their sittings finds a person."""
        found, _ = super().get_search_results(request, Sitting.objects.filter(same_person()), search_term)
        return queryset.filter(Exists(found)) if search_term else queryset, False

    def set_excluded(self, chosen: QuerySet[Any], excluded: bool) -> int:
        people = list(chosen.values_list("study", "rater"))
        Exclusion.objects.bulk_create(
            [Exclusion(study_id=study, rater_id=rater, by_staff=excluded) for study, rater in people],
            update_conflicts=True,
            update_fields=["by_staff"],
            unique_fields=["study", "rater"],
        )
        return len(people)

    def withdraw_one(self, one: Sitting) -> None:
        withdrawing.withdraw(one)

    @admin.display(description="State")
    def shown_state(self, sitting: Any) -> str:
        state = Sitting.State(sitting.state).label
        if sitting.rater.excluded:
            return f"{state}, excluded in every study (see Raters)"
        return f"{state}, excluded" if sitting.excluded else state

    @admin.action(description="Reverse a withdrawal that waits, keeping the answers", permissions=["change"])
    def reverse_withdrawal(self, request: HttpRequest, chosen: QuerySet[Sitting]) -> None:
        count = sum(map(withdrawing.reverse_withdrawal, list(chosen)))
        messages.success(request, f"Withdrawals reversed: {count}. What was deleted stays deleted.")

    @admin.action(description="Download as CSV", permissions=["view"])
    def download(self, request: HttpRequest, chosen: QuerySet[Any]) -> HttpResponseBase:
        own = ["code", "consented", "finished", "withdrawn", *QUALITY, "state"]
        rows = [
            [
                *(one.study.name, one.rater.external_id, one.rater.excluded or one.excluded),
                *(getattr(one, name) for name in own),
                one.rater.participant_id,
            ]
            for one in chosen.select_related("study", "rater")
        ]
        return csv_download(
            "sittings.csv", ["study", "rater", "rater_excluded", *own, "participant_id"], rows
        )


@admin.register(Answer)
class AnswerAdmin(NoAddingOrDeleting):
    list_display = ["about", "given", "asked", "rater", "role", "expected", "study", "seconds", "answered"]
    list_select_related = ["item", "tag", "rater", "study"]
    list_filter = ["rater__collection", "study", "role"]
    sortable_by = ()
    show_full_result_count = False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    @admin.display(description="Item")
    def about(self, answer: Answer) -> str:
        """As text, which wraps. A related row does not, and a long title would hide the scores."""
        return "" if answer.role == Role.CHECK else str(answer.item)

    @admin.display(description="Tag")
    def asked(self, answer: Answer) -> str:
        return "" if answer.role == Role.CHECK else str(answer.tag)

    @admin.display(description="Score")
    def given(self, answer: Answer) -> str:
        return "Not sure" if answer.score == NOT_SURE else str(answer.score)
