"""What the forms that start a report and a tuning share."""

from typing import Any, get_origin

from django import forms
from django.contrib import admin
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from pydantic import ValidationError
from pydantic.fields import FieldInfo

from catalog.models import Collection
from recommender.models import Run
from recommender.reports.options import Options
from recommender.runs.queueing import send
from tagsite.admin_pages import admin_page
from tagsite.errors import Refusal, describe


class Lines(forms.CharField):
    widget = forms.Textarea({"rows": 2})

    def clean(self, value: Any) -> list[str]:
        return [line.strip() for line in super().clean(value).splitlines() if line.strip()]


class OptionsForm(forms.Form):
    """An empty field keeps its default. The options' own types do the checking."""

    options_type: type[Options]
    title: str
    button: str

    collection = forms.ModelChoiceField(Collection.objects.all(), empty_label=None)

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields |= {name: _field_for(field) for name, field in self.options_type.model_fields.items()}

    def create(self) -> Run:
        raise NotImplementedError

    def options(self) -> Any:
        given = {name: self.cleaned_data[name] for name in self.options_type.model_fields}
        return self.options_type.model_validate({name: value for name, value in given.items() if value})

    def groups(self) -> list[tuple[str, list[forms.BoundField]]]:
        """The fields for all models, with no heading, and then those for each family."""
        special = {f"For {family} models": names for family, names in self.options_type.only_for.items()}
        common = [name for name in self.fields if not any(name in names for names in special.values())]
        groups = {"": common, **special}
        return [(heading, [self[name] for name in names]) for heading, names in groups.items() if names]


def _field_for(field: FieldInfo) -> forms.Field:
    if field.annotation is bool:
        return forms.BooleanField(required=False, help_text=str(field.description))
    if get_origin(field.annotation) is list:
        return Lines(required=False, help_text=f"{field.description} One a line.")
    widget = forms.TextInput({"placeholder": "" if field.default is None else field.default})
    return forms.CharField(required=False, help_text=str(field.description), widget=widget)


def start_view(request: HttpRequest, form_type: type[OptionsForm]) -> HttpResponse:
    runs = admin.site.get_model_admin(Run)
    if not runs.has_add_permission(request):
        raise PermissionDenied
    initial = {**request.GET.dict(), "models": request.GET.getlist("models")}
    form = form_type(request.POST or None, initial=initial)
    if form.is_valid():
        try:
            return redirect(send(form.create()))
        except Refusal as error:
            form.add_error(None, str(error))
        except ValidationError as error:
            form.add_error(None, describe(error))
    return admin_page(runs, request, "admin/recommender/start.html", form.title, form=form)
