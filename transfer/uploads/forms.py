"""The admin's forms for an upload."""

from collections import defaultdict
from typing import Any

from django import forms
from django.utils.text import slugify

from catalog.models import Collection
from transfer.formats.base import ImportOptions, Reading
from transfer.formats.cells import NEVER_SPLIT
from transfer.formats.columns import correctable_fields

MOST_CORRECTABLE = 800  # Django takes 1,000 fields in a request
SEPARATORS = [
    ("", "What the file uses"),
    ("|", "Bars"),
    (";", "Semicolons"),
    (",", "Commas"),
    (NEVER_SPLIT, "Nothing: a cell is one tag"),
]


class SeveralFilesInput(forms.FileInput):
    allow_multiple_selected = True


class SeveralFilesField(forms.FileField):
    widget = SeveralFilesInput

    def clean(self, data: Any, initial: Any = None) -> Any:
        return [forms.FileField.clean(self, file, initial) for file in data or [None]]


class UploadForm(forms.Form):
    files = SeveralFilesField(  # type: ignore[assignment]
        max_length=200, help_text="CSV, TSV, xlsx, JSON Lines or a zip archive. You see a preview first."
    )


class ImportForm(forms.Form):
    """Where the files go, and corrections to how they were understood."""

    collection = forms.CharField(
        max_length=100,
        widget=forms.TextInput({"list": "collections", "autocomplete": "off"}),
        help_text="One that exists is added to. A new name makes a new, private collection.",
    )
    skip_bad_rows = forms.BooleanField(required=False, help_text="Otherwise one bad row stops the import.")
    max_items = forms.IntegerField(label="Stop after", required=False, min_value=1, help_text="Photos.")

    def __init__(self, data: Any, readings: list[Reading], initial: dict[str, Any]) -> None:
        super().__init__(data, initial=initial)
        if not any(reading.summary.startswith("YFCC") for reading in readings):
            del self.fields["max_items"]
        self.general = [self[name] for name in self.fields]
        self.columns: dict[str, list[tuple[forms.BoundField, list[str]]]] = {}
        self.separators: dict[str, forms.BoundField] = {}
        choices = _field_choices()
        for number, reading in enumerate(readings):
            if not reading.columns or len(self.fields) + len(reading.columns) > MOST_CORRECTABLE:
                continue
            self.columns[str(reading.file)] = [
                (self._add(f"column-{number}-{at}", column, choices, field), reading.examples[column])
                for at, (column, field) in enumerate(reading.columns.items())
            ]
            self.separators[str(reading.file)] = self._add(f"separator-{number}", "Split tags at", SEPARATORS)

    def clean_collection(self) -> Collection:
        """Not yet saved if it is new. What cannot stand in an address, such as “My films”, is its title."""
        typed = self.cleaned_data["collection"]
        if found := Collection.objects.filter(name=typed).first():
            return found
        if len(titled := Collection.objects.filter(title=typed)) == 1:
            return titled[0]
        name_field = Collection._meta.get_field("name")
        try:
            return Collection(name=name_field.clean(typed, None))
        except forms.ValidationError:
            name = slugify(typed, allow_unicode=True) or typed
        if Collection.objects.filter(name=name).exists():
            raise forms.ValidationError(f"Type “{name}” to add to that collection, or choose another name.")
        return Collection(name=name_field.clean(name, None), title=typed)

    def _add(self, name: str, label: str, choices: Any, initial: str = "") -> forms.BoundField:
        self.fields[name] = forms.ChoiceField(label=label, choices=choices, initial=initial, required=False)
        return self[name]

    def options(self) -> ImportOptions:
        given = self.cleaned_data if self.is_bound else {}
        return ImportOptions(
            skip_bad_rows=given.get("skip_bad_rows", False),
            max_items=given.get("max_items"),
            columns={
                file: {str(field.label): given.get(field.name, "") for field, _ in columns}
                for file, columns in self.columns.items()
                if any(given.get(field.name, field.initial) != field.initial for field, _ in columns)
            },
            separators={file: given.get(field.name, "") for file, field in self.separators.items()},
        )


def _field_choices() -> list[tuple[str, Any]]:
    groups = defaultdict(list)
    for field, kind in correctable_fields().items():
        groups[f"For {kind.plural}"].append((field, field))
    return [("", "Not read"), *groups.items()]
