"""Uploading files, looking over how they were understood, and starting their import."""

from contextlib import ExitStack
from itertools import chain, count
from typing import Any

from django.contrib import admin
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import path, reverse
from django.utils.http import urlencode
from django.utils.text import slugify

from catalog.access import Right, rights_of
from catalog.models import Collection
from core.admin_pages import admin_page
from core.errors import Refusal
from runs import queueing
from runs.jobs import IMPORT
from runs.models import Run
from transfer.formats.base import ImportOptions, Reading
from transfer.formats.registry import understand
from transfer.importing.importer import FILES_NAMED, unrelated_sheets
from transfer.reading.json_objects import is_json
from transfer.uploads import storing
from transfer.uploads.forms import FileFields, ImportForm, UploadForm
from transfer.uploads.preview import RECORDS_CHECKED, FilePreview, Preview, preview

GENERAL = ("existing", "collection", "skip_bad_rows", "max_items")
BUTTONS = {"start", "dry_run"}


def upload(request: HttpRequest) -> HttpResponse:
    rights_of(request).require(Right.IMPORT)
    form = UploadForm(request.POST, request.FILES) if request.method == "POST" else UploadForm()
    if form.is_valid():
        key = storing.store(form.cleaned_data["files"])
        try:
            with ExitStack() as stack:
                understand(storing.files_of(key, stack), ImportOptions(), stack)
        except Refusal as error:
            storing.delete(key)
            form.add_error("files", str(error))
        else:
            query = urlencode({"upload": key, "collection": request.GET.get("collection", "")})
            return redirect(f"{reverse('admin:import_preview')}?{query}")
    return _page(request, "upload", "Import data", form=form)


def look_over(request: HttpRequest) -> HttpResponse:
    rights_of(request).require(Right.IMPORT)
    key = request.GET.get("upload", "")
    if not key:
        return redirect("admin:import_upload")
    with ExitStack() as stack:
        files = storing.files_of(key, stack)
        readings = understand(files, ImportOptions(), stack)
        data = request.POST.dict() if request.method == "POST" else _first_choices(request, key, readings)
        form = ImportForm(data, readings)
        try:
            form.add_columns(understand(files, form.options(), stack))
            options = form.options()
            readings = understand(files, options.model_copy(update={"rows_searched": RECORDS_CHECKED}), stack)
        except Refusal as error:  # over a setting, such as an encoding that the file does not have
            found = Preview([FilePreview(reading) for reading in readings], str(error))
        else:
            found = preview(form.chosen("existing") or Collection(), readings, options)
    for file in found.files:
        form.show_what_was_found(file.reading)
    if form.is_valid() and not found.obstacle and data.keys() & BUTTONS:
        return redirect(_start(request, key, form))
    return _page(
        request,
        "preview",
        "Check the import",
        form=form,
        found=found,
        general=[form[name] for name in GENERAL if name in form.fields],
        questions=[form[name] for name in _questions(form, found)],
        files=[(file, *_fields_of(form, file.reading)) for file in found.files[:FILES_NAMED]],
    )


def _first_choices(request: HttpRequest, key: str, readings: list[Reading]) -> dict[str, Any]:
    """Those of the upload's last run, if someone comes back from it."""
    if run := Run.objects.filter(kind=IMPORT, spec__upload=key).order_by("pk").last():
        return run.spec.get("choices", {}) | {"existing": run.collection_id}
    pk = request.GET.get("collection", "")
    uploaded = readings[0].file.path.parts[0] if readings else ""
    stem = slugify(uploaded.partition(".")[0], allow_unicode=True)[:90] or "collection"
    names = chain([stem], (f"{stem}-{number}" for number in count(2)))
    unrelated = [reading for reading, _ in unrelated_sheets(readings)]
    return {
        "existing": pk if pk.isdecimal() and len(pk) < 19 else "",
        "collection": next(name for name in names if not Collection.objects.filter(name=name).exists()),
        **{FileFields(readings.index(reading))["leave"]: "on" for reading in unrelated},
    }


def _start(request: HttpRequest, key: str, form: ImportForm) -> Run:
    if not (collection := form.cleaned_data["existing"]):
        new = form.cleaned_data["new"]
        collection, _ = Collection.objects.get_or_create(name=new.name, defaults={"title": new.title})
    spec = {
        "upload": key,
        "options": form.options().model_dump() | {"dry_run": "dry_run" in form.data},
        "choices": {name: form.data[name] for name in form.fields if form.data.get(name)},
        "by": request.user.get_username(),
    }
    return queueing.send(queueing.create(collection, IMPORT, spec=spec))


def _questions(form: ImportForm, found: Preview) -> list[str]:
    """The settings that only some uploads have a use for."""
    asked = {file.reading.asks_for for file in found.files}
    needed = {
        "merge_repeated_ids": found.has_clashes or not found.is_whole or "merge_repeated_ids" in asked,
        "accept_suggestions": "accept_suggestions" in asked,
        "dates": any("(--dates)" in row["reason"] for file in found.files for row in file.bad_rows),
    }
    return [name for name, is_needed in needed.items() if is_needed or form.chosen(name)]


def _fields_of(form: ImportForm, reading: Reading) -> tuple[Any, list[Any], list[Any]]:
    """Whether to leave it out, its other settings, and its columns with their examples."""
    if not (names := form.by_file.get(str(reading.file))):
        return None, [], []
    useful = {
        "questions": reading.asks_for == "questions"
        or (reading.columns and not reading.records and not reading.asks_for),
        "separator": reading.columns and reading.asks_for != "questions",
        "header": reading.columns and not is_json(reading.file),
        "encoding": not reading.file.sheet,
    }
    settings = [
        form[names[name]] for name, is_useful in useful.items() if is_useful or form.chosen(names[name])
    ]
    columns = [(form[name], reading.examples.get(column, [])) for column, name in names.columns.items()]
    needs_pattern = reading.asks_for == "questions" and not form.chosen(names["questions"])
    return form[names["leave"]], settings, [] if needs_pattern else columns


def _page(request: HttpRequest, template: str, title: str, **context: Any) -> HttpResponse:
    owner = admin.site.get_model_admin(Run)
    return admin_page(owner, request, f"admin/transfer/import_{template}.html", title, **context)


urls = [
    path("import/", admin.site.admin_view(upload), name="import_upload"),
    path("import/preview/", admin.site.admin_view(look_over), name="import_preview"),
]
