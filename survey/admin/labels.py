from django.contrib import admin
from django.http import HttpRequest

from core.stale_forms import RefusesStaleForms
from survey.models import TagLabel


@admin.register(TagLabel)
class TagLabelAdmin(RefusesStaleForms):
    """For correcting labels. Judges give them on the collection's Survey tab."""

    list_display = ["tag", "judge", "kind"]
    list_select_related = ["tag"]
    list_filter = ["tag__collection", "kind", "judge"]
    search_fields = ["tag__name"]
    ordering = ["tag__key", "judge"]
    readonly_fields = ["tag", "judge"]

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False
