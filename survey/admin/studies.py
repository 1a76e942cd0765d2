from typing import Any

from django import forms
from django.contrib import admin, messages
from django.db.models import Count, QuerySet
from django.http import HttpRequest
from django.urls import reverse
from django.utils.html import format_html

from catalog.models import Collection
from catalog.names import checked_name, key_of
from catalog.records.lookups import tag_pks
from catalog.search import search_tags
from survey.models import MOST_TAGS, Answer, Study, TagLabel
from tagsite.admin_pages import BriefDeletion

DEFAULT_TAGS = 50


class StudyForm(forms.ModelForm):
    tag_names = forms.CharField(
        label="Tags",
        required=False,
        widget=forms.Textarea({"rows": 8}),
        help_text=f"One on each line. Leave empty for the collection's {DEFAULT_TAGS} most used.",
    )
    add_tags = forms.BooleanField(label="Add the tags that the collection lacks", required=False)

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if self.instance.pk:
            self.initial["tag_names"] = "\n".join(
                self.instance.tags.order_by("key").values_list("name", flat=True)
            )

    def clean_tag_names(self) -> list[str]:
        lines = [line for line in self.cleaned_data["tag_names"].splitlines() if line.strip()]
        if len(lines) > MOST_TAGS:
            raise forms.ValidationError(f"A study can have at most {MOST_TAGS:,} tags.")
        try:
            return [checked_name(line) for line in lines]
        except ValueError as error:
            raise forms.ValidationError(f"{str(error).capitalize()}.") from error

    def clean(self) -> None:
        super().clean()
        collection = self.instance.collection if self.instance.pk else self.cleaned_data.get("collection")
        if collection and "tag_names" in self.cleaned_data:
            self._check_tags(collection)

    def _check_tags(self, collection: Collection) -> None:
        given = self.cleaned_data
        given["tag_names"] = given["tag_names"] or [
            tag.name for tag in search_tags(collection)[:DEFAULT_TAGS]
        ]
        keys = [key_of(name) for name in given["tag_names"]]
        known = set(collection.tags.filter(key__in=keys).values_list("key", flat=True))
        lacking = [name for name in given["tag_names"] if key_of(name) not in known]
        if not keys:
            self.add_error("tag_names", "The collection has no tags yet, so name some.")
        elif lacking and not given["add_tags"]:
            names = ", ".join(f"“{name}”" for name in lacking[:10])
            self.add_error("tag_names", f"The collection lacks {names}. Correct that, or tick the box below.")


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

    def save_related(self, request: HttpRequest, form: Any, formsets: Any, change: bool) -> None:
        study = form.instance
        study.tags.set(tag_pks(study.collection, form.cleaned_data["tag_names"]).values())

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
