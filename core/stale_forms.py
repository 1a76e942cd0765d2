"""A form opened earlier and saved later must not undo what happened in between.

The page carries a fingerprint of each value that it showed. If one has changed since, saving is refused once:
what was typed stays, the other fields catch up, and saving again goes through.
"""

import hashlib
from typing import Any

from django import forms
from django.contrib import admin
from django.http import HttpRequest, QueryDict
from django.utils.html import format_html
from django.utils.http import urlencode
from django.utils.text import Truncator, normalize_newlines

REFUSAL = "Nothing was saved, because this was changed after you opened it. Check it, and save again."
CAUGHT_UP = "This was changed meanwhile, and now shows the new value."
CLASH = "This was changed meanwhile to “{}”. Saving again replaces that with yours."


def _texts(value: Any) -> list[str]:
    """The same for a stored value and for what a browser sends back for it."""
    values = value if isinstance(value, list | tuple) else [value]
    return sorted(normalize_newlines(str(one)).strip() for one in values if one not in (None, ""))


def fingerprint(value: Any) -> str:
    return hashlib.sha256(repr(_texts(value)).encode()).hexdigest()[:16]


class FreshForm(forms.BaseForm):
    """Goes first among a form's bases, and its page shows `{{ form.seen }}`. `initial` is what is stored."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        # Not `self[name]`, which the form would keep, though an inline's formset is yet to hide its key.
        bound = {name: field.get_bound_field(self, name) for name, field in self.fields.items()}
        self._stored = {name: one.field.prepare_value(one.initial) for name, one in bound.items()}
        self._stale: dict[str, str] = {}
        for name, seen in QueryDict(self.data.get(self.add_prefix("_seen"), "")).items():
            if name in self._stored:
                self._compare(bound[name], str(seen))

    def seen(self) -> str:
        prints = urlencode(
            {
                name: fingerprint(value)
                for name, value in self._stored.items()
                if not self.fields[name].disabled
            }
        )
        return format_html('<input type="hidden" name="{}" value="{}">', self.add_prefix("_seen"), prints)

    def full_clean(self) -> None:
        super().full_clean()
        if self._stale:
            self.add_error(None, REFUSAL)
        for name, message in self._stale.items():
            self.add_error(name, message)

    def _compare(self, field: forms.BoundField, seen: str) -> None:
        stored, sent = _texts(self._stored[field.name]), fingerprint(field.data)
        if fingerprint(stored) in (seen, sent):
            return
        if sent == seen:
            data: Any = self.data.copy()  # type: ignore[attr-defined]
            data.setlist(field.html_name, stored)
            self.data, self._stale[field.name] = data, CAUGHT_UP
        else:
            labels = {str(value): str(label) for value, label in getattr(field.field, "choices", [])}
            shown = ", ".join(labels.get(text, text) for text in stored)
            self._stale[field.name] = CLASH.format(Truncator(shown).chars(300))


def fresh(form: Any) -> Any:
    return type(form.__name__, (FreshForm, form), {})


class RefusesStaleForms(admin.ModelAdmin):
    """A base for every admin whose rows can be changed. It covers the inlines too."""

    def get_form(self, request: HttpRequest, obj: Any = None, change: bool = False, **kwargs: Any) -> Any:
        form = super().get_form(request, obj, change=change, **kwargs)
        return fresh(form) if obj else form

    def get_formsets_with_inlines(self, request: HttpRequest, obj: Any = None) -> Any:
        for formset, inline in super().get_formsets_with_inlines(request, obj):
            if obj:
                formset.form = fresh(formset.form)
            yield formset, inline
