"""Uploading files, looking over how they were understood, and starting their import."""

from contextlib import ExitStack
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
from transfer.importing.importer import FILES_NAMED, obstacle_in
from transfer.uploads import storing
from transfer.uploads.forms import ImportForm, UploadForm
from transfer.uploads.preview import Preview, preview

ROWS_SEARCHED = 20_000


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
        name = _chosen(request) or slugify(files[0].plain_name.stem, allow_unicode=True)[:100]
        as_found = understand(files, ImportOptions(), stack)
        form = ImportForm(request.POST if request.method == "POST" else None, as_found, {"collection": name})
        is_valid = form.is_valid()
        options = form.options()
        readings = understand(files, options.model_copy(update={"rows_searched": ROWS_SEARCHED}), stack)
        previews = [preview(reading) for reading in readings[:FILES_NAMED]]
    obstacle = _obstacle(readings, previews, options)
    if is_valid and not obstacle and "start" in request.POST:
        chosen = form.cleaned_data["collection"]
        collection, _ = Collection.objects.get_or_create(name=chosen.name, defaults={"title": chosen.title})
        spec = {"upload": key, "options": options.model_dump()}
        return redirect(queueing.send(queueing.create(collection, IMPORT, spec=spec)))
    names = [str(found.reading.file) for found in previews]
    return _page(
        request,
        "preview",
        "Check the import",
        form=form,
        obstacle=obstacle,
        files=[
            (found, form.columns.get(n), form.separators.get(n))
            for found, n in zip(previews, names, strict=True)
        ],
        collections=Collection.objects.values_list("name", flat=True),
    )


def _obstacle(readings: list[Reading], previews: list[Preview], options: ImportOptions) -> str:
    if unread := obstacle_in(readings):
        correctable = any(reading.columns and not reading.records for reading in readings)
        return "Say what the columns hold. A table of items needs an id." if correctable else unread
    if not options.skip_bad_rows and any(found.bad.count for found in previews):
        return "Some rows are bad. Correct the columns, or tick “Skip bad rows”, or upload a better file."
    return next((found.obstacle for found in previews if found.obstacle), "")


def _chosen(request: HttpRequest) -> str:
    pk = request.GET.get("collection", "")
    found = Collection.objects.filter(pk=pk).first() if pk.isdecimal() and len(pk) < 19 else None
    return found.name if found else ""


def _page(request: HttpRequest, template: str, title: str, **context: Any) -> HttpResponse:
    owner = admin.site.get_model_admin(Run)
    return admin_page(owner, request, f"admin/transfer/import_{template}.html", title, **context)


urls = [
    path("import/", admin.site.admin_view(upload), name="import_upload"),
    path("import/preview/", admin.site.admin_view(look_over), name="import_preview"),
]
