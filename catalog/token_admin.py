import uuid
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.contrib.humanize.templatetags.humanize import naturaltime
from django.db import IntegrityError
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.defaultfilters import pluralize
from django.utils.html import format_html

from catalog.models import Token
from core.admin_pages import admin_page
from core.stale_forms import RefusesStaleForms

SETTINGS = ["name", "scope", "collection", "sees_raters", "requests_a_minute"]
FACTS = ["starts_with", "created", "used"]


class TokenForm(forms.ModelForm):
    key = forms.UUIDField(initial=uuid.uuid4, required=False, widget=forms.HiddenInput)

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if revoked := self.fields.get("revoked"):
            revoked.disabled, revoked.help_text = self.instance.revoked, "This cannot be undone."
        if self.instance.pk:
            del self.fields["key"]


class TokenAdmin(RefusesStaleForms):
    form = TokenForm
    list_display = [
        "name",
        "starts_with",
        "state",
        "used",
        "scope",
        "collection",
        "sees",
        "requests_a_minute",
    ]
    list_select_related = ["collection"]
    list_filter = ["revoked", "scope"]
    search_fields = ["name", "prefix"]
    actions = ["revoke"]

    def get_fields(self, request: HttpRequest, obj: Any = None) -> list[Any]:
        return [*SETTINGS, "revoked", *FACTS] if obj else [*SETTINGS, "key"]

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> list[str]:
        return FACTS if obj else []

    def starts_with(self, token: Token) -> str:
        return format_html("<code>{}…</code>", token.prefix) if token.prefix else "Known at its next use"

    @admin.display(ordering="revoked")
    def state(self, token: Token) -> str:
        return "Revoked" if token.revoked else "Active"  # Django would give a revoked one a green tick

    @admin.display(description="sees raters", ordering="sees_raters")
    def sees(self, token: Token) -> str:
        return "Yes" if token.sees_raters else "No"

    @admin.display(description="last used", ordering="last_used")
    def used(self, token: Token) -> Any:
        return naturaltime(token.last_used) if token.last_used else "None recorded"

    def add_view(self, request: HttpRequest, form_url: str = "", extra_context: Any = None) -> HttpResponse:
        only_save = {
            "show_save_and_continue": False,
            "show_save_and_add_another": False,
        }  # all show the secret
        try:
            return super().add_view(request, form_url, only_save)
        except IntegrityError:  # its `form_key` is taken
            messages.warning(
                request,
                "That token has been made already, and cannot be shown again. "
                "If you did not copy it, revoke it and make another.",
            )
            return redirect("admin:catalog_token_changelist")

    def save_model(self, request: HttpRequest, obj: Token, form: Any, change: bool) -> None:
        if change:
            obj.save(update_fields=[*SETTINGS, "revoked"] if obj.revoked else SETTINGS)
        else:
            obj.form_key = form.cleaned_data["key"]
            obj.secret = obj.issue()  # type: ignore[attr-defined]

    def response_add(
        self, request: HttpRequest, obj: Any, post_url_continue: str | None = None
    ) -> HttpResponse:
        # A page and not a message, which would be stored in a cookie or the session.
        return admin_page(self, request, "admin/new_token.html", f"Token for {obj}", secret=obj.secret)

    @admin.action(description="Revoke selected tokens, for good", permissions=["change"])
    def revoke(self, request: HttpRequest, tokens: QuerySet[Token]) -> None:
        count = tokens.update(revoked=True)
        messages.success(request, f"Revoked {count} token{pluralize(count)}.")
