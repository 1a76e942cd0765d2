import re
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.db.models import Count, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.html import format_html
from django.utils.text import capfirst

from catalog.models import Collection
from catalog.names import checked_name, key_of
from catalog.records.lookups import tag_pks
from catalog.search import search_tags
from survey.models import MOST_TAGS, Answer, Study, TagLabel
from tagsite.admin_pages import BriefDeletion

DEFAULT_TAGS = 50
NAMES_SHOWN = 10


class StudyForm(forms.ModelForm):
    tag_names = forms.CharField(
        label="Tags",
        required=False,
        widget=forms.Textarea({"rows": 8}),
        help_text="One on each line, or with commas between. "
        f"Leave empty for the collection's {DEFAULT_TAGS} most used.",
    )
    add_tags = forms.BooleanField(label="Add the tags that the collection lacks", required=False)

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if self.instance.pk:
            self.initial["tag_names"] = "\n".join(
                self.instance.tags.order_by("key").values_list("name", flat=True)
            )

    def clean(self) -> None:
        super().clean()
        collection = self.instance.collection if self.instance.pk else self.cleaned_data.get("collection")
        if collection and "tag_names" in self.cleaned_data:
            try:
                self.cleaned_data["tag_names"] = self._checked_tags(collection)
            except ValueError as error:
                self.add_error("tag_names", f"{capfirst(str(error))}.")

    def _checked_tags(self, collection: Collection) -> list[str]:
        known = set(collection.tags.values_list("key", flat=True))
        names = [
            name
            for line in self.cleaned_data["tag_names"].splitlines()
            for name in ([line] if key_of(line) in known else re.split(r"[,;\t]", line))
            if name.strip()
        ] or [tag.name for tag in search_tags(collection)[:DEFAULT_TAGS]]
        if not names:
            raise ValueError("the collection has no tags yet, so name some")
        if len(names) > MOST_TAGS:
            raise ValueError(f"a study can have at most {MOST_TAGS:,} tags")
        names = [checked_name(name) for name in names]
        lacking = [name for name in names if key_of(name) not in known]
        if lacking and not self.cleaned_data["add_tags"]:
            raise ValueError(f"the collection lacks {_quoted(lacking)}. Correct that, or tick the box below")
        return names


def _quoted(names: list[str]) -> str:
    more = f" and {len(names) - NAMES_SHOWN:,} more" if len(names) > NAMES_SHOWN else ""
    return ", ".join(f"“{name}”" for name in names[:NAMES_SHOWN]) + more


@admin.register(Study)
class StudyAdmin(BriefDeletion):
    form = StudyForm
    list_display = ["title", "collection", "status", "joined"]
    list_select_related = ["collection"]
    list_filter = ["collection", "status"]
    search_fields = ["name", "title"]
    actions = ["open", "pause", "close"]

    def get_fieldsets(self, request: HttpRequest, obj: Any = None) -> Any:
        groups = {
            None: ["collection", "title", "name", "status", "listed", *(["link", "progress"] if obj else [])],
            "What raters see": ["consent", "pick_prompt", "fewest_picks"],
            "Questions": ["tag_names", "add_tags", "questions_a_rater", "raters_a_pair", "ask_by_priority"],
            "Quality": ["attention_checks", "repeats"],
            "Recruiting, as on Prolific": ["participant_parameter", "completion_code", "completion_url"],
        }
        return [(title, {"fields": fields}) for title, fields in groups.items()]

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> list[str]:
        # Files name a study, so renaming it would make a second one at the next import.
        return ["collection", "name", "link", "progress"] if obj else []

    def get_prepopulated_fields(self, request: HttpRequest, obj: Any = None) -> dict[str, Any]:
        return {} if obj else {"name": ["title"]}

    def get_queryset(self, request: HttpRequest) -> QuerySet[Study]:
        return super().get_queryset(request).annotate(joined=Count("sittings"))

    def get_object(self, request: HttpRequest, object_id: str, from_field: Any = None) -> Any:
        study = super().get_object(request, object_id, from_field)
        if study:
            study.address = request.build_absolute_uri(study.get_absolute_url())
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
        tags = study.tags.in_use().count()
        if blocked := list(study.tags.filter(blocked=True).values_list("name", flat=True)):
            messages.warning(request, f"Nobody is asked about blocked tags: {_quoted(blocked)}.")
        if study.fewest_picks * tags < study.questions_a_rater:
            messages.warning(
                request,
                f"A rater who picks {study.fewest_picks} can be asked only {study.fewest_picks * tags} of "
                f"the {study.questions_a_rater} questions. Add tags, or raise the fewest items to pick.",
            )

    @admin.display(ordering="joined")
    def joined(self, study: Any) -> int:
        return study.joined

    def link(self, study: Any) -> str:
        return format_html(
            '<a href="{0}">{0}</a><br>For Prolific: <code>{0}?{1}={2}</code>',
            study.address,
            study.participant_parameter,
            "{{%PROLIFIC_PID%}}",
        )

    def progress(self, study: Study) -> str:
        sittings = study.sittings.aggregate(all=Count("*"), done=Count("finished"), left=Count("withdrawn"))
        counted = Answer.objects.counted(study.collection).filter(study=study)
        pairs = counted.scored().values("item", "tag").annotate(scores=Count("*"))
        return format_html(
            '<p><a href="{}">Joined</a>: {}. Finished: {}. Withdrew: {}.<br>'
            '<a href="{}">Answers that count</a>: {}{}. Pairs with all their raters: {} of {}.</p>',
            reverse("admin:survey_sitting_changelist", query={"study__id__exact": study.pk}),
            *(f"{count:,}" for count in sittings.values()),
            reverse("disagreement", args=[study.collection.name], query={"study": study.name}),
            f"{counted.count():,}",
            " (simulated)" if counted.simulated().exists() else "",
            f"{pairs.filter(scores__gte=study.raters_a_pair).count():,}",
            f"{pairs.count():,}",
        )

    @admin.action(description="Open selected studies", permissions=["change"])
    def open(self, request: HttpRequest, chosen: QuerySet[Study]) -> None:
        # A study that an import made from a column of names has neither.
        ready = chosen.exclude(consent="").exclude(tags=None)
        for study in chosen.exclude(pk__in=ready.values("pk")):
            messages.error(request, f"“{study}” needs a consent text and tags before it can open.")
        self._set_status(request, ready, Study.Status.OPEN)

    @admin.action(description="Pause selected studies", permissions=["change"])
    def pause(self, request: HttpRequest, chosen: QuerySet[Study]) -> None:
        self._set_status(request, chosen, Study.Status.PAUSED)

    @admin.action(description="Close selected studies", permissions=["change"])
    def close(self, request: HttpRequest, chosen: QuerySet[Study]) -> None:
        self._set_status(request, chosen, Study.Status.CLOSED)

    def _set_status(self, request: HttpRequest, chosen: QuerySet[Study], status: str) -> None:
        if count := Study.objects.filter(pk__in=chosen.values("pk")).update(status=status):
            messages.success(request, f"{count} {'study is' if count == 1 else 'studies are'} now {status}.")


@admin.register(TagLabel)
class TagLabelAdmin(admin.ModelAdmin):
    """For correcting labels. Judges give them on the collection's Survey tab."""

    list_display = ["tag", "judge", "kind"]
    list_select_related = ["tag"]
    list_filter = ["tag__collection", "kind", "judge"]
    search_fields = ["tag__name"]
    readonly_fields = ["tag", "judge"]

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False
