"""The admin's forms for an upload."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

from django import forms
from django.utils.text import slugify

from catalog.models import Collection
from transfer.formats.base import DISCARD, KEEP, ImportOptions, Reading
from transfer.formats.columns import LISTS, correctable_fields
from transfer.formats.dates import DAY_FIRST, MONTH_FIRST
from transfer.formats.lists import LINES, NEVER_SPLIT, SPACES
from transfer.formats.wide_survey import EXAMPLE

MOST_CORRECTABLE = 800  # Django takes 1,000 fields in a request
AS_FOUND, DISCARDED = "", "discard"
SEPARATORS = {
    AS_FOUND: "What the file uses",
    "|": "Bars",
    "||": "Double bars",
    ";": "Semicolons",
    ",": "Commas",
    SPACES: "Spaces",
    LINES: "Line breaks",
    NEVER_SPLIT: "Nothing: a cell is one tag",
}
ENCODINGS = {
    AS_FOUND: "As found",
    "utf-8": "UTF-8",
    "utf-16": "UTF-16",
    "cp1252": "Western (Windows-1252)",
    "mac-roman": "Western (Mac)",
    "cp850": "Western (DOS)",
    "cp1250": "Central European (Windows-1250)",
    "iso8859-2": "Central European (ISO 8859-2)",
    "cp1251": "Cyrillic (Windows-1251)",
    "koi8-r": "Cyrillic (KOI8-R)",
    "cp1253": "Greek (Windows-1253)",
    "cp1254": "Turkish (Windows-1254)",
    "cp1255": "Hebrew (Windows-1255)",
    "cp1256": "Arabic (Windows-1256)",
    "cp1257": "Baltic (Windows-1257)",
    "cp1258": "Vietnamese (Windows-1258)",
    "cp874": "Thai (Windows-874)",
    "cp932": "Japanese (Shift-JIS)",
    "gb18030": "Simplified Chinese (GBK)",
    "cp950": "Traditional Chinese (Big5)",
    "cp949": "Korean (CP949)",
}
FIRST_ROWS = {AS_FOUND: "As found", "header": "Names the columns", "data": "Is data"}
DATES = {AS_FOUND: "As the column shows", DAY_FIRST: "Day first", MONTH_FIRST: "Month first"}
SWITCHES = ("skip_bad_rows", "merge_repeated_ids", "accept_suggestions")


class SeveralFilesInput(forms.FileInput):
    allow_multiple_selected = True


class SeveralFilesField(forms.FileField):
    widget = SeveralFilesInput

    def clean(self, data: Any, initial: Any = None) -> Any:
        return [forms.FileField.clean(self, file, initial) for file in data or [None]]


class UploadForm(forms.Form):
    files = SeveralFilesField(  # type: ignore[assignment]
        max_length=200, help_text="CSV, TSV, xlsx, JSON or a zip archive. You see a preview first."
    )


@dataclass
class FileFields:
    """The names of the form's fields for one file or sheet."""

    number: int
    columns: dict[str, str] = field(default_factory=dict)  # by column

    def __getitem__(self, setting: str) -> str:
        return f"{setting}-{self.number}"


