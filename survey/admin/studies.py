from typing import Any

from django.contrib import admin, messages
from django.db.models import Count, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils.html import format_html

from catalog.lookups import tag_pks
from core.admin_pages import BriefDeletion
from core.errors import listed
from core.stale_forms import RefusesStaleForms
from survey.admin.study_form import StudyForm
from survey.choosing import has_questions, has_work
from survey.joining import picks_needed
from survey.models import Answer, Sitting, Study
from survey.progress import with_progress

TITLES_SHOWN = 100


@admin.register(Study)
class StudyAdmin(RefusesStaleForms, BriefDeletion):
    form = StudyForm
    list_display = ["title", "collection", "status", "joined", "finished"]
    list_select_related = ["collection"]
    list_filter = ["collection", "status"]
    search_fields = ["name", "title"]
    actions = ["open", "pause", "close"]

    def get_fieldsets(self, request: HttpRequest, obj: Any = None) -> Any:
        groups = {
            None: ["collection", "title", "name", "status", "listed", *(["link", "progress"] if obj else [])],
            "What raters see": ["consent", "pick_prompt", "fewest_picks"],
            "Items that the link shows": [
                *(["revealed"] if obj else []),
                "item_ids",
                "item_tags",
                "all_items",
            ],
            "Questions": [
                "tag_names",
                "add_tags",
                "questions_per_rater",
                "raters_per_pair",
                "ask_by_priority",
            ],
            "Quality": ["attention_checks", "repeats"],
            "Recruiting, as on Prolific": ["participant_parameter", "completion_code", "completion_url"],
        }
        return [(title, {"fields": fields}) for title, fields in groups.items()]

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> list[str]:
        # Files name a study, so renaming it would make a second one at the next import.
        return ["collection", "name", "link", "progress", "revealed"] if obj else []

    def get_prepopulated_fields(self, request: HttpRequest, obj: Any = None) -> dict[str, Any]:
        return {} if obj else {"name": ["title"]}

    def get_queryset(self, request: HttpRequest) -> QuerySet[Study]:
        return with_progress(super().get_queryset(request))

    def get_object(self, request: HttpRequest, object_id: str, from_field: Any = None) -> Any:
        study = super().get_object(request, object_id, from_field)
        if study:
            study.address = request.build_absolute_uri(study.get_absolute_url())
            study.links_to_sittings = self.admin_site.get_model_admin(Sitting).has_view_permission(request)
        return study

    def get_actions(self, request: HttpRequest) -> Any:
        return {name: action for name, action in super().get_actions(request).items() if name in self.actions}

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return super().has_delete_permission(request, obj) and not (obj and obj.answers.exists())

    def response_add(self, request: HttpRequest, obj: Study, post_url_continue: Any = None) -> HttpResponse:
        """Goes to the new study's own page, which has its link."""
        response = super().response_add(request, obj, post_url_continue)
        return redirect("admin:survey_study_change", obj.pk) if "_save" in request.POST else response

    def save_related(self, request: HttpRequest, form: Any, formsets: Any, change: bool) -> None:
        study = form.instance
        study.tags.set(tag_pks(study.collection, form.cleaned_data["tag_names"]).values())
        study.items.set(form.cleaned_data["item_ids"])
        tags = study.tags.in_use().count()
        if blocked := list(study.tags.filter(blocked=True).values_list("name", flat=True)):
            messages.warning(request, f"Nobody is asked about blocked tags: {listed(blocked)}.")
        picks = picks_needed(study)
        if picks * tags < study.questions_per_rater:
            messages.warning(
                request,
                f"A rater who picks {picks} can be asked only {picks * tags} of "
                f"the {study.questions_per_rater} questions. Add tags, or raise the fewest items to pick.",
            )

    @admin.display(ordering="joined")
    def joined(self, study: Any) -> int:
        return study.joined

    @admin.display(ordering="finished")
    def finished(self, study: Any) -> int:
        return study.finished

    def link(self, study: Any) -> str:
        return format_html(
            '<a href="{0}">{0}</a><br>For Prolific: <code>{0}?{1}={2}</code>',
            study.address,
            study.participant_parameter,
            "{{%PROLIFIC_PID%}}",
        )

    @admin.display(description="The link shows")
    def revealed(self, study: Study) -> str:
        items = study.shown_items
        context = {
            "study": study,
            "count": items.count(),
            "items": items.popular_first()[:TITLES_SHOWN],
            "tags": study.tags.in_use().count(),
        }
        return render_to_string("admin/survey/revealed.html", context)

    def progress(self, study: Any) -> str:
        counted = Answer.objects.counted(study.collection).filter(study=study)
        pairs = counted.scored().values("item", "tag").annotate(scores=Count("*"))
        return format_html(
            "<p>{}: {}. Finished: {}. Withdrew: {}.{}<br>"
            '<a href="{}">Answers that count</a>: {}{}. Pairs with all their raters: {} of {}.{}</p>',
            self._to_sittings(study, "Joined"),
            *(f"{count:,}" for count in (study.joined, study.finished, study.withdrew)),
            self._waiting(study),
            reverse("disagreement", args=[study.collection.name], query={"study": study.name}),
            f"{counted.count():,}",
            " (simulated)" if counted.simulated().exists() else "",
            f"{pairs.filter(scores__gte=study.raters_per_pair).count():,}",
            f"{pairs.count():,}",
            self._why_turned_away(study),
        )

    def _why_turned_away(self, study: Study) -> str:
        if not study.is_open or has_work(study):
            return ""
        if has_questions(study):
            return " No work is left, so newcomers are turned away."
        return " The link shows no items or no tags, so everyone is turned away. Choose some below."

    def _to_sittings(self, study: Any, text: str, **filters: str) -> str:
        address = reverse("admin:survey_sitting_changelist", query={"study__id__exact": study.pk, **filters})
        return format_html('<a href="{}">{}</a>', address, text) if study.links_to_sittings else text

    def _waiting(self, study: Any) -> str:
        if not study.withdrawing:
            return ""
        link = self._to_sittings(study, "Withdrawals that wait for you", state=Sitting.State.WITHDRAWING)
        return format_html(" {}: {}.", link, study.withdrawing)

    @admin.action(description="Open selected studies", permissions=["change"])
    def open(self, request: HttpRequest, chosen: QuerySet[Study]) -> None:
        # A study that an import made from a column of names has neither.
        ready = chosen.exclude(consent="").exclude(tags=None)
        for study in chosen.exclude(pk__in=ready.values("pk")):
            messages.error(request, f"“{study}” needs a consent text and tags before it can open.")
        empty = [study for study in ready if not study.shown_items.exists()]
        for study in empty:
            messages.error(request, f"“{study}” needs items before it can open.")
        self._set_status(request, ready.exclude(pk__in=[study.pk for study in empty]), Study.Status.OPEN)

    @admin.action(description="Pause selected studies", permissions=["change"])
    def pause(self, request: HttpRequest, chosen: QuerySet[Study]) -> None:
        self._set_status(request, chosen, Study.Status.PAUSED)

    @admin.action(description="Close selected studies", permissions=["change"])
    def close(self, request: HttpRequest, chosen: QuerySet[Study]) -> None:
        self._set_status(request, chosen, Study.Status.CLOSED)

    def _set_status(self, request: HttpRequest, chosen: QuerySet[Study], status: str) -> None:
        if count := Study.objects.filter(pk__in=chosen.values("pk")).update(status=status):
            messages.success(request, f"{count} {'study is' if count == 1 else 'studies are'} now {status}.")
