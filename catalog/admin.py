from typing import Any

from django import forms
from django.contrib import admin, messages
from django.contrib.admin.widgets import AdminTextInputWidget
from django.db import transaction
from django.db.models import ManyToManyField, QuerySet
from django.http import HttpRequest, HttpResponse
from django.template.defaultfilters import pluralize

from catalog import tagging, tags
from catalog.counts import recount_items
from catalog.deleting import delete_collection
from catalog.items import storable_json
from catalog.models import Collection, Item, Tag, Token
from catalog.names import fold
from catalog.search import matching
from catalog.token_admin import TokenAdmin
from core.admin_pages import BriefDeletion, admin_page
from core.errors import Refusal
from core.stale_forms import RefusesStaleForms


@admin.register(Collection)
class CollectionAdmin(RefusesStaleForms, BriefDeletion):
    list_display = ["name", "title", "is_public", "item_count"]
    search_fields = ["name", "title"]
    formfield_overrides = {ManyToManyField: {"widget": forms.CheckboxSelectMultiple}}

    def delete_model(self, request: HttpRequest, obj: Collection) -> None:
        delete_collection(obj)

    def save_model(self, request: HttpRequest, obj: Collection, form: Any, change: bool) -> None:
        # Only what the form shows: a worker may be changing the rest.
        obj.save(update_fields=["name", "title", "description", "is_public"] if change else None)


class ItemForm(forms.ModelForm):
    title = forms.CharField(required=False, widget=AdminTextInputWidget)
    image_url = forms.URLField(required=False, assume_scheme="https", max_length=2000)

    def clean_extra(self) -> dict[str, Any]:
        extra = self.cleaned_data["extra"] or {}
        if not isinstance(extra, dict):
            raise forms.ValidationError('Give names and values, such as {"year": 1995}.')
        try:
            storable_json(extra)
        except ValueError as error:
            raise forms.ValidationError(f"{str(error).capitalize()}.") from error
        return extra


@admin.register(Item)
class ItemAdmin(RefusesStaleForms, BriefDeletion):
    form = ItemForm
    list_display = ["external_id", "title", "collection"]
    list_select_related = ["collection"]
    list_filter = ["collection"]
    search_fields = ["title"]
    sortable_by = ()
    show_full_result_count = False

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> list[str]:
        return ["collection", "external_id"] if obj else []

    def get_search_results(self, request: HttpRequest, queryset: Any, search_term: str) -> tuple[Any, bool]:
        return matching(queryset, search_term).order_by("-pk"), False

    def save_model(self, request: HttpRequest, obj: Item, form: Any, change: bool) -> None:
        obj.collection.lock()
        # Only what the form shows: someone may have tagged it meanwhile.
        obj.save(update_fields=[*form.fields, "title_key"] if change else None)
        recount_items(obj.collection)

    def delete_model(self, request: HttpRequest, obj: Item) -> None:
        tagging.delete_item(obj, request.user.get_username())


class TagForm(forms.ModelForm):
    merge_into = forms.CharField(
        required=False, help_text="Another tag's name. It takes over this one's items and answers, for good."
    )

    def clean_name(self) -> str:
        try:
            tags.check_rename(self.instance, self.cleaned_data["name"])
        except Refusal as error:
            raise forms.ValidationError(str(error)) from error
        return self.cleaned_data["name"]

    def clean_merge_into(self) -> Tag | None:
        name = self.cleaned_data["merge_into"]
        target = self.instance.collection.tags.find(name) if name else None
        if name and target in (None, self.instance):
            raise forms.ValidationError("The collection has no other tag of that name.")
        return target


class PersonalTags(admin.SimpleListFilter):
    """Finds notes to self, such as "my dvds", which are worth blocking. It needs imported counts."""

    title, parameter_name = "agreement", "personal"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [("yes", "On 20 items, never by two people")]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Tag]) -> QuerySet[Tag]:
        return queryset.filter(item_count__gte=20).exclude(uses__count__gt=1) if self.value() else queryset


@admin.register(Tag)
class TagAdmin(RefusesStaleForms, BriefDeletion):
    form = TagForm
    fields = ["collection", "name", "blocked", "merge_into", "other_names"]
    readonly_fields = ["collection", "other_names"]
    list_display = ["name", "collection", "item_count", "state"]
    list_select_related = ["collection"]
    list_filter = ["collection", "blocked", PersonalTags]
    search_fields = ["key"]
    ordering = ["-item_count", "key"]
    actions = ["merge", "block", "unblock"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Tag]:
        return super().get_queryset(request).filter(merged_into=None)

    def get_search_results(self, request: HttpRequest, queryset: Any, search_term: str) -> tuple[Any, bool]:
        return queryset.filter(key__contains=fold(search_term)), False

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False  # tags come into being on items

    @admin.display(ordering="blocked")
    def state(self, tag: Tag) -> str:
        return "Blocked" if tag.blocked else "In use"  # Django would mark each sound tag with a red cross

    def other_names(self, tag: Tag) -> str:
        return ", ".join(tag.aliases.values_list("name", flat=True)) or "None"

    def save_model(self, request: HttpRequest, obj: Tag, form: Any, change: bool) -> None:
        stored = Tag.objects.get(pk=obj.pk)
        tags.rename(stored, obj.name)
        tags.set_blocked(stored, obj.blocked)
        if target := form.cleaned_data["merge_into"]:
            tags.merge(stored, target, request.user.get_username())

    def delete_model(self, request: HttpRequest, obj: Tag) -> None:
        tags.delete(obj, request.user.get_username())

    @admin.action(description="Merge selected tags", permissions=["change"])
    def merge(self, request: HttpRequest, chosen: QuerySet[Tag]) -> HttpResponse | None:
        if len(chosen) < 2 or len({tag.collection_id for tag in chosen}) > 1:
            messages.error(request, "Select two or more tags of one collection.")
            return None
        target = next((tag for tag in chosen if str(tag.pk) == request.POST.get("target")), None)
        if target is None:
            return admin_page(self, request, "admin/catalog/merge_tags.html", "Merge tags", tags=chosen)
        with transaction.atomic():
            for source in set(chosen) - {target}:
                tags.merge(source, target, request.user.get_username())
        messages.success(request, f"Merged into “{target}”.")
        return None

    @admin.action(description="Block selected tags", permissions=["change"])
    def block(self, request: HttpRequest, chosen: QuerySet[Tag]) -> None:
        self._set_blocked(request, chosen, True)

    @admin.action(description="Unblock selected tags", permissions=["change"])
    def unblock(self, request: HttpRequest, chosen: QuerySet[Tag]) -> None:
        self._set_blocked(request, chosen, False)

    def _set_blocked(self, request: HttpRequest, chosen: QuerySet[Tag], blocked: bool) -> None:
        for tag in chosen:
            tags.set_blocked(tag, blocked)
        messages.success(
            request, f"{'Blocked' if blocked else 'Unblocked'} {len(chosen)} tag{pluralize(chosen)}."
        )


admin.site.register(Token, TokenAdmin)