class ImportForm(forms.Form):
    """Where the files go, and corrections to how they were understood. It is always bound.

    A file's columns depend on its other settings, so their fields are added in a second step.
    """

    existing = forms.ModelChoiceField(
        Collection.objects.all(), label="Import into", required=False, empty_label="A new collection"
    )
    collection = forms.CharField(
        label="Name, if new", max_length=100, required=False, help_text="A new collection is private."
    )
    skip_bad_rows = forms.BooleanField(required=False, help_text="Otherwise one bad row stops the import.")
    max_items = forms.IntegerField(label="Stop after", required=False, min_value=1, help_text="Photos.")
    merge_repeated_ids = forms.BooleanField(label="Rows with one id are one item", required=False)
    accept_suggestions = forms.BooleanField(label="These suggestions are to become tags", required=False)
    dates = forms.ChoiceField(label="Dates such as 01/02/2024", choices=DATES, required=False)

    def __init__(self, data: Any, readings: list[Reading]) -> None:
        super().__init__(data)
        if not any(reading.summary.startswith("YFCC") for reading in readings):
            del self.fields["max_items"]
        self.by_file: dict[str, FileFields] = {}
        self.found: dict[str, dict[str, str]] = {}
        for number, reading in enumerate(readings):
            if (reading.records or reading.columns) and len(self.fields) < MOST_CORRECTABLE / 2:
                names = self.by_file[str(reading.file)] = FileFields(number)
                self.fields[names["leave"]] = forms.BooleanField(label="Leave out", required=False)
                self._add(names["separator"], "Split tags at", SEPARATORS)
                self._add(names["header"], "The first row", FIRST_ROWS)
                self._add(names["encoding"], "Encoding", ENCODINGS)
                self.fields[names["questions"]] = forms.CharField(
                    label="A question's column is called",
                    max_length=300,
                    required=False,
                    widget=forms.TextInput({"placeholder": EXAMPLE}),
                )

    def add_columns(self, readings: list[Reading]) -> None:
        for reading in readings:
            names = self.by_file.get(str(reading.file))
            if names and len(self.fields) + len(reading.columns) <= MOST_CORRECTABLE:
                self.found[str(reading.file)] = reading.columns
                for at, column in enumerate(reading.columns):
                    names.columns[column] = f"{names['column']}-{at}"
                    self._add(names.columns[column], column, _field_choices(""))

    def show_what_was_found(self, reading: Reading) -> None:
        """In the first choice of each column that the user has left alone."""
        names = self.by_file.get(str(reading.file), FileFields(0))
        for column, name in names.columns.items():
            choices = _field_choices(
                "" if self.chosen(name) else reading.columns.get(column, KEEP) or DISCARDED
            )
            self.fields[name].choices = choices  # type: ignore[attr-defined]

    def _add(self, name: str, label: str, choices: Any) -> None:
        self.fields[name] = forms.ChoiceField(label=label, choices=choices, required=False)

    def chosen(self, name: str) -> Any:
        """A field's value before the whole form can be checked. None if it is wrong."""
        try:
            return self.fields[name].clean(self[name].data) if name in self.fields else None
        except forms.ValidationError:
            return None

    def clean(self) -> None:
        if not self.errors and not self.cleaned_data["existing"]:
            try:
                self.cleaned_data["new"] = _new_collection(self.cleaned_data["collection"])
            except forms.ValidationError as error:
                self.add_error("collection", error)

    def options(self) -> ImportOptions:
        def by_file(setting: str) -> dict[str, Any]:
            return {
                file: value for file, names in self.by_file.items() if (value := self.chosen(names[setting]))
            }

        return ImportOptions(
            **{name: self.chosen(name) for name in SWITCHES},
            max_items=self.chosen("max_items"),
            dates=self.chosen("dates") or "",
            left_out=list(by_file("leave")),
            columns={file: said for file in self.found if (said := self._corrections(file))},
            separators=by_file("separator"),
            encodings=by_file("encoding"),
            headers={file: first == "header" for file, first in by_file("header").items()},
            questions=by_file("questions"),
        )

    def _corrections(self, file: str) -> dict[str, str]:
        said = {
            column: held for column, name in self.by_file[file].columns.items() if (held := self.chosen(name))
        }
        # A second column of tags adds to the one that was found.
        lists = {column: held for column, held in self.found[file].items() if held in LISTS}
        also = {column: held for column, held in lists.items() if held in said.values()}
        return also | {column: DISCARD if held == DISCARDED else held for column, held in said.items()}


def _new_collection(typed: str) -> Collection:
    """Not yet saved. What cannot stand in an address, such as “My films”, is its title."""
    name_field = Collection._meta.get_field("name")
    try:
        new = Collection(name=name_field.clean(typed, None))
    except forms.ValidationError:
        new = Collection(
            name=name_field.clean(slugify(typed, allow_unicode=True) or typed, None), title=typed
        )
    if Collection.objects.filter(name=new.name).exists():
        raise forms.ValidationError(
            f"“{new.name}” exists. Choose it under “Import into”, or type another name."
        )
    return new


def _field_choices(found: str) -> list[tuple[str, Any]]:
    unread = {KEEP: "Keep unread", DISCARDED: "Discard"}
    groups = defaultdict(list)
    for name, kind in correctable_fields().items():
        groups[f"For {kind.plural}"].append((name, name))
    return [(AS_FOUND, unread.get(found, found) or "As found"), *unread.items(), *groups.items()]
