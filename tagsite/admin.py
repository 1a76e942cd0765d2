from typing import Any

from django.contrib import admin, messages
from django.contrib.auth.admin import GroupAdmin, UserAdmin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse

from tagsite.admin_pages import admin_page
from tagsite.models import Token

# Django's two-pane chooser and split date fields have parts that a screen reader cannot name.
GroupAdmin.filter_horizontal = UserAdmin.filter_horizontal = ()
UserAdmin.readonly_fields = ["last_login", "date_joined"]


@admin.register(Token)
class TokenAdmin(admin.ModelAdmin):
    list_display = ["name", "scope", "collection", "sees_raters", "requests_a_minute", "created", "revoked"]
    list_select_related = ["collection"]
    list_filter = ["revoked", "scope"]
    actions = ["revoke"]

    def save_model(self, request: HttpRequest, obj: Token, form: Any, change: bool) -> None:
        if change:
            obj.save()
        else:
            obj.secret = obj.issue()  # type: ignore[attr-defined]

    def response_add(
        self, request: HttpRequest, obj: Any, post_url_continue: str | None = None
    ) -> HttpResponse:
        # A page and not a message, which would be stored in a cookie or the session.
        return admin_page(self, request, "admin/new_token.html", f"Token for {obj}", secret=obj.secret)

    @admin.action(description="Revoke selected tokens", permissions=["change"])
    def revoke(self, request: HttpRequest, tokens: QuerySet[Token]) -> None:
        messages.success(request, f"Revoked {tokens.update(revoked=True)}.")
